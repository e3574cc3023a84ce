"""The top of a server's page: its name and state, its hosts, and the button that starts or stops it."""

import asyncio

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QToolButton, QWidget

from mcp_desk.base.tasks import spawn
from mcp_desk.base.wording import one_line, size
from mcp_desk.client.connection import Connection, State
from mcp_desk.client.family import memory_of
from mcp_desk.ui.kit.controls import Badge, Do, ElidedLabel, button, icon_button, keys, tip
from mcp_desk.ui.kit.icons import icon
from mcp_desk.ui.kit.layout import column, row
from mcp_desk.ui.kit.theme import XS, L, M, S
from mcp_desk.ui.server.states import LOOKS


class Header(QWidget):
    def __init__(self, hosts: QWidget, toggle: Do) -> None:
        super().__init__()
        self._name = ElidedLabel(font="title")
        self._name.setMaximumWidth(300)
        self._state = Badge()
        self._state.setAccessibleName("State")
        self._facts = ElidedLabel(tone="muted", font="small")
        self._facts.setAccessibleName("Process facts")
        self._command = ElidedLabel(tone="muted", font="mono")
        self._toggle = button("Start", toggle)
        self._toggle.setMinimumWidth(84)
        self.more = icon_button("more", "Server actions")
        self.more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        words = column(row(self._name, self._state, self._facts, None), self._command, spacing=2)
        row((words, 1), hosts, row(self._toggle, self.more, spacing=XS), on=self, margins=(L, M, S, 0), spacing=M)
        self._connection: Connection | None = None
        self._memory = (0, 0)
        """A pid and its bytes."""
        self._measuring = QTimer(self, interval=2000)
        self._measuring.timeout.connect(self._measure_soon)

    def describe(self, connection: Connection, command: str) -> None:
        self._connection = connection
        self._name.setText(one_line(connection.server.name))
        self._state.set(connection.state.value, LOOKS[connection.state][1])
        self._command.setText(one_line(command, 400))
        self._command.setToolTip(tip(command))
        word = "Stop" if connection.active else "Start"
        self._toggle.setText(word)
        self._toggle.setAccessibleName(word)
        self._toggle.setToolTip(tip(f"{word} ({keys('Ctrl+.' if connection.active else 'Ctrl+R')})"))
        self._toggle.setIcon(icon("stop" if connection.active else "play", "muted" if connection.active else "ok"))
        self._toggle.setEnabled(connection.state is not State.STOPPING)
        if connection.state is not State.RUNNING:
            self._measuring.stop()
        elif not self._measuring.isActive():
            self._measuring.start()
        self._show_facts()

    def _show_facts(self) -> None:
        assert self._connection
        pid, version = self._connection.pid, self._connection.version
        measured, memory = self._memory
        facts = (f"pid {pid}" if pid else "", version and f"MCP {version}", size(memory) if measured == pid else "")
        self._facts.setText("  ·  ".join(filter(None, facts)))

    def _measure_soon(self) -> None:
        if self.isVisible() and self._connection and (pid := self._connection.pid):
            spawn(self._measure(pid), "Measuring memory")

    async def _measure(self, pid: int) -> None:
        self._memory = pid, await asyncio.to_thread(memory_of, pid)
        self._show_facts()
