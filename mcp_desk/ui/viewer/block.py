"""A piece of monospace text that is as tall as its text, up to a point."""

from functools import cached_property

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.controls import ElidedLabel
from mcp_desk.ui.kit.layout import column, frame
from mcp_desk.ui.viewer.lines import Lines
from mcp_desk.ui.viewer.rows import Rows
from mcp_desk.ui.viewer.syntax import Syntax
from mcp_desk.ui.viewer.text_view import TextView

_SIDES, _ENDS = 34, 12
"""What the card and the view put around the text."""
_LONGEST_ROW = 400


class Block(QWidget):
    """Hidden while it has no text. Most never get any, so its view is built with the first."""

    def __init__(self, name: str, most_rows: int = 12, *, titled: bool = True) -> None:
        super().__init__()
        self._name, self._most_rows, self.text = name, most_rows, ""
        self.title = ElidedLabel(name, "muted", "small")
        self._column = column(self.title, on=self, spacing=theme.XS)
        self.title.setVisible(titled)
        self.hide()

    @cached_property
    def view(self) -> TextView:
        self._column.addWidget(card := frame(column(view := TextView(self._name), margins=3), "card"))
        card.show()
        return view

    def set_text(self, text: str, syntax: Syntax = "plain") -> None:
        if (text := text.rstrip()) != self.text:
            self.text = text
            self.view.set_text(text, syntax)
        self._fit()
        self.setVisible(bool(text))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        if self.text:
            rows = Rows()
            rows.lines, rows.width = Lines(self.text[: self._most_rows * _LONGEST_ROW]), max(self.width() - _SIDES, 100)
            self.view.setFixedHeight(len(list(rows.walk(rows.at(0), self._most_rows - 1))) * rows.height + _ENDS)
