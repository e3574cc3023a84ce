"""The settings of a local server: its command, environment and folder."""

import os
from contextlib import suppress
from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import UsageError
from mcp_desk.servers.commandline import Pasted, join, split
from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.launch import at_home
from mcp_desk.servers.naming import is_address, suggest_name
from mcp_desk.servers.server import Server
from mcp_desk.ui.kit.controls import line_field
from mcp_desk.ui.kit.fields import line
from mcp_desk.ui.kit.layout import column, row
from mcp_desk.ui.kit.theme import XS, M
from mcp_desk.ui.server_editor.folders import browse_button, folder_in
from mcp_desk.ui.server_editor.pairs import Pairs
from mcp_desk.ui.server_editor.secret_offer import SecretOffer


class CommandFields(QWidget):
    named = Signal(str)
    """A name that suits what has been typed."""
    refused = Signal(object)
    """Carries the `DeskError`."""
    address_pasted = Signal(str)

    def __init__(self, dirs: Dirs, keychain: Keychain) -> None:
        super().__init__()
        self._dirs = dirs
        self._saved = Server("")
        self._command = line_field("Command", "npx -y @modelcontextprotocol/server-everything", "mono")
        self._args = line_field("Arguments", "", "mono")
        self.pairs = Pairs("Variable", "API_KEY", keychain)
        offer = SecretOffer(self._args, keychain, self._arguments, lambda server: self._joined(server.args))
        self._folder = line_field("Folder", "Your home folder", "mono")
        column(
            line("Command", self._command, "A program, or a whole command line, which is taken apart for you."),
            line(
                "Arguments",
                column(self._args, offer, spacing=XS),
                "As in a terminal: put quotes around one that has spaces.",
            ),
            line("Environment", self.pairs, "${NAME} in any value is filled from your environment at each start."),
            line("Folder", row(self._folder, browse_button(self._folder, "Choose folder", str(dirs.home)), spacing=XS)),
            on=self,
            spacing=M,
        )
        self.setFocusProxy(self._command)
        self._command.editingFinished.connect(self.take_apart)
        for field in (self._command, self._args):
            field.textChanged.connect(self._suggest)
        for part in (self.pairs, offer):
            part.refused.connect(self.refused)

    def fill(self, server: Server) -> None:
        self._saved = server
        self._command.setText(server.command)
        self._args.setText(self._joined(server.args))
        self.pairs.set_value(server.env)
        self._folder.setText(server.cwd)
        for field in (self._command, self._args, self._folder):
            field.setCursorPosition(0)

    def laid_over(self, server: Server) -> Server:
        pasted = self._pasted()
        env, cwd = self.pairs.value() | dict(pasted.env), pasted.cwd or folder_in(self._folder)
        return replace(server, command=pasted.command, args=pasted.args, env=env, cwd=cwd, url="", headers={})

    def take_apart(self) -> None:
        if is_address(text := self._command.text().strip()):
            self._command.setText(self._saved.command)
            self.address_pasted.emit(text)
            return
        try:
            pasted = self._pasted()
        except UsageError as error:
            self.refused.emit(error)
            return
        if pasted.command != self._command.text():
            self._saved = replace(self._saved, command=pasted.command)
            self._command.setText(pasted.command)
            self._args.setText(self._joined(pasted.args))
            self.pairs.merge(pasted.env)
            self._folder.setText(pasted.cwd or self._folder.text())

    def _pasted(self) -> Pasted:
        """The two fields together. A whole command line brings its own arguments, in place of the old ones."""
        text, system = self._command.text().strip(), self._dirs.system
        as_is = not text or text == self._saved.command or os.path.isfile(at_home(text, self._dirs))
        pasted = Pasted(text) if as_is else split(text, system)
        if self._args.text() == self._joined(self._saved.args):
            return replace(pasted, args=pasted.args or self._saved.args)
        return replace(pasted, args=pasted.args + self._arguments().args)

    def _arguments(self) -> Server:
        if self._args.text() == self._joined(self._saved.args):
            return Server("", args=self._saved.args)
        return Server("", args=split(f"x {self._args.text()}", self._dirs.system).args)

    def _joined(self, args: tuple[str, ...]) -> str:
        return join(("x", *args), self._dirs.system)[2:]

    def _suggest(self) -> None:
        with suppress(UsageError):
            pasted = self._pasted()
            self.named.emit(suggest_name(pasted.command, pasted.args) if pasted.command else "")
