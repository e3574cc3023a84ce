"""The tests that the user has asked for: which wait, which run, and how each ended."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from PySide6.QtCore import QObject, Signal

from mcp_desk.base.errors import DeskError
from mcp_desk.base.wording import count, duration
from mcp_desk.desk import Desk
from mcp_desk.doctor.finding import Finding
from mcp_desk.ui.doctor.checkup import Registered
from mcp_desk.ui.doctor.entries import entry_at
from mcp_desk.ui.kit.bridge import spawn_for, watch
from mcp_desk.ui.kit.theme import Tone

if TYPE_CHECKING:
    from mcp_desk.doctor.trial.trial import Trial

_AT_ONCE = 3
"""More would slow each other down, and be blamed for starting too slowly."""

State = Literal["Not tested", "Waiting", "Testing", "Connects", "Cannot tell", "Has errors", "Fails"]
LOOKS: dict[State, tuple[str, Tone]] = {
    "Not tested": ("ring", "muted"),
    "Waiting": ("clock", "muted"),
    "Testing": ("half", "accent"),
    "Connects": ("check-circle", "ok"),
    "Cannot tell": ("info", "muted"),
    "Has errors": ("warning", "error"),
    "Fails": ("error", "error"),
}


@dataclass(frozen=True)
class Standing:
    state: State = "Not tested"
    trial: "Trial | None" = None
    failure: DeskError | None = None
    """Why it could not be tested at all."""

    @property
    def busy(self) -> bool:
        return self.state in ("Waiting", "Testing")

    @property
    def bad(self) -> bool:
        return self.state in ("Has errors", "Fails")

    @property
    def findings(self) -> list[Finding]:
        return list(self.trial.findings) if self.trial else []

    @property
    def summary(self) -> str:
        """The cause if it is bad, or else what it took and offers."""
        if self.failure:
            return self.failure.message
        if self.state == "Cannot tell":
            return self.findings[0].problem
        if self.bad:
            return next((each.problem for each in self.findings if each.severity == "error"), "It did not connect.")
        return f"{count(self.trial.tools, 'tool')} in {duration(self.trial.seconds)}" if self.trial else ""


class Trials(QObject):
    changed = Signal()

    def __init__(self, desk: Desk, owner: QObject) -> None:
        super().__init__(owner)
        self._desk = desk
        self.standings: dict[Registered, Standing] = {}
        self._tested: dict[Registered, object] = {}
        """Each entry as it was written when its test was asked for."""
        self._tasks: dict[Registered, asyncio.Task[None]] = {}
        self._turns = asyncio.Semaphore(_AT_ONCE)
        watch(desk.hosts.changed, self, self._forget_edited)

    def of(self, entry: Registered) -> Standing:
        return self.standings.get(entry, Standing())

    def run(self, entries: Iterable[Registered]) -> None:
        for entry in entries:
            self._forget(entry)
            self.standings[entry], self._tested[entry] = Standing("Waiting"), self._written(entry)
            self._tasks[entry] = spawn_for(self, self._test(entry), "Testing a server as its host")
        self.changed.emit()

    def cancel(self, entries: Iterable[Registered]) -> None:
        for entry in self._tasks.keys() & entries:
            self._forget(entry)
        self.changed.emit()

    async def _test(self, entry: Registered) -> None:
        try:
            async with self._turns:
                self.standings[entry] = Standing("Testing")
                self.changed.emit()
                trial = await self._desk.doctor.trial(*entry)
            if any(finding.severity == "error" for finding in trial.findings):
                standing = Standing("Has errors" if trial.connected else "Fails", trial)
            else:
                standing = Standing("Connects" if trial.connected else "Cannot tell", trial)
        except DeskError as error:
            standing = Standing("Fails", failure=error)
        if self._tasks.get(entry) is asyncio.current_task():  # a failure to stop may have hidden its cancelling
            del self._tasks[entry]
            self.standings[entry] = standing
            self.changed.emit()

    def _written(self, entry: Registered) -> object:
        found = entry_at(self._desk.hosts, *entry)
        return found and found.raw

    def _forget_edited(self) -> None:
        """An outcome says nothing of an entry that has changed, and a command that nobody has seen must not start."""
        for entry in [entry for entry, written in self._tested.items() if written != self._written(entry)]:
            self._forget(entry)
        self.changed.emit()

    def _forget(self, entry: Registered) -> None:
        self.standings.pop(entry, None)
        self._tested.pop(entry, None)
        if task := self._tasks.pop(entry, None):
            task.cancel()
