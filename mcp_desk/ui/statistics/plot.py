"""One tool's latencies over time: a dot for each call, a cross for each error."""

import math
from collections.abc import Sequence
from datetime import datetime

from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QFocusEvent,
    QFontMetrics,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
)
from PySide6.QtWidgets import QWidget

from mcp_desk.base.wording import duration, one_line
from mcp_desk.traffic.statistics import Figures, Point
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.theme import XS, M, S
from mcp_desk.ui.statistics.axes import LEAST_LATENCY, latency_ticks, time_ticks

_Align = Qt.AlignmentFlag
_REACH = 40
"""Pixels within which the pointer picks a call."""


class LatencyPlot(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Latency plot")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setMinimumHeight(130)
        self.setFont(theme.font("small"))
        self._points: Sequence[Point] = ()
        self._levels: dict[str, float] = {}
        self._places: list[QPointF] = []
        self._at: int | None = None
        self._picture = QPixmap()
        self._drawn_for: object = None

    def plot(self, figures: Figures, points: Sequence[Point]) -> None:
        marked = None if self._at is None else self._points[self._at]
        self._points, self._places, self._drawn_for = points, [], None
        self._levels = {name: each for name, each in (("p50", figures.p50), ("p95", figures.p95)) if each is not None}
        self._mark(points.index(marked) if marked in points else None)

    def text(self) -> str:
        """The figures of the call that is marked."""
        if self._at is None:
            return ""
        point = self._points[self._at]
        then = datetime.fromtimestamp(point.time)
        parts = duration(point.latency), "Error" if point.failed else "OK", one_line(point.host, 40)
        return "  ·  ".join((*filter(None, parts), f"{then.day} {then:%b %H:%M:%S}"))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        x, y = event.position().x(), event.position().y()
        distances = ((math.hypot(place.x() - x, place.y() - y), at) for at, place in enumerate(self._places))
        distance, nearest = min(distances, default=(math.inf, 0))
        self._mark(nearest if distance <= _REACH else None)

    def leaveEvent(self, event: QEvent) -> None:
        if not self.hasFocus():
            self._mark(None)

    def focusInEvent(self, event: QFocusEvent) -> None:
        if self._at is None and self._points:
            self._mark(len(self._points) - 1)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._mark(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        last, key = len(self._points) - 1, Qt.Key
        at = last if self._at is None else self._at
        moves: dict[int, int] = {key.Key_Left: at - 1, key.Key_Right: at + 1, key.Key_Home: 0, key.Key_End: last}
        if self._points and event.key() in moves:
            self._mark(min(max(moves[event.key()], 0), last))
        elif self._points and event.key() in (key.Key_Up, key.Key_Down):
            by_latency = sorted(range(last + 1), key=lambda each: self._points[each].latency)
            rank = by_latency.index(at) + (1 if event.key() == key.Key_Up else -1)
            self._mark(by_latency[min(max(rank, 0), last)])
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        scale = self.devicePixelRatioF()
        if self._drawn_for != (looks := (self.size(), scale, theme.colors())):  # so that hovering redraws no dots
            self._drawn_for, self._picture = looks, QPixmap(self.size() * scale)
            self._picture.setDevicePixelRatio(scale)
            self._picture.fill(theme.color("surface"))
            with QPainter(self._picture) as painter:
                painter.setFont(self.font())
                self._draw(painter)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture)
            if self._at is not None:
                self._draw_mark(painter, self._places[self._at], self._points[self._at])

    def _mark(self, at: int | None) -> None:
        self._at = at
        if self.text() != self.accessibleDescription():
            self.setAccessibleDescription(self.text())
        self.update()

    def _draw(self, painter: QPainter) -> None:
        if not self._points:
            painter.setPen(theme.color("muted"))
            painter.drawText(self.rect(), _Align.AlignCenter, "No call was answered, so there is no latency to show.")
            return
        metrics = QFontMetrics(self.font())
        line, latencies = metrics.height(), [*(point.latency for point in self._points), *self._levels.values()]
        left, right = metrics.horizontalAdvance("0.01 ms") + M + S, metrics.horizontalAdvance("p95") + M + S
        area = QRectF(self.rect()).adjusted(left, M, -right, -line - M - XS)
        ticks = latency_ticks(min(latencies), max(latencies), int(area.height() / (line * 1.8)))
        low, high = ticks[0][0], ticks[-1][0]
        margin = max((self._points[-1].time - self._points[0].time) * 0.02, 1)
        start, end = self._points[0].time - margin, self._points[-1].time + margin

        def x_of(time: float) -> float:
            return area.left() + area.width() * (time - start) / (end - start)

        def y_of(latency: float) -> float:
            return area.bottom() - area.height() * math.log(max(latency, LEAST_LATENCY) / low) / math.log(high / low)

        for latency, words in ticks:
            y: float = round(y_of(latency))
            painter.fillRect(QRectF(area.left(), y, area.width(), 1), theme.color("line"))
            painter.setPen(theme.color("muted"))
            painter.drawText(QRectF(0, y - line, left - S, 2 * line), _Align.AlignRight | _Align.AlignVCenter, words)
        for time, words in time_ticks(start, end, int(area.width() / metrics.horizontalAdvance("0" * 12))):
            x = round(x_of(time))
            painter.fillRect(QRectF(x, area.bottom(), 1, XS + 1), theme.color("border"))
            painter.drawText(QRectF(x - 60, area.bottom() + S - 1, 120, line), _Align.AlignCenter, words)
        self._places = [QPointF(x_of(point.time), y_of(point.latency)) for point in self._points]
        self._draw_calls(painter)
        below = math.inf
        for name, latency in self._levels.items():
            y = round(y_of(latency)) + 0.5
            painter.setPen(QPen(theme.color("muted"), 1, Qt.PenStyle.DashLine))
            painter.drawLine(QLineF(area.left(), y, area.right(), y))
            below = min(y, below - line)  # the two names must not overlap
            painter.drawText(QRectF(area.right() + 6, below - line, right, 2 * line), _Align.AlignVCenter, name)

    def _draw_calls(self, painter: QPainter) -> None:
        crowded = len(self._points) > 300
        radius = 2 if crowded else 3
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.color("accent", 0.45 if crowded else 0.7))
        crosses = []
        for point, place in zip(self._points, self._places, strict=True):
            if point.failed:
                arms = QPointF(radius + 0.5, radius + 0.5), QPointF(radius + 0.5, -radius - 0.5)
                crosses += [QLineF(place - arm, place + arm) for arm in arms]
            else:
                painter.drawEllipse(place, radius, radius)
        painter.setPen(QPen(theme.color("error"), 1.5, c=Qt.PenCapStyle.RoundCap))
        painter.drawLines(crosses)

    def _draw_mark(self, painter: QPainter, place: QPointF, point: Point) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(theme.color("error" if point.failed else "accent"), 1.5))
        painter.drawEllipse(place, 7, 7)
        width, height = self.fontMetrics().horizontalAdvance(self.text()) + 2 * S, self.fontMetrics().height() + S
        x = max(XS, min(place.x() - width / 2, self.width() - width - XS))
        y = place.y() - height - M if place.y() > height + M else place.y() + M
        card = QRectF(round(x) + 0.5, round(y) + 0.5, width, height)
        painter.setPen(theme.color("border"))
        painter.setBrush(theme.color("panel"))
        painter.drawRoundedRect(card, 5, 5)
        painter.setPen(theme.color("text"))
        painter.drawText(card, _Align.AlignCenter, self.text())
