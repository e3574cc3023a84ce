"""Takes a change to hosts' files through a banner: ask if need be, write, say what happened, offer Undo."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from mcp_desk.hosts.hosts import Hosts
from mcp_desk.ui.kit.bridge import attempt
from mcp_desk.ui.kit.controls import Do
from mcp_desk.ui.kit.notices import Banner, Choice

if TYPE_CHECKING:
    from mcp_desk.hosts.plan import Plan
    from mcp_desk.hosts.writer import Outcome


class Changes:
    def __init__(self, hosts: Hosts, banner: Banner) -> None:
        self._hosts, self._banner = hosts, banner
        self._last = ""
        self._running = 0
        self._turn = asyncio.Lock()

    @property
    def busy(self) -> bool:
        return self._running > 0

    def make(self, work_out: Callable[[], "Plan"], *others: Choice, then: Do | None = None) -> None:
        """`others` are offered beside a question or a refusal. `then` follows the banner that tells of success."""
        self._start(self._plan(work_out, others, then), others)

    def undo_last(self) -> None:
        if self._last:
            self._undo(self._last)

    def _undo(self, change_id: str) -> None:
        self.make(lambda: self._hosts.plan.undo(change_id))

    def _start(self, work: Awaitable[None], others: tuple[Choice, ...] = ()) -> None:
        async def change_hosts() -> None:
            try:
                async with self._turn:
                    await work
            finally:
                self._running -= 1

        self._running += 1
        attempt(change_hosts(), lambda error: self._banner.fail(error, *others))

    async def _plan(self, work_out: Callable[[], "Plan"], others: tuple[Choice, ...], then: Do | None) -> None:
        plan = await asyncio.to_thread(work_out)
        if not plan.asks:
            await self._apply(plan, then)
            return
        kinds = {ask.kind for ask in plan.asks}
        agree = "Replace" if "replace" in kinds else "Repair and continue" if "repair" in kinds else "Register anyway"
        self._banner.say(
            "warning",
            " ".join(ask.message for ask in plan.asks),
            ("Undo anyway" if plan.undoes else agree, lambda: self._start(self._apply(plan, then))),
            *others,
            ("Cancel", lambda: None),
            detail=plan.diff if "replace" in kinds else "",
        )

    async def _apply(self, plan: "Plan", then: Do | None) -> None:
        outcome = await asyncio.to_thread(self._hosts.apply, plan)
        self._last = outcome.change.id if outcome.change and not plan.undoes else ""
        self._tell(outcome)
        if then:
            then()

    def _tell(self, outcome: "Outcome", *, with_diff: bool = False) -> None:
        change = outcome.change
        choices: list[Choice] = []
        if change and change.diff and not with_diff:
            choices.append(("Show diff", partial(self._tell, outcome, with_diff=True)))
        if change and not change.undoes:
            choices.append(("Undo", partial(self._undo, change.id)))
        detail = change.diff if change and with_diff else ""
        self._banner.say("warning" if outcome.at_risk else "ok", outcome.message, *choices, detail=detail)
