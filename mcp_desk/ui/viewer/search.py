"""The bar that finds text in a viewer."""

import re
from bisect import bisect_left

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QWidget

from mcp_desk.ui.kit.controls import icon_button, label, search_field
from mcp_desk.ui.kit.layout import row
from mcp_desk.ui.kit.theme import XS, S
from mcp_desk.ui.kit.worker import Pause, Worker

MOST_MATCHES = 1_000_000
_STEP = 250_000


def find_all(text: str, words: str, pause: Pause) -> list[int]:
    """Where `words` starts, in any case; one more than MOST_MATCHES at most."""
    pattern = re.compile(re.escape(words), re.IGNORECASE)
    starts: list[int] = []
    for start in range(0, len(text) if words else 0, _STEP):
        pause()
        resume = max(start, starts[-1] + len(words)) if starts else start
        starts += [found.start() for found in pattern.finditer(text, resume, start + _STEP + len(words) - 1)]
        if len(starts) > MOST_MATCHES:
            return starts[: MOST_MATCHES + 1]
    return starts


class SearchBar(QFrame):
    chosen = Signal(int, int)
    changed = Signal()
    closed = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setProperty("role", "panel")
        self._text = ""
        self._starts: list[int] = []
        self._length = self._current = self._origin = 0
        self._worker = Worker(self)
        self._field = search_field("Find")
        self._field.textChanged.connect(lambda: self._search(jump=True))
        self._count = label(tone="muted", font="small")
        self._count.setAccessibleName("Matches")
        previous = icon_button("chevron-up", "Previous match", lambda: self.advance(-1))
        following = icon_button("chevron-down", "Next match", lambda: self.advance(1))
        close = icon_button("close", "Close search", self.dismiss)
        row((self._field, 1), self._count, row(previous, following, close, spacing=0), on=self, margins=(S, XS))

    def begin(self, text: str, origin: int, words: str) -> None:
        """Open, looking from `origin` for `words`, or for the last words if there are none."""
        self._text, self._origin = text, origin
        self.show()
        if words:
            self._field.setText(words)
        self._field.selectAll()
        self._field.setFocus()
        self._search(jump=True)

    def retarget(self, text: str) -> None:
        if not self.isHidden():
            self._text, self._origin = text, 0
            self._search(jump=False)

    def dismiss(self) -> None:
        self._worker.cancel()
        self._text, self._starts = "", []
        self.hide()
        self.closed.emit()

    def advance(self, by: int) -> None:
        if self._starts:
            self._choose(self._current + by if self._current >= 0 else min(by, 0))

    def within(self, start: int, end: int) -> list[tuple[int, int]]:
        first, last = bisect_left(self._starts, start - self._length + 1), bisect_left(self._starts, end)
        return [(at, at + self._length) for at in self._starts[first:last]]

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.dismiss()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.advance(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)

    def _search(self, *, jump: bool) -> None:
        text, words = self._text, self._field.text()
        self._starts, self._length, self._current = [], len(words), -1
        self._count.setText("Searching…")

        def found(starts: list[int]) -> None:
            self._starts = starts
            self._count.setText(f"{self._total()} found" if starts else "No matches" if words else "")
            if starts and jump:
                self._choose(bisect_left(starts, self._origin))
            self.changed.emit()

        self._worker.run(lambda pause: find_all(text, words, pause), found, quick=len(text) <= _STEP or not words)

    def _total(self) -> str:
        return f"{MOST_MATCHES:,}+" if len(self._starts) > MOST_MATCHES else f"{len(self._starts):,}"

    def _choose(self, number: int) -> None:
        self._current = number % len(self._starts)
        self._origin = self._starts[self._current]
        self._count.setText(f"{self._current + 1:,} of {self._total()}")
        self.chosen.emit(self._origin, self._origin + self._length)
