"""The offer to move a secret out of the arguments or the address, which have no lock of their own."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from mcp_desk.base.errors import UsageError
from mcp_desk.base.wording import listing
from mcp_desk.servers.concealing import concealed, plain_secrets
from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.server import Server
from mcp_desk.ui.kit.bridge import attempt
from mcp_desk.ui.kit.controls import ElidedLabel, button
from mcp_desk.ui.kit.layout import row


class SecretOffer(QWidget):
    refused = Signal(object)
    """Carries the `DeskError`."""

    def __init__(
        self, field: QLineEdit, keychain: Keychain, read: Callable[[], Server], spell: Callable[[Server], str]
    ) -> None:
        """`read` gives a server with nothing but this field's setting, and `spell` is its reverse."""
        super().__init__()
        self._field, self._keychain, self._read, self._spell = field, keychain, read, spell
        self._about = ElidedLabel("", "warning", "small")
        move = button("Move to the keychain", lambda: attempt(self._move(), self.refused.emit, self), "link", "locked")
        row(self._about, move, None, on=self)
        field.textChanged.connect(self._look)
        self.hide()

    def _look(self) -> None:
        names: list[str] = []
        with suppress(UsageError):  # half typed
            names = plain_secrets(self._read())
        self._about.setText(f"There seems to be a secret in {listing(names)}." if names else "")
        self.setVisible(bool(names))

    async def _move(self) -> None:
        before = self._field.text()
        hidden = await asyncio.to_thread(concealed, self._read(), self._keychain)
        if self._field.text() == before:
            self._field.setFocus()
            self._field.setText(self._spell(hidden))
