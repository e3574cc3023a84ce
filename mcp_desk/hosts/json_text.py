"""Where each value is in JSON that may have comments and trailing commas.

Those are overwritten with spaces, so that the json module does all the parsing and its offsets hold for the original.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from mcp_desk.base.exact_json import Json

_STRING = r'"(?:[^"\\]++|\\.)*+"'
# Each match steps over a whole run of ordinary JSON, which keeps a large file out of Python's own loop.
_COMMENT = re.compile(rf'(?:[^"/]++|{_STRING})*+(//[^\r\n]*+|/\*.*?\*/)', re.DOTALL)
_TRAILING_COMMA = re.compile(rf'(?:[^",\[{{]++|{_STRING}|[\[{{](?:\s*+,)?+|,(?!\s*+[\]}}]))*+(,)', re.DOTALL)
_SPACE = re.compile(r"[ \t\r\n]*")
# Dropping each object at once spares the memory and the garbage collection of a tree that nobody reads.
_SKIPPER = json.JSONDecoder(object_pairs_hook=lambda _: None)

Span = tuple[int, int]


class Member(NamedTuple):
    """A member of an object, or an item of an array, whose key is then its index."""

    key: str | int
    start: int
    key_end: int
    value: int
    end: int
    comma: int | None


@dataclass(frozen=True)
class JsonText:
    text: str
    code: str
    """With comments blanked."""
    plain: str
    """With trailing commas blanked too."""
    extras: list[Span]

    @classmethod
    def of(cls, text: str) -> "JsonText":
        code, comments = _blanked(text, _COMMENT) if "//" in text or "/*" in text else (text, [])
        plain, commas = _blanked(code, _TRAILING_COMMA) if re.search(r",\s*+[\]}]", code) else (code, [])
        return cls(text, code, plain, sorted(comments + commas))

    def skip(self, offset: int) -> int:
        """The offset of the next token."""
        space = _SPACE.match(self.code, offset)
        return space.end() if space else offset

    def members(self, opening: int) -> Iterator[Member]:
        start, index = self.skip(opening + 1), 0
        while self.code[start] not in "]}":
            key, key_end, value = index, start, start
            if self.code[opening] == "{":
                key, key_end = _SKIPPER.raw_decode(self.plain, start)
                value = self.skip(self.skip(key_end) + 1)
            end = _SKIPPER.raw_decode(self.plain, value)[1]
            after = self.skip(end)
            comma = after if self.code[after] == "," else None
            yield Member(key, start, key_end, value, end, comma)
            start, index = after if comma is None else self.skip(comma + 1), index + 1

    def trail(self, keys: tuple[str, ...]) -> list[Member]:
        """The member of each key in turn, for as long as there is one."""
        found: list[Member] = []
        opening = self.skip(0)
        for key in keys:
            members = self.members(opening) if self.code[opening] == "{" else ()
            if not (member := next((member for member in members if member.key == key), None)):
                break
            found.append(member)
            opening = member.value
        return found

    def value(self, member: Member) -> Json:
        return json.loads(self.plain[member.value : member.end])

    def repeated_key(self) -> tuple[str, int] | None:
        """The first key that an object has twice, and the offset of its second use."""
        objects: list[set[str]] = []
        for token in re.finditer(rf"({_STRING})(\s*:)?|[{{}}]", self.plain):
            if token[0] == "{":
                objects.append(set())
            elif token[0] == "}":
                objects.pop()
            elif token[2]:
                if (key := json.loads(token[1])) in objects[-1]:
                    return key, token.start()
                objects[-1].add(key)
        return None


def _blanked(text: str, pattern: re.Pattern[str]) -> tuple[str, list[Span]]:
    parts, spans, done = [], [], 0
    while found := pattern.match(text, done):
        parts += [text[done : found.start(1)], " " * len(found[1])]
        spans.append(found.span(1))
        done = found.end()
    return "".join([*parts, text[done:]]), spans
