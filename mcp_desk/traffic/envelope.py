"""From a raw line to the JSON-RPC messages in it, read only as far as pairing and filtering need."""

import json
import re
from collections.abc import Iterator
from typing import Any

from mcp_desk.traffic.entry import Mark
from mcp_desk.traffic.scanning import is_utf8, places

Envelope = dict[str, Any]
Piece = tuple[bytes, Envelope | None, Mark]
"""Part of a line and its message, which is None for stray text and empty for JSON that does not parse."""

PARSED_WHOLE = 2**19
"""A longer line is read at its two ends only: a parse holds up every thread until it is done."""

_END = 2**12
_SCALAR = r'"(?:[^"\\]|\\.)*+"|[\w.+-]++'
_KEY = re.compile(r'\s*[{,]\s*"([^"\\]*)"\s*:\s*')
_LAST_MEMBERS = re.compile(rf'(?:,((?:\s*"\w+"\s*:\s*(?:{_SCALAR})\s*,?)++))?\}}\s*\Z')
_TRUE = re.compile(rb'"isError"\s*:\s*true')
OPENS_MESSAGE = re.compile(rb'\s*(\[\s*)?\{\s*"')
_MESSAGE_KEYS = frozenset(("jsonrpc", "method", "id", "result"))

# `int` refuses NaN and Infinity, which are not JSON. One decoder serves all lines: making one costs more than a parse.
_decode = json.JSONDecoder(parse_constant=int).raw_decode


def pieces(line: bytes) -> list[Piece]:
    if len(line) > PARSED_WHOLE:
        return [(line, _outline(line), "" if is_utf8(line) else "invalid UTF-8")]
    mark: Mark = ""
    try:
        text = line.decode()
    except UnicodeDecodeError:
        text, mark = line.decode(errors="surrogateescape"), "invalid UTF-8"
    if not (text := text.strip(" \t\r\n")):
        return []
    value = _whole(text)
    if isinstance(value, dict):
        return [(line, None if _MESSAGE_KEYS.isdisjoint(value) else value, mark)]
    if isinstance(value, list) and any(isinstance(each, dict) and "jsonrpc" in each for each in value):
        return list(_batch(text, len(value), mark))
    # Text that was printed without a line end runs into the next message.
    if (at := text.find('{"')) > 0 and isinstance(value := _whole(text[at:]), dict) and "jsonrpc" in value:
        cut = line.index(b'{"')
        return [*pieces(line[:cut]), *pieces(line[cut:])]
    return [(line, {} if value is None and OPENS_MESSAGE.match(line) else None, mark)]


def _whole(text: str) -> Any:
    try:
        value, end = _decode(text)
    except ValueError, RecursionError:
        return None
    return value if end == len(text) else None


def _batch(text: str, members: int, mark: Mark) -> Iterator[Piece]:
    end = text.index("[") + 1
    for _ in range(members):
        start = end
        while text[start] in ", \t\r\n":
            start += 1
        value, end = _decode(text, start)
        body = text[start:end].encode(errors="surrogateescape")
        yield body, value if isinstance(value, dict) else {}, mark or "batch"


def _outline(line: bytes) -> Envelope | None:
    """The members before and after the long one, of the message and of its params or result."""
    if not OPENS_MESSAGE.match(line):
        return None
    head, tail = line[: _END * 8].decode(errors="replace"), line[-_END:].decode(errors="replace")
    message, long_key, at = _first_members(head, 0)
    if not (last := _LAST_MEMBERS.search(tail)):
        return {}
    message |= _whole(f"{{{last[1] or ''}}}") or {}
    if long_key:
        inner = message[long_key] = _first_members(head, at)[0]
        if inner_last := _LAST_MEMBERS.search(tail[: last.start()]):
            inner |= _whole(f"{{{inner_last[1] or ''}}}") or {}
        if long_key == "result" and "isError" not in inner:  # it may lie between two long members
            inner["isError"] = any(_TRUE.match(line, place) for place in places(line, b'"isError"'))
    return None if _MESSAGE_KEYS.isdisjoint(message) else message


def _first_members(head: str, at: int) -> tuple[Envelope, str, int]:
    """The members that are whole in `head`; then the key of the one that is cut off, and where its value starts."""
    members: Envelope = {}
    while key := _KEY.match(head, at):
        try:
            members[key[1]], at = _decode(head, key.end())
        except ValueError, RecursionError:
            return members, key[1], key.end()
    return members, "", at
