"""The banner of a server that has failed, or that runs with settings which have been changed since."""

from dataclasses import replace

from PySide6.QtCore import QRegularExpression, QTimer

from mcp_desk.client.connection import Connection
from mcp_desk.servers.server import Server
from mcp_desk.ui.kit.controls import Do
from mcp_desk.ui.kit.notices import Banner

_CAUSE = QRegularExpression(r"(?i)^\S*(error|exception|fatal|panic)\b")
"""Stderr begins with a server's chatter, and may end with a long stack."""


class Trouble(Banner):
    def __init__(self, *, start: Do, restart: Do, edit: Do) -> None:
        super().__init__("Server problem")
        self._start, self._restart, self._edit = start, restart, edit
        self._shown: object = None

    def follow(self, server: Server, connection: Connection) -> None:
        """Each trouble is told once, so that one that was dismissed stays away."""
        failure, running = connection.failure, connection.server
        for_hosts = replace(running.options, hidden_tools=server.options.hidden_tools)
        outdated = connection.secrets_replaced or replace(running, options=for_hosts) != server
        trouble = failure or (server if outdated else None)
        if trouble == self._shown:
            return
        self._shown = trouble
        self.hide()
        if failure:
            again = "Try again" if server.remote else "Start again"
            self.fail(failure, (again, self._start), ("Edit setup", self._edit_beside))
            QTimer.singleShot(0, self, lambda: self.scroll_to_last(_CAUSE))  # once it has its width
        elif trouble:
            self.say("accent", "It is still running with its old settings.", ("Restart", self._restart))

    def _edit_beside(self) -> None:
        self._edit()
        self.show()
