"""The `commands` workload: each command that does not connect, on a usual home and on a large one.

As a script, it fills a scratch home.
"""

import json
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from host_files import claude_json
from samples import HERE, MCP_DESK
from traffic import million_stored

from mcp_desk.base.preferences import Preferences
from mcp_desk.cli.commands import COMMANDS

sys.path.append(str(HERE.parent.parent))

HOSTS = ("claude-code", "cursor", "codex")
_NO_REGISTRY = "http://127.0.0.1:9"  # in case the setting is lost: a benchmark never asks the official one

# In this order, since each works on what the earlier ones left: its words, and what it must print.
STEPS = {
    "list": ("list", "server-3"),
    "hosts": ("hosts", "server-3"),
    "doctor": ("doctor --json", "[]"),
    "export": ("export server-3", "server_3"),
    "logs": ("logs --filter tool:t7", "t7"),
    "secrets": ("secrets --json", "[]"),
    "settings": ("settings", "registry"),
    "diagnostics": ("diagnostics", "Python"),
    "completion": ("completion bash", "mcp-desk"),
    "discover": ("discover", "weather"),
    "add": ("add added -- node added.js", ""),
    "import": ("import snippet.json --json", '"added"'),
    "new": ("new tools", ""),
    "register": ("register added --host claude-code", ""),
    "watch": ("watch added server-3 --host claude-code", ""),
    "unwatch": ("unwatch added --host claude-code", ""),
    "detach": ("detach", ""),
    "unregister": ("unregister added --host claude-code", ""),
    "undo": ("undo", ""),
    "remove": ("remove pasted", ""),
}


class Size(NamedTuple):
    """Called, it takes a sample with a figure for each step."""

    servers: int
    published: int
    large: bool

    def __call__(self, home, _options):
        from tests.fixture_servers.registry import FakeRegistry, many

        if self.large:
            (home.folder / ".claude.json").write_text(claude_json(10 * 2**20), encoding="utf-8")
            shutil.copytree(million_stored().name, home.folder / "mcp-desk")
        home.run(sys.executable, __file__, self.servers)
        snippet = {"mcpServers": {"pasted": {"command": "npx", "args": ["-y", "pasted-mcp"]}}}
        (home.folder / "snippet.json").write_text(json.dumps(snippet))
        with FakeRegistry(*many(self.published)) as registry:
            Preferences(home.folder / "mcp-desk").change(registry=registry.address)
            home.run(MCP_DESK, "discover", "--refresh", MCP_DESK_REGISTRY=_NO_REGISTRY)
            return {name: _ms(home, *step) for name, step in STEPS.items()}


usual_home = Size(10, 2000, large=False)
large_home = Size(200, 20_000, large=True)
"""Also with a 10 MB .claude.json and a million messages."""


def slowest_help(home, _options):
    times = {name: _ms(home, f"{name} --help", "usage") for name in COMMANDS}
    return {"ms": max(times.values()), "note": max(times, key=times.get)}


def _ms(home, words, expect):
    return home.timed(MCP_DESK, *words.split(), expect=expect, within=("env", f"MCP_DESK_REGISTRY={_NO_REGISTRY}"))[
        "ms"
    ]


def _fill(desk, count):
    from mcp_desk.servers.server import Server
    from mcp_desk.traffic.redact import Redactor

    assert desk.dirs.home == Path.cwd(), "this overwrites hosts' files, so it runs only in a scratch home"
    names = [f"server-{n}" if n < 10 or n % 3 != 1 else f"сервер-天気-{n}" for n in range(count)]
    servers = [Server(name, sys.executable, ("-m", f"server_{n}"), {"LEVEL": "info"}) for n, name in enumerate(names)]
    desk.save_all(servers)
    places = {place.host.id: place for place in desk.hosts.files.places()}
    for index, host in enumerate(HOSTS):
        desk.hosts.apply(desk.hosts.plan.register(servers[index :: len(HOSTS)], [places[host]]))
    run = desk.traffic.open_run("server-3", "Cursor", Redactor(()))
    for n in range(100):
        call = {"jsonrpc": "2.0", "id": n, "method": "tools/call", "params": {"name": f"t{n % 10}", "arguments": {}}}
        run.sent(json.dumps(call).encode())
        run.received([json.dumps({"jsonrpc": "2.0", "id": n, "result": {"content": []}}).encode()])
    run.close()


if __name__ == "__main__":
    from mcp_desk.base.dirs import Dirs
    from mcp_desk.desk import Desk

    with Desk(Dirs.of_this_machine()) as opened:
        _fill(opened, int(sys.argv[1]))
