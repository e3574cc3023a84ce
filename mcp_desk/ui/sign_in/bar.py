"""A strip that shows while the user is signing in, in the browser."""

from collections.abc import Callable

from PySide6.QtWidgets import QApplication, QFrame

from mcp_desk.client.address import Address
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.bridge import watch
from mcp_desk.ui.kit.controls import ElidedLabel, button, tip
from mcp_desk.ui.kit.layout import row
from mcp_desk.ui.kit.notices import Glyph
from mcp_desk.ui.kit.theme import M, S
lazy from mcp_desk.client.connection import Connection
lazy from mcp_desk.client.oauth.sign_in import SignIn


class SignInBar(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Signing in")
        theme.set_role(self, "banner-accent")
        self._sign_in: SignIn | None = None
        self._stop_watching: Callable[[], None] = lambda: None
        self._message = ElidedLabel()
        self._copy = button("Copy address", self._copy_address, glyph="copy")
        cancel = button("Cancel", self._cancel)
        cancel.setAccessibleName("Cancel sign-in")
        row(Glyph(16, "clock", "accent"), (self._message, 1), self._copy, cancel, on=self, margins=(M, 6, S, 6))
        self.hide()

    def follow(self, connection: Connection | None) -> None:
        self._stop_watching()
        self._sign_in = connection.sign_in if connection else None
        self._stop_watching = watch(self._sign_in.changed, self, self._show) if self._sign_in else lambda: None
        self._show()

    def text(self) -> str:
        return self._message.text()

    def _show(self) -> None:
        address = self._sign_in.address if self._sign_in else ""
        self._message.setText(f"Waiting for you to sign in at {Address.of(address).host} in your browser…")
        self._message.setToolTip(tip(address))
        self.setAccessibleDescription(self.text())
        self._copy.setText("Copy address")
        self.setVisible(bool(address))

    def _copy_address(self) -> None:
        if self._sign_in:
            QApplication.clipboard().setText(self._sign_in.address)
            self._copy.setText("Copied")

    def _cancel(self) -> None:
        if self._sign_in:
            self._sign_in.cancel()
