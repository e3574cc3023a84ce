"""The runs of one tool, resource or prompt, the newest first, and what can be done with them."""

from collections.abc import Iterator
from itertools import islice

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from mcp_desk.base.errors import DeskError
from mcp_desk.base.exact_json import Json
from mcp_desk.base.wording import duration, one_line
from mcp_desk.client.calls import Call, Outcome
from mcp_desk.client.history import PastCall
from mcp_desk.forms.values import MAX_NESTING, Path, brief, dotted
from mcp_desk.traffic.redact import Redactor
from mcp_desk.ui.kit.controls import button, icon_button, label, tip
from mcp_desk.ui.kit.layout import column, hairline, row
from mcp_desk.ui.kit.notices import Banner
from mcp_desk.ui.kit.rows import Row, RowList
from mcp_desk.ui.kit.theme import XS, M, S
from mcp_desk.ui.workbench.words import OUTCOME_LOOKS, moment

_ROWS_IN_SIGHT = 4


class HistoryList(QWidget):
    chosen = Signal(object)
    compared = Signal(object, object)
    rerun = Signal(object)
    edited = Signal(object)
    copied = Signal(object)
    cleared = Signal(bool)
    """True for all of the server's history."""

    def __init__(self, noun: str) -> None:
        super().__init__()
        self._redactor = Redactor(())
        self._base: Call | None = None
        """The run that others are compared with."""
        self._rows: RowList[Call] = RowList("Runs", self._describe, two_lines=False)
        self._rows.chosen.connect(self._choose)
        self._rows.entered.connect(self.edited)
        self._none = label("No runs yet. They stay here, also those from the command line.", "muted", wrap=True)
        self._none.setContentsMargins(M, S, M, S)
        self._problem = Banner("History notice")
        self._compare = button("Compare", self._toggle_comparing, "link")
        self._compare.setToolTip(tip("Compare this run with the one before, or with any that you then choose"))
        self._for_one = (
            button("Run again", lambda: self.rerun.emit(self._rows.current()), "link"),
            button("Edit and run", lambda: self.edited.emit(self._rows.current()), "link"),
            icon_button("terminal", "Copy run as command", lambda: self.copied.emit(self._rows.current())),
        )
        clear = icon_button("trash", "Clear history")
        menu = QMenu(clear)
        menu.addAction(f"Clear this {noun}'s history", lambda: self.cleared.emit(False))
        menu.addAction("Clear all of this server's history", lambda: self.cleared.emit(True))
        clear.setMenu(menu)
        clear.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        again, edit, copy = self._for_one
        bar = row(again, edit, self._compare, None, copy, clear, spacing=0, margins=(5, 2, 6, XS))
        column(self._problem, self._none, self._rows, bar, hairline(), on=self, spacing=0, margins=(0, XS, 0, 0))
        self.setFocusProxy(self._rows)
        self.forget()

    def forget(self) -> None:
        """Until the next runs have been read, so that another tool's cannot be chosen."""
        self._rows.set_items([])
        self._none.hide()
        self.mark(None)

    def show_runs(self, runs: list[Call], redactor: Redactor, problem: DeskError | None) -> None:
        self._redactor = redactor
        current = self._rows.current()
        self._rows.set_items(runs, lambda run: current is not None and run.id == current.id)
        self._rows.setFixedHeight(min(len(runs), _ROWS_IN_SIGHT) * self._rows.row_height)
        self._rows.setVisible(bool(runs))
        self._none.setVisible(not runs and not problem)
        self._problem.fail(problem) if problem else self._problem.hide()
        self._enable()

    def mark(self, call: Call | None) -> None:
        """The run that shows below, which ends any comparison."""
        self._base = None
        self._rows.select(lambda run: call is not None and run.id == call.id)
        self._rows.repaint_rows()
        self._enable()

    @property
    def comparing(self) -> bool:
        return self._base is not None

    def _enable(self) -> None:
        chosen = self._rows.current() is not None
        for control in self._for_one:
            control.setEnabled(chosen)
        self._compare.setEnabled(self.comparing or (chosen and len(self._rows.items) > 1))
        self._compare.setText("End compare" if self.comparing else "Compare")

    def _choose(self, run: Call) -> None:
        self._enable()
        self.compared.emit(self._base, run) if self._base else self.chosen.emit(run)

    def _toggle_comparing(self) -> None:
        runs, current = self._rows.items, self._rows.current()
        if self._base:
            base = self._base
            self.mark(base)
            self.chosen.emit(base)
        elif current:
            self._base, at = current, runs.index(current)
            self._rows.selectRow(at + 1 if at + 1 < len(runs) else at - 1)
            self._rows.repaint_rows()

    def _describe(self, run: Call) -> Row:
        glyph, tone = OUTCOME_LOOKS[run.outcome]
        # Masked before it is cut short, or the start of a secret would show.
        values = (
            f"{name}: {brief(self._redactor.text(value[:5000]) if isinstance(value, str) else value)}"
            for name, value in islice(_leaves(run.arguments), 8)
        )
        lost = isinstance(run, PastCall) and not run.has_arguments
        about = "arguments too large to keep" if lost else self._redactor.text(one_line(", ".join(values), 400))
        if self._base and run.id == self._base.id:
            return Row(moment(run.started), about, "compared", "accent", glyph, tone)
        note = duration(run.seconds) if run.outcome is Outcome.OK else run.outcome.value
        return Row(moment(run.started), about, note, "muted", glyph, tone)


def _leaves(value: Json, path: Path = ()) -> Iterator[tuple[str, Json]]:
    """The plain values by their paths, which tell one run from the next better than its outer keys."""
    if not isinstance(value, dict | list) or (path and not value):
        yield dotted(path), value
    elif len(path) == MAX_NESTING:
        yield dotted(path), "…"
    else:
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(part, (*path, key))
