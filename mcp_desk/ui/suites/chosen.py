"""The chosen test's pane: its editor, the buttons that run and delete it, and the saving of its edits."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from mcp_desk.base.errors import DeskError
from mcp_desk.suites.saved import SavedCall
from mcp_desk.ui.kit.bridge import attempt
from mcp_desk.ui.kit.controls import Do, ElidedLabel, button, icon_button
from mcp_desk.ui.kit.layout import column, hairline, row, scrolled
from mcp_desk.ui.kit.notices import Choice
from mcp_desk.ui.kit.theme import M, S
from mcp_desk.ui.suites.bench import Bench
from mcp_desk.ui.suites.editor import Editor
from mcp_desk.ui.workbench.words import send_hint


class ChosenTest(QFrame):
    edited = Signal()
    """An edit has been saved, or waits because it cannot be."""

    _bench: Bench

    def __init__(self, run: Do, delete: Do, open_form: Do, failed: Callable[[DeskError, Choice], object]) -> None:
        super().__init__()
        self.setMinimumWidth(290)
        self._failed = failed
        self.call: SavedCall | None = None
        self.editor = Editor(open_form)
        self.run = button("Run", run, "accent", "play")
        self._hint = ElidedLabel(tone="muted", font="small")
        self._scrolling = scrolled(self.editor)
        footer = row(self.run, (self._hint, 1), icon_button("trash", "Delete test", delete), margins=(M, S))
        column((self._scrolling, 1), hairline(), footer, on=self, spacing=0)
        self.editor.left.connect(self.save)

    def follow(self, bench: Bench) -> None:
        if bench is not getattr(self, "_bench", None):
            self.save()
            self._bench, self.call = bench, None
        self._hint.setText(send_hint(bench.connection))

    def show_call(self, call: SavedCall) -> None:
        if not self.call or self.call.name != call.name:
            self._scrolling.verticalScrollBar().setValue(0)
        self.call, self._bench.chosen = call, call.name
        self.editor.load(call, self._bench.drafts.get(call.name))

    def keep_up(self, call: SavedCall) -> None:
        """After the tests have been read again. What is being typed stays."""
        same = self.call and self.call.name == call.name
        if same and (self.editor.draft or self.editor.call.spelling == call.spelling):
            self.call = call
        else:
            self.show_call(call)

    def save(self) -> None:
        """An edit that cannot be saved waits in the form for the user's return."""
        if not (old := self.call):
            return
        bench, draft = self._bench, self.editor.draft
        bench.drafts.pop(old.name, None)
        if not draft:
            return
        if (typed := self.editor.read()) is None:
            bench.drafts[old.name] = draft
        else:
            [new] = bench.keeper().concealed([typed], bench.calls)
            self.call = new
            self.editor.accept(new) if new is typed else self.editor.load(new)
            self._put(bench, old, new)
            self.editor.taken = {call.name for call in bench.calls}
        self.edited.emit()

    def _put(self, bench: Bench, old: SavedCall, new: SavedCall) -> None:
        again = ("Try again", partial(self._put, bench, old, new))
        attempt(bench.put(old, new), lambda error: self._failed(error, again))
