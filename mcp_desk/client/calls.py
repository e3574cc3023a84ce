"""One use of a tool, resource or prompt: how it is going, and how it ended."""

import asyncio
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum

from mcp_desk.base.errors import DeskError, ServerError
from mcp_desk.base.events import Event
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.tasks import spawn
from mcp_desk.base.wording import duration
from mcp_desk.client.errors import Disconnected, TimedOut
from mcp_desk.client.masking import marks_secrets, masked_result
from mcp_desk.client.offers import Offer
from mcp_desk.client.protocol.limits import LONGEST_TIMER
from mcp_desk.client.protocol.rounds import Rounds, TaskCancelled
from mcp_desk.client.questions import Declined
lazy from mcp_desk.client.connection import Connection
lazy from mcp_desk.client.content import flaws
lazy from mcp_desk.client.repeating import without_passwords
lazy from mcp_desk.forms.validate import problems
lazy from mcp_desk.forms.validator import examine

_OVERALL_FACTOR = 60
"""However much progress it reports, a call ends after this many times its silence limit."""
_SECONDS_FOR_SCHEMA = 2
_SHORTEST_ECHO = 8
"""A shorter password is masked only in its own field, since it turns up anywhere by chance."""


def _rising_times() -> Iterator[int]:
    """On Windows the clock can give the same time twice."""
    last = 0
    while True:
        yield (last := max(time.time_ns(), last + 1))


_ticks = _rising_times()


class Outcome(Enum):
    RUNNING = "Running"
    OK = "OK"
    TOOL_ERROR = "Tool error"
    PROTOCOL_ERROR = "Protocol error"
    LOST = "Server lost"
    TIMED_OUT = "Timed out"
    CANCELLED = "Cancelled"


@dataclass(eq=False)
class Call:
    server: str
    offer: Offer
    arguments: JsonObject
    started: float = field(default_factory=time.time)
    id: str = field(default_factory=lambda: f"{next(_ticks):020}-{os.urandom(3).hex()}")
    """Sorts by the time of its start."""
    outcome: Outcome = Outcome.RUNNING
    seconds: float = 0
    """How long it took, once it has ended."""
    result: JsonObject | None = None
    masked_result: JsonObject | None = field(default=None, kw_only=True)
    """What to show in the result's place, if that holds a known secret."""
    error: DeskError | None = None
    warnings: list[str] = field(default_factory=list)
    """Where the result breaks the protocol or the tool's own outputSchema."""
    status: str = ""
    fraction: float | None = None
    changed: Event[()] = field(default_factory=Event[()])
    task: "asyncio.Task[None] | None" = None
    for_history: bool = True

    @property
    def answered(self) -> bool:
        return self.outcome in (Outcome.OK, Outcome.TOOL_ERROR)

    @property
    def uri(self) -> str:
        """What it read, if it is of a resource or a template."""
        return str(self.offer.params(self.arguments).get("uri", ""))

    def cancel(self) -> None:
        if self.task and self.outcome is Outcome.RUNNING and not self.task.cancelling():
            # Not at once: a task that is cancelled before its first step never runs, and could not report it.
            self.task.get_loop().call_soon(self.task.cancel)


def start_call(connection: Connection, offer: Offer, arguments: JsonObject, *, for_history: bool = True) -> Call:
    """Starts the server too, if it is not running. A call is sent once, and never again by itself."""
    call = Call(connection.server.name, offer, arguments, for_history=for_history)
    connection.start()
    call.task = spawn(_Caller(connection, call, connection.server.options.call_limit).run(), f"Calling {offer.name}")
    return call


