"""Choosing a name that is not taken."""

from collections.abc import Container, Iterator
from itertools import count


def numbered(name: str, gap: str = "-") -> Iterator[str]:
    """The name, then name-2, name-3 and so on."""
    yield name
    yield from (f"{name}{gap}{number}" for number in count(2))


def free_name(name: str, taken: Container[str], gap: str = "-") -> str:
    return next(each for each in numbered(name, gap) if each not in taken)
