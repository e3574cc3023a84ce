"""The scenario of the `pages` workload: one call, then every tab, every page and Ctrl+K.

A step's time runs to its first paint, or to the list or result; its freeze is watched until the program is at rest.
"""

import asyncio
import time
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QTabBar
from user import input_events

from mcp_desk.ui.server.page import TABS

_PAGES = ("Hosts", "Doctor", "Processes", "Traffic", "Settings")  # Discover would ask the registry


async def _step(user, name, act, holds=lambda: True):
    def acted():
        act()
        user.window.update()

    user.forget_freezes()
    took, used = await user.timed(acted, holds), 0
    while -used + (used := time.process_time()) > 0.02:
        freeze = await user.longest_freeze(0.1)
    user.figures[name] = took, freeze


async def _views(user, where, seen):
    """Turn to each tab of each bar that shows, and of those that then do."""
    for bar in user.window.findChildren(QTabBar):
        if bar.isVisible() and bar.accessibleName() not in seen:
            seen.add(bar.accessibleName())
            first = bar.currentIndex()
            for index in (*range(first + 1, bar.count()), *range(first + 1)):
                await _step(user, f"{where}, {bar.tabText(index)}", partial(bar.setCurrentIndex, index))
                await _views(user, where, seen)


async def _call(user, kind, size):
    def answered():
        return user.says("Outcome", "") and user.find("Outcome").text() not in ("", "Running") and user.find("Result")

    def call():
        user.click("Call")
        if user.find("Call anyway"):
            user.click("Call anyway")

    def paste(text):
        QApplication.clipboard().setText(text)
        user.find("text").setFocus()
        input_events().keyClick(user.find("text"), Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)

    await _step(user, "Start", partial(user.click, "Start"), user.tool_count)
    await _step(user, "Form", partial(user.click_tool, 1))
    if kind in ("line", "scripts"):
        await _step(user, "Paste", partial(paste, user.find("Tools").items[1].description))
    for number in range(size if kind == "history" else 0):
        user.fill("text", str(number))
        user.click("Call")
        await asyncio.sleep(0.02)
    await _step(user, "Call", call, answered)
    await _step(user, "Copy", partial(user.click, "Copy"))
    await _step(user, "History", partial(user.click, "History"))
    await _step(user, "Another tool", partial(user.click_tool, 0))
    await _step(user, "Form again", partial(user.click_tool, 1))


async def tour(user, value):
    kind, size = value.split()
    window, seen = user.window, {"Server tabs", "Kind of traffic"}
    window.show_server("odd")
    await asyncio.sleep(0.5)
    await _call(user, kind, int(size))
    await _views(user, "Tools", seen)
    for tab in (*TABS[1:], TABS[0]):
        await _step(user, tab, partial(window.server_page.show_tab, tab))
        await _views(user, tab, seen)
    for name in ("server-1", "server-2", "odd"):
        await _step(user, f"Turning to {name}", partial(window.show_server, name))
    await _step(user, "Ctrl+K", window.menus.jump)
    await _step(user, "A key in Ctrl+K", partial(input_events().keyClick, user.find("Go to"), "o"))
    user.find("Go to").window().close()
    for page in _PAGES:
        await _step(user, f"{page} page", partial(window.show_page, page))
        if page == "Traffic":
            await _step(user, "A message", lambda: user.find("Traffic").selectRow(user.rows("Traffic") - 1))
        await _views(user, page, seen)
    steps = user.figures
    slowest, stiffest = (max(steps, key=lambda name, at=at: steps[name][at]) for at in (0, 1))
    note = f"{slowest}; longest freeze: {stiffest}"
    return {"ms": steps[slowest][0], "freeze": steps[stiffest][1], "note": note, "steps": steps}
