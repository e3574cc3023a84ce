"""Calls, errors and latencies for each tool, from the store."""

import json
import math
import sqlite3
import threading
from array import array
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from mcp_desk.traffic.database import Database, extent
from mcp_desk.traffic.entry import Status
from mcp_desk.traffic.filters import Filter, all_of
from mcp_desk.traffic.timeline import not_cleared

STRETCH = 20_000
"""Ids that are read at once. A stretch that cannot change any more is not read again."""
MOST_POINTS = 2_000
_FEW_ERRORS = 100
_PEAKS = 3
_GOLDEN = 0.618

ToolKey = tuple[str, str]
"""A server's name and a tool's."""


class Figures(NamedTuple):
    server: str
    tool: str
    calls: int
    errors: int
    answered: int
    p50: float | None
    """In seconds, by nearest rank, over the calls that were answered."""
    p95: float | None
    last: float


class Point(NamedTuple):
    time: float
    latency: float
    failed: bool
    host: str


class Summary(NamedTuple):
    tools: Sequence[Figures] = ()
    hosts: Sequence[str] = ()
    chosen: Figures | None = None
    points: Sequence[Point] = ()
    """The chosen tool's answered calls in order of time; of a great many, a sample."""


class _Calls(NamedTuple):
    """Those of one tool that ended alike, in one stretch."""

    start: int
    status: Status
    number: int
    first: float
    last: float
    timings: Sequence[int]
    """In order. Each is microseconds * STRETCH + its id - start: one number sorts fast, and takes 8 bytes."""


class _Stretch(NamedTuple):
    ids: tuple[int, int]
    since: float
    calls: list[tuple[ToolKey, _Calls]]

    def serves(self, ids: tuple[int, int], since: float) -> bool:
        settled = all(each.status != "waiting" and each.first >= since for _, each in self.calls)
        return settled and ids == self.ids and since >= self.since


class Statistics:
    """Any thread may ask."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._turn = threading.Lock()
        self._edition: object = None
        self._stretches: dict[int, _Stretch] = {}
        self._figures: dict[ToolKey, tuple[list[_Calls], Figures]] = {}

    def summary(self, since: float, host: str | None, chosen: ToolKey | None, pause: Callable[[], object]) -> Summary:
        """`pause` is called between short steps, and may raise to cancel. Raises `FileError`.

        The busiest tool stands in for a chosen one that has no calls.
        """
        with self._turn, closing(Database(self._path)) as database:
            if not database.exists():
                return Summary()
            with database.transaction() as connection:
                before, self._figures = self._figures, {}
                for key, parts in self._by_tool(connection, database.inode, since, host, pause).items():
                    pause()
                    known = before.get(key)
                    self._figures[key] = known if known and known[0] == parts else (parts, _figures(key, parts))
                hosts = sorted(name for (name,) in connection.execute("SELECT DISTINCT host FROM runs") if name)
                if not self._figures:
                    return Summary(hosts=hosts)
                found = self._figures.get(chosen) if chosen else None
                parts, figures = found or max(self._figures.values(), key=lambda each: each[1].calls)
                return Summary([each for _, each in self._figures.values()], hosts, figures, _points(connection, parts))

    def _by_tool(
        self, connection: sqlite3.Connection, file: object, since: float, host: str | None, pause: Callable[[], object]
    ) -> dict[ToolKey, list[_Calls]]:
        number, floor, top = extent(connection)
        pins = {pin for (pin,) in connection.execute("SELECT id FROM pins")}
        starts = {*range(floor - floor % STRETCH, top + 1, STRETCH), *(pin - pin % STRETCH for pin in pins)}
        same = self._edition == (file, number, host, pins)
        self._stretches = {start: each for start, each in self._stretches.items() if same and start in starts}
        self._edition = file, number, host, pins
        of_host = Filter() if host is None else Filter("run IN (SELECT id FROM runs WHERE host = ?)", (host,))
        wanted = all_of(Filter("time >= ?", (since,)), of_host, *not_cleared(connection))
        by_tool: defaultdict[ToolKey, list[_Calls]] = defaultdict(list)
        for start in sorted(starts):
            pause()
            ids = max(start, floor), min(start + STRETCH - 1, top)
            if start not in self._stretches or not self._stretches[start].serves(ids, since):
                self._stretches[start] = _Stretch(ids, since, _read(connection, start, wanted))
            for key, calls in self._stretches[start].calls:
                by_tool[key].append(calls)
        return by_tool


def _read(connection: sqlite3.Connection, start: int, wanted: Filter) -> list[tuple[ToolKey, _Calls]]:
    # Tools whose names differ only in case are different tools, although filters take them for one.
    rows = connection.execute(
        "SELECT coalesce((SELECT server FROM runs WHERE runs.id = run), ''), tool COLLATE BINARY, status,"
        " count(*), min(time), max(time), group_concat(CASE WHEN latency >= 0 THEN"
        f" CAST(latency * 1e6 + 0.5 AS INTEGER) * {STRETCH} + id % {STRETCH} END)"
        " FROM entries NOT INDEXED WHERE id BETWEEN ? AND ? AND tool != '' AND kind = 'request'"
        f" AND direction = 'sent' AND {wanted.sql} GROUP BY 1, 2, 3",
        (start, start + STRETCH - 1, *wanted.values),
    ).fetchall()
    return [
        ((server, tool), _Calls(start, status, number, first, last, array("q", sorted(json.loads(f"[{text or ''}]")))))
        for server, tool, status, number, first, last, text in rows
    ]


def _figures(key: ToolKey, parts: list[_Calls]) -> Figures:
    timings = sorted(chain.from_iterable(part.timings for part in parts))

    def percentile(percent: int) -> float | None:
        return timings[math.ceil(len(timings) * percent / 100) - 1] // STRETCH / 1e6 if timings else None

    calls, errors = sum(part.number for part in parts), sum(part.number for part in parts if part.status == "error")
    return Figures(*key, calls, errors, len(timings), percentile(50), percentile(95), max(part.last for part in parts))


def _points(connection: sqlite3.Connection, parts: list[_Calls]) -> list[Point]:
    """Every so many by latency, and the slowest. Rare errors are not thinned out."""
    timed = [part for part in parts if part.timings]
    peaks = sorted(timed, key=lambda part: part.timings[-1])[-_PEAKS:]
    ids = [part.start + part.timings[-1] % STRETCH for part in peaks]
    even = math.ceil(sum(len(part.timings) for part in timed) / MOST_POINTS)
    for_errors = math.ceil(sum(len(part.timings) for part in timed if part.status == "error") / _FEW_ERRORS)
    for part in timed:
        step = min(even, for_errors) if part.status == "error" else even
        first = int(part.start // STRETCH * _GOLDEN % 1 * step)  # the same ranks in each stretch would draw stripes
        ids += [part.start + timing % STRETCH for timing in part.timings[first::step]]
    # As one row of text, since each row that SQLite returns costs a turn among the threads.
    (rows,) = connection.execute(
        "SELECT json_group_array(json_array(time, latency, status = 'error', coalesce(host, '')))"
        " FROM entries LEFT JOIN runs ON runs.id = run WHERE entries.id IN (SELECT value FROM json_each(?))",
        (json.dumps(ids),),
    ).fetchone()
    return sorted(Point(time, latency, bool(failed), host) for time, latency, failed, host in json.loads(rows))
