"""A slow start: how long it has taken, what the server last said, and a way out."""

import time

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent

from mcp_desk.base.wording import one_line
from mcp_desk.servers.server import Server
from mcp_desk.traffic.filters import Filter
from mcp_desk.traffic.store import TrafficStore
from mcp_desk.ui.kit.controls import Do, ElidedLabel, button, label
from mcp_desk.ui.kit.layout import column, row
from mcp_desk.ui.kit.notices import Glyph
from mcp_desk.ui.kit.theme import XL, XS
from mcp_desk.ui.process.figures import uptime
from mcp_desk.ui.process.stderr import StderrFeed


class SlowStart(StderrFeed):
    def __init__(self, store: TrafficStore, cancel: Do) -> None:
        super().__init__(store)
        self._began = 0.0
        self._title = label(font="strong", wrap=True)
        self._elapsed = ElidedLabel(tone="muted")
        self._elapsed.setAccessibleName("Time so far")
        self._latest = ElidedLabel(tone="muted", font="mono")
        self._latest.setAccessibleName("Latest stderr")
        for line in (self._title, self._elapsed, self._latest):
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        stop = row(None, button("Cancel start", cancel), None, margins=(0, XS, 0, 0))
        parts = row(None, Glyph(28, "clock", "faint"), None), self._title, self._elapsed, self._latest, stop
        column(None, *parts, None, on=self, margins=(XL, 0), spacing=6)
        self._why = ""
        self._clock = QTimer(self, interval=500)
        self._clock.timeout.connect(self._show)

    def follow(self, server: Server, began: float) -> None:
        self._title.setText(f"{'Connecting to' if server.remote else 'Starting'} {server.name}…")
        self._why = "" if server.remote else " A first start may have to download it."
        if began != self._began:
            self._began = began
            self._choose(server.name, Filter("kind = 'stderr' AND time >= ?", (began,)))
        self._show()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._clock.start()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._clock.stop()

    def _show(self) -> None:
        self._elapsed.setText(f"{uptime(time.time() - self._began)} so far.{self._why}")
        said = (line.text for line in reversed(self._page.lines) if line.text.strip())
        self._latest.setText(one_line(next(said, "")))
