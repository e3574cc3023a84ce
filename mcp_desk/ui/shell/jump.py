"""Ctrl+K: type a few letters to go to any server, tool or command."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QFrame, QWidget

from mcp_desk.ui.kit.controls import Do, label, search_field
from mcp_desk.ui.kit.layout import column, hairline, row
from mcp_desk.ui.kit.rows import Row, RowList
from mcp_desk.ui.kit.search import matching
from mcp_desk.ui.kit.theme import XS, L, S


@dataclass(frozen=True, slots=True)
class Place:
    title: str
    where: str
    glyph: str
    go: Do
    shortcut: str = ""


class Jump(QFrame):
    def __init__(self, window: QWidget, places: Sequence[Place], hint: str = "Server, tool or command") -> None:
        super().__init__(window, Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setProperty("role", "popup")
        self._places = places
        self._words = [(place.title.casefold(), place.where.casefold()) for place in places]
        self._field = search_field("Go to", hint)
        self._field.setProperty("role", "bare")
        self._list: RowList[Place] = RowList(
            "Matches", lambda place: Row(place.title, place.where, place.shortcut, glyph=place.glyph), two_lines=False
        )
        self._list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._list.steer_from(self._field)
        self._nothing = label("Nothing matches.", "muted")
        self._nothing.setContentsMargins(L, S, L, 0)
        column(
            row(self._field, margins=XS), hairline(), self._nothing, self._list, on=self, spacing=XS, margins=(1, XS)
        )
        self._field.textChanged.connect(self._filter)
        self._field.returnPressed.connect(self._go)
        self._list.clicked.connect(self._go)
        self._filter("")
        self.resize(560, 380)
        self.move(window.mapToGlobal(QPoint((window.width() - self.width()) // 2, 72)))
        self.show()
        self._field.setFocus()

    def _filter(self, text: str) -> None:
        self._list.set_items(matching(text, self._places, self._words), lambda _: True)
        self._nothing.setVisible(not self._list.items)

    def _go(self) -> None:
        if place := self._list.current():
            self.close()
            place.go()
