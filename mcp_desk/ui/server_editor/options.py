"""The settings that say how MCP Desk itself treats a server."""

import os
from dataclasses import replace

from PySide6.QtWidgets import QWidget

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import UsageError
from mcp_desk.servers.launch import at_home
from mcp_desk.servers.server import REVISIONS, Options, Server
from mcp_desk.ui.kit.controls import label, line_field
from mcp_desk.ui.kit.fields import Dropdown, line, number_field, number_in, tick
from mcp_desk.ui.kit.layout import column, frame, row
from mcp_desk.ui.kit.theme import XS, M, S
from mcp_desk.ui.server_editor.folders import Folders, browse_button, folder_in


class OptionFields(QWidget):
    def __init__(self, dirs: Dirs) -> None:
        super().__init__()
        self._dirs = dirs
        self._saved = Options()
        self._autostart = tick("Start with MCP Desk")
        self._on_crash = tick("Restart after a crash")
        self._on_change = tick("Restart when its source changes")
        self._env_file = line_field("Env file", "None", "mono")
        self._start_limit = number_field("Start limit", f"{Options.start_limit:g}")
        self._call_limit = number_field("Call limit", f"{Options.call_limit:g}")
        self._protocol = Dropdown("Protocol", {"": "Find out by itself"} | {each: each for each in reversed(REVISIONS)})
        self._roots = Folders("Root", str(dirs.home))
        browse = browse_button(self._env_file, "Choose env file", str(dirs.home), file=True)
        self._env_line = frame(column(line("Env file", row(self._env_file, browse, spacing=XS))))
        running = row(column(self._autostart, self._on_crash, self._on_change), None, margins=(0, 6))
        limits = row(
            self._start_limit, label("s to start, and"), self._call_limit, label("s for a call"), None, spacing=S
        )
        column(
            self._env_line,
            line("Running", running),
            line("Time limits", limits, "Progress gives a call its time afresh."),
            line("Protocol", row(self._protocol, None)),
            line("Roots", self._roots, "The folders that MCP Desk names when the server asks where it may work."),
            on=self,
            spacing=M,
        )

    def set_local(self, local: bool) -> None:
        for widget in (self._env_line, self._on_crash, self._on_change):
            widget.setVisible(local)

    def fill(self, server: Server) -> None:
        self._saved = options = server.options
        self._autostart.setChecked(options.autostart)
        self._on_crash.setChecked(options.restart_on_crash)
        self._on_change.setChecked(options.restart_on_change)
        self._env_file.setText(options.env_file)
        self._start_limit.setText(str(options.start_limit).removesuffix(".0"))
        self._call_limit.setText(str(options.call_limit).removesuffix(".0"))
        self._protocol.set_value(options.protocol)
        self._roots.set_value(options.roots)

    def laid_over(self, server: Server) -> Server:
        local = not server.remote
        options = replace(
            server.options,
            autostart=self._autostart.isChecked(),
            restart_on_crash=local and self._on_crash.isChecked(),
            restart_on_change=local and self._on_change.isChecked(),
            env_file=folder_in(self._env_file) if local else "",
            start_limit=number_in(self._start_limit, Options.start_limit),
            call_limit=number_in(self._call_limit, Options.call_limit),
            protocol=self._protocol.value(),
            roots=self._roots.value(),
        )
        return replace(server, options=options)

    def check_roots(self) -> None:
        """Only new ones: a saved folder may be on a drive that is unplugged."""
        for root in self._roots.value():
            if root not in self._saved.roots and not os.path.isdir(self._dirs.home / at_home(root, self._dirs)):
                raise UsageError(f"There is no folder at “{root}”. Correct that root or remove it.")
