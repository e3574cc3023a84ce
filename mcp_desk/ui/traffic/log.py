"""The panel as the Traffic page has it: every server's traffic, or an exported file in its place."""

from mcp_desk.base.wording import one_line
from mcp_desk.traffic.opened import OpenedFile
from mcp_desk.traffic.store import TrafficStore
from mcp_desk.traffic.timeline import Step
from mcp_desk.ui.kit.controls import button, icon_button
from mcp_desk.ui.traffic.feed import Feed
from mcp_desk.ui.traffic.panel import KINDS, TrafficPanel


class WholeLog(TrafficPanel):
    def __init__(self, store: TrafficStore) -> None:
        super().__init__(store)
        exporter = icon_button("save", "Export traffic")
        exporter.clicked.connect(lambda: self._pop_up(exporter, exporter.rect().bottomLeft(), self._exports()))
        opener = icon_button("folder", "Open exported traffic", lambda: self._transfers.open_file(self._show_file))
        self._close_file = button("Close file", lambda: self._show_file(None), "link")
        for widget in (exporter, opener, self._close_file):
            self._buttons.addWidget(widget)
        self._close_file.hide()
        self._title.hide()
        self._box.add_help()

    def show_live(self, text: str = "", kind: str = "All") -> None:
        """Filter the live store."""
        if self._feed.opened:
            self._show_file(None)
        self._kinds.setCurrentIndex(list(KINDS).index(kind))
        self._box.field.setText(text)
        self.setFocus()

    def focus_filter(self) -> None:
        self._box.field.setFocus()

    def _show_file(self, opened: OpenedFile | None) -> None:
        """With None, the live store again."""
        self.close_message()
        self._pause.setChecked(False)
        self._feed.stop()
        self._title.setText(f"{one_line(opened.file.name, 32)} (read-only)" if opened else "")
        for live_only in (self._follow, self._pause, self._clear_button):
            live_only.setVisible(not opened)
        self._table.setFocus()
        for file_only in (self._title, self._close_file):
            file_only.setVisible(bool(opened))
        self._box.field.clear()
        self._kinds.setCurrentIndex(0)
        self._table.show_servers(True)
        self._table.apply(Step(afresh=True))  # its ids mean other entries now
        self._read_from(Feed(self._store, opened))
        self._feed.set_showing(self.isVisible())
