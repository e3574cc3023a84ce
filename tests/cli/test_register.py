import json
import subprocess
import sys

import pytest

from mcp_desk.base.dirs import this_system
from mcp_desk.servers.commandline import split
from mcp_desk.servers.server import Server


@pytest.fixture
def file(desk):
    desk.library.save(Server("notes", sys.executable, ("-m", "notes"), {"API_TOKEN": "fake-123456"}))
    path = desk.hosts.files.place("cursor").path
    path.parent.mkdir()
    path.write_bytes(b'{\n  // mine\n  "mcpServers": {}\n}\n')
    return path


def test_register_unregister_and_undo(cli, file):
    before = file.read_bytes()
    dry = cli("register", "notes", "--host", "cursor", "--dry-run")
    assert '+"notes": {' in dry.stdout and "fake-123456" not in dry.stdout and file.read_bytes() == before
    done = cli("register", "notes", "--host", "cursor")
    assert (done.returncode, done.stdout) == (0, "") and "Registered “notes” in Cursor" in done.stderr
    registered = file.read_bytes()
    assert "already registered" in cli("register", "notes", "--host", "cursor").stderr
    assert cli("unregister", "notes", "--host", "cursor").returncode == 0 and file.read_bytes() == before
    assert cli("unregister", "notes", "--host", "cursor").returncode == 0
    assert cli("undo").returncode == 0 and file.read_bytes() == registered


def test_a_different_server_is_overwritten_only_with_replace(cli, file):
    file.write_text('{"mcpServers": {"notes": {"command": "theirs"}}}')
    refused = cli("register", "notes", "--host", "cursor")
    assert refused.returncode == 4 and "--replace" in refused.stderr and "theirs" in file.read_text()
    assert cli("register", "notes", "--host", "cursor", "--replace").returncode == 0
    assert "theirs" not in file.read_text()


def test_comments_leave_claude_desktops_file_only_with_repair(cli, desk, file):
    path = desk.hosts.files.place("claude-desktop").path
    path.parent.mkdir(parents=True)
    path.write_bytes(file.read_bytes())
    assert cli("register", "notes", "--host", "claude-desktop").returncode == 4
    assert cli("register", "notes", "--host", "claude-desktop", "--repair").returncode == 0
    assert list(json.loads(path.read_bytes())["mcpServers"]) == ["notes"]


def test_a_project_file_is_written_after_its_warning(cli, home, file):
    (home / "app").mkdir()
    done = cli("register", "notes", "--host", "cursor", "--project", "app")
    assert done.stderr.startswith("Warning: “notes” seems to hold a secret")
    assert "notes" in (home / "app/.cursor/mcp.json").read_text()


def test_a_broken_file_gives_its_place_and_exit_4(cli, file):
    file.write_text('{"mcpServers": {\n  "a": }')
    done = cli("register", "notes", "--host", "cursor")
    assert done.returncode == 4 and "line 2, column 8" in done.stderr


def test_many_servers_go_to_many_hosts_in_one_step_past_a_broken_one(cli, desk, file):
    desk.library.save(Server("web", transport="http", url="http://127.0.0.1:9001/mcp"))
    file.write_text("{")
    hosts = [word for host in ("cursor", "claude-desktop", "codex", "goose") for word in ("--host", host)]
    done = cli("register", "notes", "web", *hosts)
    assert done.returncode == 4 and "line 1, column 2" in done.stderr and "through MCP Desk’s bridge" in done.stderr
    listed = {server["name"]: server["hosts"] for server in json.loads(cli("list", "--json").stdout)}
    assert listed == {"notes": ["claude-desktop", "codex", "goose"], "web": ["claude-desktop", "codex", "goose"]}
    assert cli("unregister", "notes", "web", *hosts[4:]).returncode == 0
    assert [host.id for host in desk.hosts.registered_in("notes")] == ["claude-desktop"]
    assert [host.id for host in desk.hosts.registered_in("web")] == ["claude-desktop"]


def test_one_hosts_servers_are_copied_except_those_that_are_off(cli, desk):
    path = desk.hosts.files.place("kiro").path
    path.parent.mkdir(parents=True)
    entries = {"a": {"command": sys.executable}, "b": {"command": sys.executable, "disabled": True}, "c": {}}
    path.write_text(json.dumps({"mcpServers": entries}))
    done = cli("register", "--from", "kiro", "--host", "zed")
    assert done.returncode == 0 and "“b” is switched off" in done.stderr and "cannot use “c”" in done.stderr
    assert list(desk.hosts.files.read(desk.hosts.files.place("zed")).entries) == ["a"]


def test_list_shows_an_entry_that_differs(cli, file):
    file.write_text('{"mcpServers": {"notes": {"command": "theirs"}}}')
    assert "cursor (differs)" in cli("list").stdout


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (("register", "notes", "--host", "curser"), "Choose claude-desktop"),
        (("unregister", "note", "--host", "cursor"), "Did you mean “notes”"),
        (("register", "notes", "--host", "claude-desktop", "--project", "."), "no project files"),
        (("register", "notes", "--host", "cursor", "--project", "missing"), "does not exist"),
        (("register", "--host", "cursor"), "Name the servers"),
        (("register", "--from", "zed", "--host", "cursor"), "no servers to copy"),
        (("register", "x", "--from", "zed", "--host", "cursor"), "no server named “x”"),
        (("undo",), "no change to undo"),
    ],
)
def test_wrong_usage_gives_exit_2(cli, file, args, said):
    done = cli(*args)
    assert done.returncode == 2 and said in done.stderr


def test_unregistering_several_is_one_step(cli, desk, file):
    file.write_bytes(before := b'{"mcpServers": {"a": {"command": "x"}, "b": {"command": "y"}}}')
    assert "Removed “a” and “b”" in cli("unregister", "a", "b", "--host", "cursor").stderr
    assert set(desk.library.servers()) == {"notes", "a", "b"}
    assert cli("undo").returncode == 0 and file.read_bytes() == before
    desk.library.refresh()
    assert set(desk.library.servers()) == {"notes"}


def test_a_server_that_only_the_project_has_can_be_named(cli, home):
    (project := home / "work").mkdir()
    (project / ".mcp.json").write_text('{"mcpServers": {"own": {"command": "node", "args": ["./s.js"]}}}')
    assert cli("register", "own", "--host", "cursor", "--project", str(project)).returncode == 0
    assert "${workspaceFolder}/s.js" in (project / ".cursor/mcp.json").read_text()


@pytest.mark.parametrize(("scope", "written"), [((), "my app/.mcp.json"), (("--private",), ".claude.json")])
def test_the_hint_on_plain_secrets_is_for_the_file_that_was_written(cli, home, file, scope, written):
    (home / "my app").mkdir()
    said = cli("register", "notes", "--host", "claude-code", "--project", "my app", *scope).stderr
    assert "fake-123456" in (home / written).read_text()
    hint = split(said.split("`")[1], this_system())
    assert cli(*hint.args).returncode == 0 and "fake-123456" not in (home / written).read_text()


def test_in_one_log_a_message_follows_the_data_that_it_is_about(file):
    command = [sys.executable, "-Em", "mcp_desk", "register", "notes", "--host", "cursor", "--dry-run"]
    log = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8").stdout
    assert log.index('+"notes": {') < log.index("This was a dry run")
