"""Narrowing a list as the user types."""

from collections.abc import Sequence


def matching[T](typed: str, items: Sequence[T], words: Sequence[tuple[str, str]]) -> Sequence[T]:
    """The items that hold every typed word, best first. `words` has each one's name and other text, casefolded."""
    terms = typed.casefold().split()
    if not terms:
        return items
    rows: Sequence[int] = range(len(items))
    for term in terms:
        rows = [row for row in rows if term in words[row][0] or term in words[row][1]]
    first = terms[0]
    ranks = {
        row: (name != first) + (not name.startswith(first)) + (first not in name)
        for row in rows
        for name in words[row][:1]
    }
    return [items[row] for row in sorted(rows, key=ranks.__getitem__)]
