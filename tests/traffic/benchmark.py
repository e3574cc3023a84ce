"""Times the store and the panel with a million messages: `python -m tests.traffic.benchmark`."""

import asyncio
import os
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import psutil
import qasync
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from mcp_desk.traffic.store import TrafficStore
from mcp_desk.ui.kit import theme
from mcp_desk.ui.traffic.panel import TrafficPanel
from tests.support import find
from tests.traffic.recording import call, note, reply, start

QUERIES = ("tool:t7", "status:error", "slower:5s", "method:ping", "host:cursor", "absent", "flood", "")


def fill(store):
    runs = [start(store, f"s{n}", ("Cursor", "MCP Desk")[n % 2], ["fake-123"]) for n in range(10)]
    notes = [note(f"line {n} of the flood") for n in range(900)]
    calls, replies = [call(n, f"t{n}") for n in range(50)], [reply(n, isError=n == 0) for n in range(50)]
    began = time.process_time()
    for run in runs * 100:
        run.received(notes)
        for line in calls:
            run.sent(line)
        run.received(replies)
    store.close()
    print(f"recording: {time.process_time() - began:.1f} s of CPU, {store.path.stat().st_size / 1e6:.0f} MB on disk")


async def measure(store):
    panel, steps, ticks = TrafficPanel(store), [], []
    panel.resize(880, 650)
    panel._feed.news.listen(lambda news: news.step and steps.append(news.step))
    clock = QTimer(interval=5, timeout=lambda: ticks.append(time.perf_counter()))

    async def timed(name, do, done=lambda: steps and not steps[-1].more):
        steps.clear()
        ticks[:] = [began := time.perf_counter()]
        cpu = time.process_time()
        do()
        while not done():
            await asyncio.sleep(0.002)
        took, cpu = time.perf_counter() - began, time.process_time() - cpu
        await asyncio.sleep(0.2)
        stall = max(later - earlier for earlier, later in pairwise(ticks))
        print(f"{name:<22}{took * 1000:6.0f} ms, CPU {cpu * 1000:5.0f} ms, longest pause {stall * 1000:4.0f} ms")

    clock.start()
    await timed("open", panel.show)
    for query in QUERIES:
        await timed(query or "no filter", lambda query=query: find(panel, "Filter traffic").setText(query))
    run, flood, model = start(store), [note(n) for n in range(20_000)], find(panel, "Traffic").model()
    rows = model.rowCount() + len(flood)
    await timed("20,000 notifications", lambda: run.received(flood), lambda: model.rowCount() == rows)
    await timed("one request", lambda: run.sent(call(1)))
    print(f"memory: {psutil.Process().memory_info().rss / 1e6:.0f} MB")
    long = reply(1, text="x" * (2**28 - 100))
    await timed("a reply of 256 MiB", lambda: run.received([long]))
    await timed(
        "showing it",
        lambda: find(panel, "Traffic").selectRow(rows),
        lambda: panel._detail and panel._detail._view.text(),
    )
    clock.stop()
    cpu = time.process_time()
    await asyncio.sleep(3)
    print(f"at rest: {(time.process_time() - cpu) / 3:.1%} of a core")
    store.close()


if __name__ == "__main__":
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    theme.install(QApplication([]))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        fill(traffic := TrafficStore(Path(folder)))
        qasync.run(measure(traffic))
