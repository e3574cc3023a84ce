"""Ctrl+K: type a few letters to go to any server, tool or command."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtWidgets import QFrame, QWidget

from mcp_desk.ui.kit.controls import Do, label, search_field
from mcp_desk.ui.kit.layout import column, hairline, row
from mcp_desk.ui.kit.rows import Row, RowList
from mcp_desk.ui.kit.search import matching
from mcp_desk.ui.kit.theme import XS, L, S

_IN_SIGHT = 12
_SECONDS_AT_ONCE = 0.02
"""Of gathering places. What hundreds of servers offer is read from the disk between paints."""


@dataclass(frozen=True, slots=True)
class Place:
    title: str
    where: str
    glyph: str
    go: Do
    shortcut: str = ""


class Jump(QFrame):
    def __init__(self, window: QWidget, places: Iterable[Place], hint: str = "Server, tool or command") -> None:
        super().__init__(window, Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setProperty("role", "popup")
        self._to_come = iter(places)
        self._places: list[Place] = []
        self._words: list[tuple[str, str]] = []
        self._later = QTimer(self, singleShot=True, interval=10)
        self._later.timeout.connect(self._gather)
        self._field = search_field("Go to", hint)
        self._field.setProperty("role", "bare")
        self._list: RowList[Place] = RowList(
            "Matches", lambda place: Row(place.title, place.where, place.shortcut, glyph=place.glyph), two_lines=False
        )
        self._list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._list.steer_from(self._field)
        self._nothing = label("Nothing matches.", "muted")
        self._nothing.setContentsMargins(L, S, L, XS)
        column(
            row(self._field, margins=XS), hairline(), self._nothing, self._list, on=self, spacing=XS, margins=(1, XS)
        )
        self._field.textChanged.connect(lambda text: self._filter(text))
        self._field.returnPressed.connect(self._enter)
        self._list.clicked.connect(self._go)
        self.setFixedWidth(560)
        self._gather()
        self.move(window.mapToGlobal(QPoint((window.width() - self.width()) // 2, 72)))
        self.show()
        self._field.setFocus()

    def _gather(self) -> None:
        self._later.stop()
        due = time.thread_time() + _SECONDS_AT_ONCE
        for place in self._to_come:
            self._places.append(place)
            self._words.append((place.title.casefold(), place.where.casefold()))
            if time.thread_time() > due:
                self._later.start()
                break
        moved = self._list.currentIndex().row() > 0
        self._filter(self._field.text(), self._list.current() if moved else None)

    def _filter(self, text: str, chosen: Place | None = None) -> None:
        found = tuple(matching(text, self._places, self._words))
        self._list.set_items(found, lambda place: chosen is None or place is chosen)
        self._nothing.setVisible(not found and not self._later.isActive())
        self._list.setFixedHeight(self._list.row_height * min(len(found), _IN_SIGHT))
        self.adjustSize()

    def _enter(self) -> None:
        while self._later.isActive():  # the best match may be still to come
            self._gather()
        self._go()

    def _go(self) -> None:
        if place := self._list.current():
            self.close()
            place.go()
