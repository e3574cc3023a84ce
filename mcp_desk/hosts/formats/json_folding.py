"""Long JSON with its bulk set aside, so that an edit to its servers neither parses nor copies the rest again."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from copy import copy

from mcp_desk.base.exact_json import Json, fraction
from mcp_desk.hosts.formats.editor import Keys, Span
from mcp_desk.hosts.formats.json_text import JsonText, Member
from mcp_desk.hosts.formats.lines import LINE_END, indent_at, starts_line

_LONG = 1000
_PIECE = 2**16
"""Characters that are copied at once. No other thread, such as the window's, gets a turn during a copy."""
_ENDS_LINE = re.compile(r",?[ \t]*[\r\n]")


class Folded:
    """In `text`, a short string stands for each of the spans."""

    def __init__(self, whole: str, spans: Sequence[Span] = ()) -> None:
        self.spans, self._original, self._mark = spans, whole, os.urandom(12).hex()
        self._whole: str | None = whole
        parts, done = [], 0
        for number, (start, end) in enumerate(spans):
            parts += [whole[done:start], f'"{self._mark}{number}"']
            done = end
        self.text = "".join([*parts, whole[done:]])

    @property
    def whole(self) -> str:
        if self._whole is None:
            self._whole = self.encoded().decode()
        return self._whole

    def edited(self, text: str) -> "Folded":
        """The same bulk in a changed `text`."""
        other = copy(self)
        other.text, other._whole = text, None
        return other

    def encoded(self) -> bytes:
        """The whole, as UTF-8."""
        first, *rest = re.split(rf'"{self._mark}(\d+)"', self.text) if self.spans else [self.text]
        parts = [first.encode()]
        for number, after in zip(rest[::2], rest[1::2], strict=True):
            start, end = self.spans[int(number)]
            parts += (self._original[at : min(at + _PIECE, end)].encode() for at in range(start, end, _PIECE))
            parts.append(after.encode())
        return b"".join(parts)


def bulk(text: str, keys: Keys) -> list[Span]:
    """The long values beside the way to `keys`, in a text that parses."""
    source = JsonText.of(text)
    return list(_beside(source, source.skip(0), keys))


def sound_bulk(text: str, keys: Keys) -> list[Span]:
    """Likewise in any text, but none unless each is strict JSON with no key twice. The rest is still to be parsed."""

    def once_each(pairs: list[tuple[str, Json]]) -> None:
        if len(dict(pairs)) < len(pairs):
            raise ValueError

    # `int` refuses NaN and Infinity.
    checker = json.JSONDecoder(object_pairs_hook=once_each, parse_float=fraction, parse_constant=int)
    source = JsonText(text, text, text, skipper=checker)
    try:
        return list(_beside(source, source.skip(0), keys))
    except (ValueError, IndexError, RecursionError):
        return []


def _beside(source: JsonText, opening: int, keys: Keys) -> Iterator[Span]:
    if not keys or not source.code.startswith("{", opening):
        return
    for member in source.members(opening):
        if member.key == keys[0]:
            yield from _beside(source, member.value, keys[1:])
        elif member.end - member.value > _LONG and _shows_no_layout(source.text, member):
            yield member.value, member.end


def _shows_no_layout(text: str, member: Member) -> bool:
    """An edit follows the file's first indent and line end, and the indent of its own line. Those must stay."""
    if not LINE_END.search(text, member.value, member.end):
        return True
    indented = starts_line(text, member.start) and indent_at(text, member.start)
    return bool(indented and _ENDS_LINE.match(text, member.end))
