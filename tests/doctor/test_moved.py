import json

import pytest

from mcp_desk.servers.own_command import own_command


@pytest.mark.parametrize("by_name", [False, True])
def test_a_toolbox_of_a_moved_bundle_is_repaired(cli, home, by_name):
    old, tools, file = home / "Old", home / "tools", home / ".cursor/mcp.json"
    tools.mkdir()
    file.parent.mkdir()
    entry = (
        {"command": "mcp-desk.exe", "env": {"PATH": str(old)}} if by_name else {"command": str(old / "mcp-desk.exe")}
    )
    file.write_text(json.dumps({"mcpServers": {"box": {**entry, "args": ["serve", str(tools)]}}}))
    assert f"no longer at {old / 'mcp-desk.exe'}" in cli("doctor").stdout
    assert cli("doctor", "--fix").returncode == 0
    entry = json.loads(file.read_text())["mcpServers"]["box"]
    assert (entry["command"], tuple(entry["args"])) == own_command("serve", str(tools))
