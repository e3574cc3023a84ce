"""What is done in MCP Desk's window. This runs inside the program, and prints its figures as a line of JSON.

A time runs from just before the input event to the end of the first paint that holds the outcome.
Imports that the program does not need for its start are made inside the functions.
"""

import asyncio
import time

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication, QMainWindow, QWidget

LIMIT_S = 40
_PAINTS = (QEvent.Type.UpdateRequest, QEvent.Type.Expose)


def now():
    """Milliseconds, on a clock that all processes share."""
    return time.monotonic() * 1000


class User(QObject):
    """Sees each paint of the window and each freeze, and works the controls by their accessible names."""

    def __init__(self, window):
        super().__init__()
        self._window, self.desk = window, window.desk
        self._found = {}
        self._awaited = None
        self._ticked, self._freeze = now(), 0
        self._ticker = QTimer(self, interval=10, timerType=Qt.TimerType.PreciseTimer)
        self._ticker.timeout.connect(self._tick)
        self._ticker.start()
        window.installEventFilter(self)
        window.windowHandle().installEventFilter(self)

    def eventFilter(self, target, event):
        if not self._awaited or event.type() not in _PAINTS:
            return False
        holds, painted = self._awaited
        target.event(event)  # paints and flushes; Qt has no event for the end of that
        ended = now()
        if not painted.done() and holds():
            painted.set_result(ended)
        return True

    def _tick(self):
        last, self._ticked = self._ticked, now()
        self._freeze = max(self._freeze, self._ticked - last)

    def stop_ticking(self):
        self._ticker.stop()

    def forget_freezes(self):
        self._ticked, self._freeze = now(), 0

    async def longest_freeze(self):
        await asyncio.sleep(1)  # work that follows the outcome counts too
        self._tick()
        return self._freeze

    def find(self, name):
        if not (name in self._found and self._found[name].isVisible()):
            widgets = self._window.findChildren(QWidget)
            named = next((each for each in widgets if each.accessibleName() == name and each.isVisible()), None)
            if named is None:
                return None
            self._found[name] = named
        return self._found[name]

    def tool_count(self):
        tools = self.find("Tools")
        return tools.model().rowCount() if tools else 0

    def result_ends_with(self, mark):
        viewer = self.find("Result text") or self.find("Result JSON")
        return viewer is not None and mark in viewer.text()[-100:]

    async def paint_with(self, holds):
        """When the first paint ended after which `holds()` is true."""
        painted = asyncio.get_running_loop().create_future()
        self._awaited = holds, painted
        try:
            return await asyncio.wait_for(painted, LIMIT_S)
        finally:
            self._awaited = None

    async def timed(self, act, holds):
        input_events()
        began = now()
        act()
        return await self.paint_with(holds) - began

    def click(self, name):
        input_events().mouseClick(self.find(name), Qt.MouseButton.LeftButton)

    def click_tool(self, row):
        tools = self.find("Tools")
        middle = tools.visualRect(tools.model().index(row, 0)).center()
        input_events().mouseClick(tools.viewport(), Qt.MouseButton.LeftButton, pos=middle)

    def fill(self, name, text):
        field = self.find(name)
        field.setFocus()
        field.selectAll()
        input_events().keyClicks(field, text)

    async def open_tool(self, tool, field, text):
        """With the same pause as the Inspector gets."""
        await self.paint_with(self.tool_count)
        model = self.find("Tools").model()
        self.click_tool(next(row for row in range(model.rowCount()) if model.index(row, 0).data() == tool))
        self._window.update()
        await self.paint_with(lambda: self.find(field))
        self.fill(field, text)
        await asyncio.sleep(0.7)
        self.forget_freezes()

    def call(self, mark):
        return self.timed(lambda: self.click("Call"), lambda: self.result_ends_with(mark))


def input_events():
    from PySide6.QtTest import QTest

    return QTest


async def start(user, count):
    shown = await user.paint_with(lambda: user.tool_count() == int(count))
    return {"shown_at": shown, "freeze": await user.longest_freeze()}


async def memory(user, count):
    await user.paint_with(lambda: user.tool_count() == int(count))
    await asyncio.sleep(2)
    import psutil

    own = psutil.Process()
    helpers = [each for each in own.children(recursive=True) if "stress_server.py" not in " ".join(each.cmdline())]
    return {"mib": sum(each.memory_full_info().pss for each in (own, *helpers)) / 2**20}


async def call(user, count):
    from statistics import median

    await user.open_tool("echo", "text", "first")
    times = []
    for number in range(int(count)):
        user.fill("text", text := f"ping-{number}-end")
        await asyncio.sleep(0.25)
        times.append(await user.call(text))
    return {"ms": median(times), "freeze": await user.longest_freeze()}


