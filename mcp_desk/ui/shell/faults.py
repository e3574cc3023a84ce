"""A fault of our own goes to a log file and a banner, never to a console that nobody sees."""

import asyncio
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QGuiApplication

from mcp_desk.desk import Desk
from mcp_desk.ui.kit.bridge import attempt, watch
from mcp_desk.ui.kit.notices import Banner
lazy from mcp_desk.diagnostics import diagnostics


def report_faults(desk: Desk, banner: Banner) -> None:
    def show(kind: str) -> None:
        log = desk.faults
        where = "It could not be logged." if log.unwritten else f"It is logged in {desk.dirs.short(log.path)}."
        message = f"MCP Desk met an unexpected error ({kind}), so the last step may not have finished. {where}"
        if banner.text() != message:  # or one that repeats would keep replacing the button
            banner.say("error", message, ("Copy diagnostics", partial(copy_diagnostics, desk, banner)))

    # Later, since the fault may be in the middle of painting or of changing this very banner.
    watch(desk.faults.happened, banner, lambda kind: QTimer.singleShot(0, banner, partial(show, kind)))
    desk.faults.catch()


def copy_diagnostics(desk: Desk, banner: Banner) -> None:
    def gather() -> str:
        return diagnostics(desk)

    async def copy() -> None:
        text = await asyncio.to_thread(gather)
        QGuiApplication.clipboard().setText(text)
        banner.say("ok", "Copied the diagnostics. They hold no secret, server name, command or address.", detail=text)

    attempt(copy(), banner.fail, banner)
