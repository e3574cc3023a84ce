"""What one registry has answered, in an SQLite file that the window and the command line share."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from mcp_desk.base.document import newer_format
from mcp_desk.base.errors import FileError
from mcp_desk.base.files import hashed_name, private_folder, stamp
from mcp_desk.registry.entry import Entry

VERSION = 1
MOST_BYTES = 200_000_000
MOST_REGISTRIES = 3


class Progress(NamedTuple):
    """How far the list has been read. Times are seconds since 1970, and 0 for never."""

    answered: float = 0
    """When the registry last answered anything."""
    current: float = 0
    """When the last reading that reached the end began."""
    whole: float = 0
    """The same, of the last one that asked for every server and not only for changes."""
    began: float = 0
    """Of a reading that was broken off."""
    cursor: str = ""
    """Where that one goes on."""


_COLUMNS = ", ".join(Entry._fields)
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS entries (seen, {_COLUMNS}, PRIMARY KEY (name));
CREATE TABLE IF NOT EXISTS progress (id INTEGER PRIMARY KEY, {", ".join(Progress._fields)});
PRAGMA user_version = {VERSION};
COMMIT;
"""


class Cache:
    """Every failure is a `FileError`."""

    def __init__(self, folder: Path, address: str) -> None:
        self.path = folder / "registry" / f"{hashed_name(address)}.sqlite"

    def read(self) -> tuple[dict[str, Entry], Progress]:
        if not stamp(self.path):
            return {}, Progress()
        with self._open() as store:
            entries = {row[0]: Entry(*row) for row in store.execute(f"SELECT {_COLUMNS} FROM entries")}
            return entries, Progress(*(store.execute("SELECT * FROM progress").fetchone() or ())[1:])

    def entry(self, name: str) -> Entry | None:
        if not stamp(self.path):
            return None
        with self._open() as store:
            row = store.execute(f"SELECT {_COLUMNS} FROM entries WHERE name = ?", (name,)).fetchone()
            return Entry(*row) if row else None

    def keep(self, entries: Sequence[Entry], progress: Progress) -> None:
        with self._open() as store:
            rows = [(progress.answered, *entry) for entry in entries]
            store.executemany(f"REPLACE INTO entries VALUES (?{', ?' * len(Entry._fields)})", rows)
            store.execute(f"REPLACE INTO progress VALUES (1{', ?' * len(progress)})", progress)

    def drop_unseen(self, since: float) -> list[str]:
        """Returns their names."""
        with self._open() as store:
            names = [name for (name,) in store.execute("SELECT name FROM entries WHERE seen < ?", (since,))]
            store.execute("DELETE FROM entries WHERE seen < ?", (since,))
            return names

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            if not stamp(self.path):
                self._make_room()
            with closing(sqlite3.connect(self.path, timeout=5)) as store, store:
                if (version := store.execute("PRAGMA user_version").fetchone()[0]) > VERSION:
                    raise newer_format(self.path)
                if not version:
                    store.executescript(_SCHEMA)
                store.execute(f"PRAGMA max_page_count = {MOST_BYTES // 4096}")
                yield store
        except (sqlite3.Error, OSError) as error:
            why = error.strerror if isinstance(error, OSError) else error
            raise FileError(f"The saved list {self.path} cannot be used: {why}. It is safe to delete.") from error

    def _make_room(self) -> None:
        files = sorted(private_folder(self.path.parent).glob("*.sqlite"), key=lambda file: stamp(file) or (0, 0, 0))
        for file in files[: 1 - MOST_REGISTRIES]:
            with suppress(OSError):  # Windows keeps one that is in use
                file.unlink()
