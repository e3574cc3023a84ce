"""A server's saved calls: their list, the chosen one's form, and its verdict."""

import asyncio
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QWidget

from mcp_desk.base.errors import DeskError
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.wording import listing, one_line
from mcp_desk.client.connection import Connection
from mcp_desk.desk import Desk
from mcp_desk.suites.saved import SavedCall
from mcp_desk.ui.kit.bridge import attempt, watch
from mcp_desk.ui.kit.controls import Do, action, keys, submit_action
from mcp_desk.ui.kit.focus import holds_focus
from mcp_desk.ui.kit.layout import column, splitter
from mcp_desk.ui.kit.layout_memory import LayoutMemory
from mcp_desk.ui.kit.notices import EmptyState
from mcp_desk.ui.kit.pages import Pages
from mcp_desk.ui.suites.bench import Bench
from mcp_desk.ui.suites.chosen import ChosenTest
from mcp_desk.ui.suites.listed import RUN_ALL_KEYS, Listed
from mcp_desk.ui.suites.notice import Notice
from mcp_desk.ui.suites.verdict import VerdictPane
lazy from mcp_desk.ui.suites.transfers import Transfers

_EXPECTS_ERROR = "This test expects the error. If that is a bug, expect success, and the test fails until it is mended."


class TestsTab(QWidget):
    _bench: Bench

    def __init__(
        self, desk: Desk, memory: LayoutMemory, *, start: Do, open_call: Callable[[str, JsonObject], object]
    ) -> None:
        super().__init__()
        self._desk, self._start, self._open_call = desk, start, open_call
        self._benches: dict[str, Bench] = {}
        self._banner = Notice("Tests notice")
        self._list = Listed(self._run_all, lambda: self._bench.cancel(), self._import, self._export)
        self._chosen = ChosenTest(self._run_one, self._delete, self._open_form, self._banner.fail)
        self._verdict = VerdictPane()
        self._panes = splitter("tests", (self._list, 240), (self._chosen, 380), (self._verdict, 410), fixed_first=True)
        self._panes.setFocusProxy(self._list)
        self._pages = Pages()
        self._pages.turn_to("panes", lambda: self._panes)
        column(self._banner, (self._pages, 1), on=self, spacing=0)
        memory.arrange(self)
        self._list.rows.chosen.connect(self._choose)
        self._list.rows.entered.connect(lambda: self._chosen.editor.setFocus())
        self._chosen.edited.connect(self._edited)
        self._chosen.editor.secret_typed.connect(
            lambda name, value: desk.suites.secrets[self._bench.name].update({name: value})
        )
        submit_action(self, "Run", self._run_one)
        action(self, "Run all", self._run_all, RUN_ALL_KEYS)
        action(self, "Export tests", self._export, "Ctrl+S")
        action(self, "Import tests", self._import, "Ctrl+I")
        action(self, "Undo", self._banner.undo, "Ctrl+Z", local=True)
        action(self, "Cancel the run", lambda: self._bench.cancel(), "Escape", local=True)
        delete = action(self._list.rows, "Delete test", self._delete, local=True)
        delete.setShortcuts([QKeySequence("Delete"), QKeySequence("Backspace")])
        # A thousand quick tests would otherwise each repaint the tab.
        self._pacing = QTimer(self, singleShot=True, interval=60)
        self._pacing.timeout.connect(self._show_progress)
        watch(desk.suites.changed, self, lambda _: self._bench.refresh())
        watch(desk.renamed, self, self._rename_server)

    def show_connection(self, connection: Connection) -> None:
        bench = self._benches.get(connection.server.name) or self._new_bench(connection)
        bench.connection = connection
        self._chosen.follow(bench)
        if bench is not getattr(self, "_bench", None):
            self._bench = bench
            self._banner.hide()
            self._list.clear_filter()
            self._show_list()
        bench.refresh()

    def run_everything(self) -> None:
        """Whatever the filter shows, and even if the tab has only just been opened."""

        async def once_read(bench: Bench) -> None:
            if bench.reading:
                await asyncio.wait([bench.reading])
            if bench is self._bench:
                self._list.clear_filter()
                self._run_all()

        attempt(once_read(self._bench), self._banner.fail)

    def showEvent(self, event: QShowEvent) -> None:
        if hasattr(self, "_bench"):
            self._show_list()

    def hideEvent(self, event: QHideEvent) -> None:
        self._chosen.save()

    def _new_bench(self, connection: Connection) -> Bench:
        bench = self._benches[connection.server.name] = Bench(self._desk, connection)
        watch(bench.listed, self, lambda: self._show_list() if bench is self._bench else None)
        watch(bench.progressed, self, lambda: None if self._pacing.isActive() else self._pacing.start())
        return bench

    def _rename_server(self, old: str, new: str) -> None:
        if bench := self._benches.pop(old, None):
            self._benches[new] = bench

    def _show_list(self) -> None:
        bench, added = self._bench, self._desk.suites.just_added
        had_focus = holds_focus(self)
        if not bench.calls:
            self._chosen.call = None
            self._explain(had_focus)
            return
        by_name = {call.name: call for call in bench.calls}
        if is_new := self.isVisible() and added.get(bench.name) in by_name:
            bench.chosen = added.pop(bench.name)
            self._list.clear_filter()
        came = self._pages.showing != "panes"
        self._pages.turn_to("panes", lambda: self._panes)
        self.setFocusProxy(self._list)
        self._chosen.editor.taken = by_name
        call = by_name.get(bench.chosen, bench.calls[0])
        self._chosen.keep_up(call)
        self._list.show_calls(bench)
        if is_new:
            self._withdraw_offer()
            self._list.rows.scrollTo(self._list.rows.currentIndex())
        if had_focus and (came or is_new):
            self._list.rows.setFocus()
        if is_new and call.expect.error:
            self._banner.say("accent", _EXPECTS_ERROR, ("Expect success", partial(self._expect_success, call.name)))
            self._banner.focus_choice()
        self._show_progress()

    def _withdraw_offer(self) -> None:
        if self._banner.text() == _EXPECTS_ERROR:
            self._banner.hide()

    def _expect_success(self, name: str) -> None:
        if self._chosen.call and self._chosen.call.name == name:
            self._chosen.editor.expect_success()
            self._list.rows.setFocus()

    def _explain(self, had_focus: bool) -> None:
        bench, empty = self._bench, self._pages.turn_to("empty", EmptyState)
        if bench.problem:
            again = ("Try again", partial(bench.refresh, force=True))
            empty.set("error", "The tests could not be read", bench.problem.message, again)
        elif bench.suite is None:
            empty.set("clock", "Reading the tests…")
        else:
            how = f"Call a tool, then press Save as test ({keys('Ctrl+S')}) above its result."
            about = f"{how}\nTests run here, and in CI with mcp-desk test."
            empty.set("check-circle", "No tests yet", about, ("Import tests…", self._import))
        self.setFocusProxy(empty)
        if had_focus:
            empty.setFocus()

    def _choose(self, call: SavedCall) -> None:
        self._bench.chosen = call.name
        self._withdraw_offer()
        self._chosen.save()
        self._chosen.show_call(call)
        self._show_progress()

    def _show_progress(self) -> None:
        bench = self._bench
        self._list.show_progress()
        self._chosen.run.setEnabled(not bench.waiting)
        if call := self._chosen.call:
            self._verdict.show_verdict(bench.verdict_on(call), waiting=call.name in bench.waiting)
            self._chosen.editor.show_variables(
                self._desk.suites.secrets[bench.name], bench.known() if call.variables else {}
            )

    def _edited(self) -> None:
        self._pacing.start()
        # Not at once: the focus may have left for a click on a row, which the list is about to handle.
        QTimer.singleShot(0, self, lambda: self._list.show_calls(self._bench))

    def _ready(self, *, all_of_them: bool) -> bool:
        """What is run or exported must be what the user sees."""
        self._chosen.save()
        bench = self._bench
        unsaved = [call for call in bench.calls if call.name in bench.drafts]
        if call := next((each for each in unsaved if all_of_them or each.name == bench.chosen), None):
            self._chosen.show_call(call)
            self._list.clear_filter()
            self._show_list()
            self._chosen.editor.focus_problem()
        return bool(bench.calls) and call is None

    def _run_one(self) -> None:
        if self._ready(all_of_them=False) and self._chosen.call:
            self._begin([self._chosen.call])

    def _run_all(self) -> None:
        if self._ready(all_of_them=True):
            self._begin(self._list.shown(self._bench))

    def _begin(self, calls: list[SavedCall]) -> None:
        bench = self._bench

        def agree(tools: list[str]) -> None:
            bench.agreed.update(tools)
            self._list.rows.setFocus()
            self._begin(calls)

        def ask(tools: list[str]) -> None:
            if bench is self._bench:
                names = listing([one_line(tool, 60) for tool in tools[:5]] + ["others"] * (len(tools) > 5))
                says = "says that it" if len(tools) == 1 else "say that they"
                self._banner.say("warning", f"{names} {says} can destroy data.", ("Run anyway", partial(agree, tools)))
                self._banner.focus_choice()

        if calls and not bench.waiting:
            if self._chosen.run.hasFocus():  # which is about to be disabled
                self._list.rows.setFocus()
            if not bench.connection.active:
                self._start()
            bench.run(calls, ask)
            self._show_progress()

    def _delete(self) -> None:
        self._chosen.save()
        bench, chosen = self._bench, self._chosen.call
        if not (call := next((each for each in bench.calls if chosen and each.name == chosen.name), None)):
            return
        restore = partial(self._desk.suites.add, bench.name, call, bench.calls.index(call))
        self._chosen.call = None
        undo = ("Undo", lambda: attempt(bench.write(restore), self._banner.fail))
        self._banner.say("muted", f"Deleted “{one_line(call.name, 80)}”.", undo)

        def failed(error: DeskError) -> None:
            self._banner.fail(error)
            bench.refresh(force=True)

        attempt(bench.delete(call), failed)
        self._show_list()

    def _open_form(self) -> None:
        if self._ready(all_of_them=False) and self._chosen.call:
            self._open_call(self._chosen.call.tool, self._chosen.call.filled(self._bench.known()).arguments)

    def _export(self) -> None:
        if self._ready(all_of_them=True):
            self._transfers().ask_export()

    def _import(self) -> None:
        self._chosen.save()
        self._transfers().ask_import()

    def _transfers(self) -> Transfers:
        return Transfers(self._desk, self._bench, self._banner)
