"""Parsing a very long message without freezing the window.

The json module keeps every other thread waiting while it reads one string, which for 100 MB is a third of a second.
So the middle of a long string is read a piece at a time, and put back when the rest has been parsed.
"""

import json
import os
import re

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json

PIECE = 2**17

# Not within an escape, a surrogate pair or a UTF-8 sequence.
_CUT = re.compile(rb"(?<!\\)(?=\\(?!u[dD][c-fC-F]))|(?<=[^\\]{6})(?![\x80-\xbf])")
_MARK = os.urandom(12).hex()
_MARKED = re.compile(rf"{_MARK}(\d+);")


def parse(line: bytes) -> Json:
    """As `exact_json.loads`, with bytes that are not UTF-8 replaced."""
    rest: list[str] = []
    middles: list[str] = []
    start, in_string = 0, False
    while start < len(line):
        cut = _CUT.search(line, start + PIECE) if start + PIECE < len(line) else None
        piece = line[start : cut.start() if cut else len(line)]
        start += len(piece)
        text = piece.decode(errors="replace")
        quotes = piece.replace(b"\\\\", b"").replace(b'\\"', b"").count(b'"') if cut else 1
        if in_string and not quotes:
            rest.append(f"{_MARK}{len(middles)};")
            middles.append(json.loads(f'"{text}"'))
        else:
            rest.append(text)
            in_string ^= quotes % 2 == 1
    value = exact_json.loads("".join(rest), lambda: None)
    try:
        return _restored(value, middles) if middles else value
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _restored(value: Json, middles: list[str]) -> Json:
    if isinstance(value, dict):
        return {_restored(key, middles): _restored(item, middles) for key, item in value.items()}
    if isinstance(value, list):
        return [_restored(item, middles) for item in value]
    if isinstance(value, str) and _MARK in value:
        parts = [middles[int(part)] if at % 2 else part for at, part in enumerate(_MARKED.split(value))]
        whole = ""
        for at in range(0, len(parts), 16):  # it grows in place, and other threads run in between; one join would not
            whole += "".join(parts[at : at + 16])
        return whole
    return value
