"""Scenarios for one page or tab at its fullest."""

import asyncio
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from user import input_events, now


async def check_tab(user, count):
    """Every tool has changed since it was accepted."""
    await user.paint_with(lambda: user.tool_count() == int(count))
    await asyncio.sleep(1.5)
    page, figures = user.window.server_page, user.figures
    earlier = [offer.sent | {"description": "Before."} for offer in page.connection.catalog.listing("tools").offers]
    await asyncio.to_thread(user.desk.definitions.accept, page.server, earlier)
    del earlier

    for step, act, holds in (
        ("ms", lambda: page.show_tab("Check"), lambda: user.says("Check status", f"{int(count):,} tools")),
        ("cost", lambda: user.find("Check views").setCurrentIndex(1), lambda: user.rows("Cost of tools") == int(count)),
        ("hide", lambda: user.click("Hide from hosts"), lambda: user.says("Saving", "Hiding 1 tool")),
        ("changes", lambda: user.find("Check views").setCurrentIndex(2), lambda: user.rows("Changes") == int(count)),
        ("copy", lambda: user.click("Copy documentation"), lambda: user.says("Notice", "Copied")),
        ("accept", lambda: user.click("Accept changes"), lambda: not user.rows("Changes")),
    ):
        await user.step(step, act, holds)
    return figures


async def suites(user, count):
    """The Tests tab with many saved calls, and the same from their file."""

    from mcp_desk.suites.saved import Expectations, SavedCall

    await user.paint_with(user.tool_count)
    page, count, file = user.window.server_page, int(count), user.desk.dirs.home / "tests.jsonc"
    texts = (f"ping-{number}" for number in range(count))
    calls = [SavedCall(text, "echo", {"text": text}, Expectations(contains=(text,), seconds=30)) for text in texts]
    user.desk.suites.merge("stress", calls)
    await asyncio.sleep(1)

    def rename():
        user.fill("Test name", "renamed")
        input_events().keyClick(user.find("Test name"), Qt.Key.Key_Return)

    def export():
        from mcp_desk.ui.suites.tab import TestsTab

        page.findChild(TestsTab)._transfers()._export(file)

    figures = user.figures
    for step, act, holds in (
        ("ms", lambda: page.show_tab("Tests"), lambda: user.says("Tally", f"{count:,} tests")),
        ("edit", rename, lambda: user.find("Tests").model().index(0, 0).data() == "renamed"),
        ("run", lambda: user.click("Run all"), lambda: user.says("Tally", f"{count:,} passed")),
        ("export", export, lambda: user.says("Tests notice", "Exported")),
    ):
        await user.step(step, act, holds)
    began = now()
    command = [sys.executable, "-m", "mcp_desk", "test", file, "--server", "stress"]
    await asyncio.to_thread(subprocess.run, command, capture_output=True, check=True)
    return figures | {"command": now() - began}


async def register(user, host):
    def click(said):
        user.forget_freezes()
        menu = user.find("Other hosts").menu()
        menu.aboutToShow.emit()
        action = next(action for action in menu.actions() if action.text().startswith(host))
        return user.timed(action.trigger, lambda: (notice := user.find("Notice")) and said in notice.text())

    await user.paint_with(user.tool_count)
    await asyncio.sleep(0.7)
    figures = {"ms": await click("Registered"), "freeze": await user.longest_freeze()}
    return figures | {"remove_ms": await click("Removed"), "remove_freeze": await user.longest_freeze()}


async def traffic(user, _):
    def counted(rows):
        table, amount = user.find("Traffic"), user.find("Traffic count")
        if not amount or amount.text() != (f"{rows:,} entries" if rows else ""):
            return False
        return newest_shown() if rows else not table and user.find("No traffic").text().startswith("Nothing")

    def newest_shown(more_than=0):
        rows = table.model() if (table := user.find("Traffic")) else None
        return rows and rows.rowCount() > more_than and rows.index(rows.rowCount() - 1, 0).data()

    figures = user.figures
    await asyncio.sleep(1.5)
    user.forget_freezes()
    began = now()
    figures["open"] = await user.timed(partial(user.window.show_page, "Traffic"), newest_shown)
    figures["open all"] = await user.paint_with(partial(counted, 950_000)) - began
    figures["open freeze"] = await user.longest_freeze()
    enter = user.find("Filter traffic").setText
    for query, rows in {
        "tool:t7": 1000,
        "slower:5s": 0,
        "status:error": 2000,
        "method:tools/*": 50_000,
        "host:cursor": 95_000,
        "method:notifications/message": 900_000,
        "host:desk": 855_000,
        "absent": 0,
        "flood": 900_000,
    }.items():
        await user.step(query, partial(enter, query), partial(counted, rows))
    await user.step("few", partial(enter, "tool:t7"), partial(counted, 1000))
    await user.step("newest", partial(enter, "method:notifications/message"), partial(newest_shown, 1000))
    await user.step("few", partial(enter, "tool:t7"), partial(counted, 1000))
    began, table = now(), user.find("Traffic")
    await user.timed(partial(enter, "method:notifications/message"), partial(counted, 900_000))
    table.scrollToTop()
    figures["oldest"] = await user.paint_with(lambda: table.model().index(0, 0).data()) - began
    figures["oldest freeze"] = await user.longest_freeze()
    return figures | {"mb": int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6}


async def discover(user, stage):
    def rows():
        return table.model().rowCount() if (table := user.find("Registry servers")) else 0

    def title():
        return shown.text() if (shown := user.find("Title")) else ""

    figures = user.figures
    await asyncio.sleep(1.5)
    if stage == "fetch":
        began = now()
        await user.step("first", user.window.discover, rows)
        figures["fetch"] = await user.paint_with(lambda: rows() == 20_000) - began
        return figures | {"fetch freeze": await user.longest_freeze()}
    await user.step("open", user.window.discover, lambda: rows() == 20_000)
    table, field = user.find("Registry servers"), user.find("Search the registry")
    bar = table.verticalScrollBar()
    user.forget_freezes()
    jumps = [await user.timed(partial(bar.setValue, bar.maximum() * at // 100), lambda: True) for at in range(1, 101)]
    figures |= {"scroll": max(jumps), "scroll freeze": await user.longest_freeze()}
    await user.step("letter", partial(field.setText, "e"), lambda: table.current() is not None)
    await user.step("word", partial(field.setText, "postgres"), lambda: rows() == 4000)
    await user.step("choose", partial(table.selectRow, 3), lambda: title() == table.items[3].title)
    return figures
