"""Pinned entries, which clearing and retention spare. There are limits, so that the store stays bounded."""

from contextlib import closing
from pathlib import Path

from mcp_desk.base.errors import UsageError
from mcp_desk.traffic.database import Database

MOST = 1_000
MOST_BYTES = 2**28


def set_pinned(path: Path, entry_id: int, pinned: bool) -> None:
    with closing(Database(path)) as database, database.transaction(write=True) as connection:
        if not pinned:
            connection.execute("DELETE FROM pins WHERE id = ?", (entry_id,))
            return
        # The note on dropped traffic has no run, and is replaced as more is dropped.
        connection.execute("INSERT OR IGNORE INTO pins SELECT id FROM entries WHERE id = ? AND run", (entry_id,))
        pins, octets = connection.execute(
            "SELECT count(*), total(size + reply_size) FROM entries WHERE id IN pins"
        ).fetchone()
        if pins > MOST or octets > MOST_BYTES:
            raise UsageError(
                f"At most {MOST:,} entries and {MOST_BYTES // 2**20} MiB can be pinned. "
                "Filter by is:pinned, then export or unpin some."
            )
