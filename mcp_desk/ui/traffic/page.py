"""The Traffic page: every server's messages, and the figures of each tool."""

from PySide6.QtWidgets import QWidget

from mcp_desk.traffic.store import TrafficStore
from mcp_desk.ui.kit.controls import tabs
from mcp_desk.ui.kit.heading import heading
from mcp_desk.ui.kit.layout import column
from mcp_desk.ui.kit.layout_memory import LayoutMemory
from mcp_desk.ui.kit.pages import Pages
from mcp_desk.ui.traffic.log import WholeLog
lazy from mcp_desk.ui.statistics.tools import ToolStatistics


class TrafficPage(QWidget):
    def __init__(self, store: TrafficStore, memory: LayoutMemory) -> None:
        super().__init__()
        self._store, self._memory = store, memory
        self._tabs = tabs("Traffic tabs", "Log", "Tool statistics")
        self._tabs.currentChanged.connect(self._turn)
        self._pages = Pages()
        self.log = self._pages.turn_to("log", lambda: WholeLog(store))
        self.setFocusProxy(self.log)
        column(heading("Traffic", tabs=self._tabs), (self._pages, 1), on=self, spacing=0)

    def show_log(self, text: str = "", kind: str = "All") -> None:
        self._tabs.setCurrentIndex(0)
        self.log.show_live(text, kind)

    def focus_filter(self) -> None:
        self._tabs.setCurrentIndex(0)
        self.log.focus_filter()

    def _turn(self, index: int) -> None:
        def statistics() -> QWidget:
            return self._memory.arrange(ToolStatistics(self._store, self.show_log))

        self.setFocusProxy(self._pages.turn_to("tools" if index else "log", statistics))
