"""What is done in MCP Desk's window. This runs inside the program, and prints its figures as a line of JSON.

Here is the work that the Inspector does too. Imports that the program does not need for its start are made inside the
functions, and so are the other files of scenarios.
"""

import asyncio
from importlib import import_module

from PySide6.QtWidgets import QApplication, QMainWindow
from user import User, input_events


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


def _scenario(name):
    files = map(import_module, (__name__, "page_scenarios", "long_scenarios", "tour"))
    return next(found for file in files if (found := getattr(file, name.replace("-", "_"), None)))


async def play(name, value):
    def shown():
        return [each for each in QApplication.topLevelWidgets() if isinstance(each, QMainWindow) and each.isVisible()]

    while not shown():
        await asyncio.sleep(0)
    [window] = shown()
    try:
        figures = await _scenario(name)(User(window), value)
    except Exception as error:
        figures = {"error": repr(error)}
    import json

    print(json.dumps(figures), flush=True)
    window.close()