class _Caller:
    def __init__(self, connection: Connection, call: Call, limit: float) -> None:
        self._connection, self._call, self._limit = connection, call, limit
        self._begun = self._heard = time.perf_counter()

    async def run(self) -> None:
        call = self._call
        try:
            result = await self._result()
            call.masked_result, call.result = await masked_result(result, self._connection.redactor), result
            call.outcome = Outcome.TOOL_ERROR if result.get("isError") is True else Outcome.OK
        except asyncio.CancelledError:
            call.outcome = Outcome.CANCELLED
        except Disconnected:
            call.error, call.outcome = await self._connection.why_lost(), Outcome.LOST
        except DeskError as error:
            call.error, call.outcome = self._connection.masked(error), _outcome_of(error)
        call.seconds = time.perf_counter() - self._begun
        call.changed.emit()
        if call.result is not None and (warnings := await self._judge(call.result)):
            call.warnings = list(map(self._connection.redactor.text, warnings))
            call.changed.emit()
        if call.for_history:
            self._connection.called.emit(call)

    async def _result(self) -> JsonObject:
        offer = self._call.offer
        session = await self._connection.session()
        self._begun = self._heard = time.perf_counter()
        params = offer.params(self._call.arguments)
        if marks_secrets(offer):
            self._learn_passwords()
        if offer.kind == "tool":
            session.learn_tool(offer.key, offer.schema)
        if offer.needs_task and not session.stateless:
            params["task"] = {}
        rounds = Rounds(session, self._connection.questions.ask, self._progressed, self._reported)
        try:
            async with asyncio.timeout(None) as deadline:
                self._guard = asyncio.get_running_loop().call_later(
                    min(self._limit, LONGEST_TIMER), self._check_time, deadline
                )
                stop_listening = self._connection.questions.changed.listen(self._hear)
                stop_watching = self._connection.changed.listen(self._hear)
                try:
                    return await rounds.result(offer.method, params)
                finally:
                    self._guard.cancel()
                    stop_listening()
                    stop_watching()
        except TimeoutError:
            silent = time.perf_counter() - self._heard >= self._limit
            how = f"gave no answer or progress for {duration(self._limit)}" if silent else "was still running"
            overall = "" if silent else f" after {duration(self._limit * _OVERALL_FACTOR)}"
            raise TimedOut(
                f"{offer.name} {how}{overall}, so the call was cancelled. It may still have acted."
            ) from None

    def _learn_passwords(self) -> None:
        """Before they are sent, since the traffic log takes each line as it leaves."""
        redactor = self._connection.redactor
        for name, password in without_passwords(self._call.offer, self._call.arguments)[1]:
            redactor.add_field(name, password)
            if len(password) >= _SHORTEST_ECHO:
                redactor.add([password])

    def _check_time(self, deadline: asyncio.Timeout) -> None:
        """The time that the user takes over a question or a sign-in is not the server's."""
        loop, now = asyncio.get_running_loop(), time.perf_counter()
        left = min(self._heard + self._limit, self._begun + self._limit * _OVERALL_FACTOR) - now
        if self._connection.questions.open or ((sign_in := self._connection.sign_in) and sign_in.waiting):
            left = self._limit
        if left > 0:
            self._guard = loop.call_later(min(left + 0.002, LONGEST_TIMER), self._check_time, deadline)
        else:
            deadline.reschedule(loop.time())

    def _hear(self) -> None:
        self._heard = time.perf_counter()

    async def _progressed(self, progress: float, total: float | None, message: str | None) -> None:
        self._hear()
        self._call.fraction = min(max(progress / total, 0), 1) if total else None
        self._call.status = self._connection.redactor.text(message or "") or (
            f"{progress:g} of {total:g}" if total else f"{progress:g} done"
        )
        self._call.changed.emit()

    def _reported(self, task: JsonObject) -> None:
        self._hear()
        detail = f": {task['statusMessage']}" if task.get("statusMessage") else ""
        state = str(task.get("status")).replace("_", " ")
        self._call.status = self._connection.redactor.text(f"Task {state}{detail}")
        self._call.changed.emit()

    async def _judge(self, result: JsonObject) -> list[str]:
        offer = self._call.offer
        found = flaws(offer.method, result)
        if (schema := offer.field("outputSchema")) is None or self._call.outcome is not Outcome.OK:
            return found
        if "structuredContent" not in result:
            return [*found, "The tool has an outputSchema, but its result has no structuredContent."]
        return found + await asyncio.to_thread(_misfits, schema, result["structuredContent"])


def _misfits(schema: Json, content: Json) -> list[str]:
    found = examine(schema, schema, content, _SECONDS_FOR_SCHEMA)
    misfits = problems(schema, content, seconds=_SECONDS_FOR_SCHEMA)[:5] if found.errors else []
    unchecked = [f"The outputSchema could not be checked in full: {found.obstacle}."] if found.obstacle else []
    return [f"structuredContent does not fit the outputSchema: {misfit}" for misfit in misfits] + unchecked


def _outcome_of(error: DeskError) -> Outcome:
    if isinstance(error, TaskCancelled | Declined):
        return Outcome.CANCELLED
    if isinstance(error, TimedOut):
        return Outcome.TIMED_OUT
    return Outcome.LOST if isinstance(error, ServerError) else Outcome.PROTOCOL_ERROR
