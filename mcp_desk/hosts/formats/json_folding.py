"""Long JSON with its bulk set aside, so that reading and editing its servers never decodes or parses the rest.

The bulk stays bytes. As text, one emoji makes it four times as large, and no other thread gets a turn while it is made.
It is searched as Latin-1, in which JSON's syntax is the same and each offset is that of a byte.
"""

import codecs
import json
import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from mcp_desk.base.exact_json import Json, fraction
from mcp_desk.hosts.formats.editor import Keys, Span
from mcp_desk.hosts.formats.json_text import JsonText, Member
from mcp_desk.hosts.formats.lines import LINE_END, indent_at, starts_line

_LONG = 1000
_PIECE = 2**16
_ENDS_LINE = re.compile(r",?[ \t]*[\r\n]")


class Folded:
    """In `text`, a short string stands for each value of `bulk`."""

    def __init__(self, text: str, bulk: Sequence[bytes] = (), mark: str = "") -> None:
        self.text, self.bulk, self._mark = text, bulk, mark

    @property
    def whole(self) -> str:
        return self._unfolded if self.bulk else self.text

    def edited(self, text: str) -> Folded:
        """The same bulk in a changed `text`."""
        return Folded(text, self.bulk, self._mark)

    def encoded(self) -> bytes:
        """The whole, as UTF-8."""
        parts = re.split(rf'"{self._mark}(\d+)"', self.text) if self.bulk else [self.text]
        return b"".join(self.bulk[int(part)] if at % 2 else part.encode() for at, part in enumerate(parts))

    @cached_property
    def _unfolded(self) -> str:
        return self.encoded().decode()


def fold(text: str, keys: Keys) -> Folded:
    """Without the long values beside the way to `keys`. The text must parse."""
    content = text.encode()
    return _fold(content, JsonText.of(content.decode("latin-1")), keys)


def fold_if_sound(content: bytes, keys: Keys) -> Folded | None:
    """Likewise for any file, if those values are UTF-8 and strict JSON with no key twice. The rest is not checked."""

    def once_each(pairs: list[tuple[str, Json]]) -> None:
        if len(dict(pairs)) < len(pairs):
            raise ValueError

    content = content.removeprefix(codecs.BOM_UTF8)
    letters = content.decode("latin-1")
    # `int` refuses NaN and Infinity.
    checker = json.JSONDecoder(object_pairs_hook=once_each, parse_float=fraction, parse_constant=int)
    try:
        for _ in codecs.iterdecode((content[at : at + _PIECE] for at in range(0, len(content), _PIECE)), "utf-8"):
            pass
        return _fold(content, JsonText(letters, letters, letters, skipper=checker), keys)
    except ValueError, IndexError, RecursionError:
        return None


def _fold(content: bytes, source: JsonText, keys: Keys) -> Folded:
    mark, parts, bulk, done = os.urandom(12).hex(), [], list[bytes](), 0
    for start, end in _beside(source, source.skip(0), keys):
        parts += [content[done:start].decode(), f'"{mark}{len(bulk)}"']
        bulk.append(content[start:end])
        done = end
    return Folded("".join([*parts, content[done:].decode()]), bulk, mark)


def _beside(source: JsonText, opening: int, keys: Keys) -> Iterator[Span]:
    if not keys or not source.code.startswith("{", opening):
        return
    for member in source.members(opening):
        if json.loads(source.text[member.start : member.key_end].encode("latin-1").decode()) == keys[0]:
            yield from _beside(source, member.value, keys[1:])
        elif member.end - member.value > _LONG and _shows_no_layout(source.text, member):
            yield member.value, member.end


def _shows_no_layout(text: str, member: Member) -> bool:
    """An edit follows the file's first indent and line end, and the indent of its own line. Those must stay."""
    if not LINE_END.search(text, member.value, member.end):
        return True
    indented = starts_line(text, member.start) and indent_at(text, member.start)
    return bool(indented and _ENDS_LINE.match(text, member.end))
