"""The `toolbox` workload. As a script, it plays a host to a toolbox of 500 files, and edits one."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FILES = 500
SOURCE = '''from mcp_desk.toolbox import tool

print("imported")


@tool(read_only=True)
def {name}(text: str, times: int = 2) -> str:
    """Repeat a text.

    Args:
        text: What to repeat.
        times: How often.
    """
    return text * times
'''


def toolbox(home, _options):
    return home.figures(sys.executable, __file__)


def _ask(server, method, id_=1, **params):
    message = {"jsonrpc": "2.0", "method": method, "params": params} | ({"id": id_} if id_ else {})
    server.stdin.write(json.dumps(message).encode() + b"\n")
    server.stdin.flush()
    return id_ and json.loads(server.stdout.readline())["result"]


def _sdk():
    began = time.perf_counter()
    program = "import os, mcp.server.mcpserver; os._exit(0)"
    subprocess.run([sys.executable, "-c", program], check=True)
    return time.perf_counter() - began


def _measure(folder, log):
    for number in range(FILES):
        (folder / f"tool_{number}.py").write_text(SOURCE.format(name=f"tool_{number}"))
    sdk, began = _sdk(), time.perf_counter()
    command = [sys.executable, "-m", "mcp_desk", "serve", folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log) as server:
        host = {"name": "benchmark", "version": "1"}
        _ask(server, "initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=host)
        _ask(server, "notifications/initialized", None)
        assert len(_ask(server, "tools/list", 2)["tools"]) == FILES
        listed = time.perf_counter()
        (folder / "tool_7.py").write_text(SOURCE.format(name="renamed"))
        assert b"tools/list_changed" in server.stdout.readline()
        told = time.perf_counter()
        assert "renamed" in [tool["name"] for tool in _ask(server, "tools/list", 3)["tools"]]
    log.seek(0)
    reloaded = log.read().count(b"imported") - FILES
    return {"ms": (listed - began - sdk) * 1000, "reload_ms": (told - listed) * 1000, "reloaded": reloaded}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as stderr:
        print(json.dumps(_measure(Path(scratch), stderr)))