async def tools(user, count):
    await user.paint_with(lambda: user.find("Start"))
    await asyncio.sleep(0.5)
    user.forget_freezes()
    listed = await user.timed(lambda: user.click("Start"), lambda: user.tool_count() == int(count))
    figures = {"ms": listed, "freeze": await user.longest_freeze()}
    field = user.find("Filter tools")
    field.setFocus()
    await asyncio.sleep(0.1)
    user.forget_freezes()
    key = await user.timed(lambda: input_events().keyClick(field, "4"), lambda: user.tool_count() < int(count))
    return figures | {"key_ms": key, "key_freeze": await user.longest_freeze()}


async def check_tab(user, count):
    """Every tool has changed since it was accepted."""
    await user.paint_with(lambda: user.tool_count() == int(count))
    await asyncio.sleep(1.5)
    page, figures = user._window.server_page, {}
    earlier = [offer.sent | {"description": "Before."} for offer in page.connection.catalog.listing("tools").offers]
    await asyncio.to_thread(user.desk.definitions.accept, page.server, earlier)
    del earlier

    def rows(name):
        return view.model().rowCount() if (view := user.find(name)) else 0

    def says(name, words):
        return (found := user.find(name)) and words in found.text()

    for step, act, holds in (
        ("ms", lambda: page.show_tab("Check"), lambda: says("Check status", f"{int(count):,} tools")),
        ("cost", lambda: user.find("Check views").setCurrentIndex(1), lambda: rows("Cost of tools") == int(count)),
        ("hide", lambda: user.click("Hide from hosts"), lambda: says("Saving", "Hiding 1 tool")),
        ("changes", lambda: user.find("Check views").setCurrentIndex(2), lambda: rows("Changes") == int(count)),
        ("copy", lambda: user.click("Copy documentation"), lambda: says("Notice", "Copied")),
        ("accept", lambda: user.click("Accept changes"), lambda: not rows("Changes")),
    ):
        user.forget_freezes()
        figures[step] = await user.timed(act, holds)
        figures[f"{step} freeze"] = await user.longest_freeze()
    return figures


async def suites(user, count):
    """The Tests tab with many saved calls, and the same from their file."""
    import subprocess
    import sys

    from mcp_desk.suites.saved import Expectations, SavedCall

    await user.paint_with(user.tool_count)
    page, count, file = user._window.server_page, int(count), user.desk.dirs.home / "tests.jsonc"
    texts = (f"ping-{number}" for number in range(count))
    calls = [SavedCall(text, "echo", {"text": text}, Expectations(contains=(text,), seconds=30)) for text in texts]
    user.desk.suites.merge("stress", calls)
    await asyncio.sleep(1)

    def says(name, words):
        return (found := user.find(name)) and words in found.text()

    def rename():
        user.fill("Test name", "renamed")
        input_events().keyClick(user.find("Test name"), Qt.Key.Key_Return)

    def export():
        from mcp_desk.ui.suites.tab import TestsTab

        page.findChild(TestsTab)._transfers()._export(file)

    figures = {}
    for step, act, holds in (
        ("ms", lambda: page.show_tab("Tests"), lambda: says("Tally", f"{count:,} tests")),
        ("edit", rename, lambda: user.find("Tests").model().index(0, 0).data() == "renamed"),
        ("run", lambda: user.click("Run all"), lambda: says("Tally", f"{count:,} passed")),
        ("export", export, lambda: says("Tests notice", "Exported")),
    ):
        user.forget_freezes()
        figures[step] = await user.timed(act, holds)
        figures[f"{step} freeze"] = await user.longest_freeze()
    began = now()
    command = [sys.executable, "-m", "mcp_desk", "test", file, "--server", "stress"]
    await asyncio.to_thread(subprocess.run, command, capture_output=True, check=True)
    return figures | {"command": now() - began}


async def flood(user, count):
    await user.open_tool("flood", "count", count)
    return {"ms": await user.call(f"sent {count}"), "freeze": await user.longest_freeze()}


async def big(user, megabytes):
    await user.open_tool("big", "megabytes", megabytes)
    return {"ms": await user.call("END-OF-BIG"), "freeze": await user.longest_freeze()}


