"""A file's text on its way through an editor that knows only one kind of line end, while others may write too."""

import re
from collections import Counter
lazy from difflib import SequenceMatcher

from mcp_desk.hosts.formats.lines import LINE_END

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\n|\r)|[^\r\n]+")


def for_typing(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def with_line_ends(typed: str, original: str) -> str:
    """Each line that is as it was keeps its own end. The others get the file's usual one."""
    ends = Counter(LINE_END.findall(original))
    text = for_typing(typed).replace("\n", ends.most_common(1)[0][0] if ends else "\n")
    if len(ends) < 2:
        return text
    old, new = _LINE.findall(original), _LINE.findall(text)
    matcher = SequenceMatcher(None, list(map(for_typing, old)), list(map(for_typing, new)))
    for there, here, size in matcher.get_matching_blocks():
        new[here : here + size] = old[there : there + size]
    return "".join(new)


def merged(base: str, ours: str, theirs: str) -> str | None:
    """Both sides' edits, line by line. None if they touch."""
    lines = _LINE.findall(base)
    parts, done = [], -1
    for start, end, text in sorted(_edits(lines, ours) | _edits(lines, theirs)):
        if start <= done:
            return None
        parts += [*lines[max(done, 0) : start], text]
        done = end
    return "".join([*parts, *lines[max(done, 0) :]])


def _edits(base: list[str], text: str) -> set[tuple[int, int, str]]:
    lines = _LINE.findall(text)
    steps = SequenceMatcher(None, base, lines).get_opcodes()
    return {(start, end, "".join(lines[first:last])) for kind, start, end, first, last in steps if kind != "equal"}
