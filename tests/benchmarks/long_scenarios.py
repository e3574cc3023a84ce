"""Scenarios for what the window holds and uses over time."""

import asyncio
import gc
import json
import time


def _mib():
    """USS would also count the pages of Qt that other programs happen to stop sharing."""
    import psutil

    gc.collect()
    return sum(part.anonymous for part in psutil.Process().memory_maps()) / 2**20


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
    import psutil

    desk, own = user.desk, psutil.Process()
    connection = desk.connections.of(desk.server("stress-0"))

    async def held_after(number):
        for _ in range(number):
            connection.start()
            await _listed([connection], 1)
            await connection.stop()
        await asyncio.sleep(1)
        handles = len(own.children(recursive=True)) + own.num_fds()
        return handles, _mib(), own.num_threads()

    before, after = await held_after(20), await held_after(int(count))  # imports and caches fill up at first
    return {name: late - early for name, early, late in zip(("handles", "mib", "threads"), before, after, strict=True)}


async def hour(user, seconds):
    """For each second, a call from the form and ten messages of a host's, recorded as its launcher does."""
    from mcp_desk.traffic.redact import Redactor
    from mcp_desk.traffic.store import TrafficStore

    await user.open_tool("echo", "text", "first")
    store = TrafficStore(user.desk.dirs.data)
    run = store.open_run("stress-0", "Cursor", Redactor([]))

    async def held_after(span):
        for second in span:
            for number in range(second * 5, second * 5 + 5):
                asked = {"method": "tools/call", "params": {"name": "echo", "arguments": {"text": f"host {number}"}}}
                answer = {"result": {"content": [{"type": "text", "text": f"answer {number} " * 20}]}}
                run.sent(json.dumps({"jsonrpc": "2.0", "id": number} | asked).encode())
                run.received([json.dumps({"jsonrpc": "2.0", "id": number} | answer).encode()])
            user.fill("text", text := f"{second}.")
            await user.call(text)
            if second % 50 == 0:  # in a real hour, calls do not queue up for the disk
                await asyncio.wrap_future(user.desk.history.runs("stress-0", user.find("Tools").current()))
        freeze = await user.longest_freeze(3)
        held = _mib()
        user.forget_freezes()
        return held, freeze

    before, _ = await held_after(range(600))  # caches fill up at first
    after, freeze = await held_after(range(600, 600 + int(seconds)))
    store.close()
    return {"mib": after - before, "freeze": freeze, "rows": user.rows("Traffic")}
