"""A figure under its heading, with a small graph of its last two minutes if it has one."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QFrame, QWidget

from mcp_desk.base.wording import duration
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.controls import ElidedLabel, label
from mcp_desk.ui.kit.layout import column, row
from mcp_desk.ui.kit.theme import M, S
from mcp_desk.ui.process.meter import EVERY, SPAN

NONE = "–"


def uptime(seconds: float) -> str:
    if seconds >= 2 * 86400:
        return f"{seconds // 86400:.0f} days"
    return f"{max(0, int(seconds))} s" if seconds < 60 else duration(seconds)


def percent(share: float) -> str:
    return f"{share:.{1 if share < 10 else 0}f}%"


class Graph(QWidget):
    def __init__(self, least_top: float) -> None:
        """`least_top` keeps a server at rest from filling the graph with its noise."""
        super().__init__()
        self._least_top = least_top
        self._points: Sequence[tuple[float, float]] = ()

    def plot(self, points: Sequence[tuple[float, float]]) -> None:
        """Times and values."""
        self._points = [point for point in points if points[-1][0] - point[0] <= SPAN]
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        width, floor = self.width() - 3, self.height() - 2
        with QPainter(self) as painter:
            painter.fillRect(0, floor, self.width(), 1, theme.color("line"))
            if not self._points:
                return
            top, now = max(self._least_top, *(value * 1.2 for _, value in self._points)), self._points[-1][0]
            span = max(SPAN / 6, now - self._points[0][0])
            stretches: list[list[QPointF]] = []
            before = -float("inf")
            for time, value in self._points:
                if time - before > 3 * EVERY:  # it was out of sight meanwhile, and not measured
                    stretches.append([])
                stretches[-1].append(QPointF(1 + (width - 1) * (1 - (now - time) / span), floor * (1 - value / top)))
                before = time
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for line in stretches:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(theme.color("accent", 0.14))
                painter.drawPolygon(QPolygonF([*line, QPointF(line[-1].x(), floor), QPointF(line[0].x(), floor)]))
                painter.setPen(QPen(theme.color("accent"), 1.4))
                painter.drawPolyline(QPolygonF(line))
            painter.setBrush(theme.color("accent"))
            painter.drawEllipse(stretches[-1][-1], 1.5, 1.5)


class Figure(QFrame):
    def __init__(self, heading: str, graph: Graph | None = None) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.value = ElidedLabel(NONE, font="title")
        self.value.setAccessibleName(heading)
        self.value.setMinimumWidth(self.value.fontMetrics().horizontalAdvance("000 MB "))
        words = column(label(heading, "muted", "small"), self.value, spacing=2)
        row(words, *([(graph, 1)] if graph else []), on=self, margins=(M, S))
