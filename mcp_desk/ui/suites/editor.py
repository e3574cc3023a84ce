"""One saved call's name, arguments and expectations. An edit is saved when the focus leaves its field."""

from collections.abc import Callable, Collection, Mapping
from functools import partial

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QScrollArea, QWidget

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.wording import one_line
from mcp_desk.suites import typed
from mcp_desk.suites.saved import Mistake, SavedCall, read_call
from mcp_desk.ui.forms.text_box import TextBox
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.controls import Do, ElidedLabel, button, label, line_field
from mcp_desk.ui.kit.layout import column, frame, row
from mcp_desk.ui.kit.theme import XS, M, S

Draft = tuple[dict[str, str], bool, bool]
"""What is in the fields, and the two ticks."""

_READERS: dict[str, Callable[[str], Json]] = {
    "name": str.strip,
    "arguments": typed.read_arguments,
    "contains": typed.read_contains,
    "values": typed.read_values,
    "seconds": typed.read_seconds,
    "variables": typed.read_names,
}
_MOST_VARIABLES = 20


class Editor(QWidget):
    left = Signal()
    """The user has finished with a field."""
    secret_typed = Signal(str, str)

    def __init__(self, open_form: Do) -> None:
        super().__init__()
        self.call = SavedCall("", "")
        self.taken: Collection[str] = ()
        """The names of all the tests."""
        self._loaded: Draft | None = None
        boxes = {
            "arguments": TextBox("Arguments", json=True, most_lines=7),
            "contains": TextBox("Text contains", json=True, most_lines=5),
            "values": TextBox("Values", json=True, most_lines=6),
        }
        lines = {
            "name": line_field("Test name"),
            "seconds": line_field("Time limit", "none"),
            "variables": line_field("Variables", "API_KEY, for ${API_KEY} above", "mono"),
        }
        boxes["contains"].set_hint("One text a line")
        boxes["values"].set_hint('rows[0].name = "Ada"')
        lines["seconds"].setFixedWidth(72)
        self._fields: dict[str, TextBox | QLineEdit] = {**boxes, **lines}
        self._errors = {key: label("", "error", "small", wrap=True) for key in self._fields}
        for key, field in self._fields.items():
            self._errors[key].setAccessibleName(f"{field.accessibleName()} problem")
            self._errors[key].hide()
            field.installEventFilter(self)
            (field.edited if isinstance(field, TextBox) else field.textEdited).connect(self._recheck)
        for line in lines.values():
            line.returnPressed.connect(self.left)
        self._error, self._schema = ticks = (
            QCheckBox("An error, in place of success"),
            QCheckBox("Matches the output schema"),
        )
        for tick in ticks:
            tick.setAccessibleName(tick.text())
            tick.clicked.connect(self.left)
        self._tool = ElidedLabel(tone="muted", font="mono")
        self._secrets: list[tuple[ElidedLabel, QLineEdit]] = []
        self._variables: tuple[str, ...] = ()
        self._secret_rows = column()

        def part(key: str, *heading: QWidget | tuple[QWidget, int] | None) -> QWidget:
            return frame(column(row(*heading), self._fields[key], self._errors[key], spacing=XS))

        limit = row(label("Answers within"), lines["seconds"], label("seconds", "muted"), None)
        column(
            column(lines["name"], self._errors["name"], spacing=XS),
            part("arguments", label("Call", font="strong"), (self._tool, 1), button("Open in form", open_form, "link")),
            row(label("Expect", font="strong"), margins=(0, XS, 0, 0)),
            column(self._error, self._schema, spacing=XS),
            part("contains", label("Text contains", "muted")),
            part("values", label("Values at paths", "muted")),
            column(limit, self._errors["seconds"], spacing=XS),
            part("variables", label("Variables", "muted")),
            self._secret_rows,
            None,
            on=self,
            margins=(M, S, M, M),
        )
        self.setFocusProxy(lines["name"])

    @property
    def draft(self) -> Draft | None:
        """None unless something has been changed."""
        now = self._contents()
        return None if self._loaded in (None, now) else now

    def load(self, call: SavedCall, draft: Draft | None = None) -> None:
        self.call, expect = call, call.expect
        texts = {
            "name": call.name,
            "arguments": exact_json.dumps(call.arguments, indent=2),
            "contains": typed.contains_text(expect.contains),
            "values": typed.values_text(expect.values),
            "seconds": str(expect.seconds or ""),
            "variables": ", ".join(call.variables),
        }
        self._tool.setText(one_line(call.tool))
        self._fill((texts, expect.error, expect.output_schema))
        self._loaded = self._contents()
        if draft:
            self._fill(draft)
        self.read() if draft else self._complain({})

    def accept(self, call: SavedCall) -> None:
        """What is in the fields has been saved as this. They stay as they were typed."""
        if typed.read_names((names := self._fields["variables"]).text()) != list(call.variables):
            _put(names, ", ".join(call.variables))
        self.call, self._loaded = call, self._contents()

    def expect_success(self) -> None:
        """In place of an error, and of all that was taken from it."""
        texts, tool = self._contents()[0], self.call.tool
        name = texts["name"].replace(f"{tool} fails", f"{tool} works", 1)
        self._fill(
            (
                texts | {"name": texts["name"] if name in self.taken else name, "contains": "", "values": ""},
                False,
                False,
            )
        )
        self.left.emit()

    def show_variables(self, typed_values: Mapping[str, str], known: Mapping[str, str]) -> None:
        self._variables = names = self.call.variables[:_MOST_VARIABLES]
        while len(self._secrets) < len(names):
            title, field = ElidedLabel(tone="muted"), line_field("")
            field.setEchoMode(QLineEdit.EchoMode.Password)
            field.textEdited.connect(partial(self._typed_secret, len(self._secrets)))
            field.installEventFilter(self)
            self._secret_rows.addLayout(column(title, field, spacing=XS))
            self._secrets.append((title, field))
        for at, (title, field) in enumerate(self._secrets):
            title.setVisible(at < len(names))
            field.setVisible(at < len(names))
            if at < len(names):
                title.setText(f"Value of {(name := names[at])}")
                field.setAccessibleName(title.text())
                field.setPlaceholderText("From the environment" if known.get(name) else "Kept until you quit")
                if field.text() != typed_values.get(name, ""):
                    field.setText(typed_values.get(name, ""))

    def read(self) -> SavedCall | None:
        """None, with each reason under its field, if it cannot be saved."""
        found: JsonObject = {}
        wrong: dict[str, str] = {}
        for key, reader in _READERS.items():
            try:
                found[key] = reader(self._fields[key].text())
            except ValueError as error:
                wrong[key] = str(error)
        if found["name"] != self.call.name and found["name"] in self.taken:
            wrong["name"] = "Another test has this name"
        call = None
        if not wrong:
            if found["variables"] == list(self.call.variables):  # one that was typed over goes without a word
                used = exact_json.dumps([found[key] for key in ("arguments", "contains", "values")])
                found["variables"] = [name for name in found["variables"] if f"${{{name}}}" in used]
            expect = {key: found[key] for key in ("contains", "values", "seconds") if found[key] is not None}
            expect |= {"error": self._error.isChecked(), "output_schema": self._schema.isChecked()}
            stored = {"tool": self.call.tool, "expect": expect} | {
                key: found[key] for key in ("arguments", "variables")
            }
            try:
                call = read_call(found["name"], stored)
            except Mistake as mistake:
                wrong[next((key for key in mistake.place if key in self._fields), "name")] = str(mistake)
        self._complain(wrong)
        return call

    def focus_problem(self) -> None:
        next((self._fields[key] for key in _READERS if not self._errors[key].isHidden()), self).setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            self.left.emit()
        elif event.type() == QEvent.Type.FocusIn and isinstance(watched, QWidget):
            viewport = self.parentWidget()
            if viewport and isinstance(area := viewport.parentWidget(), QScrollArea):
                area.ensureWidgetVisible(watched, 0, 28)
        return False

    def _typed_secret(self, at: int, value: str) -> None:
        self.secret_typed.emit(self._variables[at], value)

    def _recheck(self) -> None:
        """An error goes as soon as it is mended, but none comes in the middle of typing."""
        if any(not error.isHidden() for error in self._errors.values()):
            self.read()

    def _contents(self) -> Draft:
        texts = {key: field.text() for key, field in self._fields.items()}
        return texts, self._error.isChecked(), self._schema.isChecked()

    def _fill(self, draft: Draft) -> None:
        for key, field in self._fields.items():
            if field.text() != (text := draft[0][key]):
                _put(field, text)
        self._error.setChecked(draft[1])
        self._schema.setChecked(draft[2])

    def _complain(self, wrong: Mapping[str, str]) -> None:
        for key, error in self._errors.items():
            cause = wrong.get(key, "")
            error.setText(f"{cause[:1].upper()}{cause[1:]}.")
            error.setVisible(bool(cause))
            theme.set_role(self._fields[key], "invalid" if cause else "")


def _put(field: TextBox | QLineEdit, text: str) -> None:
    if isinstance(field, TextBox):
        field.set_text(text)
    else:
        field.setText(text)
        field.setCursorPosition(0)
