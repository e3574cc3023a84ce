"""The `check` workload. As a script, it checks 5,000 tools in a thread, and sees how long another must wait."""

import gc
import json
import random
import sys
import tempfile
import time
from pathlib import Path

from samples import HERE, MCP_DESK

TOOLS = 5000


def check_core(home, _options):
    return home.figures(sys.executable, __file__)


def check_command(home, _options):
    (listed := home.folder / "tools.json").write_text(json.dumps(_tools()))
    home.run(MCP_DESK, "add", "many", "--", sys.executable, HERE.parent / "fixture_servers" / "listed.py", listed)
    return home.timed(MCP_DESK, "check", "many", expect="for 5,000 tools")


def _field(pick, depth=0):
    word, number = f"w{pick.getrandbits(40):x}", pick.randrange(1, 10**6)
    shapes = [
        {"type": "string"},
        {"type": "string", "minLength": number},
        {"type": "integer", "minimum": 0, "maximum": number, "default": number // 2},
        {"type": "string", "enum": [word, f"not-{word}"], "default": word},
        {"anyOf": [{"type": "string", "pattern": f"^{word}"}, {"type": "null"}], "default": None},
        {"$ref": "#/$defs/Id"},
    ]
    if depth < 2 and pick.random() < 0.2:
        shapes = [{"type": "array", "items": _object(pick, depth + 1, 3)}]
    return pick.choice(shapes) | {"description": f"What to use for {word}, as the list of {number} gives it."}


def _object(pick, depth, size):
    fields = {f"field_{pick.getrandbits(24):x}": _field(pick, depth) for _ in range(size)}
    return {"type": "object", "properties": fields, "required": list(fields)[:1]}


def _tools():
    """No two are alike, and they are about as large as those of real servers."""
    pick = random.Random(0)
    return [
        {
            "name": f"tool_{number}",
            "description": f"Does job {number}. " * 15,
            "inputSchema": _object(pick, 0, pick.randint(1, 10)) | {"$defs": {"Id": {"maximum": number}}},
        }
        for number in range(TOOLS)
    ]


def _timed(work):
    from mcp_desk.base.threads import in_thread

    began = last = time.perf_counter()
    outcome, longest = in_thread(work), 0
    while not outcome.done():
        time.sleep(0.002)
        longest, last = max(longest, time.perf_counter() - last), time.perf_counter()
    return outcome.result(), (last - began) * 1000, longest * 1000


def _measure(folder):
    from mcp_desk.check.cost import of_tools
    from mcp_desk.check.definitions import Definitions
    from mcp_desk.check.report import check
    from mcp_desk.servers.server import Server

    server, tools, definitions = Server("many", "many"), _tools(), Definitions(folder)
    definitions.meet(server, [tool | {"description": "Old."} for tool in tools[:100]] + tools[100:])
    gc.collect()
    (found, costs, changes), ms, freeze = _timed(
        lambda: (check(server, tools), of_tools(tools), definitions.changes(server, tools))
    )
    assert (found, len(costs), len(changes)) == ([], TOOLS, 100)
    return {"ms": ms, "freeze": freeze}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(_measure(Path(scratch))))
