"""The `traffic` workload: the window on a store of a million messages, from ten runs that took turns."""

import json
import shutil
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from samples import HERE

from mcp_desk.traffic.redact import Redactor
from mcp_desk.traffic.store import TrafficStore


def _message(**members):
    return json.dumps({"jsonrpc": "2.0", **members}, separators=(",", ":")).encode()


@cache
def million_stored():
    """Recorded once for all samples."""
    folder = TemporaryDirectory(prefix="mcp-desk-bench-")
    store = TrafficStore(Path(folder.name))
    runs = [store.open_run(f"s{n}", "MCP Desk" if n else "Cursor", Redactor(["fake-123"])) for n in range(10)]
    notes = [
        _message(method="notifications/message", params={"level": "info", "data": f"line {n} of the flood"})
        for n in range(900)
    ]
    calls = [_message(id=n, method="tools/call", params={"name": f"t{n}", "arguments": {}}) for n in range(50)]
    replies = [_message(id=n, result={"isError": n < 2}) for n in range(50)]
    for run in runs * 100:
        run.received(notes)
        for line in calls:
            run.sent(line)
        run.received(replies)
    store.close()
    return folder


def million_messages(home, _options):
    shutil.copytree(million_stored().name, home.folder / "mcp-desk")
    return home.figures(sys.executable, HERE / "driver.py", "traffic", "")
