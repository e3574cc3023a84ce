"""Running saved calls against a server, one after another, each to a verdict."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum

from mcp_desk.base.errors import DeskError, ServerError, UsageError
from mcp_desk.base.wording import listing
from mcp_desk.client.calls import Call, Outcome, start_call
from mcp_desk.client.connection import Connection, State
from mcp_desk.client.errors import Disconnected
from mcp_desk.client.offers import Listing
from mcp_desk.servers.secrets import SHORTEST
from mcp_desk.suites.judging import Check, checks, within
from mcp_desk.suites.saved import SavedCall

_GRACE = 1.0
"""Seconds past a test's limit before its call is cancelled, so that a near miss can say by how much."""


class Status(Enum):
    PASSED = "Passed"
    FAILED = "Failed"
    LOST = "No server"
    """It did not start, or died."""


@dataclass(frozen=True)
class Verdict:
    """Its words hold no known secret."""

    saved: SavedCall
    status: Status
    checks: Sequence[Check] = ()
    problem: DeskError | None = None
    """Why there is no result to check."""
    call: Call | None = None

    @property
    def seconds(self) -> float:
        return self.call.seconds if self.call else 0

    @property
    def summary(self) -> str:
        first = next((f"Expected {each.expected}; got {each.actual}" for each in self.checks if not each.passed), "")
        return self.problem.message if self.problem else first

    @property
    def explanation(self) -> str:
        if self.problem:
            return f"{self.problem.message}\n{self.problem.detail}".strip()
        return "\n".join(
            f"expected: {each.expected}\n  actual: {each.actual}" for each in self.checks if not each.passed
        )


def tally(verdicts: Sequence[Verdict]) -> str:
    numbers = Counter(verdict.status for verdict in verdicts)
    words = {Status.PASSED: "passed", Status.FAILED: "failed", Status.LOST: "had no server"}
    return ", ".join(f"{numbers[status]:,} {word}" for status, word in words.items() if numbers[status])


def unset(names: Sequence[str]) -> str:
    return f"The variable {names[0]} is" if len(names) == 1 else f"The variables {listing(names)} are"


async def tools_of(connection: Connection) -> Listing:
    """Starts the server if need be. Raises `ServerError`."""
    if connection.state is State.STOPPING:
        await connection.stop()
    connection.start()
    await connection.session()
    try:
        return await connection.catalog.load("tools")
    except Disconnected:
        raise await connection.why_lost() from None
    except DeskError as error:
        raise connection.masked(ServerError(error.message, error.detail)) from None


async def run(
    connection: Connection, calls: Sequence[SavedCall], known: Callable[[], Mapping[str, str]]
) -> AsyncIterator[Verdict]:
    """A server that dies is started again for the next. One that the user stops ends the run early.

    `known` gives the variables, and is asked once the server has started.
    """
    tools: Listing | None = None
    variables: Mapping[str, str] = {}
    reported = False
    for at, saved in enumerate(calls):
        if tools is not None and connection.state is not State.RUNNING and not connection.failure:
            return
        if tools is not None and connection.failure and not reported:  # it died after its last answer
            reported = True
            yield Verdict(saved, Status.LOST, problem=connection.failure)
            continue
        try:
            # One test may add the tool that the next one calls.
            if tools is None or connection.failure or all(offer.key != saved.tool for offer in tools.offers):
                tools, variables = await tools_of(connection), known()
        except ServerError as error:
            for each in calls[at:]:
                yield Verdict(each, Status.LOST, problem=error)
            return
        yield (verdict := await _verdict(connection, saved, tools, variables))
        reported = verdict.status is Status.LOST


async def _verdict(connection: Connection, saved: SavedCall, tools: Listing, variables: Mapping[str, str]) -> Verdict:
    try:
        # Even a test that expects an error: a mistyped name would give it one.
        offer = tools.named(saved.tool, "tool", "It may have been renamed or removed.")
        if missing := saved.missing(variables):
            advice = "Type a value at the end of the test's form, or set one in the server's environment."
            raise UsageError(f"{unset(missing)} not set, so nothing was sent. {advice}")
    except UsageError as error:
        return Verdict(saved, Status.FAILED, problem=connection.masked(error))
    connection.redactor.add(value for name in saved.variables if len(value := variables[name]) >= SHORTEST)
    filled, limit = saved.filled(variables), saved.expect.seconds
    call = start_call(connection, offer, filled.arguments, for_history=False)  # they would push out the user's own
    assert call.task
    try:
        await asyncio.wait([call.task], timeout=limit and limit + _GRACE)
        late = call.outcome is Outcome.RUNNING
    finally:
        call.cancel()
    await asyncio.wait([call.task])
    if late and limit:
        return Verdict(saved, Status.FAILED, [Check(False, within(limit), "no answer, so it was cancelled")], call=call)
    if call.outcome is Outcome.LOST:
        return Verdict(saved, Status.LOST, problem=call.error, call=call)
    if not call.answered and call.outcome is not Outcome.PROTOCOL_ERROR:
        return Verdict(saved, Status.FAILED, problem=call.error or DeskError("The call was cancelled."), call=call)
    found = await asyncio.to_thread(checks, filled.expect, call, connection.redactor)
    return Verdict(saved, Status.PASSED if all(each.passed for each in found) else Status.FAILED, found, call=call)
