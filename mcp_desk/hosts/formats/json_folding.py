"""Long JSON with its bulk set aside, so that editing many servers in it costs little more than editing one."""

import os
import re
from collections.abc import Iterator, Sequence

from mcp_desk.hosts.formats.editor import Keys, Span
from mcp_desk.hosts.formats.json_text import JsonText, Member
from mcp_desk.hosts.formats.lines import LINE_END, indent_at, starts_line

_LONG = 1000
_ENDS_LINE = re.compile(r",?[ \t]*[\r\n]")


class Folded:
    """In `text`, a short string stands for each of the spans."""

    def __init__(self, whole: str, spans: Sequence[Span] = ()) -> None:
        self._whole, self._spans, self._mark = whole, spans, os.urandom(12).hex()
        parts, done = [], 0
        for number, (start, end) in enumerate(spans):
            parts += [whole[done:start], f'"{self._mark}{number}"']
            done = end
        self.text = "".join([*parts, whole[done:]])

    def unfolded(self, edited: str) -> str:
        return re.sub(rf'"{self._mark}(\d+)"', lambda found: self._whole[slice(*self._spans[int(found[1])])], edited)


def bulk(text: str, keys: Keys, *, strict: bool = False) -> list[Span]:
    """The long values beside the way to `keys`, in a text that parses. A `strict` one has no comments to look for."""
    source = JsonText(text, text, text) if strict else JsonText.of(text)
    return list(_beside(source, source.skip(0), keys))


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
