"""The pieces of a field's heading: its title, description, state, choice of type and small buttons."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent, QPaintEvent
from PySide6.QtWidgets import QLabel, QToolButton

from mcp_desk.base.wording import count, one_line, printable
from mcp_desk.forms.entries import Entry
from mcp_desk.ui.forms.editors import Picker
from mcp_desk.ui.kit.controls import Do, ElidedLabel, icon_button, tip
from mcp_desk.ui.kit.theme import Tone


def title_of(entry: Entry) -> str:
    """Generators make up a title from each name; only one that says something else is worth showing."""
    field = entry.field
    telling = bare_letters(field.title) not in (
        "",
        bare_letters(entry.key),
        bare_letters(field.schema.get("\0name", "")),
    )
    return field.title if telling else entry.key


def state_of(entry: Entry) -> tuple[str, Tone]:
    """The word that tells not set, null and empty apart, or how much is folded away."""
    kind, sent = entry.shape.kind, entry.present or entry.state == "implied"
    if entry.is_null and kind != "choice":
        return "null", "accent"
    if kind not in ("object", "array"):
        return "empty" if kind == "string" and sent and not entry.text else "", "accent"
    if not sent:
        return "not set", "muted"
    if not (size := len(entry.read([]))):
        return "empty", "accent"
    return count(size, "item") if kind == "array" else "" if entry.expanded else count(size, "key"), "muted"


def branch_picker(entry: Entry) -> tuple[Picker, int]:
    """And the width that its longest choice needs."""
    labels = [branch.label for branch in entry.field.branches]
    labels = [f"{text} ({at + 1})" if labels.count(text) > 1 else text for at, text in enumerate(labels)]
    picker = Picker("Type", labels, entry.branch)
    return picker, max(map(picker.fontMetrics().horizontalAdvance, labels)) + 44


class Description(ElidedLabel):
    """One line; a click shows the rest."""

    def __init__(self, text: str) -> None:
        super().__init__(one_line(text, 300), "muted", "small")
        self._whole = printable(text.strip()[:5000])
        self.setToolTip(tip(self._whole))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setWordWrap(not self.wordWrap())
        self.setText(self._whole if self.wordWrap() else one_line(self._whole, 300))

    def paintEvent(self, event: QPaintEvent) -> None:
        (QLabel if self.wordWrap() else ElidedLabel).paintEvent(self, event)


def small_button(glyph: str, name: str, do: Do) -> QToolButton:
    """Tab passes it by, to go from input to input; the keyboard has the same commands in the row's menu."""
    small = icon_button(glyph, name, do)
    small.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    small.setFixedSize(20, 20)
    return small


def bare_letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).lower()
