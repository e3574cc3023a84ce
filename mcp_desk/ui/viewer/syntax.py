"""Which parts of a line get which colour."""

import re
from collections.abc import Iterator
from typing import Literal

from mcp_desk.ui.kit.theme import Tone

Syntax = Literal["plain", "json", "diff"]

_STRING_REST = r'(?:[^"\\]++|\\.?)*+"?'
_BARE = r"-?\d[\d.eE+-]*+|true|false|null"
_TOKEN = re.compile(rf'(?P<string>"{_STRING_REST})(?P<key>(?=\s*:))?|(?<!\w)(?:{_BARE})(?!\w)')
_STRING_END = re.compile(_STRING_REST)
_OUTSIDE_STRING = re.compile(rf'(?:[\s\[\]{{}}:,]|{_BARE})*+(?:$|"(?![:,\]}}]))')


def json_tones(line: str, continued: bool) -> Iterator[tuple[int, int, Tone]]:
    """`continued` is for a later piece of a long line, where only its look tells whether it starts in a string."""
    start = 0
    if continued and not _OUTSIDE_STRING.match(line) and (rest := _STRING_END.match(line)):
        start = rest.end()
        yield 0, start, "ok"
    for token in _TOKEN.finditer(line, start):
        yield *token.span(), "accent" if token.lastgroup == "key" else "ok" if token.lastgroup else "warning"


def first_change(diff: str) -> int:
    """Where its line starts, or 0 if there is none."""
    found = re.search(r"(?m)^(?!\+\+\+ |--- )[-+]", diff)
    return found.start() if found else 0


def diff_tone(line: str) -> Tone:
    if line.startswith(("+++ ", "--- ", "@@")):
        return "muted"
    return "ok" if line.startswith("+") else "error" if line.startswith("-") else "text"
