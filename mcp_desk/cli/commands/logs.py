"""`mcp-desk logs`: the recorded traffic, oldest first."""

import argparse
import heapq
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.wording import duration, one_line
from mcp_desk.cli.output import say, show, show_json
from mcp_desk.desk import Desk
from mcp_desk.traffic import filters
from mcp_desk.traffic.database import Database
from mcp_desk.traffic.entry import MESSAGES, OPPOSITE
from mcp_desk.traffic.preview import as_text, preview
from mcp_desk.traffic.reader import Entry, Reader
from mcp_desk.traffic.timeline import Timeline

_PAGE = 1_000
_POLL = 0.1


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--filter", default="", metavar="QUERY", help="show only what matches; see below")
    parser.add_argument("--server", metavar="NAME", help="show only this server's traffic")
    parser.add_argument("--follow", "-f", action="store_true", help="keep printing new traffic until interrupted")
    parser.add_argument("--json", action="store_true", help="print JSON Lines: a whole message on each line")
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "\n".join(("filters:", *(f"  {example:<18}{meaning}" for example, meaning in filters.HELP)))


def run(desk: Desk, options: argparse.Namespace) -> int:
    chosen = filters.all_of(filters.of_server(options.server), filters.parse(options.filter))
    with closing(Database(desk.traffic.path)) as database:
        desk.traffic.look_after(database)
        desk.traffic.close()  # waits for that to be written
        reader = Reader(database)
        # Without an end, a flood would keep the command going for ever.
        end = filters.Filter() if options.follow else filters.Filter("id <= ?", (reader.last_id(),))
        messages = _Messages(reader)
        found = False
        for entries in _pages(Timeline(database, filters.all_of(end, chosen), newest_first=False), reader):
            for entry in entries:
                found = True
                messages.add(entry) if options.json else show(_line(entry))
            if not entries:
                messages.flush()
                if not options.follow:
                    break
                sys.stdout.flush()
                time.sleep(_POLL)
    if not found:
        say("No recorded traffic matches." if chosen != filters.Filter() else "No traffic has been recorded yet.")
    return 0


def _pages(timeline: Timeline, reader: Reader) -> Iterator[list[Entry]]:
    """Entries that are new or have changed, without end. A page is empty whenever there are no more for now."""
    ahead: set[int] = set()  # requests whose reply came between the step and the reading, and is not news again
    while True:
        if step := timeline.step():
            ids, ahead = [each for each in (*step.changed, *step.newer) if each not in ahead], set()
            for start in range(0, len(ids), _PAGE):
                if entries := reader.entries(ids[start : start + _PAGE]):
                    ahead.update(
                        each.id for each in entries if each.status != "waiting" and each.id in timeline.waiting
                    )
                    yield entries
        if not step or not step.more:
            yield []


def _line(entry: Entry) -> str:
    when = datetime.fromtimestamp(entry.time).isoformat(" ", "milliseconds")
    arrow = {"sent": "->", "received": "<-", "": "--"}[entry.direction]
    what = one_line(f"{entry.method or entry.kind} {entry.tool}")
    took = "" if entry.latency is None else duration(entry.latency)
    ending = ", ".join(filter(None, (entry.status, took, entry.mark)))
    between = one_line(f"{entry.host} {arrow} {entry.server}")
    return "  ".join(filter(None, (when, between, what, ending and f"[{ending}]", preview(entry))))


class _Messages:
    """Prints entries as single messages, each once, with every reply at its own place in time."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._replies: list[tuple[int, Entry]] = []
        self._waiting: set[int] = set()
        """Requests that were printed before their reply came."""

    def add(self, entry: Entry) -> None:
        if entry.id in self._waiting:
            self._waiting.discard(entry.id)
        else:
            self.flush(before=entry.id)
            self._print(entry.id, entry)
        if entry.status == "waiting":
            self._waiting.add(entry.id)
        if entry.reply:
            heapq.heappush(self._replies, (entry.reply, entry))

    def flush(self, before: float = float("inf")) -> None:
        while self._replies and self._replies[0][0] < before:
            reply, request = heapq.heappop(self._replies)
            when = request.time + (request.latency or 0)
            self._print(reply, request._replace(kind="reply", direction=OPPOSITE[request.direction], time=when))

    def _print(self, body_id: int, entry: Entry) -> None:
        at_hand = body_id == entry.id and len(entry.head) == entry.size
        if (body := entry.head if at_hand else self._reader.body(body_id)) is not None:
            show_json(dict(_fields(entry, body)) | _content(entry, body), indent=None)


def _fields(entry: Entry, body: bytes) -> Iterator[tuple[str, object]]:
    yield "time", datetime.fromtimestamp(entry.time).astimezone().isoformat(timespec="microseconds")
    yield "entry", entry.id
    for name in ("run", "server", "host", "direction", "kind", "method", "tool", "status", "mark"):
        if value := getattr(entry, name):
            yield name, value
    if entry.latency is not None:
        yield "latency_ms", round(entry.latency * 1000, 3)
    yield "size", len(body)


def _content(entry: Entry, body: bytes) -> JsonObject:
    if entry.kind in MESSAGES:
        try:
            return {"message": exact_json.loads(body)}
        except ValueError:  # as with invalid UTF-8
            pass
    return {"text": as_text(body)}
