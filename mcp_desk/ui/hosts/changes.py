"""Takes a change to hosts' files through a banner: ask if need be, write, say what happened, offer Undo."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from textwrap import fill

from mcp_desk.base.errors import DeskError
from mcp_desk.base.wording import listing
from mcp_desk.hosts.hosts import Hosts
from mcp_desk.ui.kit.bridge import attempt, watch
from mcp_desk.ui.kit.controls import Do
from mcp_desk.ui.kit.notices import Banner, Choice
from mcp_desk.ui.kit.theme import Tone
lazy from mcp_desk.hosts.changes.plan import Plan
lazy from mcp_desk.hosts.changes.writer import Outcome
lazy from mcp_desk.ui.hosts.banner_diff import BannerDiff

_MOST_ASKS = 3
_AGREE = {"replace": "Replace", "plain-secrets": "Write plain values", "repair": "Repair and continue"}

Then = Callable[[Do], object]
"""What follows a change. It is handed the function that undoes it."""


class Changes:
    def __init__(
        self,
        hosts: Hosts,
        banner: Banner,
        failed: Callable[[DeskError], object] | None = None,
        *,
        show_traffic: Callable[[str], object] | None = None,
    ) -> None:
        """`failed` follows the banner that tells of a failure. `show_traffic` is given a server's name."""
        self._show_traffic = show_traffic
        self._hosts, self._banner, self._failed = hosts, banner, failed
        self._failure = ""
        watch(hosts.changed, banner, self._drop_failure)
        self._running = 0
        self._turn = asyncio.Lock()

    @property
    def busy(self) -> bool:
        return self._running > 0

    def make(self, work_out: Callable[[], Plan], *others: Choice, then: Then | None = None) -> None:
        """`others` are offered beside a question or a refusal. `then` follows the banner that tells of success."""
        self._start(self._plan(work_out, others, then), others)

    def undo(self, change_id: str) -> None:
        self.make(lambda: self._hosts.plan.undo(change_id))

    def _start(self, work: Awaitable[None], others: tuple[Choice, ...] = ()) -> None:
        async def change_hosts() -> None:
            try:
                async with self._turn:
                    await work
            finally:
                self._running -= 1

        self._running += 1
        attempt(change_hosts(), partial(self._fail, others), self._banner)

    def _fail(self, others: tuple[Choice, ...], error: DeskError) -> None:
        self._banner.fail(error, *others)
        self._failure = self._banner.text()
        if self._failed:
            self._failed(error)

    def _drop_failure(self) -> None:
        """A file has changed, so what was wrong with it may be mended."""
        if self._banner.text() == self._failure:
            self._banner.hide()

    async def _plan(self, work_out: Callable[[], Plan], others: tuple[Choice, ...], then: Then | None) -> None:
        plan = await asyncio.to_thread(work_out)
        if not plan.asks:
            await self._agreed(plan, then)
            return
        kinds = {ask.kind for ask in plan.asks}
        agree = next((words for kind, words in _AGREE.items() if kind in kinds), plan.anyway)
        said = list(dict.fromkeys(ask.message for ask in sorted(plan.asks, key=lambda ask: ask.kind == "caveat")))
        message, details = " ".join(said), await asyncio.to_thread(lambda: plan.diff) if "replace" in kinds else ""
        if len(said) > _MOST_ASKS:  # a banner cuts long text, and nobody should agree to what was cut
            message = f"{said[0]} Read the {len(said) - 1:,} other warnings below before you go on."
            points = (fill(each, 90, initial_indent="• ", subsequent_indent="  ") for each in said[1:])
            details = "\n".join([*points, details]).rstrip()
        self._say(
            "warning",
            message,
            ("Undo anyway" if plan.undoes else agree, lambda: self._start(self._agreed(plan, then))),
            *others,
            ("Cancel", lambda: None),
            diff=details,
        )

    async def _agreed(self, plan: Plan, then: Then | None) -> None:
        names = [host.name for host in await asyncio.to_thread(self._hosts.running, plan)]
        if not names:
            await self._apply(plan, then)
            return
        apps = listing(names)
        self._say(
            "warning",
            f"{apps} is running, and saves over edits made while it runs. Restarting it ends any reply under way.",
            (f"Restart {apps.removesuffix(' Desktop')}", lambda: self._start(self._apply(plan, then, restart=apps))),
            ("Write anyway", lambda: self._start(self._apply(plan, then))),
            ("Cancel", lambda: None),
        )

    async def _apply(self, plan: Plan, then: Then | None, *, restart: str = "") -> None:
        if restart:
            self._say("accent", f"Waiting for {restart} to quit…")
        outcome = await asyncio.to_thread(self._hosts.apply, plan, restart=bool(restart))
        self._tell(plan, outcome)
        if then:
            then(partial(self.undo, outcome.change.id) if outcome.change else lambda: None)

    def _tell(self, plan: Plan, outcome: Outcome, *, with_diff: bool = False) -> None:
        change = outcome.change
        choices: list[Choice] = [(words, partial(self.make, offer)) for words, offer in plan.offers.items()]
        if plan.watches and self._show_traffic:
            choices.insert(0, ("Show traffic", partial(self._show_traffic, plan.watches)))
        if change and change.diff:
            choices.append((diff_toggle(with_diff), partial(self._tell, plan, outcome, with_diff=not with_diff)))
        if change and not change.undoes:
            choices.append(("Undo", partial(self.undo, change.id)))
        diff = change.diff if change and with_diff else ""
        self._say("warning" if outcome.at_risk else "ok", outcome.message, *choices, diff=diff)

    def _say(self, tone: Tone, message: str, *choices: Choice, diff: str = "") -> None:
        say_with_diff(self._banner, tone, message, *choices, diff=diff)


def say_with_diff(banner: Banner, tone: Tone, message: str, *choices: Choice, diff: str = "") -> None:
    banner.say(tone, message, *choices)
    BannerDiff.put(banner, diff)


def diff_toggle(shown: bool) -> str:
    return "Hide diff" if shown else "Show diff"
