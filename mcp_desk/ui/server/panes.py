"""The tabs that only need a server's connection, and how each is built. None is imported before it is shown."""

from collections.abc import Callable

from mcp_desk.desk import Desk
from mcp_desk.ui.kit.layout_memory import LayoutMemory
from mcp_desk.ui.process.meter import Meter
lazy from mcp_desk.ui.check.tab import CheckTab
lazy from mcp_desk.ui.process.console import Console
lazy from mcp_desk.ui.process.tab import ProcessTab
lazy from mcp_desk.ui.server.page import ServerPage
lazy from mcp_desk.ui.suites.tab import TestsTab


def _check(page: ServerPage, desk: Desk, memory: LayoutMemory, meter: Meter) -> CheckTab:
    return CheckTab(
        desk,
        memory,
        page.check.checker,
        page.watching.choices,
        start=page.start,
        open_tool=page.open_tool,
        copy_documentation=page.copy_documentation,
    )


def _tests(page: ServerPage, desk: Desk, memory: LayoutMemory, meter: Meter) -> TestsTab:
    return TestsTab(desk, memory, start=page.start, open_call=page.open_call)


def _process(page: ServerPage, desk: Desk, memory: LayoutMemory, meter: Meter) -> ProcessTab:
    return ProcessTab(desk, meter)


def _console(page: ServerPage, desk: Desk, memory: LayoutMemory, meter: Meter) -> Console:
    return Console(page.start)


PANES: dict[str, Callable[[ServerPage, Desk, LayoutMemory, Meter], CheckTab | TestsTab | ProcessTab | Console]] = {
    "Check": _check,
    "Tests": _tests,
    "Process": _process,
    "Console": _console,
}
