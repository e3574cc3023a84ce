"""The Traffic page: every server's messages, and the figures of each tool."""

from PySide6.QtWidgets import QWidget

from mcp_desk.traffic.store import TrafficStore
from mcp_desk.ui.kit.controls import tabs
from mcp_desk.ui.kit.layout import column, hairline, row
from mcp_desk.ui.kit.layout_memory import LayoutMemory
from mcp_desk.ui.kit.pages import Pages
from mcp_desk.ui.kit.theme import S
from mcp_desk.ui.traffic.panel import TrafficPanel


class TrafficPage(QWidget):
    def __init__(self, store: TrafficStore, memory: LayoutMemory) -> None:
        super().__init__()
        self._store, self._memory = store, memory
        self._tabs = tabs("Traffic tabs", "Messages", "Tools")
        self._tabs.currentChanged.connect(self._turn)
        self._pages = Pages()
        self.panel = self._pages.turn_to("messages", lambda: TrafficPanel(store))
        self.panel.show_server(None)
        column(row(self._tabs, None, margins=(S - 3, 2, 0, 0)), hairline(), (self._pages, 1), on=self, spacing=0)

    def _turn(self, index: int) -> None:
        if not index:
            self._pages.turn_to("messages", lambda: self.panel)
            return
        from mcp_desk.ui.statistics.tools import ToolStatistics

        self._pages.turn_to("tools", lambda: self._memory.arrange(ToolStatistics(self._store, self._show_messages)))

    def _show_messages(self, text: str) -> None:
        self._tabs.setCurrentIndex(0)
        self.panel.set_filter(text)
