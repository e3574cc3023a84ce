"""The marks in the grid's cells, and its legend."""

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from mcp_desk.hosts.cell import State
from mcp_desk.ui.hosts.looks import LOOKS
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.controls import label
from mcp_desk.ui.kit.icons import paint_icon
from mcp_desk.ui.kit.layout import row
from mcp_desk.ui.kit.theme import M

SIDE = 20


def paint_mark(
    painter: QPainter, area: QRect, state: State, *, hovered: bool = False, worded: bool = True, watched: bool = False
) -> None:
    """In the middle of `area`. The two usual states are a box; the others have their word, so that they stand out."""
    look, font = LOOKS[state], theme.font("small")
    if state == "registered":
        look = look._replace(glyph="eye", tone="accent") if watched else look._replace(glyph="check")
    word = look.word if worded and state not in ("absent", "registered") else ""
    width = SIDE + (QFontMetrics(font).horizontalAdvance(word) + 9 if word else 0)
    box = QRect(area.left() + (area.width() - width) // 2, area.top() + (area.height() - SIDE) // 2, width, SIDE)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    if state == "absent":
        painter.setPen(QPen(theme.color("accent") if hovered else theme.color("faint", 0.55), 1))
        painter.setBrush(Qt.BrushStyle.NoBrush)
    else:
        painter.setPen(theme.color(look.tone, 0.7 if hovered else 0.45))
        painter.setBrush(theme.color(look.tone, 0.15))
    painter.drawRoundedRect(QRectF(box).adjusted(0.5, 0.5, -0.5, -0.5), 5.5, 5.5)
    inside = QRect(box.left() + (4 if word else 3), box.top(), 14, SIDE)
    if state != "absent":
        paint_icon(painter, inside, look.glyph, look.tone)
    elif hovered:
        paint_icon(painter, inside, look.glyph, "accent")
    painter.setFont(font)
    painter.setPen(theme.color(look.tone))
    painter.drawText(box.adjusted(SIDE + 1, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, word)
    painter.restore()


class _Mark(QWidget):
    def __init__(self, state: State, *, watched: bool = False) -> None:
        super().__init__()
        self._state, self._watched = state, watched
        self.setFixedSize(QSize(SIDE, SIDE))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_mark(painter, self.rect(), self._state, worded=False, watched=self._watched)


def legend() -> QWidget:
    widget = QWidget()
    widget.setAccessibleName("Legend")
    marks = [(_Mark(state), look.word) for state, look in LOOKS.items()]
    marks.insert(2, (_Mark("registered", watched=True), "Watched"))
    keys = (row(mark, label(word, "muted", "small"), spacing=5) for mark, word in marks)
    row(*keys, on=widget, spacing=M)
    return widget
