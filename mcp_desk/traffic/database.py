"""The store's file: its format, how it is opened, and its failures in words."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mcp_desk.base.errors import FileError
from mcp_desk.base.files import private_folder, stamp
lazy from mcp_desk.base.document import newer_format

VERSION = 1
LOCK_WAIT = 2.0

FLOOD_METHODS = ("notifications/message", "notifications/progress")
NOT_FLOOD = " AND ".join(f"method != '{method}'" for method in ("", *FLOOD_METHODS))

# Every line has a body, and a body's id is never used again. An entry has the id of its first body. Entries are
# narrow, so that a filter can scan a million, and their indexes skip the notifications that a flood is made of.
_SCHEMA = f"""
CREATE TABLE runs (id INTEGER PRIMARY KEY, server TEXT, host TEXT, pid INTEGER, started REAL);
CREATE TABLE bodies (id INTEGER PRIMARY KEY AUTOINCREMENT, body BLOB);
CREATE TABLE entries (
    id INTEGER PRIMARY KEY, run INTEGER, time REAL, kind TEXT, direction TEXT, method TEXT COLLATE NOCASE,
    tool TEXT COLLATE NOCASE, status TEXT, mark TEXT, latency REAL, size INTEGER,
    reply INTEGER DEFAULT 0, reply_size INTEGER DEFAULT 0
);
CREATE INDEX by_run ON entries (run);
CREATE INDEX by_tool ON entries (tool) WHERE tool != '';
CREATE INDEX by_method ON entries (method) WHERE {NOT_FLOOD};
CREATE INDEX by_status ON entries (status) WHERE status != '';
CREATE INDEX by_mark ON entries (mark) WHERE mark != '';
CREATE INDEX with_latency ON entries (id, latency) WHERE latency >= 0;
CREATE TABLE clearings (id INTEGER PRIMARY KEY, server TEXT, through INTEGER, time REAL);
CREATE TABLE pins (id INTEGER PRIMARY KEY);
CREATE TABLE state (edition INTEGER, dropped INTEGER);
INSERT INTO state VALUES (0, 0);
PRAGMA user_version = {VERSION}
"""

WAITING = "status != '' AND status = 'waiting'"
"""SQLite uses an index that skips rows only if the query repeats its condition."""

UNPINNED = "id NOT IN pins"


class BusyError(FileError):
    """Another process holds the store. Nothing was written, and trying again may work."""


class Database:
    """One thread's connection. It is opened on first use, and again after a failure or if the file was replaced."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._connection: sqlite3.Connection | None = None
        self.inode: int | None = None
        self._closing = threading.Lock()

    def exists(self) -> bool:
        return stamp(self.path) is not None

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """All or nothing, on one view of the store. Every failure is a `FileError`."""
        try:
            connection = self._open()
            with connection:
                connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                self._version(connection)  # a newer MCP Desk may have taken the file over meanwhile
                yield connection
        except (sqlite3.Error, OSError) as error:
            self.close()
            raise self._in_words(error) from error

    def interrupt(self) -> None:
        """From any thread: make the query that is running, if one is, fail at once."""
        with self._closing:
            if self._connection:
                self._connection.interrupt()

    def close(self) -> None:
        with self._closing:
            connection, self._connection = self._connection, None
        if connection:
            connection.close()

    def _open(self) -> sqlite3.Connection:
        if self._connection and self.inode == self._inode_now():
            return self._connection
        self.close()
        private_folder(self.path.parent)
        with suppress(FileExistsError):
            self.path.touch(0o600, exist_ok=False)  # SQLite gives its side files the same mode
        self._connection = connection = sqlite3.connect(self.path, timeout=LOCK_WAIT, isolation_level=None)
        self.inode = None
        if not self._version(connection):
            self._create(connection)
        # With a write-ahead log, NORMAL loses nothing when a process is killed and stays whole when the power fails.
        connection.executescript(
            "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = FAST; PRAGMA journal_size_limit = 8000000"
        )
        self.inode = self._inode_now()
        return connection

    def _inode_now(self) -> int:
        now = stamp(self.path)
        return now[2] if now else -1

    def _version(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > VERSION:
            raise newer_format(self.path)
        return version

    def _create(self, connection: sqlite3.Connection) -> None:
        if connection.execute("SELECT 1 FROM sqlite_master, pragma_user_version WHERE user_version = 0").fetchall():
            raise sqlite3.DatabaseError("it is another program's database")
        give_up = time.monotonic() + LOCK_WAIT
        while True:
            try:
                connection.executescript("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:  # SQLite does not wait for the lock that this switch needs
                if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > give_up:
                    raise
                time.sleep(0.01)
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            if not self._version(connection):
                for statement in _SCHEMA.split(";"):
                    connection.execute(statement)

    def _in_words(self, error: Exception) -> FileError:
        code = _code(error)
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_PROTOCOL):
            return BusyError(f"Another program has locked {self.path}. Close that program, or wait for it to finish.")
        if code == sqlite3.SQLITE_ERROR or type(error) is sqlite3.DatabaseError:
            return FileError(
                f"{self.path} is damaged ({error}), and was left untouched. Move it away to start a new traffic log."
            )
        why = error.strerror if isinstance(error, OSError) else error
        return FileError(f"Could not use {self.path}: {why}. Check its permissions and the free disk space.")


def last_id(connection: sqlite3.Connection) -> int:
    """The highest id that any line has had."""
    return int(connection.execute("SELECT total(seq) FROM sqlite_sequence").fetchone()[0])


def extent(connection: sqlite3.Connection) -> tuple[int, int, int]:
    """The store's edition, the id below which only pinned entries are left, and the last id."""
    edition, floor = connection.execute(
        f"SELECT edition, (SELECT id FROM entries WHERE {UNPINNED} ORDER BY id LIMIT 1) FROM state"
    ).fetchone()
    top = last_id(connection)
    return edition, floor or top + 1, top


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
