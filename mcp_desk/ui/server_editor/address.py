"""The settings of a remote server: its address, its headers, and how to sign in."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from mcp_desk.base.errors import UsageError
from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.naming import suggest_name
from mcp_desk.servers.server import Server
from mcp_desk.ui.kit.controls import label, line_field
from mcp_desk.ui.kit.fields import Dropdown, line, number_field
from mcp_desk.ui.kit.layout import column, frame, row
from mcp_desk.ui.kit.theme import XS, M
from mcp_desk.ui.server_editor.pairs import Pairs
from mcp_desk.ui.server_editor.secret_offer import SecretOffer

_WAYS = {
    "automatic": "In the browser, if the server asks",
    "registered": "In the browser, with a client that I registered",
    "credentials": "With client credentials, and no browser",
}


class AddressFields(QWidget):
    named = Signal(str)
    refused = Signal(object)

    def __init__(self, keychain: Keychain) -> None:
        super().__init__()
        self.url = line_field("Address", "https://example.com/mcp", "mono")
        self.pairs = Pairs("Header", "Authorization", keychain)
        offer = SecretOffer(self.url, keychain, lambda: Server("", url=self.url.text()), lambda server: server.url)
        self._way = Dropdown("Sign in", _WAYS)
        self._client_id = line_field("Client ID", "", "mono")
        self._secret = line_field("Client secret", "Leave empty to keep any that is saved")
        self._secret.setEchoMode(QLineEdit.EchoMode.Password)
        self._scopes = line_field("Scopes", "Those that the server asks for", "mono")
        self._port = number_field("Callback port", "Any")
        port = row(self._port, label("The browser returns to this port of 127.0.0.1.", "muted", "small"), None)
        self._callback = frame(column(line("Callback", port)))
        secret = line("Secret", self._secret, "Kept in the keychain, never in the library.")
        self._client = frame(column(line("Client ID", self._client_id), secret, self._callback, spacing=M))
        column(
            line("Address", column(self.url, offer, spacing=XS)),
            line("Headers", self.pairs, "${NAME} in any value is filled from your environment at each start."),
            line("Sign in", row(self._way, None)),
            self._client,
            line("Scopes", self._scopes),
            on=self,
            spacing=M,
        )
        self.setFocusProxy(self.url)
        self.url.textChanged.connect(lambda text: self.named.emit(suggest_name(text.strip(), ()) if text else ""))
        self._way.currentIndexChanged.connect(self._show_way)
        for part in (self.pairs, offer):
            part.refused.connect(self.refused)
        self._show_way()

    def fill(self, server: Server) -> None:
        options = server.options
        self.url.setText(server.url)
        self.url.setCursorPosition(0)
        self.pairs.set_value(server.headers)
        way = "credentials" if options.client_credentials else "registered" if options.client_id else "automatic"
        self._way.set_value(way)
        self._client_id.setText(options.client_id)
        self._secret.clear()
        self._scopes.setText(options.scopes)
        self._port.setText(str(options.callback_port or ""))

    def laid_over(self, server: Server) -> Server:
        way, port = self._way.value(), self._port.text().strip() or "0"
        if not (port.isascii() and port.isdecimal()):
            raise UsageError(f"The callback port, “{port}”, is not a whole number.")
        if way != "automatic" and not self._client_id.text().strip():
            raise UsageError("Give the client ID, or choose another way to sign in.")
        options = replace(
            server.options,
            client_id="" if way == "automatic" else self._client_id.text().strip(),
            client_credentials=way == "credentials",
            callback_port=int(port),
            scopes=self._scopes.text().strip(),
        )
        url, headers = self.url.text().strip(), self.pairs.value()
        return replace(server, url=url, headers=headers, options=options, command="", args=(), env={}, cwd="")

    def client_secret(self) -> str:
        """One that has just been typed."""
        return "" if self._way.value() == "automatic" else self._secret.text()

    def _show_way(self) -> None:
        self._client.setVisible(self._way.value() != "automatic")
        self._callback.setVisible(self._way.value() == "registered")
