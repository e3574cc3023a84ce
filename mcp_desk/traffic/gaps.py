"""Lines that could not be stored are counted, and the gap is marked once the store works again."""

from contextlib import suppress
from typing import NamedTuple

from mcp_desk.base.errors import FileError
from mcp_desk.base.files import stamp
from mcp_desk.base.wording import count
from mcp_desk.traffic.batch import Batch, RunRow, add_note
from mcp_desk.traffic.database import Database, last_id
from mcp_desk.traffic.entry import NewEntry
lazy from mcp_desk.base.document import Document

_MOST_SAVED = 100


class _Gap(NamedTuple):
    since: float
    lines: int
    why: str


class Gaps:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._saved = database.path.with_name("traffic-gaps.json")
        self._gaps: dict[RunRow, _Gap] = {}
        self._settled: list[NewEntry] = []
        """Requests that were stored before a gap and ended in it. They must not be left waiting."""

    def __bool__(self) -> bool:
        return bool(self._gaps or self._settled)

    def add(self, batch: Batch, why: str) -> None:
        for entry in batch.new:
            run = batch.runs[entry.run]
            since, lines, _ = self._gaps.get(run, (entry.time, 0, ""))
            self._gaps[run] = _Gap(since, lines + 1, why)
        answered = [entry.answers for entry in batch.new if entry.answers]
        batch.release(stored=False)
        self._settled += [entry for entry in batch.changed + answered if entry.id]

    def mark(self) -> None:
        """Store a note for each gap, also for those that other processes have saved. Raises `FileError`."""
        if not self and not stamp(self._saved):
            return
        with self._database.transaction(write=True) as connection:
            batch, gaps = Batch(), self._take_saved() | self._gaps
            batch.runs, batch.changed = {run.id: run for run in gaps}, self._settled
            batch.write(connection)
            for run, gap in gaps.items():
                text = f"{count(gap.lines, 'line')} could not be recorded. {gap.why}"
                add_note(connection, last_id(connection) + 1, run.id, gap.since, text)
        self._gaps, self._settled = {}, []

    def save(self) -> None:
        """Leave the gaps for the next process that can write. On a full disk this fails too, and they stay unmarked."""
        if self._gaps:
            with suppress(FileError), self._document().edit() as content:
                content["gaps"] = [*content.get("gaps", []), *self._gaps.items()][-_MOST_SAVED:]
                self._gaps = {}

    def _take_saved(self) -> dict[RunRow, _Gap]:
        saved = {}
        if stamp(self._saved):
            with suppress(FileError, OSError, TypeError, ValueError):  # a bad file must not stop the recording
                saved = {RunRow(*run): _Gap(*gap) for run, gap in self._document().read().get("gaps", [])}
                self._saved.unlink()
        return saved

    def _document(self) -> Document:
        return Document(self._saved, version=1)
