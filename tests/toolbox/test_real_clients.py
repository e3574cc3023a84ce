"""Others' clients use a toolbox. Opt in with MCP_DESK_TEST_INSPECTOR and MCP_DESK_TEST_CLIENTS, each a `.bin` folder.

They run with loopback only, which takes Linux and the right to `unshare -n`.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from mcp_desk.toolbox.command import toolbox_server
from tests.toolbox.served import write

OFFLINE = ("unshare", "-n", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", "timeout", "60")
SOURCE = """
    from mcp_desk.toolbox import tool
    print("noise")

    @tool
    def multiply(a: int, b: int) -> str:
        "Multiply two numbers."
        return f"The product is {a * b}."
"""


def program(variable, name):
    return Path(os.environ.get(variable) or pytest.skip(f"{variable} does not name the clients' folder"), name)


@pytest.fixture
def server(home, dirs):
    return toolbox_server("box", [write(home / "box", {"multiply.py": SOURCE})], dirs)


def output(home, *command):
    env = {"HOME": str(home), "PATH": os.environ["PATH"], "MCP_INSPECTOR_SECRET_STORE": "memory"}
    done = subprocess.run([*OFFLINE, *command], cwd=home, env=env, input="", capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_inspector_lists_and_calls(home, server):
    inspector = program("MCP_DESK_TEST_INSPECTOR", "mcp-inspector")
    entry = {"type": "stdio", "command": server.command, "args": server.args}
    (config := home / "mcp.json").write_text(json.dumps({"mcpServers": {"box": entry}}))
    words = (inspector, "--cli", "--config", config, "--server", "box", "--method")
    assert "Multiply two numbers." in output(home, *words, "tools/list")
    call = ("tools/call", "--tool-name", "multiply", "--tool-arg", "a=6", "b=7")
    assert "The product is 42." in output(home, *words, *call)


def test_claude_code_calls_a_registered_toolbox(home, desk, server):
    claude, name = program("MCP_DESK_TEST_CLIENTS", "claude"), "mcp__box__multiply"
    (home / ".claude.json").write_text("{}")
    desk.hosts.apply(desk.hosts.plan.register([server], [desk.hosts.files.place("claude-code")]))
    model = (sys.executable, Path(__file__).with_name("scripted_model.py"), name, '{"a": 6, "b": 7}')
    assert "The product is 42." in output(home, *model, claude, "-p", "Multiply.", "--allowedTools", name)
