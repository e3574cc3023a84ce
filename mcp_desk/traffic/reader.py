"""Reading stored entries and their bodies by id."""

import json
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from mcp_desk.traffic.database import Database, last_id
from mcp_desk.traffic.entry import Direction, Kind, Mark, Status

SHORT = 4096


class Entry(NamedTuple):
    id: int
    """Also the id of its first body."""
    run: int
    server: str
    host: str
    time: float
    kind: Kind
    direction: Direction
    method: str
    tool: str
    status: Status
    mark: Mark
    latency: float | None
    """In seconds."""
    size: int
    reply: int
    """The id of the reply's body, or zero."""
    reply_size: int
    head: bytes
    """The start of the first body, and all of a short one."""
    pinned: bool = False


class Reader:
    """For one thread at a time. A store that is damaged or newer raises `FileError`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def entries(self, ids: Iterable[int]) -> list[Entry]:
        """In order of id, without those that have been deleted."""
        with self._database.transaction() as connection:
            rows = connection.execute(
                "SELECT entries.id, run, coalesce(server, ''), coalesce(host, ''), time, kind, direction, method, tool,"
                " status, mark, CASE WHEN latency >= 0 THEN latency END, size, reply, reply_size,"
                f" CASE WHEN size <= {SHORT} THEN (SELECT body FROM bodies WHERE id = entries.id) END,"
                " entries.id IN pins"
                " FROM entries LEFT JOIN runs ON runs.id = run"
                " WHERE entries.id IN (SELECT value FROM json_each(?)) ORDER BY entries.id",
                (json.dumps(list(ids)),),
            ).fetchall()
            return [
                Entry._make((*row, _read(connection, row[0], SHORT) if body is None else body, bool(pinned)))
                for *row, body, pinned in rows
            ]

    def last_id(self) -> int:
        if not self._database.exists():
            return 0
        with self._database.transaction() as connection:
            return last_id(connection)

    def body(self, body_id: int, most: int = -1) -> bytes | None:
        """None if it has been deleted. A long one is cut at `most` bytes."""
        with self._database.transaction() as connection:
            found = connection.execute(
                f"SELECT CASE WHEN length(body) <= {SHORT} THEN body END FROM bodies WHERE id = ?", (body_id,)
            ).fetchall()
            if not found:
                return None
            short: bytes | None = found[0][0]
            return _read(connection, body_id, most) if short is None else short


def _read(connection: sqlite3.Connection, body_id: int, most: int) -> bytes:
    """Unlike a query, this reads no more than it is asked for, and lets other threads run meanwhile."""
    with connection.blobopen("bodies", "body", body_id, readonly=True) as blob:
        return blob.read(most)
