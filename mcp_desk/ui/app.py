"""Starts Qt and the event loop, shows the window, and leaves no process behind."""

import asyncio
import builtins
import gc
import logging
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module

lazy from PySide6.QtGui import QIcon
lazy from qasync import QEventLoop

from mcp_desk.base.dirs import resource
from mcp_desk.base.errors import FileError, UsageError
from mcp_desk.base.one_window import Request
from mcp_desk.base.tasks import spawn
from mcp_desk.client.local import login_shell
from mcp_desk.client.protocol import sdk
from mcp_desk.desk import Desk
lazy from mcp_desk.ui.kit import theme
lazy from mcp_desk.ui.kit.bridge import watch
lazy from mcp_desk.ui.shell.arrivals import Application
lazy from mcp_desk.ui.shell.faults import report_faults
lazy from mcp_desk.ui.window import Window


def run(desk: Desk, request: Request) -> int:
    """Open the window, and in it the server or the file that is asked for."""
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise UsageError("There is no display to open the window on. `mcp-desk --help` lists what works without one.")
    gc.disable()  # start-up makes many objects and no garbage
    # A busy background thread holds the window up for this long each time that Qt calls into Python.
    sys.setswitchinterval(0.0005)
    import_qt()  # before any thread: it aborts if another import changes sys.modules meanwhile
    login_shell.ask(desk.dirs)
    app = Application()
    app.setApplicationName("MCP Desk")
    app.setDesktopFileName("mcp-desk")
    app.setWindowIcon(QIcon(str(resource("icons", "app.svg"))))
    app.setQuitOnLastWindowClosed(False)
    theme.install(app, desk.preferences.now().theme)

    async def main() -> None:
        window = Window(desk)
        report_faults(desk, window.banner)

        def follow_settings() -> None:
            values, fault = desk.preferences.reading()
            if fault:
                window.banner.say("warning", fault.message)
                return
            theme.choose(app, values.theme)
            if str(desk.preferences.path) in window.banner.text():  # it has been mended
                window.banner.hide()

        watch(desk.preferences.changed, window, follow_settings)
        follow_settings()
        window.show()
        app.deliver_to(window, request)
        spawn(login_shell.adopted(), "Asking the login shell for its PATH")
        with suppress(FileError):  # the window shows what is wrong with the library
            desk.connections.start_all(each for each in desk.library.servers().values() if each.options.autostart)
        # Beside the first paint if a server waits for it, and else while the user chooses one.
        pause = 0 if any(each.active for each in desk.connections) else 0.1
        loop.call_later(pause, lambda: spawn(sdk.loaded(), "Loading the SDK"))
        await _until_closed(window)

    loop = QEventLoop(app)
    asyncio.set_event_loop(loop)
    loop.set_default_executor(ThreadPoolExecutor(max_workers=256))  # stopping a server takes one for seconds
    with loop:
        session = loop.create_task(main())
        session.add_done_callback(lambda _: loop.stop())
        while not session.done():  # Qt leaves its loop when the system asks the app to quit; servers still have to stop
            loop.run_forever()
        session.result()
    logging.shutdown()
    return 0


def import_qt() -> None:
    """Without PySide's hook on every later import, for `from __feature__ import`, which we do not use.

    The hook reads each module's source, which is slow, and can break pydantic's import while that is half done.
    """
    plain_import = builtins.__import__
    import_module("PySide6.QtCore")
    builtins.__import__ = plain_import


async def _until_closed(window: Window) -> None:
    closed = asyncio.Event()
    window.closed.connect(closed.set)
    loop = asyncio.get_running_loop()
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: loop.call_soon(window.close))
    loop.call_later(2, _collect_from_now_on)
    await closed.wait()
    await wind_down(window.desk)


async def wind_down(desk: Desk) -> None:
    """Stop the servers and all background work, while the loop and the work's widgets are still there."""
    await desk.connections.stop_all()
    if rest := asyncio.all_tasks() - {asyncio.current_task()}:
        for task in rest:
            task.cancel()
        await asyncio.wait(rest, timeout=5)


def _collect_from_now_on() -> None:
    gc.freeze()
    gc.enable()
