"""Making messages, and cutting parts out of others' while every other byte stays."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

Message = dict[str, Any]
Change = Callable[[Any, str], str | None]
"""From a value and its text to the text that takes its place. None takes it out."""

CANCELLED = "notifications/cancelled"
SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId"

_decode = json.JSONDecoder(strict=False).raw_decode
_BETWEEN = re.compile(r"[\s,:\ufeff]*")


def line(**members: object) -> bytes:
    return json.dumps({"jsonrpc": "2.0", **members}, separators=(",", ":")).encode() + b"\n"


def error(id_: object, code: int, message: str) -> bytes:
    return line(id=id_, error={"code": code, "message": message})


def as_id(value: Any) -> str | float | None:
    return value if type(value) in (str, int, float) else None


def rewrite(raw: bytes, change: Change) -> bytes:
    """A line, with its line end, after a change to each message in it. Empty if none is left."""
    text = raw.decode(errors="surrogateescape")
    try:
        start = _skip(text, 0)
        if text.startswith("[", start):
            changed = change_items(text, start, change)
            if changed != text and not _decode(changed, start)[0]:
                return b""
        else:
            value, end = _decode(text, start)
            if (new := change(value, text[start:end])) is None:
                return b""
            changed = text[:start] + new + text[end:]
    except ValueError, RecursionError:
        return raw
    return changed.encode(errors="surrogateescape")


def change_items(text: str, at: int, change: Change) -> str:
    """The text after a change to each item of the array that opens at `at`."""
    if not (items := list(_values(text, at))):
        return text
    parts: list[str] = []
    last_end = items[0][1]
    for value, start, end in items:
        if (new := change(value, text[start:end])) is not None:
            parts += text[last_end:start] if parts else "", new
        last_end = end
    return "".join((text[: items[0][1]], *parts, text[last_end:]))


def place_of(text: str, *path: str) -> int:
    """Where the value at this path starts. Of a repeated key the last counts, as in parsers."""
    at = 0
    for key in path:
        values = list(_values(text, at))
        at = [value[1] for name, value in zip(values[::2], values[1::2], strict=True) if name[0] == key][-1]
    return at


def _values(text: str, at: int) -> Iterator[tuple[Any, int, int]]:
    """The items of an array, or the keys and values of an object in turn, each with its bounds."""
    end = at + 1
    while not text.startswith(("]", "}"), start := _skip(text, end)):
        value, end = _decode(text, start)
        yield value, start, end


def _skip(text: str, at: int) -> int:
    between = _BETWEEN.match(text, at)
    assert between
    return between.end()
