"""Rows of names and values, such as environment variables. A value that looks secret is hidden until asked for."""

import re
from collections.abc import Mapping

from PySide6.QtCore import Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

from mcp_desk.base.errors import UsageError
from mcp_desk.servers.commandline import parse_env
from mcp_desk.servers.secrets import looks_secret
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.controls import button, icon_button, line_field
from mcp_desk.ui.kit.icons import icon
from mcp_desk.ui.kit.layout import column, row
from mcp_desk.ui.kit.theme import XS


class _NameField(QLineEdit):
    """Lines of NAME=value or Name: value that are pasted here become rows."""

    pasted = Signal(str)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Paste) and re.search("[=:]", text := QApplication.clipboard().text()):
            self.pasted.emit(text)
        else:
            super().keyPressEvent(event)


class _Pair(QWidget):
    def __init__(self, noun: str, example: str, name: str, value: str) -> None:
        super().__init__()
        self.name = _NameField(name, placeholderText=example)
        self.name.setFont(theme.font("mono"))
        self.name.setAccessibleName(f"{noun} name")
        self.value = line_field(f"{noun} value", "value", "mono")
        self.value.setText(value)
        self._reveal = self.value.addAction(icon("eye"), QLineEdit.ActionPosition.TrailingPosition)
        self._reveal.setText("Show the value")
        self._reveal.setCheckable(True)
        self._reveal.toggled.connect(self._veil)
        self.name.textChanged.connect(self._veil)
        self.value.editingFinished.connect(self._veil)
        self.drop = icon_button("close", f"Remove {noun.lower()}")
        row((self.name, 2), (self.value, 3), self.drop, on=self, spacing=XS)
        self._veil()

    def _veil(self) -> None:
        secret = looks_secret(self.name.text(), self.value.text())
        self._reveal.setVisible(secret)
        hidden = secret and not self._reveal.isChecked()
        self.value.setEchoMode(QLineEdit.EchoMode.Password if hidden else QLineEdit.EchoMode.Normal)


class Pairs(QWidget):
    refused = Signal(object)
    """Pasted text could not be read; carries the `UsageError`."""

    def __init__(self, noun: str, example: str) -> None:
        super().__init__()
        self._noun, self._example = noun, example
        self._pairs: list[_Pair] = []
        self._rows = column(spacing=XS)
        self._more = button(f"Add {noun.lower()}", lambda: self._add("", "").name.setFocus(), "link", "plus")
        column(self._rows, row(self._more, None), on=self, spacing=XS)

    def value(self) -> dict[str, str]:
        values: dict[str, str] = {}
        for pair in self._pairs:
            name, value = pair.name.text().strip(), pair.value.text()
            if not value and (whole := re.fullmatch(r"([^=:]+)(?:=|: *)(.*)", name)):  # typed in one go
                name, value = whole.groups()
            if name in values:
                raise UsageError(f"{name} is given twice. Remove one of them.")
            if name or value:
                values[name] = value
        return values

    def set_value(self, values: Mapping[str, str]) -> None:
        for pair in list(self._pairs):
            self._remove(pair)
        self.merge(values)

    def merge(self, values: Mapping[str, str]) -> None:
        for pair in list(self._pairs):
            if pair.name.text() in values or not (pair.name.text() or pair.value.text()):
                self._remove(pair)
        for name, value in values.items():
            self._add(name, value)
        if not self._pairs:
            self._add("", "")

    def _add(self, name: str, value: str) -> _Pair:
        pair = _Pair(self._noun, self._example, name, value)
        pair.drop.clicked.connect(lambda: self._remove(pair))
        pair.name.pasted.connect(self._paste)
        self._rows.addWidget(pair)
        self._pairs.append(pair)
        return pair

    def _remove(self, pair: _Pair) -> None:
        self._pairs.remove(pair)
        self._rows.removeWidget(pair)
        pair.hide()
        pair.deleteLater()

    def _paste(self, text: str) -> None:
        headers = [re.fullmatch(r"([\w-]+): *(.*)", line.strip()) for line in text.strip().splitlines()]
        try:
            self.merge({each[1]: each[2] for each in headers if each} if all(headers) else parse_env(text))
        except UsageError as error:
            self.refused.emit(error)
