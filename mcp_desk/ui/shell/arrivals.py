"""What reaches the open window from outside: later starts, and files that macOS hands over."""

import asyncio
import os
import sys
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from mcp_desk.base.one_window import Request, take_requests
from mcp_desk.ui.kit.bridge import attempt
from mcp_desk.ui.window import Window

_LOOK_MS = 200


class Application(QApplication):
    """An event filter would put Python in the way of every widget's events; this sees only the application's own."""

    def __init__(self) -> None:
        self._window: Window | None = None
        self._early: list[Request] = []
        super().__init__(["mcp-desk"])

    def deliver_to(self, window: Window, first: Request) -> None:
        self._window = window
        # At launch, macOS also offers each word of the command line as a file.
        for request in (first, *(each for each in self._early if each.file not in sys.argv)):
            _serve(window, request)
        looking = QTimer(window, interval=_LOOK_MS)
        looking.timeout.connect(lambda: _look(window))
        looking.start()
        window.closed.connect(looking.stop)  # a start from now on waits, and becomes the next window

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and os.path.isfile(event.file()):
            if self._window:
                _arrive(self._window, Request(file=event.file()))
            else:
                self._early.append(Request(file=event.file()))
            return True
        return super().event(event)


def _look(window: Window) -> None:
    for request in take_requests(window.desk.dirs.data):
        _arrive(window, request)


def _arrive(window: Window, request: Request) -> None:
    window.setWindowState(window.windowState() & ~Qt.WindowState.WindowMinimized)
    window.raise_()
    window.activateWindow()

    async def serve() -> None:
        if request.server:  # it may have been added or changed a moment ago
            window.desk.refresh()
            if request.server not in window.servers:
                await asyncio.to_thread(window.desk.hosts.refresh().join)
            window.desk.server(request.server)
        _serve(window, request)

    attempt(serve(), window.banner.fail, window)


def _serve(window: Window, request: Request) -> None:
    if request.server:
        window.open_server(request.server)
    elif request.file:
        window.import_file(Path(request.file))
