"""The pieces that forms of settings are made of."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QHBoxLayout, QLayout, QLineEdit, QWidget

from mcp_desk.base.errors import UsageError
from mcp_desk.ui.kit.controls import label, line_field
from mcp_desk.ui.kit.layout import column, row
from mcp_desk.ui.kit.theme import XS, M


def line(title: str, field: QWidget | QLayout, hint: str = "") -> QHBoxLayout:
    """Titles are all as wide, so that the lines of separate sections stand in line."""
    name = label(title)
    name.setAlignment(Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignRight)
    name.setContentsMargins(0, 6, 0, 0)
    name.setFixedWidth(name.fontMetrics().horizontalAdvance("Environment") + M)
    hints = [label(hint, "muted", "small", wrap=True)] if hint else []
    return row(name, (column(field, *hints, spacing=XS), 1), spacing=M)


def tick(text: str) -> QCheckBox:
    box = QCheckBox(text)
    box.setAccessibleName(text)
    return box


def submits(event: QKeyEvent, form: QWidget) -> bool:
    """Enter, in a field or on a tick, which have no use for it themselves."""
    enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
    return enter and isinstance(form.focusWidget(), QLineEdit | QCheckBox)


def number_field(name: str, hint: str = "") -> QLineEdit:
    field = line_field(name, hint)
    field.setFixedWidth(72)
    return field


def number_in(field: QLineEdit, default: float) -> float:
    try:
        return float(text) if (text := field.text().strip()) else default
    except ValueError:
        raise UsageError(f"{field.accessibleName()}: “{field.text()}” is not a number such as 30 or 2.5.") from None


class Dropdown[T](QComboBox):
    def __init__(self, name: str, titles: Mapping[T, str]) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.set_titles(titles)

    def set_titles(self, titles: Mapping[T, str]) -> None:
        self._values = list(titles)
        self.clear()
        self.addItems(list(titles.values()))

    def value(self) -> T:
        return self._values[self.currentIndex()]

    def set_value(self, value: T) -> None:
        self.setCurrentIndex(self._values.index(value) if value in self._values else 0)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the form must not change a setting
