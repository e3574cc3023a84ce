"""The tools that were added, removed or changed since their definitions were accepted, each with its diff."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QWidget

from mcp_desk.base.wording import count, listing, one_line
from mcp_desk.check.definitions import Change
from mcp_desk.check.invisible import spelled_out
from mcp_desk.ui.check.checker import Checker, Report
from mcp_desk.ui.kit.controls import Badge, ElidedLabel, button, label
from mcp_desk.ui.kit.focus import holds_focus
from mcp_desk.ui.kit.layout import column, frame, hairline, row, splitter
from mcp_desk.ui.kit.notices import Banner, EmptyState
from mcp_desk.ui.kit.pages import Pages
from mcp_desk.ui.kit.rows import Row, RowList
from mcp_desk.ui.kit.theme import XS, L, M, S, Tone
from mcp_desk.ui.kit.worker import Worker
from mcp_desk.ui.viewer.text_view import TextView
from mcp_desk.ui.workbench.words import moment

_GLYPHS = {"added": "plus", "removed": "trash", "changed": "differs"}
_QUICK_DIFF = 10_000
"""Characters."""


class ChangesView(Pages):
    _report: Report

    def __init__(self, checker: Checker, open_tool: Callable[[str], object]) -> None:
        super().__init__()
        self._checker, self._open_tool, self._worker = checker, open_tool, Worker(self)
        self._shown: Change | None = None
        self._list: RowList[Change] = RowList("Changes", _describe)
        self._name = ElidedLabel(font="title")
        self._breaking, self._reworded = Badge(), Badge()
        self._open = button("Open form", self._open_form, "link")
        self._summary = label(wrap=True)
        self._summary.setAccessibleName("What changed")
        self._diff = TextView("Difference")
        self._problem = Banner("Accepting problem")
        self._accept = button("Accept changes", self._accept_changes, "accent", "check")
        self._tally = ElidedLabel(tone="muted")
        self._tally.setAccessibleName("Tally of changes")
        title = row(self._name, self._breaking, self._reworded, None, self._open)
        head = column(title, self._summary, spacing=6, margins=(L, M, S, M))
        detail = frame(column(head, hairline(), (self._diff, 1), spacing=0))
        listed = frame(column(self._list, margins=(0, XS)))
        listed.setMinimumWidth(200)
        foot = row(self._accept, (self._tally, 1), margins=(M, S))
        body = splitter("changes", (listed, 320), (detail, 570))
        self._panes: QWidget = frame(column((body, 1), self._problem, hairline(), foot, spacing=0))
        self.turn_to("changes", lambda: self._panes)
        self._list.chosen.connect(self._show)
        self._list.entered.connect(self._open_form)

    def show_report(self, report: Report) -> None:
        if report is getattr(self, "_report", None):
            return
        self._report = report
        self._problem.hide()
        had_focus = holds_focus(self._panes)
        if not report.changes:
            empty = self.turn_to("empty", EmptyState)
            self._explain(empty)
            self.setFocusProxy(empty)
            if had_focus:
                empty.setFocus()
            return
        self.turn_to("changes", lambda: self._panes)
        self.setFocusProxy(self._list)
        before = self._shown.tool if self._shown else None
        wanted = next((change for change in report.changes if change.tool == before), report.changes[0])
        self._list.set_items(report.changes, lambda change: change is wanted)
        self._tally.setText(f"Since {moment(report.since or 0)}: {_tally(report.changes)}.")
        self._show(wanted)

    def _explain(self, empty: EmptyState) -> None:
        report = self._report
        if error := report.not_compared:
            again = ("Try again", lambda: self._checker.refresh(force=True))
            empty.set("error", "The tools could not be compared", error.message, again)
        elif report.since is None:
            empty.set("clock", "Nothing to compare with yet", "Definitions are kept from the server’s next start.")
        else:
            about = f"The tools are as they were at {moment(report.since)}. Any later change shows here as a diff."
            empty.set("check-circle", "Nothing has changed", about)

    def _show(self, change: Change) -> None:
        if change == self._shown:
            return
        self._shown = change
        self._name.setText(one_line(spelled_out(change.tool[:400])))
        self._breaking.set("Breaking" if change.breaking else "", "error")
        self._reworded.set("Description changed" if change.description_changed else "", "warning")
        self._open.setVisible(change.kind != "removed")
        self._summary.setText("\n".join(one_line(line, 300) for line in change.summary))
        self._diff.set_text("")
        quick = len(change.before) + len(change.after) < _QUICK_DIFF
        self._worker.run(lambda _: change.diff, lambda diff: self._diff.set_text(diff, "diff"), quick=quick)

    def _open_form(self) -> None:
        if self._shown and self._shown.kind != "removed":
            self._open_tool(self._shown.tool)

    def _accept_changes(self) -> None:
        self._checker.accept(self._report, self._problem.fail)


def _describe(change: Change) -> Row:
    tone: Tone = "error" if change.breaking else "warning" if change.description_changed else "muted"
    marks = [word for word, on in (("Breaking", change.breaking), ("Description", change.description_changed)) if on]
    note = ", ".join(marks).capitalize() or change.kind.capitalize()
    return Row(spelled_out(change.tool[:400]), " ".join(change.summary), note, tone, _GLYPHS[change.kind], tone)


def _tally(changes: Sequence[Change]) -> str:
    numbers = {kind: sum(change.kind == kind for change in changes) for kind in _GLYPHS}
    said = listing([f"{count(number, 'tool')} {kind}" for kind, number in numbers.items() if number])
    breaking = sum(change.breaking for change in changes)
    return f"{said}, with {count(breaking, 'breaking change')}" if breaking else said
