"""Rows of names and values, such as environment variables."""

import re
from collections.abc import Mapping

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from mcp_desk.base.errors import UsageError
from mcp_desk.servers.env_text import parse_env
from mcp_desk.servers.keychain import Keychain
from mcp_desk.ui.kit.controls import button
from mcp_desk.ui.kit.layout import column, row
from mcp_desk.ui.kit.theme import XS
from mcp_desk.ui.server_editor.pair import Pair


class Pairs(QWidget):
    refused = Signal(object)
    """Pasted text or a secret could not be read; carries the `DeskError`."""

    def __init__(self, noun: str, example: str, keychain: Keychain) -> None:
        super().__init__()
        self._noun, self._example, self._keychain = noun, example, keychain
        self._pairs: list[Pair] = []
        self._rows = column(spacing=XS)
        self._more = button(f"Add {noun.lower()}", lambda: self._add("", "").name.setFocus(), "link", "plus")
        column(self._rows, row(self._more, None), on=self, spacing=XS)

    def value(self) -> dict[str, str]:
        """With a reference for each locked value."""
        values: dict[str, str] = {}
        for pair in self._pairs:
            pair.take_apart()
            name, value = pair.name.text().strip(), pair.setting()
            if name in values:
                raise UsageError(f"{name} is given twice. Remove one of them.")
            if name or value:
                values[name] = value
        return values

    def typed_secrets(self) -> dict[str, str]:
        """By reference: what has to go in the keychain for `value` to work."""
        return {pair.reference: secret for pair in self._pairs if (secret := pair.typed_secret())}

    def type_again(self, secrets: Mapping[str, str]) -> None:
        for pair in self._pairs:
            if pair.reference in secrets:
                pair.value.setText(secrets[pair.reference])

    def mark_kept(self, secrets: Mapping[str, str]) -> None:
        for pair in self._pairs:
            if secrets.get(pair.reference) == pair.typed_secret():
                pair.mark_kept()

    def set_value(self, values: Mapping[str, str]) -> None:
        for pair in list(self._pairs):
            self._remove(pair)
        for name, value in values.items() or [("", "")]:
            self._add(name, value, saved=True)

    def merge(self, values: Mapping[str, str]) -> None:
        """As if typed, so a locked row keeps its reference."""
        for pair in list(self._pairs):
            if not (pair.name.text() or pair.setting()):
                self._remove(pair)
        named = {pair.name.text(): pair for pair in self._pairs}
        for name, value in values.items():
            if name in named:
                named[name].fill(name, value, saved=False)
            else:
                self._add(name, value)
        if not self._pairs:
            self._add("", "")

    def _add(self, name: str, value: str, *, saved: bool = False) -> Pair:
        pair = Pair(self._noun, self._example, self._keychain, self.refused.emit)
        pair.drop.clicked.connect(lambda: self._remove(pair))
        pair.name.pasted.connect(self._paste)
        self._rows.addWidget(pair)
        self._pairs.append(pair)
        pair.fill(name, value, saved=saved)
        return pair

    def _remove(self, pair: Pair) -> None:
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
