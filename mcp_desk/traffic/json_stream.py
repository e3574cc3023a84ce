"""The JSON values of a file's lines, or of its list of entries, without ever holding all of the file."""

import io
import json
import re
from collections.abc import Iterator

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json

_CHUNK = 2**20
_START = re.compile(r'\s*(?:\{\s*"log"\s*:.*?"entries"\s*:\s*)?\[', re.DOTALL)
_BETWEEN = re.compile(r"[\s,\ufeff]*")
# `loads` refuses NaN and Infinity by name.
_decode = json.JSONDecoder(parse_float=exact_json.fraction, parse_constant=exact_json.loads).raw_decode


class JsonStream:
    def __init__(self, file: io.TextIOWrapper) -> None:
        self._file = file
        self._text = ""
        self._at = self._lines_before = 0

    def line(self) -> int:
        return self._lines_before + self._text.count("\n", 0, self._at) + 1

    def __iter__(self) -> Iterator[tuple[Json, str]]:
        self._read_on()
        listed = _START.match(self._text)
        self._at = listed.end() if listed else 0
        while True:
            self._skip()
            if listed and self._text.startswith("]", self._at):
                return
            if self._at == len(self._text):
                if listed:
                    raise ValueError("the file ends before its list of entries does")
                return
            try:
                value, end = _decode(self._text, self._at)
            except json.JSONDecodeError as error:
                cut_off = error.msg.startswith("Unterminated") or len(self._text) - error.pos < 16
                if cut_off and self._read_on():
                    continue
                self._at = max(self._at, len(self._text[: error.pos].rstrip()))
                raise ValueError(f"it is not JSON ({error.msg.removesuffix(' at').lower()})") from None
            yield value, self._text[self._at : end]
            self._at = end

    def _skip(self) -> None:
        while between := _BETWEEN.match(self._text, self._at):
            self._at = between.end()
            if self._at < len(self._text) or not self._read_on():
                return

    def _read_on(self) -> bool:
        if more := self._file.read(max(_CHUNK, len(self._text) - self._at)):
            self._lines_before, self._text, self._at = self.line() - 1, self._text[self._at :] + more, 0
        return bool(more)
