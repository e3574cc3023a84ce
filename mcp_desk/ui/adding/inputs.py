"""One question of a proposal, as a field with its help and its error."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from mcp_desk.base.wording import one_line
from mcp_desk.importing.proposal import Input
from mcp_desk.ui.forms.text_box import TextBox
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.controls import Badge, ElidedLabel, caption, icon_button, label, line_field, show_text
from mcp_desk.ui.kit.fields import Dropdown
from mcp_desk.ui.kit.file_dialogs import ask_file, ask_folder
from mcp_desk.ui.kit.layout import column, row
from mcp_desk.ui.kit.theme import XS


class _Secrets(QWidget):
    """A hidden field for each value, and always an empty one for the next."""

    edited = Signal()

    def __init__(self, name: str, values: tuple[str, ...]) -> None:
        super().__init__()
        self._name, self._column = name, column(on=self, spacing=XS)
        self._fields: list[QLineEdit] = []
        for value in (*values, ""):
            self._append(value)
        self.setFocusProxy(self._fields[0])

    def text(self) -> str:
        return "\n".join(field.text() for field in self._fields)

    def add(self, value: str) -> None:
        self._fields[-1].setText(value)

    def setEchoMode(self, mode: QLineEdit.EchoMode) -> None:
        for field in self._fields:
            field.setEchoMode(mode)

    def _append(self, value: str) -> None:
        field = line_field(f"{self._name} {len(self._fields) + 1}", "Another value" if self._fields else "", "mono")
        field.setEchoMode(self._fields[0].echoMode() if self._fields else QLineEdit.EchoMode.Password)
        field.setText(value)
        field.textChanged.connect(self._changed)
        self._fields.append(field)
        self._column.addWidget(field)

    def _changed(self) -> None:
        if self._fields[-1].text():
            self._append("")
        self.edited.emit()


class InputField(QWidget):
    edited = Signal()

    def __init__(self, asked: Input, answer: tuple[str, ...], home: Path) -> None:
        super().__init__()
        self.asked, self._home = asked, home
        self._name = name = one_line(asked.label, 80)
        self._field = field = self._build(answer)
        field.setAccessibleName(name)
        field.setAccessibleDescription(asked.description)
        self.setFocusProxy(field)
        self._problem = label("", "error", "small", wrap=True)
        self._problem.setAccessibleName(f"Problem with {name}")
        self._kept = label("", "muted", "small", wrap=True)
        about = label(one_line(asked.description, 600), "muted", "small", wrap=True)
        controls = row((field, 1), spacing=XS)
        if asked.kind in ("file", "folder"):
            controls.addWidget(icon_button("folder", f"Choose {name}", self._browse))
        if asked.secret and isinstance(field, QLineEdit | _Secrets):
            eye = icon_button("eye", f"Show {name}")
            eye.setCheckable(True)
            modes = (QLineEdit.EchoMode.Password, QLineEdit.EchoMode.Normal)
            eye.toggled.connect(lambda shown: field.setEchoMode(modes[shown]))
            controls.addWidget(eye, alignment=Qt.AlignmentFlag.AlignTop)
        parts = column(on=self, spacing=XS)
        if not isinstance(field, QCheckBox):
            parts.addLayout(row(ElidedLabel(name, font="strong"), Badge("" if asked.required else "optional"), None))
        parts.addLayout(controls)
        for words in (self._problem, about, self._kept):
            parts.addWidget(words)
            words.setVisible(bool(words.text()))

    def answer(self) -> tuple[str, ...]:
        field = self._field
        if isinstance(field, QCheckBox):
            return ("true" if field.isChecked() else "false",)
        text = field.value() if isinstance(field, Dropdown) else field.text()
        return tuple(filter(None, text.splitlines() if isinstance(field, TextBox | _Secrets) else [text]))

    def show_problem(self, problem: str) -> None:
        show_text(self._problem, problem)
        theme.set_role(self._field, "invalid" if problem else "")

    def say_kept(self, where: str) -> None:
        if self.asked.secret:
            self._kept.setText(f"Kept in {where}.")
            self._kept.show()

    def _build(self, answer: tuple[str, ...]) -> QCheckBox | Dropdown[str] | TextBox | _Secrets | QLineEdit:
        asked, first = self.asked, answer[0] if answer else ""
        if asked.kind == "boolean" and asked.default:
            box = QCheckBox(caption(self._name))
            box.setChecked(first.lower() == "true")
            box.toggled.connect(self._tell)
            return box
        if (asked.choices and not asked.multiple) or asked.kind == "boolean":
            unset = {} if asked.default else {"": "Choose…" if asked.required else "Not set"}
            titles = {each: one_line(each, 60) for each in asked.choices} or {"true": "Yes", "false": "No"}
            choice = Dropdown(self._name, unset | titles)
            choice.set_value(first)
            choice.currentIndexChanged.connect(self._tell)
            return choice
        if asked.multiple and asked.secret:
            secrets = _Secrets(self._name, answer)
            secrets.edited.connect(self._tell)
            return secrets
        if asked.multiple:
            lines = TextBox(self._name, json=True, most_lines=5)
            lines.set_hint("One on each line")
            lines.set_text("\n".join(answer))
            lines.edited.connect(self._tell)
            return lines
        field = line_field(self._name, one_line(asked.example), "mono")
        field.setEchoMode(QLineEdit.EchoMode.Password if asked.secret else QLineEdit.EchoMode.Normal)
        field.setText(first)
        field.textChanged.connect(self._tell)
        return field

    def _tell(self, *_: object) -> None:
        self.edited.emit()

    def _browse(self) -> None:
        ask = ask_file if self.asked.kind == "file" else ask_folder
        ask(self, self._take, self._name, str(self._home))

    def _take(self, path: Path) -> None:
        if isinstance(self._field, TextBox):
            self._field.set_text("\n".join(dict.fromkeys((*self.answer(), str(path)))))
            self._tell()
        elif isinstance(self._field, _Secrets):
            self._field.add(str(path))
        elif isinstance(self._field, QLineEdit):
            self._field.setText(str(path))
