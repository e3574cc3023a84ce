"""Claude Code's own client connects through the launcher. Opt in as for tests/hosts/test_real_clients.py."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from mcp_desk.launcher.command import wrap
from tests.launcher.host import eventually, recorded

CLIENTS = os.environ.get("MCP_DESK_TEST_CLIENTS", "")


@pytest.mark.skipif(not CLIENTS, reason="MCP_DESK_TEST_CLIENTS does not name the clients' folder")
def test_claude_code_connects_and_is_recorded(desk, dirs, home):
    example = desk.example()
    command, args = wrap(example.command, example.args, name="example", host_id="claude-code", dirs=dirs)
    (home / ".claude.json").write_text(json.dumps({"mcpServers": {"example": {"command": command, "args": args}}}))
    client = ["unshare", "-n", "timeout", "60", str(Path(CLIENTS, "claude")), "mcp", "list"]
    env = {"HOME": str(home), "PATH": os.environ["PATH"]}
    done = subprocess.run(client, cwd=home, env=env, input="", capture_output=True, encoding="utf-8")
    assert re.search("example: .* Connected", done.stdout), done
    answered = eventually(lambda: [entry for entry in recorded(dirs) if entry.status == "ok"])
    assert answered[0].host == "Claude Code" and answered[0].method in ("initialize", "server/discover")
