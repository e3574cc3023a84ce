"""The calls of one workbench: those of this window, joined with those in the history."""

import asyncio
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from mcp_desk.base.errors import DeskError
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.client.calls import Call, Outcome, start_call
from mcp_desk.client.connection import Connection
from mcp_desk.client.offers import Offer
from mcp_desk.desk import Desk

if TYPE_CHECKING:
    from mcp_desk.ui.replay.recorded import RecordedCall


@dataclass
class Runs:
    """Of one tool, resource or prompt."""

    live: list[Call] = field(default_factory=list)
    """The last call and any still running, the newest first. Others are left to the history, which frees memory."""
    shown: Call | None = None
    links: list[Call] = field(default_factory=list)
    """The resources that were opened from `shown`, each from the one before."""
    recalled: bool = False
    """Whether the history has been asked for the last result."""
    recorded: "RecordedCall | None" = None
    """One that was opened from the traffic."""
    again: Call | None = None
    """The last call since then, to compare with it."""

    @property
    def last(self) -> Call | None:
        """The last call of this window. One from the history may hold a mask, and must not be sent again unasked."""
        return self.live[0] if self.live else None

    def start(self, connection: Connection, offer: Offer, arguments: JsonObject) -> Call:
        call = start_call(connection, offer, arguments)
        self.live = [call, *self.running()]
        return call

    def running(self) -> list[Call]:
        return [call for call in self.live if call.outcome is Outcome.RUNNING]

    async def with_past(self, desk: Desk, server: str, offer: Offer) -> tuple[list[Call], DeskError | None]:
        """All of them, the newest first, and what is wrong with the history."""
        past: list[Call] = []
        try:
            past += await asyncio.wrap_future(desk.history.runs(server, offer))
            problem: DeskError | None = desk.history.problem
        except DeskError as error:
            problem = error
        by_id = {call.id: call for call in (*past, *self.live)}
        return sorted(by_id.values(), key=lambda call: call.id, reverse=True), problem
