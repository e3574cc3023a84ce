"""The Process tab: how one server is doing, how it was started, and what it writes to stderr."""

import time

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from mcp_desk.base.wording import size
from mcp_desk.client.connection import Connection
from mcp_desk.desk import Desk
from mcp_desk.ui.kit.controls import label
from mcp_desk.ui.kit.layout import column, frame, hairline, row, splitter
from mcp_desk.ui.kit.rows import Row, RowList
from mcp_desk.ui.kit.theme import XS, L, M
from mcp_desk.ui.process.coloured_view import ColouredView
from mcp_desk.ui.process.details import details
from mcp_desk.ui.process.figures import NONE, Figure, Graph, percent, uptime
from mcp_desk.ui.process.meter import Meter
from mcp_desk.ui.process.stderr import StderrConsole
from mcp_desk.ui.server.states import state_word
lazy from mcp_desk.client.local.usage import Member
lazy from mcp_desk.ui.sign_in.status import SignInStatus

_TREE_ROWS = 5


class ProcessTab(QWidget):
    _connection: Connection

    def __init__(self, desk: Desk, meter: Meter) -> None:
        super().__init__()
        self._desk, self._meter = desk, meter
        self._described: object = None
        self._sign_in: SignInStatus | None = None
        self._cpu_graph, self._memory_graph = Graph(10), Graph(1)
        self._state, self._uptime, self._restarts = Figure("Status"), Figure("Uptime"), Figure("Restarts")
        self._cpu, self._memory = Figure("CPU", self._cpu_graph), Figure("Memory", self._memory_graph)
        self._note = label(tone="muted", wrap=True)
        self._note.setAccessibleName("Supervision")
        self._tree: RowList[Member] = RowList("Process tree", self._describe, two_lines=False)
        self._family = frame(column(row(self._tree, margins=(0, XS)), hairline(), spacing=0))
        self._details = ColouredView("Process details")
        self._stderr = StderrConsole(desk.traffic)
        figures = row((self._state, 2), (self._uptime, 2), (self._restarts, 1), (self._cpu, 4), (self._memory, 4))
        self._left = column(self._family, (self._details, 1), spacing=0)
        self._top = column(figures, self._note, margins=(L, M))
        panes = splitter("process", (frame(self._left), 400), (self._stderr, 490))
        column(self._top, hairline(), (panes, 1), on=self, spacing=0)
        self.setFocusProxy(self._details)
        self._clock = QTimer(self, interval=1000, timerType=Qt.TimerType.PreciseTimer)
        self._clock.timeout.connect(self._show_uptime)
        meter.measured.connect(self._show_usage)

    def show_connection(self, connection: Connection) -> None:
        self._connection, remote = connection, connection.server.remote
        supervision = self._desk.connections.supervision(connection.server.name)
        self._state.value.setText(state_word(connection))
        self._restarts.value.setText(f"{supervision.restarts:,}")
        self._note.setText(supervision.note)
        self._note.setVisible(bool(supervision.note))
        for part in (self._restarts, self._cpu, self._memory, self._stderr):
            part.setVisible(not remote)
        self._stderr.show_server(connection.server.name)
        self._show_sign_in()
        if (described := (connection, connection.launch, connection.since)) != self._described:
            self._described = described
            self._details.show_lines(details(connection, self._desk.dirs))
            self._meter.measure()
        self._show_uptime()
        self._show_usage()

    def showEvent(self, event: QShowEvent) -> None:
        self._clock.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._clock.stop()

    def _show_sign_in(self) -> None:
        remote = self._connection.server.remote
        if remote and not self._sign_in:
            self._sign_in = SignInStatus()
            self._top.addWidget(self._sign_in)
        if self._sign_in:
            self._sign_in.setVisible(remote)
            if remote:
                self._sign_in.follow(self._connection)

    def _show_uptime(self) -> None:
        since = self._connection.since
        self._uptime.value.setText(uptime(time.time() - since) if since else NONE)

    def _show_usage(self) -> None:
        past = self._meter.history(self._connection)
        self._cpu.value.setText(percent(past[-1].cpu) if past else NONE)
        self._memory.value.setText(size(past[-1].memory) if past else NONE)
        self._cpu_graph.plot([(usage.time, usage.cpu) for usage in past])
        self._memory_graph.plot([(usage.time, usage.memory) for usage in past])
        members, chosen = past[-1].members if past else (), self._tree.current()
        self._tree.set_items(members, lambda member: bool(chosen and member.pid == chosen.pid))
        self._tree.setFixedHeight(self._tree.row_height * min(len(members), _TREE_ROWS))
        self._family.setVisible(bool(members))

    def _describe(self, member: Member) -> Row:
        branch = "\u2800\u2800" * (member.depth - 1) + "└ " if member.depth else ""  # a row would drop leading spaces
        name = self._connection.redactor.text(member.name)
        return Row(branch + name, f"pid {member.pid}", f"{percent(member.cpu)}  ·  {size(member.memory)}")
