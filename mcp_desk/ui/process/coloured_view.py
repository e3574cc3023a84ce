"""The text viewer, for lines that bring their own colours."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QTextCharFormat

from mcp_desk.ui.kit import theme
from mcp_desk.ui.process.colours import Line
from mcp_desk.ui.viewer.rows import Piece
from mcp_desk.ui.viewer.text_view import TextView

BEYOND_THEME = {"magenta": ("#a1309f", "#e394e6"), "cyan": ("#0b7285", "#5cc8d7")}
_MOST_SPANS = 60
"""Of one line. Qt draws the line again for each."""


class ColouredView(TextView):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._lines: Sequence[Line] = ()
        self._starts = [0]

    @property
    def at_end(self) -> bool:
        return self._top >= self._last_top

    def show_lines(self, lines: Sequence[Line], placeholder: str = "") -> None:
        """No line may hold a line break."""
        if lines != self._lines:
            self._lines, self._starts = lines, [0, *accumulate(len(line.text) + 1 for line in lines)]
            self.set_text("\n".join(line.text for line in lines))
        self._placeholder = "" if lines else placeholder
        self.viewport().update()

    def _paint_piece(self, painter: QPainter, piece: Piece, y: int) -> None:
        number = bisect_right(self._starts, piece.start) - 1
        spans = self._lines[number].spans[:_MOST_SPANS] if number < len(self._lines) else ()
        if not spans or self._marks(piece):
            super()._paint_piece(painter, piece, y)
            return
        ranges, base = [], self._starts[number]
        for start, end, colour in spans:
            look = QTextCharFormat()
            pair = BEYOND_THEME.get(colour)
            look.setForeground(QColor(pair[theme.colors() is theme.DARK]) if pair else theme.color(colour))
            ranges.append(piece.range(base + start, base + end, look))
        painter.setPen(theme.color("text"))
        piece.layout.draw(painter, QPointF(self._left(), y), ranges, QRectF(self.viewport().rect()))
