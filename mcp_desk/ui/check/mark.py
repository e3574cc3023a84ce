"""What the rest of a server's page shows of its check: marks on the tab and on tools, and a notice of changes."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QTabBar

from mcp_desk.base.wording import count, one_line
from mcp_desk.client.connection import Connection
from mcp_desk.desk import Desk
from mcp_desk.toolbox.command import folders_of
from mcp_desk.ui.check.checker import Checker
from mcp_desk.ui.kit.controls import Do, tip
from mcp_desk.ui.kit.icons import icon
from mcp_desk.ui.kit.notices import Banner


class CheckMark(QObject):
    errors_found = Signal(object)
    """Carries the findings, for the list of tools."""

    def __init__(self, desk: Desk, connection: Connection, tabs: QTabBar, index: int, review: Do) -> None:
        super().__init__(tabs)
        self._desk, self._tabs, self._index, self._review = desk, tabs, index, review
        self.checker = Checker(desk, connection, self)
        self.notice = Banner("Changed descriptions")
        self._dismissed: dict[str, object] = {}
        """For each server, the changes that the user does not want to hear of again."""
        self._said: object = None
        self.checker.changed.connect(self._show)
        self.notice.dismissed.connect(self._dismiss)
        tabs.currentChanged.connect(self._show)

    def _show(self) -> None:
        report = self.checker.report
        errors, changes = (report.errors, report.changes) if report else ([], ())
        self.errors_found.emit(errors)
        # A toolbox's changes are the user's own edits. They are listed under Changes, and are no news.
        news = changes if report and not folders_of(report.server, self._desk.dirs) else ()
        reworded = [change for change in news if change.description_changed]
        if errors:
            title, glyph = f"Check  {len(errors):,}", icon("error", "error")
        elif news:
            title, glyph = "Check · changed", icon("differs", "warning" if reworded else "muted")
        else:
            title, glyph = "Check", QIcon()
        about = (errors and count(len(errors), "error"), changes and f"{count(len(changes), 'tool')} changed")
        if self._tabs.tabText(self._index) != title:
            self._tabs.setTabText(self._index, title)
        if self._tabs.tabIcon(self._index).cacheKey() != glyph.cacheKey():
            self._tabs.setTabIcon(self._index, glyph)
        self._tabs.setTabToolTip(self._index, tip(", ".join(str(part) for part in about if part)))
        on_tools = self._tabs.currentIndex() == 0
        if not (report and reworded and on_tools) or self._dismissed.get(report.server.name) == reworded:
            self._said = None
            self.notice.hide()
        elif reworded != self._said:
            self._said = reworded
            one = f"The description of “{one_line(reworded[0].tool, 60)}” has"
            which = one if len(reworded) == 1 else f"The descriptions of {len(reworded):,} tools have"
            message = f"{which} changed. A model follows descriptions as instructions."
            self.notice.say("warning", message, ("Review changes", self._review))

    def _dismiss(self) -> None:
        if report := self.checker.report:
            self._dismissed[report.server.name] = self._said
