"""Where each value is in JSON that may have comments and trailing commas.

Those are overwritten with spaces, so that the json module does all the parsing and its offsets hold for the original.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mcp_desk.base.exact_json import Json
from mcp_desk.hosts.formats.editor import Span

_STRING = r'"(?:[^"\\]++|\\.)*+"'
# Each match steps over a long run of ordinary JSON, which keeps a large file out of Python's own loop.
# The run has a bound because no other thread, such as the window's, gets a turn during a match.
_COMMENT = re.compile(rf'(?:[^"/]++|{_STRING}){{0,2000}}+(//[^\r\n]*+|/\*.*?\*/)?', re.DOTALL)
_COMMA_AT_END = re.compile(r",(?=\s*+[\]}])")
_WHOLE_STRINGS = re.compile(rf'(?:[^"]++|{_STRING})*+')
_SPACE = re.compile(r"[ \t\r\n]*")
# Dropping each object at once spares the memory and the garbage collection of a tree that nobody reads.
# The hook is Python code, so other threads get their turns too.
_SKIPPER = json.JSONDecoder(object_pairs_hook=lambda _: None)


class Member(NamedTuple):
    """A member of an object, or an item of an array, whose key is then its index."""

    key: str | int
    start: int
    key_end: int
    value: int
    end: int
    comma: int | None


class JsonText(NamedTuple):
    text: str
    code: str
    """With comments blanked."""
    plain: str
    """With trailing commas blanked too."""
    extras: Sequence[Span] = ()
    """The comments and trailing commas. Only `of` lists them."""
    skipper: json.JSONDecoder = _SKIPPER
    """Steps over a value."""

    @classmethod
    def of(cls, text: str) -> JsonText:
        comments = list(_comments(text))
        code = _blanked(text, comments)
        commas = list(_trailing_commas(code))
        return cls(text, code, _blanked(code, commas), sorted(comments + commas))

    def edited(self, text: str, member: Member) -> tuple[JsonText, Member]:
        """For a text that differs only inside one member's value, which spares a large file another scan."""
        end = member.end + len(text) - len(self.text)
        inner, moved = JsonText.of(text[member.value : end]), member._replace(end=end)
        if self.plain == self.text:
            return JsonText(text, text, text), moved
        code = self.code[: member.value] + inner.code + self.code[member.end :]
        return JsonText(text, code, self.plain[: member.value] + inner.plain + self.plain[member.end :]), moved

    def skip(self, offset: int) -> int:
        """The offset of the next token."""
        space = _SPACE.match(self.code, offset)
        return space.end() if space else offset

    def members(self, opening: int) -> Iterator[Member]:
        start, index = self.skip(opening + 1), 0
        while self.code[start] not in "]}":
            key, key_end, value = index, start, start
            if self.code[opening] == "{":
                key, key_end = self.skipper.raw_decode(self.plain, start)
                value = self.skip(self.skip(key_end) + 1)
            end = self.skipper.raw_decode(self.plain, value)[1]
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


def _comments(text: str) -> Iterator[Span]:
    done, last = 0, max(text.rfind("//"), text.rfind("/*"))
    while done <= last and (found := _COMMENT.match(text, done)) and found.end() > done:
        if found[1]:
            yield found.span(1)
        done = found.end()


def _trailing_commas(code: str) -> Iterator[Span]:
    outside = 0  # a place known to be outside any string, as the start of each line is
    while comma := _COMMA_AT_END.search(code, outside):
        start = max(outside, code.rfind("\n", outside, comma.start()))
        before = _WHOLE_STRINGS.match(code, start, comma.start())
        if before and before.end() < comma.start():
            string = re.compile(_STRING).match(code, before.end())
            if not string:
                return
            outside = string.end()
            continue
        if not code[outside : comma.start()].rstrip().endswith(("[", "{")):
            yield comma.span()
        outside = comma.end()


def _blanked(text: str, spans: list[Span]) -> str:
    parts, done = [], 0
    for start, end in spans:
        parts += [text[done:start], " " * (end - start)]
        done = end
    return "".join([*parts, text[done:]])
