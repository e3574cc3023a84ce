"""An exported file, read into a temporary store of its own, where views and filters work as on the live one."""

import base64
import io
import json
import math
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, get_args
lazy from tempfile import TemporaryDirectory

from mcp_desk.base import exact_json
from mcp_desk.base.document import newer_format
from mcp_desk.base.errors import FileError
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.wording import encodable
from mcp_desk.traffic.batch import Batch, RunRow
from mcp_desk.traffic.database import Database
from mcp_desk.traffic.entry import Direction, Kind, Mark, NewEntry, Status
from mcp_desk.traffic.export import VERSION
from mcp_desk.traffic.json_stream import JsonStream

_BATCH_LINES = 2_000
_BATCH_BYTES = 2**23
_MESSAGE = ',"message":'
_WORDS = {"kind": get_args(Kind), "direction": get_args(Direction), "status": get_args(Status), "mark": get_args(Mark)}


class OpenedFile:
    def __init__(self, file: Path, progress: Callable[[int], object] = lambda entries: None) -> None:
        """Reads all of it, or raises `FileError`. `progress` may stop the reading by raising."""
        self.file = file
        self._folder = TemporaryDirectory(prefix="mcp-desk-traffic-", ignore_cleanup_errors=True)
        self.path = Path(self._folder.name, "traffic.db")
        try:
            with closing(Database(self.path)) as database:
                _read(file, _Loader(file, database, progress))
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._folder.cleanup()


def _read(path: Path, loader: _Loader) -> None:
    try:
        with path.open("rb") as raw:
            # Windows PowerShell saves a command's output as UTF-16.
            values = JsonStream(io.TextIOWrapper(raw, json.detect_encoding(raw.peek(4)), "surrogateescape"))
            try:
                for value, text in values:
                    loader.add(value, text)
            except (ValueError, RecursionError, OverflowError) as error:
                why = "it is not UTF-8 text" if isinstance(error, UnicodeError) else error
                raise FileError(
                    f"Could not open {path}, line {values.line()}: {why}. "
                    "Choose JSON Lines or HAR that MCP Desk exported, or mend that line."
                ) from None
    except OSError as error:
        raise FileError(f"Could not read {path}: {error.strerror}. Check its name and permissions.") from error
    loader.write()


class _Loader:
    def __init__(self, file: Path, database: Database, progress: Callable[[int], object]) -> None:
        self._file, self._database, self._progress = file, database, progress
        self._batch = Batch()
        self._runs: dict[tuple[int, str, str], int] = {(0, "", ""): 0}
        self._requests: dict[tuple[int, int], NewEntry] = {}
        self._pinned: list[NewEntry] = []
        self._entries = 0

    def add(self, value: Json, text: str) -> None:
        text.encode()  # refuses what was not UTF-8
        match value:
            case {"_mcp": dict(fields)}:
                self._check(fields)
                request = self._add(fields, _har_body(value, "request", "postData", "_encoding"))
                if reply := _har_body(value, "response", "content", "encoding"):
                    self._add(fields | {"kind": "reply"}, reply, request)
            case {"version": _, "kind": _}:
                self._check(value)
                self._add(value, _line_body(value, text))
            case _:
                raise ValueError("this is not a message of an export")
        if len(self._batch.new) >= _BATCH_LINES or self._batch.weight > _BATCH_BYTES:
            self.write()

    def write(self) -> None:
        with self._database.transaction(write=True) as connection:
            self._batch.write(connection)
            connection.executemany("INSERT INTO pins VALUES (?)", [(entry.id,) for entry in self._pinned])
        self._batch.release(stored=True)
        self._batch, self._pinned = Batch(), []
        self._progress(self._entries)

    def _check(self, fields: JsonObject) -> None:
        if _field(fields, "version", 0) > VERSION:
            raise newer_format(self._file)
        for name, words in _WORDS.items():
            if fields.get(name, "") not in words:
                raise ValueError(f'"{name}" should be one of {", ".join(filter(None, words))}')
        if fields["kind"] == "request" and not fields.get("direction"):
            raise ValueError('a request needs a "direction"')

    def _add(self, fields: JsonObject, body: bytes, request: NewEntry | None = None) -> NewEntry:
        when = _time(fields)
        entry = NewEntry(self._run(fields, when), when, fields["kind"], fields.get("direction", ""), body)
        entry.method, entry.tool = _field(fields, "method", ""), _field(fields, "tool", "")
        entry.status, entry.mark = fields.get("status", ""), fields.get("mark", "")
        entry.latency = float(_field(fields, "latency_ms", -1000.0)) / 1000
        if not math.isfinite(entry.latency) or entry.latency > 1e9:
            raise ValueError('"latency_ms" is too large')
        key = entry.run, _field(fields, "entry", 0)
        if entry.kind == "request":
            self._requests[key] = entry
        elif entry.kind == "reply" and (request := self._requests.pop(key, request)) and request.kind == "request":
            entry.answers, request.status = request, entry.status
        if not entry.answers:
            self._entries += 1
            if fields.get("pinned"):
                self._pinned.append(entry)
        self._batch.new.append(entry)
        self._batch.weight += len(body)
        return entry

    def _run(self, fields: JsonObject, when: float) -> int:
        key = _field(fields, "run", 0), _field(fields, "server", ""), _field(fields, "host", "")
        if key not in self._runs:
            number = self._runs[key] = len(self._runs)
            self._batch.runs[number] = RunRow(number, key[1], key[2], 0, when)
        return self._runs[key]


def _field(fields: JsonObject, name: str, default: Any) -> Any:
    """A value of the default's type."""
    value = fields.get(name, default)
    if type(value) not in ((int, float, Decimal) if isinstance(default, float) else (type(default),)):
        wanted = {str: "text", int: "a whole number", float: "a number"}[type(default)]
        raise ValueError(f'"{name}" should be {wanted}')
    return encodable(value) if isinstance(value, str) else value


def _time(fields: JsonObject) -> float:
    try:
        when = datetime.fromisoformat(fields["time"])
        if when.tzinfo and 1971 <= when.year < 3000:  # what every system can show
            return when.timestamp()
    except KeyError, TypeError, ValueError:
        pass
    raise ValueError('"time" should be ISO 8601 with an offset, as in 2026-01-31T09:30:00Z')


def _line_body(fields: JsonObject, text: str) -> bytes:
    if "base64" in fields:
        return base64.b64decode(_field(fields, "base64", ""), validate=True)
    if "message" in fields:
        as_sent = text.partition(_MESSAGE)[2][:-1].encode()
        untouched = next(reversed(fields)) == "message" and len(as_sent) == fields.get("size") != 0
        return as_sent if untouched else exact_json.dumps(fields["message"]).encode()
    if "text" in fields:
        return str(_field(fields, "text", "")).encode()
    raise ValueError('it has neither "message" nor "text"')


def _har_body(entry: JsonObject, side: str, part: str, encoding_key: str) -> bytes:
    match entry.get(side):
        case dict(found) if isinstance(content := found.get(part), dict):
            text: str = _field(content, "text", "")
            return base64.b64decode(text, validate=True) if content.get(encoding_key) == "base64" else text.encode()
    raise ValueError(f'its "{side}" has no "{part}"')
