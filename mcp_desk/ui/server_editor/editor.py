"""A server's settings as a form, for adding it and for editing it."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import DeskError, UsageError
from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.naming import suggest_name
from mcp_desk.servers.server import Server, Transport
from mcp_desk.ui.kit.bridge import attempt
from mcp_desk.ui.kit.controls import Do, button, line_field, submit_action
from mcp_desk.ui.kit.fields import Dropdown, line, submits
from mcp_desk.ui.kit.layout import column, frame, hairline, row, scrolled
from mcp_desk.ui.kit.notices import Banner
from mcp_desk.ui.kit.theme import L, M, S
from mcp_desk.ui.server_editor.address import AddressFields
from mcp_desk.ui.server_editor.command import CommandFields
from mcp_desk.ui.server_editor.options import OptionFields
lazy from mcp_desk.client.oauth.keys import store_client_secret

Receive = Callable[[Server], None]
"""It may refuse the server with a `DeskError`."""

_BLANK = Server("")
_KINDS: dict[Transport, str] = {"stdio": "Local command", "http": "Remote", "sse": "Remote, with the older SSE"}


class Editor(QWidget):
    def __init__(self, dirs: Dirs, on_enter: Receive) -> None:
        super().__init__()
        self._dirs, self._on_enter = dirs, on_enter
        self._server = _BLANK
        self._keychain = keychain = Keychain(dirs)
        self._keeping = False
        self._name = line_field("Name")
        self._kind = Dropdown("Kind", _KINDS)
        self._local, self._remote = CommandFields(dirs, keychain), AddressFields(keychain)
        self._options = OptionFields(dirs)
        self._more = frame(column(line("", row(button("More options", self._unfold, "link", "chevron-down"), None))))
        self.problem = Banner("Settings problem")
        self._buttons = row(None, margins=(L, S))
        parts = (line("Name", row((self._name, 1), self._kind)), self._local, self._remote, self._more, self._options)
        form = frame(column(*parts, None, spacing=M, margins=(S, L, L, L)))
        form.setMaximumWidth(820)
        self.footer = column(self._buttons, spacing=0)
        column((scrolled(form), 1), self.problem, hairline(), self.footer, on=self, spacing=0)
        self._options.hide()
        self.setFocusProxy(self._name)
        self._kind.currentIndexChanged.connect(self._show_kind)
        self._local.address_pasted.connect(self._take_address)
        for fields in (self._local, self._remote):
            fields.named.connect(self._name.setPlaceholderText)
            fields.refused.connect(self.problem.fail)
        submit_action(self, "Save", lambda: self.submit(on_enter))
        self.revert()

    @property
    def server_name(self) -> str:
        """As it is saved."""
        return self._server.name

    def add_button(self, text: str, do: Do, role: Literal["", "accent", "danger"] = "", *, apart: bool = False) -> None:
        self._buttons.insertWidget(-1 if apart else self._buttons.count() - 1, button(text, do, role))

    def focus_command(self) -> None:
        self._fields.setFocus()

    def edit(self, server: Server) -> None:
        """If its saved settings have changed meanwhile, what the user has changed is laid over the new ones."""
        if server == self._server:
            return
        changed: dict[str, Any] = {}
        with suppress(UsageError):
            if (typed := self._value()) != server and self._server is not _BLANK:
                changed = {key: value for key, value in vars(typed).items() if value != getattr(self._server, key)}
        secrets = self._fields.pairs.typed_secrets()
        self._server = server
        self._fill(replace(server, **changed))
        self._fields.pairs.type_again(secrets)
        self._more.hide()
        self._options.show()

    def prefill(self, server: Server) -> None:
        """Start a new server from this one. As if typed, so that its secrets are locked."""
        self._server = replace(_BLANK, options=server.options)
        self._fill(replace(server, env={}, headers={}))
        self._fields.pairs.merge(server.headers if server.remote else server.env)

    def revert(self) -> None:
        self._fill(self._server)

    def submit(self, receive: Receive) -> None:
        if self._keeping:
            return
        if self._fields is self._local:
            self._local.take_apart()
        try:
            server = self._value()
            server.check()
            self._options.check_roots()
            self.problem.hide()
            secrets = self._fields.pairs.typed_secrets()
            client_secret = self._remote.client_secret() if server.remote else ""
            if secrets or client_secret:
                self._keeping = True
                attempt(self._keep(server, secrets, client_secret, receive), self.problem.fail, self)
            else:
                receive(server)
        except DeskError as error:
            self.problem.fail(error)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if submits(event, self):
            self.submit(self._on_enter)
        else:
            super().keyPressEvent(event)

    @property
    def _fields(self) -> CommandFields | AddressFields:
        return self._local if self._kind.value() == "stdio" else self._remote

    async def _keep(self, server: Server, secrets: dict[str, str], client_secret: str, receive: Receive) -> None:
        """The keychain comes first, so that no saved server lacks its secrets. After a refusal the old ones return."""
        replaced = {}
        try:
            for reference, secret in secrets.items():
                before = await asyncio.to_thread(self._keychain.get, reference)
                await asyncio.to_thread(self._keychain.set, reference, secret)
                replaced[reference] = before
            if client_secret:
                await asyncio.to_thread(store_client_secret, self._dirs, server, client_secret)
            receive(server)
        except DeskError:
            for reference, before in replaced.items():
                await asyncio.to_thread(self._keychain.swap, reference, secrets[reference], before)
            raise
        finally:
            self._keeping = False
        self._fields.pairs.mark_kept(secrets)

    def _fill(self, server: Server) -> None:
        self.problem.hide()
        self._name.setText(server.name)
        self._kind.set_value(server.transport)
        for fields in (self._local, self._remote, self._options):
            fields.fill(server)
        self._show_kind()

    def _value(self) -> Server:
        server = self._options.laid_over(self._fields.laid_over(replace(self._server, transport=self._kind.value())))
        return replace(
            server, name=self._name.text().strip() or suggest_name(server.url or server.command, server.args)
        )

    def _show_kind(self) -> None:
        local = self._fields is self._local
        self._local.setVisible(local)
        self._remote.setVisible(not local)
        self._options.set_local(local)

    def _take_address(self, url: str) -> None:
        self._kind.set_value("http")
        self._remote.url.setText(url)
        self._remote.setFocus()

    def _unfold(self) -> None:
        self._options.show()
        self._more.focusNextChild()
        self._more.hide()
