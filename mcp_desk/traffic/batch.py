"""What one transaction adds to the store."""

import sqlite3
from collections.abc import Callable
from typing import NamedTuple

from mcp_desk.traffic.database import last_id
from mcp_desk.traffic.entry import NewEntry
from mcp_desk.traffic.scanning import STEP

Job = Callable[[sqlite3.Connection], object]

# Python lets other threads run at each statement and may then wait 5 ms for its turn, so one statement takes many
# rows. A few fixed sizes keep the statements in SQLite's cache.
_ROWS_AT_ONCE = (256, 16, 1)
_BOUND_WHOLE = 2**16


class RunRow(NamedTuple):
    id: int
    server: str
    host: str
    pid: int
    """Of the process that records."""
    started: float


class Batch:
    def __init__(self) -> None:
        self.runs: dict[int, RunRow] = {}
        self.new: list[NewEntry] = []
        self.changed: list[NewEntry] = []
        """Entries whose status changed without a reply."""
        self.jobs: list[Job] = []
        self.weight = 0

    def write(self, connection: sqlite3.Connection) -> None:
        _insert(connection, "OR IGNORE INTO runs", 5, [value for run in self.runs.values() for value in run])
        first = last_id(connection) + 1
        joined = self._number(connection, first)
        self._write_bodies(connection)
        rows: list[object] = []
        for e in self.new:
            if not e.answers:
                reply = joined.get(e.id)
                rows += e.id, e.run, e.time, e.kind, e.direction, e.method, e.tool, e.status
                if reply:
                    rows += e.mark or reply.mark, reply.latency, len(e.body), reply.id, len(reply.body)
                else:
                    rows += e.mark, e.latency, len(e.body), 0, 0
        _insert(connection, "INTO entries", 13, rows)
        connection.executemany(
            "UPDATE entries SET status = ? WHERE id = ? AND run = ?",
            [(entry.status, entry.id, entry.run) for entry in self.changed if entry.id < first],
        )
        for job in self.jobs:
            job(connection)

    def release(self, *, stored: bool) -> None:
        """Let go of the bodies: pairing remembers requests for much longer."""
        for entry in self.new:
            entry.body = b""
            if not stored:
                entry.id = 0

    def _number(self, connection: sqlite3.Connection, first: int) -> dict[int, NewEntry]:
        """Give out ids and join replies to stored requests. Return the replies to this batch's own, by request."""
        joined = {}
        for entry_id, entry in enumerate(self.new, first):
            entry.id = entry_id
            if not (request := entry.answers):
                continue
            if request.id >= first and request.body:
                joined[request.id] = entry
            elif not connection.execute(
                "UPDATE entries SET status = ?, mark = ?, latency = ?, reply = ?, reply_size = ? "
                "WHERE id = ? AND run = ?",
                (
                    entry.status,
                    request.mark or entry.mark,
                    entry.latency,
                    entry_id,
                    len(entry.body),
                    request.id,
                    entry.run,
                ),
            ).rowcount:
                entry.answers = None  # its request was dropped, cleared or never stored, so it stands alone
        return joined

    def _write_bodies(self, connection: sqlite3.Connection) -> None:
        rows: list[object] = []
        for entry in self.new:
            if len(entry.body) <= _BOUND_WHOLE:
                rows += entry.id, bytearray(entry.body)  # sqlite3 looks for an adapter for `bytes`, which is slow
                continue
            _insert(connection, "INTO bodies", 2, rows)
            rows = []
            # Binding a long body would copy it twice, and hold up every thread meanwhile.
            connection.execute("INSERT INTO bodies VALUES (?, zeroblob(?))", (entry.id, len(entry.body)))
            with connection.blobopen("bodies", "body", entry.id) as blob:
                for start in range(0, len(entry.body), STEP):
                    blob.write(entry.body[start : start + STEP])
        _insert(connection, "INTO bodies", 2, rows)


def add_note(connection: sqlite3.Connection, entry_id: int, run: int, time: float, text: str) -> None:
    """Store an entry that stands for lines that are missing."""
    body = text.encode(errors="backslashreplace")
    _insert(connection, "INTO bodies", 2, [entry_id, body])
    _insert(connection, "INTO entries", 13, [entry_id, run, time, "gap", "", "", "", "", "", -1, len(body), 0, 0])


def _insert(connection: sqlite3.Connection, target: str, width: int, values: list[object]) -> None:
    done, row = 0, f"({','.join('?' * width)})"
    for rows in _ROWS_AT_ONCE:
        while len(values) - done >= rows * width:
            connection.execute(f"INSERT {target} VALUES {','.join([row] * rows)}", values[done : done + rows * width])
            done += rows * width