async def forms(user, _):
    from functools import partial
    from statistics import median

    await user.paint_with(user.tool_count)
    await asyncio.sleep(0.7)
    user.forget_freezes()
    view, times = user.find("Tools"), {}
    for row in reversed(range(user.tool_count())):  # the first is open already, so it comes last
        index = view.model().index(row, 0)
        view.scrollTo(index)
        await asyncio.sleep(0.03)
        times[index.data()] = await user.timed(
            partial(user.click_tool, row), lambda index=index: view.currentIndex() == index
        )
    slowest = max(times, key=times.get)
    figures = {"ms": times[slowest], "median_ms": median(times.values()), "note": f"`{slowest}`, of {len(times)}"}
    return figures | {"freeze": await user.longest_freeze()}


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
    import re
    from functools import partial
    from pathlib import Path

    def counted(rows):
        table, amount = user.find("Traffic"), user.find("Traffic count")
        if not amount or amount.text() != (f"{rows:,} entries" if rows else ""):
            return False
        return newest_shown() if rows else not table and user.find("No traffic").text().startswith("Nothing")

    def newest_shown(more_than=0):
        rows = table.model() if (table := user.find("Traffic")) else None
        return rows and rows.rowCount() > more_than and rows.index(rows.rowCount() - 1, 0).data()

    async def step(name, act, holds):
        user.forget_freezes()
        figures[name] = await user.timed(act, holds)
        figures[f"{name} freeze"] = await user.longest_freeze()

    figures = {}
    await asyncio.sleep(1.5)
    user.forget_freezes()
    began = now()
    figures["open"] = await user.timed(partial(user._window.show_page, "Traffic"), newest_shown)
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
        await step(query, partial(enter, query), partial(counted, rows))
    await step("few", partial(enter, "tool:t7"), partial(counted, 1000))
    await step("newest", partial(enter, "method:notifications/message"), partial(newest_shown, 1000))
    return figures | {"mb": int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6}


async def discover(user, stage):
    from functools import partial

    def rows():
        return table.model().rowCount() if (table := user.find("Registry servers")) else 0

    def title():
        return shown.text() if (shown := user.find("Title")) else ""

    async def step(name, act, holds):
        user.forget_freezes()
        figures[name] = await user.timed(act, holds)
        figures[f"{name} freeze"] = await user.longest_freeze()

    figures = {}
    await asyncio.sleep(1.5)
    if stage == "fetch":
        began = now()
        await step("first", user._window.discover, rows)
        figures["fetch"] = await user.paint_with(lambda: rows() == 20_000) - began
        return figures | {"fetch freeze": await user.longest_freeze()}
    await step("open", user._window.discover, lambda: rows() == 20_000)
    table, field = user.find("Registry servers"), user.find("Search the registry")
    bar = table.verticalScrollBar()
    user.forget_freezes()
    jumps = [await user.timed(partial(bar.setValue, bar.maximum() * at // 100), lambda: True) for at in range(1, 101)]
    figures |= {"scroll": max(jumps), "scroll freeze": await user.longest_freeze()}
    await step("letter", partial(field.setText, "e"), lambda: table.current() is not None)
    await step("word", partial(field.setText, "postgres"), lambda: rows() == 4000)
    await step("choose", partial(table.selectRow, 3), lambda: title() == table.items[3].title)
    return figures


async def _listed(connections, count):
    async with asyncio.timeout(120):
        while sum(each.catalog.listing("tools").live for each in connections) < count:
            await asyncio.sleep(0.01)


async def crowd(user, count):
    began = time.monotonic()
    await user.paint_with(lambda: True)
    user.forget_freezes()
    await _listed(user.desk.connections, int(count))
    figures = {"ms": (time.monotonic() - began) * 1000, "freeze": await user.longest_freeze()}
    user.stop_ticking()  # that would be most of the work
    await asyncio.sleep(2)
    used = time.process_time()
    await asyncio.sleep(5)
    return figures | {"percent": (time.process_time() - used) / 5 * 100}


async def cycles(user, count):
    import gc

    import psutil

    desk, own = user.desk, psutil.Process()
    connection = desk.connections.of(desk.server("stress-0"))

    async def held_after(number):
        for _ in range(number):
            connection.start()
            await _listed([connection], 1)
            await connection.stop()
        await asyncio.sleep(1)
        gc.collect()
        handles = len(own.children(recursive=True)) + own.num_fds()
        # USS would also count the pages of Qt that other programs happen to stop sharing.
        return handles, sum(part.anonymous for part in own.memory_maps()) / 2**20, own.num_threads()

    before, after = await held_after(20), await held_after(int(count))  # imports and caches fill up at first
    return {name: late - early for name, early, late in zip(("handles", "mib", "threads"), before, after, strict=True)}


SCENARIOS = {each.__name__: each for each in (start, memory, call, tools, flood, big, forms, register, crowd, cycles)}
SCENARIOS["traffic"] = traffic
SCENARIOS["discover"] = discover
SCENARIOS["suites"] = suites
SCENARIOS["check-tab"] = check_tab


async def play(name, value):
    def shown():
        return [each for each in QApplication.topLevelWidgets() if isinstance(each, QMainWindow) and each.isVisible()]

    while not shown():
        await asyncio.sleep(0)
    [window] = shown()
    try:
        figures = await SCENARIOS[name](User(window), value)
    except Exception as error:
        figures = {"error": repr(error)}
    import json

    print(json.dumps(figures), flush=True)
    window.close()
