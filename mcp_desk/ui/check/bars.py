"""A list of amounts as bars: a name, a bar and a number in each row."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QRect, QRectF, Qt, Signal
from PySide6.QtGui import QFontMetrics, QMouseEvent, QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.icons import paint_icon
from mcp_desk.ui.kit.rows import Index, Row, RowList, paint_choice, write
from mcp_desk.ui.kit.theme import M, S, Tone

_GLYPH_END = 36
_THICKNESS = 8


@dataclass(frozen=True)
class Bar:
    name: str
    amount: str
    length: float | None
    """From 0 to 1. A heading has none."""
    tone: Tone = "accent"
    glyph: str = ""
    note: str = ""
    """Why it counts for nothing, in place of the bar."""


class BarList[T](RowList[T]):
    glyph_clicked = Signal()
    """Of the row that is chosen."""

    def __init__(self, name: str, describe: Callable[[T], Bar]) -> None:
        def in_words(item: T) -> Row:
            bar = describe(item)
            return Row(bar.name, bar.note, bar.amount)

        super().__init__(name, in_words, two_lines=False)
        self.setItemDelegate(_Painter(self, lambda row: describe(self.items[row])))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        if self._on_glyph(event):
            self.glyph_clicked.emit()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event) if self._on_glyph(event) else super().mouseDoubleClickEvent(event)

    def _on_glyph(self, event: QMouseEvent) -> bool:
        point = event.position().toPoint()
        return event.button() == Qt.MouseButton.LeftButton and point.x() < _GLYPH_END and self.indexAt(point).isValid()


class _Painter(QStyledItemDelegate):
    def __init__[T](self, view: RowList[T], bar_at: Callable[[int], Bar]) -> None:
        super().__init__(view)
        self._view, self._bar_at = view, bar_at

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        bar, area = self._bar_at(index.row()), option.rect.adjusted(6, 1, -6, -1)
        painter.save()
        paint_choice(painter, area, option, self._view)
        area.adjust(S, 0, -S, 0)
        font = theme.font("strong" if bar.length is None else "body")
        write(painter, area, bar.amount, font, "muted" if bar.note else "text", Qt.AlignmentFlag.AlignRight)
        area.adjust(0, 0, -QFontMetrics(font).horizontalAdvance(max("000,000", bar.amount, key=len)) - S, 0)
        if bar.glyph:
            glyph = QRect(area.left() - 2, area.top(), 16, area.height())
            paint_icon(painter, glyph, bar.glyph, "warning" if bar.note else "faint")
        if bar.length is None:
            write(painter, area, bar.name, font, "text")
        else:
            area.adjust(20 if bar.glyph else M, 0, 0, 0)
            track = area.adjusted(area.width() * 11 // 20, 0, 0, 0)
            write(painter, area.adjusted(0, 0, -track.width() - S, 0), bar.name, font, "muted" if bar.note else "text")
            if bar.note:
                write(painter, track, bar.note, theme.font("small"), "muted")
            else:
                top = track.top() + (track.height() - _THICKNESS) // 2
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(theme.color(bar.tone, 0.75 if bar.tone == "accent" else 0.4))
                painter.drawRoundedRect(QRectF(track.left(), top, max(track.width() * bar.length, 2), _THICKNESS), 2, 2)
        painter.restore()
