"""Which run the result pane shows: the last, one from the history, a linked resource, or a comparison."""

import asyncio
from collections import defaultdict
from collections.abc import Coroutine
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer, Signal

from mcp_desk.base.exact_json import JsonObject
from mcp_desk.client.calls import Call, Outcome, start_call
from mcp_desk.client.connection import Connection
from mcp_desk.client.offers import Offer
from mcp_desk.desk import Desk
from mcp_desk.ui.kit.bridge import spawn_for, watch
from mcp_desk.ui.kit.controls import action, button, icon_button, keys, tip
from mcp_desk.ui.workbench.result_pane import ResultPane
from mcp_desk.ui.workbench.runs import Runs
from mcp_desk.ui.workbench.words import Words
lazy from mcp_desk.ui.replay.bar import CHANGES, RECORDED, ReplayBar
lazy from mcp_desk.ui.replay.recorded import RecordedCall
lazy from mcp_desk.ui.workbench.comparison import compare
lazy from mcp_desk.ui.workbench.history_list import HistoryList

_HISTORY_KEYS = "Ctrl+Shift+Y"
_TEST_KEYS = "Ctrl+S"


class Results(ResultPane):
    rerun = Signal(object)
    edited = Signal(object)
    copied = Signal(object)
    replay_asked = Signal(object)
    test_asked = Signal(object)
    moved = Signal()
    """Another run shows."""

    _connection: Connection
    _offer: Offer

    def __init__(self, desk: Desk, words: Words) -> None:
        super().__init__(words.verb)
        self._desk, self._noun = desk, words.noun
        self._servers: defaultdict[str, defaultdict[tuple[str, str], Runs]] = defaultdict(lambda: defaultdict(Runs))
        self.runs = Runs()
        self._list: HistoryList | None = None
        self._bar: ReplayBar | None = None
        self._fetching: asyncio.Task[None] | None = None
        self._listing: asyncio.Task[None] | None = None
        self._toggle = icon_button("clock", "History", self._toggled)
        self._toggle.setCheckable(True)
        self._toggle.setToolTip(tip(f"History of earlier runs ({keys(_HISTORY_KEYS)})"))
        self._save = button("Save as test", lambda: self.test_asked.emit(self.call), "link")
        self._save.setToolTip(tip(f"Keep this call, and expect this result of it ({keys(_TEST_KEYS)})"))
        self._small_save = icon_button("plus", "Save as test", self._save.click)
        self._small_save.setToolTip(tip(f"Save as test ({keys(_TEST_KEYS)})"))
        self.heading_changed.connect(self._show_save)
        action(self, "Save as test", lambda: self._save.click() if self._can_save() else None, _TEST_KEYS)
        for each in (self._save, self._small_save, self._toggle):
            self.extras.addWidget(each)
        self._show_save()
        action(self, "History", self._toggle.click, _HISTORY_KEYS)
        self._recalling = QTimer(self, singleShot=True, interval=150)
        self._recalling.timeout.connect(lambda: self._fetching_now(self._recall()))
        self.resource_requested.connect(self._open_link)
        self.went_back.connect(self._close_link)

    def show_offer(self, connection: Connection, offer: Offer) -> None:
        self._connection, self._offer = connection, offer
        self.take_connection(connection)
        runs = self._servers[connection.server.name][offer.kind, offer.key]
        if runs is not self.runs:
            self.runs = runs
            if self._list:
                self._list.forget()
            self._show()
            self._relist()
            if not runs.recalled and runs.shown is None:
                self._recalling.start()

    def rename_server(self, old: str, new: str) -> None:
        self._servers[new] = self._servers.pop(old, defaultdict(Runs))

    def send(self, arguments: JsonObject, *, replay: bool = False) -> None:
        """A replay ends by showing how its result differs from the recorded one."""
        runs = self.runs
        runs.shown = call = self._start(runs, self._connection, self._offer, arguments)
        runs.links = []
        if runs.recorded:
            runs.again = call
            self._when_over(call, compare=replay)
        self._show(just_sent=True)

    def show_recorded(self, call: RecordedCall | None) -> None:
        """With None, go back to this window's own last call."""
        if not self._bar:
            self._bar = ReplayBar(lambda: self.replay_asked.emit(self.runs.recorded), partial(self.show_recorded, None))
            self._bar.turned.connect(self._turn)
            self.above.insertWidget(0, self._bar)
        runs = self.runs
        runs.recorded, runs.again, runs.shown, runs.links = call, None, call or runs.last, []
        self._show()

    def _show_save(self) -> None:
        """Where its words would be cut, an icon stands for them."""
        fits = self._save.sizeHint().width() + self._toggle.sizeHint().width() <= self.room_for_extras()
        self._save.setVisible(self._can_save() and fits)
        self._small_save.setVisible(self._can_save() and not fits)

    def _can_save(self) -> bool:
        call = self.call
        return (
            call is not None and call.offer.kind == "tool" and (call.answered or call.outcome is Outcome.PROTOCOL_ERROR)
        )

    def _when_over(self, call: Call, *, compare: bool) -> None:
        def over() -> None:
            if call.outcome is Outcome.RUNNING:
                return
            stop_watching()
            if self._bar and call is self.runs.again:
                self._bar.show_runs(self.runs)
                if compare and call is self.call and (call.answered or call.outcome is Outcome.PROTOCOL_ERROR):
                    self._show_changes()

        stop_watching = watch(call.changed, self, over)

    def _turn(self, tab: int) -> None:
        if tab == CHANGES:
            self._show_changes()
        else:
            self.runs.shown, self.runs.links = self.runs.recorded if tab == RECORDED else self.runs.again, []
            self._show()

    def _show_changes(self) -> None:
        if self._bar and self.runs.recorded and self.runs.again:
            self._fetching_now(self._compare(self.runs.recorded, self.runs.again))
            self._bar.show_runs(self.runs, comparing=True)

    def read_again(self, connection: Connection, uri: str) -> bool:
        """Wherever `uri` was read last. False if it is being read now, and may come back out of date."""
        done = True
        for (kind, key), runs in self._servers[connection.server.name].items():
            last = runs.last
            if last is not None and last.uri == uri and last.outcome is Outcome.RUNNING:
                done = False
            elif (last is not None and last.uri == uri) or (kind, key) == ("resource", uri):
                offer, arguments = (last.offer, last.arguments) if last else (Offer.unlisted("resource", uri), {})
                call = self._start(runs, connection, offer, arguments)
                if last is None or runs.shown is last:  # else the user is looking at an earlier run
                    runs.shown = call
                    if runs is self.runs and not runs.links and not (self._list and self._list.comparing):
                        self._show(just_sent=True)
        return done

    def _start(self, runs: Runs, connection: Connection, offer: Offer, arguments: JsonObject) -> Call:
        call = runs.start(connection, offer, arguments)
        self._relist()
        return call

    def _show(self, *, just_sent: bool = False) -> None:
        self._recalling.stop()
        if self._fetching and self._fetching is not asyncio.current_task():
            self._fetching.cancel()
        runs = self.runs
        self.show_call(runs.links[-1] if runs.links else runs.shown, just_sent=just_sent, linked=bool(runs.links))
        if self._list:
            self._list.mark(runs.shown)
        if self._bar:
            self._bar.show_runs(runs)
        self.moved.emit()

    def _open_link(self, uri: str) -> None:
        self.runs.links.append(start_call(self._connection, Offer.unlisted("resource", uri), {}))
        self._show()
        self.focus_back()

    def _close_link(self) -> None:
        self.runs.links.pop().cancel()
        self._show()

    def _toggled(self) -> None:
        if self._list is None:
            self._list = runs = HistoryList(self._noun)
            runs.chosen.connect(lambda call: self._fetching_now(self._choose(call)))
            runs.compared.connect(lambda one, other: self._fetching_now(self._compare(one, other)))
            runs.cleared.connect(self._clear)
            for theirs, ours in ((runs.rerun, self.rerun), (runs.edited, self.edited), (runs.copied, self.copied)):
                theirs.connect(ours)
            self.above.addWidget(runs)
            watch(self._desk.history.changed, self, self._relist)
        self._list.setVisible(self._toggle.isChecked())
        if self._list.comparing:
            self._show()
        self._relist(focus=True)

    def _relist(self, *, focus: bool = False) -> None:
        async def relist(view: HistoryList, runs: Runs) -> None:
            calls, problem = await runs.with_past(self._desk, self._connection.server.name, self._offer)
            view.show_runs(calls, self._connection.redactor, problem)
            if not view.comparing and not (self._fetching and not self._fetching.done()):
                view.mark(runs.shown)
            if focus and calls:
                view.setFocus()

        if self._listing:
            self._listing.cancel()
        if self._list and self._toggle.isChecked():
            self._listing = spawn_for(self, relist(self._list, self.runs), "Listing runs")

    def _fetching_now(self, work: Coroutine[Any, Any, None]) -> None:
        if self._fetching:
            self._fetching.cancel()
        self._fetching = spawn_for(self, work, "Reading the history")

    async def _whole(self, call: Call) -> Call:
        return await asyncio.wrap_future(self._desk.history.with_result(self._connection.server.name, call))

    async def _recall(self) -> None:
        calls, _ = await self.runs.with_past(self._desk, self._connection.server.name, self._offer)
        if calls:
            await self._choose(calls[0])
        self.runs.recalled = True

    async def _choose(self, call: Call) -> None:
        self.runs.shown, self.runs.links = await self._whole(call), []
        self._show()

    async def _compare(self, one: Call, other: Call) -> None:
        self.show_comparison(
            partial(compare, await self._whole(one), await self._whole(other), self._connection.redactor)
        )

    def _clear(self, whole_server: bool) -> None:
        name = self._connection.server.name
        self._desk.history.clear(name, None if whole_server else self._offer)
        for runs in self._servers[name].values() if whole_server else [self.runs]:
            runs.live, runs.links = runs.running(), []
            runs.shown = runs.live[0] if runs.live else None
        self._show()
