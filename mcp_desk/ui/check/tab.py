"""A server's Check tab: what is wrong with its tools, what they cost, and what has changed."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from mcp_desk.base.wording import count, one_line
from mcp_desk.client.connection import Connection, State
from mcp_desk.desk import Desk
from mcp_desk.ui.check.changes import ChangesView
from mcp_desk.ui.check.checker import Checker, Report
from mcp_desk.ui.check.cost import CostView
from mcp_desk.ui.findings.view import FindingsView
from mcp_desk.ui.kit.controls import Do, ElidedLabel, button, icon_button, tabs
from mcp_desk.ui.kit.layout import column, hairline, row
from mcp_desk.ui.kit.layout_memory import LayoutMemory
from mcp_desk.ui.kit.notices import Banner, EmptyState
from mcp_desk.ui.kit.pages import Pages
from mcp_desk.ui.kit.theme import S
from mcp_desk.ui.watch.choices import WatchChoices

VIEWS = ("Findings", "Cost", "Changes")


class CheckTab(QWidget):
    def __init__(
        self,
        desk: Desk,
        memory: LayoutMemory,
        checker: Checker,
        choices: WatchChoices,
        *,
        start: Do,
        open_tool: Callable[[str], object],
        copy_documentation: Do,
    ) -> None:
        super().__init__()
        self._desk, self._memory, self._checker, self._choices = desk, memory, checker, choices
        self._start, self._open_tool = start, open_tool
        self._tabs = tabs("Check views", *VIEWS)
        self._status = ElidedLabel(tone="muted", font="small")
        self._status.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._status.setAccessibleName("Check status")
        self._copy = button("Copy documentation", copy_documentation, "link", "copy")
        self._again = icon_button("restart", "Check again", self._check_again)
        self._source = Banner("List notice")
        self._said: object = None
        self._pages = Pages()
        bar = row(self._tabs, (self._status, 1), self._copy, self._again, margins=(S + 1, 0, S, 0))
        column(bar, hairline(), self._source, (self._pages, 1), on=self, spacing=0)
        self.setFocusProxy(self._tabs)
        self._tabs.currentChanged.connect(self._show)
        checker.changed.connect(self._show_if_seen)

    def show_connection(self, connection: Connection) -> None:
        self._checker.follow(connection)
        self._checker.refresh()
        self._show()

    def show_view(self, title: str) -> None:
        self._tabs.setCurrentIndex(VIEWS.index(title))
        self._pages.focus_page()

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous() and self._checker.report:  # calls made meanwhile may have shown a fault
            self._checker.refresh(force=True)

    def _check_again(self) -> None:
        if self._checker.connection.state is State.RUNNING:
            self._checker.connection.catalog.refresh("tools")
        self._checker.refresh(force=True)

    def _show_if_seen(self) -> None:
        if self.isVisible():
            self._show()

    def _show(self) -> None:
        report, view = self._checker.report, VIEWS[self._tabs.currentIndex()]
        tools, findings, changes = (report.tools, report.findings, report.changes) if report else ((), (), ())
        for title, listed in (("Findings", findings), ("Changes", changes)):
            self._tabs.setTabText(VIEWS.index(title), f"{title}  {len(listed):,}" if listed else title)
        errors = len(report.errors) if report else 0
        facts = (
            (count(len(tools), "tool"), count(errors, "error") if errors else "no errors") if tools or errors else ()
        )
        self._status.setText("  ·  ".join(filter(None, (*facts, "Checking…" if self._checker.busy else ""))))
        self._copy.setEnabled(bool(tools))
        self._say_source(report)
        if not report or not (tools or findings or changes) or (view == "Cost" and not tools):
            self._explain(self._pages.turn_to("empty", EmptyState), report)
        elif view == "Findings":
            self._show_findings(report)
        elif view == "Cost":
            cost = self._view(view, lambda: CostView(self._desk, self._choices, self._open_tool))
            cost.show_report(report, self._checker.connection.server)
        else:
            self._view(view, lambda: ChangesView(self._checker, self._open_tool)).show_report(report)

    def _view[W: QWidget](self, title: str, build: Callable[[], W]) -> W:
        return self._pages.turn_to(title, lambda: self._memory.arrange(build()))

    def _build_findings(self) -> FindingsView:
        view = FindingsView("Findings")
        view.tool_chosen.connect(lambda name: self._open_tool(name))
        return view

    def _show_findings(self, report: Report) -> None:
        view = self._view("Findings", self._build_findings)
        about = f"No errors and no advice for {count(len(report.tools), 'tool')}. No tool was called."
        view.empty.set("check-circle", "Nothing to mend", about)
        view.show_findings(report.findings)

    def _say_source(self, report: Report | None) -> None:
        """Once for each state, so that a notice that was dismissed stays away."""
        connection, listing = self._checker.connection, self._checker.connection.catalog.listing("tools")
        shown = bool(report and listing.offers)
        state = (connection, shown, connection.active, listing.live)
        if state == self._said:
            return
        self._said = state
        self._source.hide()
        if shown and not connection.active:
            words, verb = ("not connected", "Connect") if connection.server.remote else ("not running", "Start")
            message = f"The server is {words}, so this is about the tools that it listed last time."
            self._source.say("muted", message, (f"{verb} and check", self._start))
        elif shown and not listing.live:
            self._source.say("muted", "This is about the tools that it listed last time, until it lists them again.")

    def _explain(self, empty: EmptyState, report: Report | None) -> None:
        connection, listing = self._checker.connection, self._checker.connection.catalog.listing("tools")
        name = one_line(connection.server.name, 60)
        if not report and listing.offers:
            empty.set("clock", f"Checking {count(len(listing.offers), 'tool')}…")
        elif listing.problem:
            empty.set("error", "Its tools could not be listed", listing.problem, ("Try again", self._check_again))
        elif listing.live:
            empty.set("tool", "No tools to check", f"{name} does not offer any.")
        elif connection.active:
            empty.set("clock", f"Waiting for the tools of {name}…")
        else:
            about = "Check reads what a server says about its tools, and calls none of them."
            verb = "Connect" if connection.server.remote else "Start"
            empty.set("server", f"No tools of {name} are known yet", about, (f"{verb} and check", self._start))
