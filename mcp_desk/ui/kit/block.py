"""A piece of monospace text that is as tall as its text, up to a point."""

from PySide6.QtGui import QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QWidget

from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.controls import ElidedLabel
from mcp_desk.ui.kit.layout import column, frame
from mcp_desk.ui.viewer.rows import Rows
from mcp_desk.ui.viewer.syntax import Syntax
from mcp_desk.ui.viewer.text_view import TextView


class Block(QWidget):
    """Hidden while it has no text."""

    def __init__(self, name: str, most_rows: int = 12, *, titled: bool = True) -> None:
        super().__init__()
        self._most_rows, self._row_height = most_rows, Rows().height
        self.title = ElidedLabel(name, "muted", "small")
        self.view = TextView(name)
        column(self.title, frame(column(self.view, margins=3), "card"), on=self, spacing=theme.XS)
        self.title.setVisible(titled)
        self.hide()

    def set_text(self, text: str, syntax: Syntax = "plain") -> None:
        if (text := text.rstrip()) != self.view.text():
            self.view.set_text(text, syntax)
        self._fit()
        self.setVisible(bool(text))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        metrics, room = QFontMetrics(theme.font("mono")), max(self.width() - 60, 100)
        lines = self.view.text().split("\n", self._most_rows)[: self._most_rows]
        rows = min(sum(1 + metrics.horizontalAdvance(line[:4000]) // room for line in lines), self._most_rows)
        self.view.setFixedHeight(rows * self._row_height + 12)
