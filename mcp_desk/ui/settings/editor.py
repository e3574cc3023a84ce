"""A server's settings as a form, for adding it and for editing it."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLayout, QWidget

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import DeskError, UsageError
from mcp_desk.servers.commandline import Pasted, join, split, suggest_name
from mcp_desk.servers.launch import at_home
from mcp_desk.servers.server import Server
from mcp_desk.ui.kit.controls import Do, button, label, line_field, submit_action
from mcp_desk.ui.kit.layout import column, frame, row, scrolled
from mcp_desk.ui.kit.notices import Banner
from mcp_desk.ui.kit.theme import XL, XS, L, M
from mcp_desk.ui.settings.folders import Folders, browse_button, folder_in
from mcp_desk.ui.settings.pairs import Pairs

_BLANK = Server("")


class Editor(QWidget):
    """`on_enter` gets the server when the user presses Enter. Like any receiver of `submit`, it may refuse it."""

    def __init__(self, dirs: Dirs, on_enter: Callable[[Server], None]) -> None:
        super().__init__()
        self._dirs = dirs
        self._server = _BLANK
        self._unsaved: dict[str, dict[str, Any]] = {}
        """For each server, the fields that were changed."""
        self._command = line_field("Command", "npx -y @modelcontextprotocol/server-everything", "mono")
        self._args = line_field("Arguments", "", "mono")
        self._name = line_field("Name")
        self._env = Pairs("Variable", "API_KEY")
        self._folder = line_field("Folder", "Your home folder", "mono")
        self._roots = Folders("Root", str(dirs.home), lambda: self.submit(on_enter))
        self._problem = Banner("Settings problem")
        self._buttons = row(None)
        self._grid = QGridLayout()
        self._grid.setSpacing(M)
        self._grid.setColumnStretch(1, 1)
        self._line("Command", self._command, "A program, or a whole command line, which is taken apart for you.")
        self._line("Arguments", self._args, "As in a terminal: put quotes around one that has spaces.")
        self._line("Name", self._name, "")
        self._line("Environment", self._env, "${NAME} in any value is filled from your environment at each start.")
        browse = browse_button(self._folder, "Choose folder", str(dirs.home))
        self._line("Folder", row(self._folder, browse, spacing=XS), "")
        self._line("Roots", self._roots, "The folders that MCP Desk names when the server asks where it may work.")
        self._grid.addLayout(column(self._problem, self._buttons, spacing=M), self._grid.rowCount(), 1)
        form = frame(column(self._grid, None, margins=(L, L, L, XL)))
        form.setMaximumWidth(820)
        column(scrolled(form), on=self)
        self.setFocusProxy(self._name)
        self._command.editingFinished.connect(self._take_apart)
        for field in (self._command, self._args):
            field.textChanged.connect(self._suggest)
        for field in (self._command, self._args, self._name, self._folder):
            field.returnPressed.connect(lambda: self.submit(on_enter))
        submit_action(self, "Save", lambda: self.submit(on_enter))
        self._env.entered.connect(lambda: self.submit(on_enter))
        self._env.refused.connect(self._problem.fail)
        self.revert()

    def add_button(self, text: str, do: Do, role: Literal["", "accent", "danger"] = "", *, apart: bool = False) -> None:
        self._buttons.insertWidget(-1 if apart else self._buttons.count() - 1, button(text, do, role))

    def focus_command(self) -> None:
        self._command.setFocus()

    def edit(self, server: Server) -> None:
        """Unsaved changes to the server that was showing wait for the user's return."""
        if server == self._server:
            return
        with suppress(UsageError):
            if (typed := self._value()) not in (self._server, server) and self._server is not _BLANK:
                changed = {key: value for key, value in vars(typed).items() if value != getattr(self._server, key)}
                self._unsaved[self._server.name] = changed
        self._server = server
        self._fill(replace(server, **self._unsaved.pop(server.name, {})))

    def revert(self) -> None:
        self._fill(self._server)

    def submit(self, receive: Callable[[Server], None]) -> None:
        self._take_apart()
        try:
            server = self._value()
            server.check()
            self._check_roots(server)
            self._problem.hide()
            receive(server)
        except DeskError as error:
            self._problem.fail(error)

    def _check_roots(self, server: Server) -> None:
        """Only new ones: a saved folder may be on a drive that is unplugged."""
        for root in server.options.roots:
            if root not in self._server.options.roots and not os.path.isdir(
                self._dirs.home / at_home(root, self._dirs)
            ):
                raise UsageError(f"There is no folder at “{root}”. Correct that root or remove it.")

    def _line(self, title: str, field: QWidget | QLayout, hint: str) -> None:
        at = self._grid.rowCount()
        name = label(title)
        name.setContentsMargins(0, 6, 0, 0)
        self._grid.addWidget(name, at, 0, Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignRight)
        hints = [label(hint, "muted", "small", wrap=True)] if hint else []
        self._grid.addLayout(column(field, *hints, spacing=XS), at, 1)

    def _fill(self, server: Server) -> None:
        self._problem.hide()
        self._command.setText(server.command)
        self._args.setText(self._joined(server.args))
        self._name.setText(server.name)
        self._env.set_value(server.env)
        self._folder.setText(server.cwd)
        self._roots.set_value(server.options.roots)
        for field in (self._command, self._args, self._folder):
            field.setCursorPosition(0)

    def _value(self) -> Server:
        pasted = self._pasted()
        return replace(
            self._server,
            name=self._name.text().strip() or suggest_name(pasted.command, pasted.args),
            command=pasted.command,
            args=pasted.args,
            env=self._env.value() | dict(pasted.env),
            cwd=pasted.cwd or folder_in(self._folder),
            options=replace(self._server.options, roots=self._roots.value()),
        )

    def _pasted(self) -> Pasted:
        """The two fields together. A whole command line brings its own arguments, in place of the old ones."""
        text, system = self._command.text().strip(), self._dirs.system
        as_is = not text or text == self._server.command or os.path.isfile(at_home(text, self._dirs))
        pasted = Pasted(text) if as_is else split(text, system)
        untouched = self._args.text() == self._joined(self._server.args)
        if untouched:
            return replace(pasted, args=pasted.args or self._server.args)
        return replace(pasted, args=pasted.args + split(f"x {self._args.text()}", system).args)

    def _joined(self, args: tuple[str, ...]) -> str:
        return join(("x", *args), self._dirs.system)[2:]

    def _take_apart(self) -> None:
        try:
            pasted = self._pasted()
        except UsageError as error:
            self._problem.fail(error)
            return
        if pasted.command != self._command.text():
            self._problem.hide()
            self._command.setText(pasted.command)
            self._args.setText(self._joined(pasted.args))
            self._env.merge(pasted.env)
            self._folder.setText(pasted.cwd or self._folder.text())

    def _suggest(self) -> None:
        with suppress(UsageError):
            pasted = self._pasted()
            self._name.setPlaceholderText(suggest_name(pasted.command, pasted.args) if pasted.command else "")
