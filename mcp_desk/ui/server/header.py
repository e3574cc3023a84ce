"""The top of a server's page: its name and state, its hosts, and the button that starts or stops it."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QToolButton, QWidget

from mcp_desk.base.wording import count, one_line, size
from mcp_desk.client.connection import Connection, State
from mcp_desk.ui.kit.controls import Badge, Do, ElidedLabel, button, icon_button, keys, label, tip
from mcp_desk.ui.kit.icons import icon
from mcp_desk.ui.kit.layout import column, row
from mcp_desk.ui.kit.theme import XS, L, M, S
from mcp_desk.ui.process.meter import Meter
from mcp_desk.ui.server.states import LOOKS, REMOTE_VERBS, state_word


class Header(QWidget):
    doctor_wanted = Signal()

    def __init__(self, hosts: QWidget, watch: QWidget, toggle: Do, meter: Meter) -> None:
        super().__init__()
        self._name = ElidedLabel(font="title")
        self._state = Badge()
        self._state.setAccessibleName("State")
        self._facts = label(tone="muted", font="small")
        self._facts.setAccessibleName("Process facts")
        self._errors = button("Show in Doctor", self.doctor_wanted.emit, "alert", "doctor")
        self._errors.hide()
        self._command = ElidedLabel(tone="muted", font="mono")
        self._toggle = button("Start", toggle)
        self._toggle.setMinimumWidth(84)
        self.more = icon_button("more", "Server actions")
        self.more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        title = row(self._name, self._state, self._errors, None)
        top = row((title, 1), row(hosts, watch, spacing=6), row(self._toggle, self.more, spacing=XS), spacing=M)
        below = row((self._command, 1), self._facts, spacing=L, margins=(0, 0, S, 0))
        column(top, below, on=self, margins=(L, S + 2, S, 0), spacing=XS + 1)
        self._connection: Connection | None = None
        self._meter = meter
        meter.serve(self, lambda: [self._connection] if self._connection else [])
        meter.measured.connect(self._show_facts)

    def describe(self, connection: Connection, command: str, *, stoppable: bool) -> None:
        self._connection = connection
        self._name.setText(one_line(connection.server.name))
        self._name.setToolTip(tip(connection.server.name))
        self._state.set(state_word(connection), LOOKS[connection.state][1])
        self._command.setText(one_line(command, 400))
        self._command.setToolTip(tip(command))
        word = "Stop" if stoppable else "Start"
        word = REMOTE_VERBS[word] if connection.server.remote else word
        self._toggle.setText(word)
        self._toggle.setAccessibleName(word)
        self._toggle.setToolTip(tip(f"{word} ({keys('Ctrl+.' if stoppable else 'Ctrl+R')})"))
        self._toggle.setIcon(icon("stop" if stoppable else "play", "muted" if stoppable else "ok"))
        self._toggle.setEnabled(connection.state is not State.STOPPING)
        self._show_facts()

    def show_errors(self, problems: list[str]) -> None:
        """Those that Doctor has found in the server's entries."""
        self._errors.setText(count(len(problems), "error"))
        self._errors.setToolTip(tip("\n".join([*problems[:5], "Click to see it in Doctor."])))
        self._errors.setVisible(bool(problems))

    def _show_facts(self) -> None:
        assert self._connection
        pid, version = self._connection.pid, self._connection.version
        memory = size(past[-1].memory) if (past := self._meter.history(self._connection)) else ""
        facts = (f"pid {pid}" if pid else "", memory, version and f"MCP {version}")
        self._facts.setText("  ·  ".join(filter(None, facts)))
