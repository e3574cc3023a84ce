"""Reading stored entries and their bodies by id."""

import json
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from mcp_desk.traffic.database import Database
from mcp_desk.traffic.entry import Direction, Kind, Mark, Status
from mcp_desk.traffic.preview import HEAD, preview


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
    preview: str


class Reader:
    """For one thread at a time. A store that is damaged or newer raises `FileError`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def entries(self, ids: Iterable[int], *, previews: bool = True) -> list[Entry]:
        """In order of id, without those that have been deleted."""
        with self._database.transaction() as connection:
            rows = connection.execute(
                "SELECT entries.id, run, coalesce(server, ''), coalesce(host, ''), time, kind, direction, method, tool,"
                " status, mark, CASE WHEN latency >= 0 THEN latency END, size, reply, reply_size,"
                f" CASE WHEN NOT ? THEN x'' WHEN size <= {HEAD} THEN (SELECT body FROM bodies WHERE id = entries.id) END"
                " FROM entries LEFT JOIN runs ON runs.id = run"
                " WHERE entries.id IN (SELECT value FROM json_each(?)) ORDER BY entries.id",
                (previews, json.dumps(list(ids))),
            ).fetchall()
            return [
                Entry._make((*row, preview(row[5], _head(connection, row[0], body)) if previews else ""))
                for *row, body in rows
            ]

    def body(self, body_id: int) -> bytes | None:
        """None if it has been deleted."""
        with self._database.transaction() as connection:
            if not connection.execute("SELECT 1 FROM bodies WHERE id = ?", (body_id,)).fetchall():
                return None
            return _read(connection, body_id, -1)


def _head(connection: sqlite3.Connection, body_id: int, whole: bytes | None) -> bytes:
    return _read(connection, body_id, HEAD) if whole is None else whole


def _read(connection: sqlite3.Connection, body_id: int, most: int) -> bytes:
    """Unlike a query, this reads no more than it is asked for, and lets other threads run meanwhile."""
    with connection.blobopen("bodies", "body", body_id, readonly=True) as blob:
        return blob.read(most)
