import json
import sys

import pytest

from mcp_desk.servers.server import Server


def hosts(cli, *args):
    return {host["id"]: host for host in json.loads(cli("hosts", "--json", *args).stdout)}


def test_installed_hosts_come_first_with_their_servers_or_fault(cli, home):
    for folder, name, text in (
        (".codex", "config.toml", '[mcp_servers.a]\ncommand = "x"\nenabled = false\n[mcp_servers.b]\n'),
        (".lmstudio", "mcp.json", "{"),
    ):
        (home / folder).mkdir()
        (home / folder / name).write_text(text)
    done = cli("hosts")
    rows = done.stdout.splitlines()[1:]
    assert rows[0].endswith("a (off), b (invalid)") and rows[1].startswith("lm-studio") and "not installed" in rows[2]
    assert len(rows) == 15 and "line 1, column 2" in done.stderr and "reject the whole file" in done.stderr
    assert hosts(cli)["codex"]["servers"][0] == {"name": "a", "off": True, "watched": False, "problem": ""}


def test_a_projects_files(cli, home):
    (home / "app").mkdir()
    listed = hosts(cli, "--project", "app")
    assert listed["vscode"]["file"] == str(home / "app/.vscode/mcp.json") and "goose" not in listed


def test_claude_codes_private_servers_of_a_project(cli, desk, home):
    (project := home / "app").mkdir()
    desk.library.save(Server("notes", sys.executable, (str(project / "srv.py"),)))
    assert cli("register", "notes", "--host", "claude-code", "--project", "app", "--private").returncode == 0
    [(folder, state)] = json.loads((home / ".claude.json").read_text())["projects"].items()
    assert (folder, state["mcpServers"]["notes"]["args"]) == (project.as_posix(), [str(project / "srv.py")])
    assert "notes" in cli("hosts", "--project", "app").stdout and "notes" not in cli("hosts").stdout
    assert cli("undo").returncode == 0 and not (home / ".claude.json").exists()


def test_a_path_and_a_custom_host_are_remembered(cli, home):
    assert "does not exist yet" in cli("hosts", "--set-path", "cursor", "wsl/mcp.json").stderr
    assert "the ID my-agent" in cli("hosts", "--add", "My Agent", "~/agent.toml", "--like", "codex").stderr
    listed = hosts(cli)
    assert (listed["cursor"]["file"], listed["my-agent"]["custom"]) == (str(home / "wsl/mcp.json"), True)
    cli("hosts", "--set-path", "cursor", "")
    cli("hosts", "--remove", "my-agent")
    listed = hosts(cli)
    assert listed["cursor"]["file"] == str(home / ".cursor/mcp.json") and "my-agent" not in listed


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (("--add", "A", "a.json"), "--like"),
        (("--add", "cursor", "a.json", "--like", "zed"), "exists already"),
        (("--remove", "zed"), "built in"),
        (("--set-path", "zed", "."), "is a folder"),
        (("--project", "missing"), "does not exist"),
    ],
)
def test_wrong_usage_gives_exit_2(cli, args, said):
    done = cli("hosts", *args)
    assert done.returncode == 2 and said in done.stderr
