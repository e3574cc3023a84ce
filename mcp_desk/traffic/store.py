"""The one traffic store, which any number of processes write and read at once."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from mcp_desk.base.files import stamp
from mcp_desk.base.preferences import Preferences
from mcp_desk.base.wording import encodable
from mcp_desk.traffic import retention
from mcp_desk.traffic.abandoned import abandoned_runs, settle
from mcp_desk.traffic.database import Database
from mcp_desk.traffic.recorder import BATCH_WEIGHT, Recorder
from mcp_desk.traffic.redact import Redactor
from mcp_desk.traffic.retention import Loss, Retention
from mcp_desk.traffic.run import Run


class TrafficStore:
    """The writing side. Recording never raises, and only `close` waits for the disk. `Reader` is the other side."""

    def __init__(self, folder: Path, limits: Retention | None = None, *, batch_weight: int = BATCH_WEIGHT) -> None:
        """With no `limits`, the user's settings hold, as they are at each write.

        `batch_weight` is the bytes written at once, and cached. More is faster in a flood, and takes memory.
        """
        self.path = folder / "traffic.db"
        preferences = Preferences(folder)
        self._limits: Callable[[], Retention] = lambda: limits or Retention.chosen(preferences)
        self.recorder = Recorder(self.path, self._limits, batch_weight)
        self._clearings: set[int] = set()

    def open_run(self, server: str, host: str, redactor: Redactor) -> Run:
        return Run(server, host, redactor, self.recorder.report)

    def rename_server(self, old: str, new: str) -> None:
        def rename(connection: sqlite3.Connection) -> None:
            for table in ("runs", "clearings"):
                connection.execute(f"UPDATE {table} SET server = ? WHERE server = ?", (encodable(new), encodable(old)))
            retention.new_edition(connection)

        self.recorder.do(rename)

    def clear(self, server: str | None) -> int:
        """Hide one server's traffic, or all. The result is for `undo_clear` or `confirm_clear`."""
        clearing = int.from_bytes(os.urandom(6))
        self._clearings.add(clearing)
        self.recorder.do(lambda connection: retention.clear(connection, clearing, server and encodable(server)))
        return clearing

    def undo_clear(self, clearing: int) -> None:
        self._clearings.discard(clearing)
        self.recorder.do(lambda connection: retention.undo_clear(connection, clearing))

    def confirm_clear(self, clearing: int) -> None:
        """Delete for good what was hidden."""
        self._clearings.discard(clearing)
        self.recorder.do(lambda connection: retention.confirm_clear(connection, clearing))

    def look_after(self, database: Database) -> None:
        """Queue what is due although nobody writes. Readers call this with their connection; it raises `FileError`."""
        if database.exists():
            runs = abandoned_runs(database)
            with database.transaction() as connection:
                due = retention.is_due(connection, self._limits())
            if runs or due:
                self.recorder.do(lambda connection: settle(connection, runs))  # and every write tidies

    def usage(self) -> int:
        """The bytes that the store takes on disk."""
        files = (stamp(self.path.with_name(self.path.name + end)) for end in ("", "-wal"))
        return sum(file[1] for file in files if file)

    def loss_under(self, limits: Retention) -> Loss:
        """What other limits would delete now. It reads every entry, and raises `FileError`."""
        with closing(Database(self.path)) as database:
            if not database.exists():
                return Loss()
            with database.transaction() as connection:
                return retention.loss_under(connection, limits)

    def tidy(self) -> None:
        """Begin deleting what new limits leave no room for."""
        if stamp(self.path):
            self.recorder.do(lambda connection: None)  # every write tidies

    def close(self) -> None:
        """Write what is queued."""
        for clearing in list(self._clearings):
            self.confirm_clear(clearing)
        self.recorder.close()
