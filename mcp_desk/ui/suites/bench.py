"""One server's tests as the window holds them: the list, the edits on their way to disk, the run and its verdicts."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from mcp_desk.base.errors import DeskError, ServerError
from mcp_desk.base.events import Event
from mcp_desk.base.files import Stamp
from mcp_desk.base.tasks import spawn
from mcp_desk.client.connection import Connection
from mcp_desk.desk import Desk
from mcp_desk.suites import running
from mcp_desk.suites.running import Status, Verdict
from mcp_desk.suites.saved import SavedCall
from mcp_desk.suites.shelf import Suite
from mcp_desk.suites.variables import known_to
from mcp_desk.ui.suites.editor import Draft
lazy from mcp_desk.suites.keeping import Keeper


class Bench:
    def __init__(self, desk: Desk, connection: Connection) -> None:
        self.connection = connection
        self.listed: Event[()] = Event()
        self.progressed: Event[()] = Event()
        self.suite: Suite | None = None
        """None until it has been read."""
        self.problem: DeskError | None = None
        """Why it could not be read."""
        self.reading: asyncio.Task[None] | None = None
        self.chosen = ""
        self.drafts: dict[str, Draft] = {}
        """By name, edits that cannot be saved as they are."""
        self.verdicts: dict[str, Verdict] = {}
        self.waiting: dict[str, SavedCall] = {}
        """What the run has yet to judge, in order."""
        self.total = 0
        self.agreed: set[str] = set()
        """The destructive tools that the user has let tests call."""
        self._desk = desk
        self._edition: Stamp | str = "unread"
        self._writes = 0
        self._run: asyncio.Task[list[str]] | None = None

    @property
    def name(self) -> str:
        return self.connection.server.name

    @property
    def calls(self) -> list[SavedCall]:
        return self.suite.calls if self.suite else []

    def keeper(self) -> Keeper:
        return Keeper(self._desk.suites, self.connection, self._desk.dirs)

    def known(self) -> dict[str, str]:
        return known_to(self.connection, self._desk.dirs.env, self._desk.suites.secrets[self.name])

    def verdict_on(self, call: SavedCall) -> Verdict | None:
        """None once the call has been edited."""
        verdict = self.verdicts.get(call.name)
        return verdict if verdict and verdict.saved.spelling == call.spelling else None

    def refresh(self, *, force: bool = False) -> None:
        edition = self._desk.suites.edition(self.name)
        if not self._writes and (force or edition != self._edition):
            self._edition = edition
            self.reading = spawn(self._read(), "Reading the tests")

    def write[T](self, work: Callable[[], T]) -> asyncio.Future[T]:
        """It is on its way at once, and is finished even if the window closes."""

        def done(_: object) -> None:
            self._writes -= 1
            if not outcome.cancelled() and not outcome.exception():
                self.refresh(force=True)

        self._writes += 1
        outcome = asyncio.wrap_future(self._desk.suites.in_turn(work))
        outcome.add_done_callback(done)
        return asyncio.shield(outcome)

    def put(self, old: SavedCall, new: SavedCall) -> asyncio.Future[None]:
        if self.suite:
            self.suite.calls = [new if call.name == old.name else call for call in self.calls]
        if verdict := self.verdicts.pop(old.name, None):
            self.verdicts[new.name] = verdict
        self.chosen = new.name if self.chosen == old.name else self.chosen
        return self.write(partial(self._desk.suites.put, self.name, old.name, new))

    def delete(self, call: SavedCall) -> asyncio.Future[None]:
        at = self.calls.index(call)
        self.suite = replace(self.suite or Suite(), calls=(rest := self.calls[:at] + self.calls[at + 1 :]))
        self.chosen = rest[min(at, len(rest) - 1)].name if rest else ""
        self.drafts.pop(call.name, None)
        return self.write(partial(self._desk.suites.merge, self.name, [], drop=[call.name]))

    def run(self, calls: Sequence[SavedCall], ask: Callable[[list[str]], object]) -> None:
        """`ask` gets the destructive tools that the user has not agreed to yet, and then nothing is run."""
        if self.waiting:
            return
        self.waiting, self.total = {call.name: call for call in calls}, len(calls)
        self._run = spawn(self._judge(calls), "Running tests")
        self._run.add_done_callback(partial(self._ended, ask))
        self.progressed.emit()

    def cancel(self) -> None:
        if self._run:
            self._run.cancel()

    async def _judge(self, calls: Sequence[SavedCall]) -> list[str]:
        """Or else return the tools to ask about."""
        connection = self.connection
        try:  # only the server's own list says which tools are destructive
            tools = await running.tools_of(connection)
        except ServerError as error:
            self.verdicts |= {call.name: Verdict(call, Status.LOST, problem=error) for call in calls}
            return []
        used = {call.tool for call in calls} - self.agreed
        if risky := [offer.key for offer in tools.offers if offer.key in used and "destructive" in offer.traits]:
            return risky
        for call in calls:
            self.verdicts.pop(call.name, None)
        async for verdict in running.run(connection, calls, self.known):
            self.verdicts[verdict.saved.name] = verdict
            del self.waiting[verdict.saved.name]
            self.progressed.emit()
        return []

    def _ended(self, ask: Callable[[list[str]], object], run: asyncio.Task[list[str]]) -> None:
        self.waiting, self._run = {}, None
        self.progressed.emit()
        if not run.cancelled() and not run.exception() and run.result():
            ask(run.result())  # only now, or a quick yes would find this run still under way

    async def _read(self) -> None:
        before = self.calls
        try:
            suite = await asyncio.wrap_future(self._desk.suites.in_turn(partial(self._desk.suites.of, self.name)))
        except DeskError as error:
            self.suite, self.problem = None, error
        else:
            if self._writes and before is not self.calls:  # it lacks an edit, after which it is read again
                return
            self.suite, self.problem = suite, None
        self.listed.emit()
