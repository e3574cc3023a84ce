"""Scrolling and painting the rows in sight. The scroll bar counts characters, so rows out of sight are never made."""

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent, QTextCharFormat, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea, QAbstractSlider, QApplication, QFrame

from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.controls import paint_badge
from mcp_desk.ui.kit.icons import paint_icon
from mcp_desk.ui.viewer.rows import Piece, Row, Rows

_TOP, _LEFT, _GUTTER = 6, 12, 20
_RIGHT = 14
"""Room for the scroll bar, kept even without one so that its coming and going wraps nothing anew."""
_Action = QAbstractSlider.SliderAction

Mark = tuple[int, int, str, float]
"""A start and an end, with the colour and opacity to put behind them."""


class Canvas(QAbstractScrollArea):
    def __init__(self) -> None:
        super().__init__()
        self._rows = Rows()
        self._top = self._last_top = 0
        """Offsets in the first row in sight: now, and when scrolled to the end."""
        self._wheel_rest = 0.0
        self._placing_bar = False
        self._placeholder = ""
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalScrollBar().actionTriggered.connect(self._step_bar)

    def _marks(self, piece: Piece) -> list[Mark]:
        raise NotImplementedError

    def _caret_in_sight(self) -> int | None:
        raise NotImplementedError

    def sizeHint(self) -> QSize:
        return QSize(360, 200)

    def minimumSizeHint(self) -> QSize:
        return QSize(60, 2 * self._rows.height)

    def _left(self) -> int:
        return _GUTTER if self._rows.syntax == "json" else _LEFT

    def _page(self) -> int:
        return max(1, (self.viewport().height() - _TOP) // self._rows.height)

    def _refit(self) -> None:
        """Call when the text, its folds or the size have changed."""
        rows = self._rows
        at_end = 0 < self._last_top <= self._top
        if (width := max(40, self.width() - self._left() - _RIGHT)) != rows.width:
            rows.width = width
            rows.forget()
        end = len(rows.lines.text)
        self._last_top = rows.step(end, 1 - self._page()).start
        self._placing_bar = True
        self.verticalScrollBar().setRange(0, last := rows.lines.distance(self._last_top))
        self.verticalScrollBar().setPageStep(rows.lines.distance(rows.lines.visible(end)) - last)
        self._scroll_to(self._last_top if at_end else self._top)

    def _scroll_to(self, offset: int) -> None:
        self._top = self._rows.lines.visible(min(offset, self._last_top))
        self._placing_bar = True
        self.verticalScrollBar().setValue(self._rows.lines.distance(self._top))
        self._placing_bar = False
        self.viewport().update()

    def _scroll_by(self, steps: int) -> None:
        self._scroll_to(self._rows.step(self._top, steps).start)

    def _bring_into_sight(self, offset: int, context: int = 0) -> None:
        start = self._rows.at(offset).start
        if start < self._rows.at(self._top).start:
            self._scroll_to(self._rows.step(offset, -context).start)
        elif start > self._rows.step(self._top, self._page() - 1).start:
            self._scroll_to(self._rows.step(offset, context + 1 - self._page()).start)
        self.viewport().update()

    def _row_at(self, y: float) -> Row:
        return self._rows.step(self._top, int((y - _TOP) // self._rows.height))

    def _step_bar(self, action: int) -> None:
        page = max(1, self._page() - 1)
        steps = {
            _Action.SliderSingleStepAdd: 1,
            _Action.SliderSingleStepSub: -1,
            _Action.SliderPageStepAdd: page,
            _Action.SliderPageStepSub: -page,
        }.get(_Action(action))
        if steps:
            self._scroll_by(steps)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        if not self._placing_bar:
            self._top = self._rows.lines.at_distance(self.verticalScrollBar().value())
            self.viewport().update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        pixels = event.pixelDelta().y() / self._rows.height
        self._wheel_rest -= pixels or event.angleDelta().y() / 120 * QApplication.wheelScrollLines()
        steps = int(self._wheel_rest)
        self._wheel_rest -= steps
        self._scroll_by(steps)
        event.setAccepted(self._last_top > 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._refit()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange):
            self._rows.forget()
        super().changeEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        first = self._rows.at(self._top)
        with QPainter(self.viewport()) as painter:
            if self._placeholder:
                painter.setPen(theme.color("muted"))
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, self._placeholder)
                return
            painter.setClipRect(self.viewport().rect().adjusted(0, _TOP if first.number else 0, 0, 0))
            for place, row in enumerate(self._rows.walk(first, self._page())):
                if place == 0 or row.number == 0:
                    self._paint_piece(painter, row.piece, _TOP + (place - row.number) * self._rows.height)

    def _paint_piece(self, painter: QPainter, piece: Piece, y: int) -> None:
        height, corner = self._rows.height, QPointF(self._left(), y)
        if piece.tone in ("ok", "error"):
            painter.fillRect(0, y, self.width(), len(piece.starts) * height, theme.color(piece.tone, 0.1))
        marks = []
        for start, end, tone, opacity in self._marks(piece):
            look = QTextCharFormat()
            look.setBackground(theme.color(tone, opacity))
            marks.append(piece.range(start, end, look))
        painter.setPen(theme.color(piece.tone))
        piece.layout.draw(painter, corner, marks, QRectF(self.viewport().rect()))
        caret = self._caret_in_sight()
        if caret is not None and piece.start <= caret <= piece.end and self._rows.at(caret).piece.start == piece.start:
            piece.layout.drawCursor(painter, corner, piece.unit(caret))
        if piece.foldable:
            stop = self._rows.lines.folds.get(piece.end)
            paint_icon(painter, QRect(5, y, 12, height), "chevron-right" if stop else "chevron-down", "faint")
            if stop:
                last = Row(piece, len(piece.starts) - 1)
                area = QRect(
                    self._left() + round(last.x_of(piece.end)) + 3, y + last.number * height + 1, 30, height - 2
                )
                paint_badge(painter, area, "… " + ("}" if "{" in piece.layout.text()[-1:] else "]"), "muted")
