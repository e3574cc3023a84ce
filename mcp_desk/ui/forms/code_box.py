"""A box for a file's text, with line numbers, JSON's colours and one marked error."""

from PySide6.QtCore import QEvent, QRect, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent, QSyntaxHighlighter, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QTextEdit, QWidget

from mcp_desk.forms.entries import FRAGILE
from mcp_desk.ui.forms.text_box import TextBox
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.theme import M, S
from mcp_desk.ui.viewer.syntax import json_tones

_MOST_COLOURED = 30_000
"""Characters. Qt colours a whole text at once, on the window's thread."""


class CodeBox(TextBox):
    def __init__(self, name: str) -> None:
        super().__init__(name, json=True, most_lines=0)
        self.setProperty("role", "bare")
        self.setTabStopDistance(4 * self.fontMetrics().horizontalAdvance(" "))
        self.error: tuple[int, int] | None = None
        """Its line and column, from 1."""
        self._gutter = _Gutter(self)
        self._colours = _Colours(self)
        self.blockCountChanged.connect(self._place_gutter)
        self.updateRequest.connect(lambda *_: self._gutter.update())

    def holds(self, text: str) -> bool:
        """Whether it can show a text at once, and give it back exactly."""
        return self._can_show(text) and not FRAGILE.search(text)

    def load(self, text: str, *, json: bool) -> None:
        self.blockSignals(True)  # taking the colours on or off counts as an edit
        self._colours.setDocument(self.document() if json and len(text) < _MOST_COLOURED else None)
        self.set_text(text)
        self._colours.rehighlight()
        self.blockSignals(False)
        self.moveCursor(QTextCursor.MoveOperation.Start)
        self._place_gutter()

    def mark(self, error: tuple[int, int] | None) -> None:
        self.error, marks = error, []
        if error:
            line, spot = QTextEdit.ExtraSelection(), QTextEdit.ExtraSelection()
            line.cursor = cursor = self._cursor_at(*error)
            line.format.setBackground(theme.color("error", 0.1))
            line.format.setProperty(QTextCharFormat.Property.FullWidthSelection, True)
            move = QTextCursor.MoveOperation.Left if cursor.atBlockEnd() else QTextCursor.MoveOperation.Right
            cursor.movePosition(move, QTextCursor.MoveMode.KeepAnchor)
            spot.cursor = cursor
            spot.format.setBackground(theme.color("error", 0.4))
            marks = [line, spot]
        self.setExtraSelections(marks)
        self._gutter.update()

    def go_to_error(self) -> None:
        if self.error:
            self.setTextCursor(self._cursor_at(*self.error))
            self.centerCursor()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_gutter()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and hasattr(self, "_colours"):
            self._colours.rehighlight()
            self.mark(self.error)

    def paint_numbers(self, painter: QPainter, width: int) -> None:
        painter.setFont(self.font())
        block = self.firstVisibleBlock()
        while block.isValid():
            top = round(self.blockBoundingGeometry(block).translated(self.contentOffset()).top())
            if top > self.height():
                break
            number = block.blockNumber() + 1
            painter.setPen(theme.color("error" if self.error and self.error[0] == number else "faint"))
            area = QRect(0, top, width - S, self.fontMetrics().height())
            painter.drawText(area, Qt.AlignmentFlag.AlignRight, str(number))
            block = block.next()

    def _cursor_at(self, line: int, column: int) -> QTextCursor:
        block = self.document().findBlockByNumber(min(line, self.blockCount()) - 1)
        cursor = QTextCursor(block)
        cursor.setPosition(block.position() + _units(block.text()[: column - 1]))
        return cursor

    def _place_gutter(self) -> None:
        width = self.fontMetrics().horizontalAdvance("9" * max(2, len(str(self.blockCount())))) + M + S
        if width != self.viewportMargins().left():
            self.setViewportMargins(width, 0, 0, 0)
        inside = self.viewport().geometry()
        self._gutter.setGeometry(inside.left() - width, inside.top(), width, inside.height())


class _Gutter(QWidget):
    def __init__(self, box: CodeBox) -> None:
        super().__init__(box)
        self._box = box

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._box.paint_numbers(painter, self.width())


class _Colours(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        for start, end, tone in json_tones(text, False) if len(text) < 2000 else ():
            self.setFormat(_units(text[:start]), _units(text[start:end]), theme.color(tone))


def _units(text: str) -> int:
    """Qt counts in UTF-16."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
