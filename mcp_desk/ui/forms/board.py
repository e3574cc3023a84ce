"""What the rows of one form share: building a few at a time, scrolling to one, and the way back to the form."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QScrollArea, QWidget
from shiboken6 import isValid

from mcp_desk.forms.entries import Entry
from mcp_desk.forms.turns import make_way
from mcp_desk.ui.forms.mask import Mask
from mcp_desk.ui.forms.suggestions import Suggestions
from mcp_desk.ui.forms.text_box import TextBox

_ROWS_AT_ONCE = 5
"""They fill the form's pane in a window of the usual size."""
_AFTER_THE_PAINT_MS = 20
_AROUND = 32
"""Kept in sight around a row: room for its error, or for the button that adds the next."""


class Board(QObject):
    edited = Signal()
    built = Signal()

    def __init__(self, area: QScrollArea, suggestions: Suggestions | None, mask: Mask) -> None:
        super().__init__(area)
        self.suggestions = suggestions
        self.mask = mask
        self.touched: set[Entry] = set()
        self.rows_built = 0
        self._area = area
        self._allowance = _ROWS_AT_ONCE
        self._waiting: list[tuple[QWidget, Callable[[], None]]] = []
        self._target: QWidget | None = None
        self._later = QTimer(self, singleShot=True, interval=1)  # not 0, which would come before the first paint
        self._later.timeout.connect(self._carry_on)
        self._scroll = QTimer(self, singleShot=True, interval=1)
        area.verticalScrollBar().rangeChanged.connect(self._follow_growth)
        self._scroll.timeout.connect(self._scroll_to_target)

    def may_build(self, owner: QWidget, resume: Callable[[], None]) -> bool:
        """Whether there is time for another row now. If not, `resume` is called when there is."""
        self._later.start()
        if self._allowance <= 0:
            self._waiting.append((owner, resume))
            return False
        make_way()
        self._allowance -= 1
        self.rows_built += 1
        return True

    def refill(self) -> None:
        """Before building what the user has just asked for."""
        make_way()
        self._allowance = _ROWS_AT_ONCE
        self.rows_built = 0

    def _carry_on(self) -> None:
        self._allowance = _ROWS_AT_ONCE
        waiting, self._waiting = self._waiting, []
        for owner, resume in waiting:
            if isValid(owner) and not _discarded(owner):
                resume()
        self.built.emit()

    def focus(self, row: QWidget, control: QWidget | None) -> None:
        """Focus a row's control, and scroll to the row once it has its place."""
        self._target = row
        if control:
            control.setFocus(Qt.FocusReason.OtherFocusReason)
        self._scroll.start()

    def _follow_growth(self) -> None:
        """A box that grows as it is typed in would take the caret out of view."""
        box = self._area.focusWidget()
        if isinstance(box, TextBox) and box.hasFocus() and not box.visibleRegion().isEmpty():
            self.focus(box, None)

    def _scroll_to_target(self) -> None:
        content = self._area.widget()
        if self._waiting:
            self._scroll.start()
        elif content and self._target and isValid(self._target) and content.isAncestorOf(self._target):
            top = self._target.mapTo(content, self._target.rect().topLeft()).y()
            half = min(self._target.height(), self._area.viewport().height() - 2 * _AROUND) // 2
            self._area.ensureVisible(0, top + half, 0, half + _AROUND)


def discard(widget: QWidget) -> None:
    """Deleting many rows takes long, so what comes in their place is painted first."""
    widget.setProperty("discarded", True)
    widget.hide()
    QTimer.singleShot(_AFTER_THE_PAINT_MS, widget, widget.deleteLater)


def _discarded(widget: QWidget | None) -> bool:
    while widget and not widget.property("discarded"):
        widget = widget.parentWidget()
    return widget is not None
