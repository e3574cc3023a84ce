"""The makers' own clients read what we register. Opt in by naming their folder in MCP_DESK_TEST_CLIENTS.

They run with no network, which takes Linux and the right to `unshare -n`.
"""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from mcp_desk.servers.server import Server

CLIENTS = os.environ.get("MCP_DESK_TEST_CLIENTS", "")
pytestmark = pytest.mark.skipif(not CLIENTS, reason="MCP_DESK_TEST_CLIENTS does not name the clients' folder")

# It starts the example only if the host has handed over the variable that the entry names.
GUARD = (
    "import os, runpy, sys; assert os.environ['DEMO_KEY'] == 'a b'; "
    "del sys.argv[1:4]; runpy.run_module('mcp_desk.__main__', None, '__main__')"
)
REMOTE = Server("web", transport="http", url="http://127.0.0.1:9/mcp", headers={"Authorization": "Bearer ${DEMO_KEY}"})


@pytest.fixture
def start(desk, home):
    """Registers a local and a remote server in a host, and starts its client."""
    (project := home / "project").mkdir()
    (home / ".claude.json").write_text(json.dumps({"projects": {str(project): {"hasTrustDialogAccepted": True}}}))
    example = desk.example()
    local = Server("example", example.command, ("-c", GUARD, *example.args), {"DEMO_KEY": "${DEMO_KEY}"})
    env = {"HOME": str(home), "PATH": os.environ["PATH"], "GEMINI_CLI_TRUST_WORKSPACE": "true", "DEMO_KEY": "a b"}

    def start(host_id, program, *args, private=False):
        place = desk.hosts.files.private_place(host_id, project) if private else desk.hosts.files.place(host_id)
        desk.hosts.apply(desk.hosts.plan.register([local, REMOTE], [place]))
        command = ["unshare", "-n", "timeout", "60", str(Path(CLIENTS, program)), *args]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(command, cwd=project, env=env, encoding="utf-8", **pipes)

    return start


@pytest.mark.parametrize(
    ("host_id", "command", "success"),
    [
        ("claude-code", "claude mcp list", r"example: .* Connected"),
        ("gemini", "gemini mcp list", r"example: .* - Connected"),
        ("opencode", "opencode mcp list", r"example \S*connected"),
        ("copilot", "copilot mcp list --json", r'"example"'),
        ("cline", "cline config mcp --json", r'"name": ?"example"'),
    ],
)
def test_a_client_connects_to_or_lists_our_server(start, host_id, command, success):
    client = start(host_id, *command.split())
    output = client.communicate("")[0]
    assert client.returncode == 0 and re.search(success, output) and re.search(r"web\b", output), output
    assert "Invalid" not in output


def test_claude_code_connects_to_a_projects_private_server(start):
    assert re.search(
        "example: .* Connected", start("claude-code", "claude", "mcp", "list", private=True).communicate("")[0]
    )


def test_codex_connects_to_our_server(start):
    with start("codex", "codex", "app-server") as client:
        for message in (
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "0"}}},
            {"method": "initialized"},
            {"id": 2, "method": "mcpServerStatus/list", "params": {}},
        ):
            print(json.dumps(message), file=client.stdin, flush=True)
        messages = (json.loads(line) for line in client.stdout if line.startswith("{"))
        reply = next(message for message in messages if message.get("id") == 2)
    servers = {server["name"]: server for server in reply["result"]["data"]}
    assert servers["example"]["tools"] and "web" in servers
