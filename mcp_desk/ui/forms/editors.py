"""The controls for single values. Each writes to its entry, and then calls `edited`."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QGridLayout,
    QLineEdit,
    QListView,
    QSizePolicy,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QWidget,
)

from mcp_desk.base.exact_json import Json
from mcp_desk.base.wording import one_line
from mcp_desk.forms.entries import Entry
from mcp_desk.forms.fields import Field
from mcp_desk.forms.formats import FORMATS
from mcp_desk.forms.values import brief, identity
from mcp_desk.traffic.redact import MASK
from mcp_desk.ui.forms.mask import Mask
from mcp_desk.ui.forms.text_box import TextBox
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.controls import Do, caption, line_field

_MOST_TICK_BOXES = 30
_MANY_CHOICES = 50


def unset_hint(field: Field, name: str, mask: Mask) -> str:
    """What an empty control says: that nothing is sent, and what the server will then assume."""

    def shown(value: Json, words: str) -> str:
        """Judged whole, since `words` may hold only the start of a secret."""
        return MASK if mask.withholds(field, name, value) else words

    schema = field.schema
    if (default := schema.get("default")) is not None:
        index = field.choice_index(default)
        return f"Not set · default: {shown(default, brief(default) if index is None else field.choices[index].label)}"
    if examples := schema.get("examples"):
        return f"Not set · like {shown(examples[0], brief(examples[0]))}"
    if known := FORMATS.get(schema.get("format", "")):
        return f"Not set · like {known.example}"
    if field.kind == "json":
        return 'Not set · JSON, like {"key": "value"}' if field.type == "object" else "Not set · any JSON"
    return f"Not set · matching {one_line(schema['pattern'], 80)}" if "pattern" in schema else "Not set"


def editor(entry: Entry, name: str, hint: str, edited: Do, *, one_line: bool) -> QWidget:
    if entry.shape.kind == "choice":
        return _choice_box(entry, name, hint, edited)
    box: QLineEdit | TextBox

    def typed() -> None:
        entry.type(box.text())
        edited()

    if entry.shape.kind in ("integer", "number"):
        box = line_field(name)
        box.setText(entry.text)
        box.textChanged.connect(typed)
    else:
        box = TextBox(name, json=entry.shape.kind == "json", one_line=one_line)
        if entry.text:
            box.set_text(entry.text)
        box.edited.connect(typed)
    return box


class Picker(QComboBox):
    """A drop-down that is as narrow as its place, and lets the form scroll and Enter pass."""

    def __init__(self, name: str, labels: list[str], index: int, *, first_is_hint: bool = False) -> None:
        super().__init__()
        self._first_is_hint = first_is_hint
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(4)
        self.setMaxVisibleItems(16)
        if len(labels) > _MANY_CHOICES and isinstance(view := self.view(), QListView):
            view.setUniformItemSizes(True)  # or each change of parent or style measures every choice
        self.addItems(labels)
        self.setCurrentIndex(index)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Qt would cut a long choice short without an ellipsis, and show "Not set" as if it were a value."""
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.setPen(theme.color("faint" if self._first_is_hint and not self.currentIndex() else "text"))
            area = self.rect().adjusted(9, 0, -26, 0)
            text = self.fontMetrics().elidedText(self.currentText(), Qt.TextElideMode.ElideRight, area.width())
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, text)

    def showPopup(self) -> None:
        """As wide as its choices, however narrow its place."""
        texts = map(self.itemText, range(min(self.count(), _MANY_CHOICES)))
        self.view().setMinimumWidth(min(max(map(self.fontMetrics().horizontalAdvance, texts)) + 32, 520))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            event.ignore()
        else:
            super().keyPressEvent(event)


def _choice_box(entry: Entry, name: str, hint: str, edited: Do) -> Picker:
    shape = entry.shape
    labels = [hint, *(choice.label for choice in shape.choices), *["null"] * entry.field.nullable]
    chosen = None if entry.state == "unset" else shape.choice_index(entry.choice)
    box = Picker(
        name, labels, len(labels) - 1 if entry.is_null else 0 if chosen is None else chosen + 1, first_is_hint=True
    )

    def picked(index: int) -> None:
        entry.clear()
        if index > len(shape.choices):
            entry.load(None)
        elif index:
            entry.load(shape.choices[index - 1].value)
        edited()

    box.currentIndexChanged.connect(picked)
    return box


def suits_tick_boxes(entry: Entry) -> bool:
    """Whether it is a list of choices, each there at most once."""
    if entry.shape.kind != "array" or entry.shape.positions:
        return False
    item = entry.shape.child(0)
    if item.nullable or item.type == "boolean" or not 0 < len(item.choices) <= _MOST_TICK_BOXES:
        return False
    chosen = {identity(part.choice) for part in entry.parts if part.shape is item and part.present}
    return len(chosen) == len(entry.parts)


def tick_boxes(entry: Entry, name: str, edited: Do) -> QWidget:
    """The items go in the order in which they were ticked."""
    boxes = QWidget()
    layout = QGridLayout(boxes)
    layout.setSpacing(3)
    layout.setContentsMargins(2, 2, 2, 2)
    choices = entry.shape.child(0).choices
    columns = 2 if all(len(choice.label) <= 16 for choice in choices) else 1

    def add(label: str, value: object) -> None:
        def others() -> list[Entry]:
            return [part for part in entry.parts if identity(part.choice) != identity(value)]

        def toggled(ticked: bool) -> None:
            entry.parts[:] = others()
            if ticked:
                entry.add().load(value)
            entry.release()
            edited()

        box = QCheckBox(caption(label))
        box.setAccessibleName(f"{name}: {label}")
        box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        box.setChecked(len(others()) < len(entry.parts))
        box.toggled.connect(toggled)
        layout.addWidget(box, *divmod(layout.count(), columns))

    for choice in choices:
        add(choice.label, choice.value)
    return boxes
