"""The `launcher` workload. As a script, it plays a host to the stress server, with and without the launcher."""

import json
import subprocess
import sys
import time
from statistics import median

from samples import MCP_DESK, SERVER

DIRECT = (sys.executable, SERVER)
RELAYED = (MCP_DESK.with_name("mcp-desk-run"), "--name", "stress", "--home", "mcp-desk", "--", *DIRECT)


def launcher(home, _options):
    return home.figures(sys.executable, __file__)


def _ask(server, id_, method, **params):
    server.stdin.write(json.dumps({"jsonrpc": "2.0", "id": id_, "method": method, "params": params}).encode() + b"\n")
    server.stdin.flush()
    assert "result" in json.loads(server.stdout.readline())


def _session(command, calls):
    """Seconds to the first reply, seconds for each call, and resident bytes."""
    import psutil

    began = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        _ask(server, 0, "initialize", protocolVersion="2025-11-25", capabilities={})
        start, trips = time.perf_counter() - began, []
        for id_ in range(1, calls + 1):
            began = time.perf_counter()
            _ask(server, id_, "tools/call", name="echo", arguments={"text": "ping"})
            trips.append(time.perf_counter() - began)
        time.sleep(0.2 if calls else 0)  # until they are stored
        return start, trips, psutil.Process(server.pid).memory_info().rss


if __name__ == "__main__":
    added = [_session(RELAYED, 0)[0] - _session(DIRECT, 0)[0] for _ in range(9)]
    (_, direct, _), (_, relayed, memory) = _session(DIRECT, 2000), _session(RELAYED, 2000)
    trip = median(relayed) - median(direct)
    sizes = {"mb": _session(RELAYED, 20)[2] / 1e6, "burst_mb": memory / 1e6}
    print(json.dumps({"ms": median(added) * 1000, "trip_us": trip * 1e6, **sizes}))
