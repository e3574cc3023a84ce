"""The one clock behind every figure for CPU and memory. It measures only the servers that are in sight."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from mcp_desk.client.connection import Connection, State
from mcp_desk.client.connections import Connections
from mcp_desk.ui.kit.bridge import spawn_for, watch
lazy from mcp_desk.client.local.usage import Sampler, Usage

EVERY = 2
SPAN = 120
"""Seconds between samples, and that they are kept for."""


class Meter(QObject):
    measured = Signal()

    def __init__(self, connections: Connections, parent: QObject) -> None:
        super().__init__(parent)
        self._starts: dict[Connection, float] = {}
        watch(connections.changed, self, self.began)
        self._viewers: dict[QWidget, Callable[[], Iterable[Connection]]] = {}
        self._history: dict[int, deque[Usage]] = {}
        self._sampler: Sampler | None = None
        self._task: asyncio.Task[None] | None = None
        timer = QTimer(self, interval=EVERY * 1000)
        timer.timeout.connect(self.measure)
        timer.start()

    def serve(self, viewer: QWidget, wanted: Callable[[], Iterable[Connection]]) -> None:
        self._viewers[viewer] = wanted

    def began(self, connection: Connection) -> float:
        """When the start that is under way began, even if nobody was looking."""
        if connection.state is State.STARTING:
            return self._starts.setdefault(connection, time.time())
        return self._starts.pop(connection, 0)

    def history(self, connection: Connection) -> Sequence[Usage]:
        """Of its present process, the oldest first."""
        return self._history.get(connection.pid or 0, ())

    def measure(self) -> None:
        shown = (wanted for viewer, wanted in self._viewers.items() if in_sight(viewer))
        pids = {each.pid for wanted in shown for each in wanted() if each.pid}
        if pids and (not self._task or self._task.done()):
            self._task = spawn_for(self, self._measure(pids), "Measuring servers")

    async def _measure(self, pids: set[int]) -> None:
        for pid, usage in (await asyncio.to_thread(self._sample, pids)).items():
            self._history.setdefault(pid, deque(maxlen=SPAN)).append(usage)
        now = time.monotonic()
        self._history = {pid: past for pid, past in self._history.items() if now - past[-1].time < SPAN}
        self.measured.emit()

    def _sample(self, pids: set[int]) -> dict[int, Usage]:
        self._sampler = self._sampler or Sampler()
        return self._sampler.sample(pids)


def in_sight(widget: QWidget) -> bool:
    return widget.isVisible() and not widget.window().isMinimized()
