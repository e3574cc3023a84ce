"""A server's saved calls: their list, the chosen one's form, and its verdict."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QPushButton, QWidget

from mcp_desk.base.errors import DeskError
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.wording import listing, one_line
from mcp_desk.client.connection import Connection
from mcp_desk.desk import Desk
from mcp_desk.suites.saved import SavedCall
from mcp_desk.ui.kit.bridge import attempt, watch
from mcp_desk.ui.kit.controls import Do, ElidedLabel, action, button, icon_button, keys, submit_action
from mcp_desk.ui.kit.layout import column, frame, hairline, row, scrolled, splitter
from mcp_desk.ui.kit.layout_memory import LayoutMemory
from mcp_desk.ui.kit.notices import Banner, EmptyState
from mcp_desk.ui.kit.pages import Pages
from mcp_desk.ui.kit.theme import M, S
from mcp_desk.ui.suites.bench import Bench
from mcp_desk.ui.suites.editor import Editor
from mcp_desk.ui.suites.listed import RUN_ALL_KEYS, Listed
from mcp_desk.ui.suites.verdict import VerdictPane

if TYPE_CHECKING:
    from mcp_desk.ui.suites.transfers import Transfers


class TestsTab(QWidget):
    _bench: Bench

    def __init__(
        self, desk: Desk, memory: LayoutMemory, *, start: Do, open_call: Callable[[str, JsonObject], object]
    ) -> None:
        super().__init__()
        self._desk, self._start, self._open_call = desk, start, open_call
        self._benches: dict[str, Bench] = {}
        self._call: SavedCall | None = None
        """The one in the form."""
        self._banner = Banner("Tests notice")
        self._list = Listed(self._run_all, lambda: self._bench.cancel(), self._import, self._export)
        self._editor = Editor(self._open_form)
        self._verdict = VerdictPane()
        self._run = button("Run", self._run_one, "accent", "play")
        self._hint = ElidedLabel(tone="muted", font="small")
        footer = row(self._run, (self._hint, 1), icon_button("trash", "Delete test", self._delete), margins=(M, S))
        self._scrolling = scrolled(self._editor)
        form = frame(column((self._scrolling, 1), hairline(), footer, spacing=0))
        form.setMinimumWidth(290)
        self._panes = splitter("tests", (self._list, 240), (form, 380), (self._verdict, 410), fixed_first=True)
        self._panes.setFocusProxy(self._list)
        self._pages = Pages()
        self._pages.turn_to("panes", lambda: self._panes)
        column(self._banner, (self._pages, 1), on=self, spacing=0)
        memory.arrange(self)
        self._list.rows.chosen.connect(self._choose)
        self._list.rows.entered.connect(lambda: self._editor.setFocus())
        self._editor.left.connect(self._save)
        self._editor.secret_typed.connect(
            lambda name, value: desk.suites.secrets[self._bench.name].update({name: value})
        )
        submit_action(self, "Run", self._run_one)
        action(self, "Run all", self._run_all, RUN_ALL_KEYS)
        action(self, "Export tests", self._export, "Ctrl+S")
        action(self, "Import tests", self._import, "Ctrl+I")
        action(self, "Undo", self._undo, "Ctrl+Z", local=True)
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
        if bench is not getattr(self, "_bench", None):
            self._save()
            self._bench, self._call = bench, None
            self._banner.hide()
            self._list.clear_filter()
            self._show_list()
        self._hint.setText(keys("Ctrl+Return") + ("" if connection.active else "  ·  starts the server"))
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
        self._save()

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
        had_focus = self.isAncestorOf(focused := self.window().focusWidget() or self.window()) or focused is self
        if not bench.calls:
            self._call = None
            self._explain(had_focus)
            return
        by_name = {call.name: call for call in bench.calls}
        if is_new := self.isVisible() and added.get(bench.name) in by_name:
            bench.chosen = added.pop(bench.name)
            self._list.clear_filter()
        came = self._pages.showing != "panes"
        self._pages.turn_to("panes", lambda: self._panes)
        self.setFocusProxy(self._list)
        self._editor.taken = by_name
        call = by_name.get(bench.chosen, bench.calls[0])
        same = self._call and self._call.name == call.name
        if same and (self._editor.draft or self._editor.call.spelling == call.spelling):
            self._call = call
        else:
            self._show_call(call)
        self._list.show_calls(bench)
        if is_new:
            self._list.rows.scrollTo(self._list.rows.currentIndex())
        if had_focus and (came or is_new):
            self._list.rows.setFocus()
        if is_new and call.expect.error:
            message = (
                "This test expects the error. If that is a bug, expect success, and the test fails until it is mended."
            )
            self._banner.say("accent", message, ("Expect success", partial(self._expect_success, call.name)))
            self._banner.focus_choice()
        self._show_progress()

    def _expect_success(self, name: str) -> None:
        if self._call and self._call.name == name:
            self._editor.expect_success()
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
        if "Expect success" in (choice.text() for choice in self._banner.findChildren(QPushButton)):
            self._banner.hide()
        self._save()
        self._show_call(call)
        self._show_progress()

    def _show_call(self, call: SavedCall) -> None:
        if not self._call or self._call.name != call.name:
            self._scrolling.verticalScrollBar().setValue(0)
        self._call, self._bench.chosen = call, call.name
        self._editor.load(call, self._bench.drafts.get(call.name))

    def _show_progress(self) -> None:
        bench = self._bench
        self._list.show_progress()
        self._run.setEnabled(not bench.waiting)
        if call := self._call:
            self._verdict.show_verdict(bench.verdict_on(call), waiting=call.name in bench.waiting)
            self._editor.show_variables(self._desk.suites.secrets[bench.name], bench.known() if call.variables else {})

    def _save(self) -> bool:
        """False if the form holds an edit that cannot be saved. That waits in the form for the user's return."""
        if not (old := self._call):
            return True
        bench, draft = self._bench, self._editor.draft
        bench.drafts.pop(old.name, None)
        if not draft:
            return True
        if (typed := self._editor.read()) is None:
            bench.drafts[old.name] = draft
            self._list.rows.repaint_rows()
            return False
        [new] = bench.keeper().concealed([typed], bench.calls)
        self._call = new
        self._editor.accept(new) if new is typed else self._editor.load(new)
        self._put(bench, old, new)
        self._editor.taken = {call.name for call in bench.calls}
        self._pacing.start()
        # Not at once: the focus may have left for a click on a row, which the list is about to handle.
        QTimer.singleShot(0, self, lambda: self._list.show_calls(self._bench))
        return True

    def _put(self, bench: Bench, old: SavedCall, new: SavedCall) -> None:
        def failed(error: DeskError) -> None:
            self._banner.fail(error, ("Try again", partial(self._put, bench, old, new)))

        attempt(bench.put(old, new), failed)

    def _ready(self, *, all_of_them: bool) -> bool:
        """What is run or exported must be what the user sees."""
        self._save()
        bench = self._bench
        unsaved = [call for call in bench.calls if call.name in bench.drafts]
        if call := next((each for each in unsaved if all_of_them or each.name == bench.chosen), None):
            self._show_call(call)
            self._list.clear_filter()
            self._show_list()
            self._editor.focus_problem()
        return bool(bench.calls) and call is None

    def _run_one(self) -> None:
        if self._ready(all_of_them=False) and self._call:
            self._begin([self._call])

    def _run_all(self) -> None:
        if self._ready(all_of_them=True):
            self._begin(self._list.shown(self._bench))

    def _begin(self, calls: list[SavedCall]) -> None:
        bench = self._bench

        def agree(tools: list[str]) -> None:
            bench.agreed.update(tools)
            self._begin(calls)

        def ask(tools: list[str]) -> None:
            if bench is self._bench:
                names = listing([one_line(tool, 60) for tool in tools[:5]] + ["others"] * (len(tools) > 5))
                says = "says that it" if len(tools) == 1 else "say that they"
                self._banner.say("warning", f"{names} {says} can destroy data.", ("Run anyway", partial(agree, tools)))
                self._banner.focus_choice()

        if calls and not bench.waiting:
            if self._run.hasFocus():  # which is about to be disabled
                self._list.rows.setFocus()
            if not bench.connection.active:
                self._start()
            bench.run(calls, ask)
            self._show_progress()

    def _delete(self) -> None:
        self._save()
        bench = self._bench
        if not (call := next((each for each in bench.calls if self._call and each.name == self._call.name), None)):
            return
        restore = partial(self._desk.suites.add, bench.name, call, bench.calls.index(call))
        self._call = None
        undo = ("Undo", lambda: attempt(bench.write(restore), self._banner.fail))
        self._banner.say("muted", f"Deleted “{one_line(call.name, 80)}”.", undo)

        def failed(error: DeskError) -> None:
            self._banner.fail(error)
            bench.refresh(force=True)

        attempt(bench.delete(call), failed)
        self._show_list()

    def _undo(self) -> None:
        for choice in self._banner.findChildren(QPushButton):
            if choice.isVisible() and choice.text() == "Undo":
                choice.click()

    def _open_form(self) -> None:
        if self._ready(all_of_them=False) and self._call:
            self._open_call(self._call.tool, self._call.filled(self._bench.known()).arguments)

    def _export(self) -> None:
        if self._ready(all_of_them=True):
            self._transfers().ask_export()

    def _import(self) -> None:
        self._save()
        self._transfers().ask_import()

    def _transfers(self) -> "Transfers":
        from mcp_desk.ui.suites.transfers import Transfers

        return Transfers(self._desk, self._bench, self._banner)
