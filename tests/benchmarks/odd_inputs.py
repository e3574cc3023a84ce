"""The `pages` workload: homes that are large in one way each, for tour.py to go through."""

import json
import sys

from samples import HERE, Failed

from mcp_desk.traffic.redact import Redactor
from mcp_desk.traffic.store import TrafficStore

INPUTS = {
    "servers": ("{:,} servers, each in two hosts", 20),
    "deep": ("a schema {} deep", 6),
    "wide": ("a schema of {:,} fields", 200),
    "enum": ("an enum of {:,} values", 1000),
    "line": ("a line of {:,} kB as description, argument, result and stderr", 500),
    "scripts": ("{:,} phrases of CJK, Arabic and emoji in those places", 100),
    "paged": ("a list in {:,} pages", 200),
    "resources": ("{:,} resources", 500),
    "table": ("a table of {:,} rows", 10_000),
    "store": ("{:,} calls in the traffic store", 50_000),
    "history": ("{:,} earlier runs", 20),
}
"""What each is called, and its usual size."""


def _record(folder, calls):
    store = TrafficStore(folder)
    run = store.open_run("odd", "Cursor", Redactor([]))
    for first in range(0, calls, 500):
        numbers = range(first, first + 500)
        for n in numbers:
            run.sent(b'{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"t%d"}}' % (n, n % 300))
        run.received([b'{"jsonrpc":"2.0","id":%d,"result":{"content":[]}}' % n for n in numbers])
    store.close()


def toured(kind, size):
    def sample(home, _options):
        data = home.folder / "mcp-desk"
        data.mkdir()
        start = {"command": sys.executable, "args": [str(HERE / "odd_server.py"), kind, str(size)]}
        names = ["odd", *(f"server-{number}" for number in range(1, size if kind == "servers" else 3))]
        (data / "servers.json").write_text(json.dumps({"version": 1, "servers": [start | {"name": n} for n in names]}))
        for file in (home.folder / ".cursor/mcp.json", home.folder / ".claude.json"):
            file.parent.mkdir(exist_ok=True)
            file.write_text(json.dumps({"mcpServers": dict.fromkeys(names, start)}))
        if kind == "store":
            _record(data, size)
        figures = home.figures(sys.executable, HERE / "driver.py", "tour", f"{kind} {size}")
        if (faults := data / "faults.log").exists():
            raise Failed(f"the window met a fault: {faults.read_text().strip()[-600:]}")
        return figures

    return sample
