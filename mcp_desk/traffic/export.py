"""Matching entries as JSON Lines or HAR, a piece at a time, and saving those pieces as a file."""

import base64
import heapq
import re
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from pathlib import Path
lazy from urllib.parse import quote

from mcp_desk import __version__
from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.files import write_whole
from mcp_desk.traffic.database import Database
from mcp_desk.traffic.entry import MESSAGES, OPPOSITE
from mcp_desk.traffic.filters import Filter
from mcp_desk.traffic.preview import as_text
from mcp_desk.traffic.reader import Entry, Reader
from mcp_desk.traffic.scanning import is_utf8
from mcp_desk.traffic.timeline import Timeline

VERSION = 1
"""Each message carries it, so that any choice of lines is still an export."""

Pages = Iterable[list[Entry]]
Format = Callable[[Pages, Reader], Iterator[str]]

_PAGE = 1_000
# JSON allows these as they are, but they would end a line or steer a terminal.
_UNSAFE = re.compile("[\n\r\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def pages(database: Database, chosen: Filter, ceiling: int | None) -> Iterator[list[Entry]]:
    """Matching entries, oldest first, up to the id `ceiling`.

    With None it never ends: it gives entries that are new or have changed, and an empty page while there are none.
    """
    timeline, reader = Timeline(database, chosen, newest_first=False), Reader(database)
    ahead: set[int] = set()  # requests whose reply came between the step and the reading, and is not news again
    while True:
        if step := timeline.step(ceiling):
            news = step.newer if ceiling is not None else (*step.changed, *step.newer)
            ids, ahead = [each for each in news if each not in ahead], set()
            for start in range(0, len(ids), _PAGE):
                if entries := reader.entries(ids[start : start + _PAGE]):
                    ahead.update(
                        each.id for each in entries if each.status != "waiting" and each.id in timeline.waiting
                    )
                    yield entries
        if not step or not step.more:
            if ceiling is not None:
                return
            yield []


def json_lines(entries: Pages, reader: Reader) -> Iterator[str]:
    """Each message once, with every reply at its own place in time."""
    replies: list[tuple[int, Entry]] = []
    waiting: set[int] = set()  # requests that were written before their reply came

    def lines(entry: Entry, body_id: int) -> Iterator[str]:
        if (body := _body(reader, entry, body_id)) is not None:
            yield _line(entry, body)

    def replies_before(entry_id: float) -> Iterator[str]:
        while replies and replies[0][0] < entry_id:
            reply, request = heapq.heappop(replies)
            when = request.time + (request.latency or 0)
            yield from lines(request._replace(kind="reply", direction=OPPOSITE[request.direction], time=when), reply)

    for page in entries:
        for entry in page:
            if entry.id in waiting:
                waiting.discard(entry.id)
            else:
                yield from replies_before(entry.id)
                yield from lines(entry, entry.id)
            if entry.status == "waiting":
                waiting.add(entry.id)
            if entry.reply:
                heapq.heappush(replies, (entry.reply, entry._replace(head=b"")))
        if not page:
            yield from replies_before(float("inf"))
    yield from replies_before(float("inf"))


def har(entries: Pages, reader: Reader) -> Iterator[str]:
    """HAR 1.2, with one of its entries, on one line, for each of ours."""
    creator = exact_json.dumps({"name": "MCP Desk", "version": __version__})
    yield f'{{"log":{{"version":"1.2","creator":{creator},"entries":['
    comma = ""
    for page in entries:
        for entry in page:
            if (body := _body(reader, entry, entry.id)) is not None:
                reply = _body(reader, entry, entry.reply) if entry.reply else None
                yield f"{comma}\n{_safe(exact_json.dumps(_har_entry(entry, body, reply)))}"
                comma = ","
    yield "\n]}}\n"


def save(path: Path, pieces: Iterable[str]) -> None:
    """The file is owner-only, even in place of one that was not, and appears only when all pieces have come."""
    write_whole(path, map(str.encode, pieces), private=True)


def _body(reader: Reader, entry: Entry, body_id: int) -> bytes | None:
    return entry.head if body_id == entry.id and len(entry.head) == entry.size else reader.body(body_id)


def _safe(text: str) -> str:
    return _UNSAFE.sub(lambda found: " " if found[0] in "\n\r" else f"\\u{ord(found[0]):04x}", text)


def _fields(entry: Entry) -> JsonObject:
    when = datetime.fromtimestamp(entry.time).astimezone().isoformat(timespec="microseconds")
    fields: JsonObject = {"version": VERSION, "time": when, "entry": entry.id}
    for name in ("run", "server", "host", "direction", "kind", "method", "tool", "status", "mark", "pinned"):
        if value := getattr(entry, name):
            fields[name] = value
    if entry.latency is not None:
        fields["latency_ms"] = round(entry.latency * 1000, 3)
    return fields


def _line(entry: Entry, body: bytes) -> str:
    fields, text, valid = _fields(entry) | {"size": len(body)}, as_text(body), is_utf8(body)
    message = _safe(text) if valid and entry.kind in MESSAGES and _is_json(text) else None
    if not valid or message not in (None, text):
        fields["base64"] = base64.b64encode(body).decode()
    if message is None:
        return _safe(exact_json.dumps(fields | {"text": text})) + "\n"
    return f'{_safe(exact_json.dumps(fields))[:-1]},"message":{message}}}\n'  # byte for byte as it was sent


def _is_json(text: str) -> bool:
    try:
        exact_json.loads(text, pause=time.monotonic)  # any call lets the window have its turn
    except ValueError:
        return False
    return True


def _har_entry(entry: Entry, body: bytes, reply: bytes | None) -> JsonObject:
    def content(octets: bytes, encoding_key: str) -> JsonObject:
        mime = {"mimeType": "application/json" if entry.kind in MESSAGES else "text/plain"}
        if is_utf8(octets):
            return mime | {"text": octets.decode()}
        return mime | {"text": base64.b64encode(octets).decode(), encoding_key: "base64"}

    fields = _fields(entry)
    took = fields.get("latency_ms", 0)
    bare = {"httpVersion": "", "cookies": [], "headers": [], "headersSize": -1}
    path = quote("/".join(filter(None, (entry.method or entry.kind, entry.tool))))
    code = 500 if entry.status in ("error", "malformed") else 200 if reply else 0 if entry.kind == "request" else 202
    return {
        "startedDateTime": fields["time"],
        "time": took,
        "request": {
            "method": "POST",
            "url": f"mcp://{quote(entry.server, safe='') or 'log'}/{path}",
            **bare,
            "queryString": [],
            "bodySize": len(body),
            "postData": content(body, "_encoding"),  # HAR has an `encoding` only for responses
        },
        "response": {
            "status": code,
            "statusText": entry.status,
            **bare,
            "redirectURL": "",
            "bodySize": len(reply or b""),
            "content": {"size": len(reply or b""), **content(reply or b"", "encoding")},
        },
        "cache": {},
        "timings": {"send": 0, "wait": took, "receive": 0},
        "_mcp": fields,
    }
