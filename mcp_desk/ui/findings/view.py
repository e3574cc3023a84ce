"""Any number of findings, errors first, with the chosen one in full beside them."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from mcp_desk.doctor.finding import Finding
from mcp_desk.ui.findings.detail import FindingDetail
from mcp_desk.ui.findings.looks import describe
from mcp_desk.ui.kit.layout import column, frame, scrolled, splitter
from mcp_desk.ui.kit.notices import Choice, EmptyState
from mcp_desk.ui.kit.pages import Pages
from mcp_desk.ui.kit.rows import WrappingList
from mcp_desk.ui.kit.theme import XS, L, M


class FindingsView(Pages):
    chosen = Signal(object)
    """The finding in the detail has changed."""
    tool_chosen = Signal(str)

    def __init__(self, name: str) -> None:
        """`name` is the list's accessible name."""
        super().__init__()
        self.empty = EmptyState("check-circle", "Nothing to report")
        """What shows while there are no findings. Its owner words it."""
        self.list: WrappingList[Finding] = WrappingList(name, describe)
        self.detail = FindingDetail()
        self._actions: Callable[[Finding], Sequence[Choice]] = lambda _: ()
        self._shown: Finding | None = None
        self._scroll = scrolled(frame(column(self.detail, None, margins=(L, M))))
        self._scroll.setMinimumWidth(450)  # for a row of buttons, which cannot wrap
        listed = frame(column(self.list, margins=(0, XS)))
        listed.setMinimumWidth(200)
        self._split: QWidget = splitter(name.lower(), (listed, 400), (self._scroll, 490))
        self.list.chosen.connect(self._show)
        self.detail.tool_chosen.connect(self.tool_chosen)
        self.turn_to("findings", lambda: self._split)
        self.show_findings(())

    def set_actions(self, actions: Callable[[Finding], Sequence[Choice]]) -> None:
        """Links at the foot of the chosen finding."""
        self._actions = actions

    def current(self) -> Finding | None:
        return self.list.current()

    def show_findings(self, findings: Sequence[Finding]) -> None:
        """The chosen one stays chosen; if it has gone, the one that takes its place is."""
        ordered = sorted(findings, key=lambda finding: finding.severity != "error")
        before, position = self.current(), max(self.list.currentIndex().row(), 0)
        alike = [each for each in ordered if before and _identity(each) == _identity(before)]
        wanted = next((each for each in alike if each == before), None)
        wanted = wanted or next(iter(alike or ordered[position:] or ordered[-1:]), None)
        if ordered != list(self.list.items):
            self.list.set_items(ordered, lambda each: each is wanted)
        page = self.turn_to("findings" if wanted else "empty", lambda: self.empty)
        self.setFocusProxy(self.list if wanted else page)
        if wanted:
            self._show(wanted)
        else:
            self._shown = None

    def _show(self, finding: Finding) -> None:
        if finding != self._shown:
            self._shown = finding
            self.detail.show_finding(finding, self._actions(finding))
            self._scroll.verticalScrollBar().setValue(0)
            self.chosen.emit(finding)


def _identity(finding: Finding) -> object:
    return finding.rule, finding.server, finding.place
