"""Finding and reading hosts' files, and each host's dialect."""

import codecs
import subprocess
import sys
from dataclasses import replace

import pytest

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import FileError
from mcp_desk.hosts.cell import Cell
from mcp_desk.hosts.config import MAX_BYTES
from mcp_desk.hosts.hosts import Hosts
from mcp_desk.hosts.table import CLAUDE_DESKTOP, CURSOR
from mcp_desk.servers.concealing import concealed
from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.server import Server
from mcp_desk.servers.vault import REFERENCE

NOTES = Server("notes", sys.executable, ("-m", "notes"))
CONFIG = "Claude/claude_desktop_config.json"


@pytest.mark.parametrize(
    ("system", "folder"),
    [("macos", "Library/Application Support"), ("windows", "AppData/Roaming"), ("linux", ".config")],
)
def test_where_the_files_are(home, system, folder):
    dirs = Dirs(system, home, home, {})
    assert CLAUDE_DESKTOP.user_file(dirs) == home / folder / CONFIG
    assert CURSOR.user_file(dirs) == home / ".cursor/mcp.json"


def test_a_package_file_wins_but_is_never_made_beside_a_roaming_one(home):
    dirs = Dirs("windows", home, home, {})
    roaming = home / "AppData/Roaming" / CONFIG
    package = home / "AppData/Local/Packages/Claude_x/LocalCache/Roaming" / CONFIG
    roaming.parent.mkdir(parents=True)
    package.parent.mkdir(parents=True)
    assert CLAUDE_DESKTOP.user_file(dirs) == package
    roaming.touch()
    assert CLAUDE_DESKTOP.user_file(dirs) == roaming
    package.touch()
    assert CLAUDE_DESKTOP.user_file(dirs) == package


def test_found_servers_are_as_their_host_would_start_them(desk, home, claude, cursor):
    claude.write({"a": {"command": "first", "cwd": "/ignored"}})
    cursor.write(
        {
            "a": {"command": "second"},
            "b": {"command": "x", "args": ["${userHome}/b"], "env": {"K": "${env:KEY}"}},
            "r": {"url": "https://mcp.test/sse", "headers": {"H": "v"}},
        }
    )
    assert desk.hosts.found() == {
        "a": Server("a", "first"),
        "b": Server("b", "x", (f"{home}/b",), {"K": "${KEY}"}),
        "r": Server("r", transport="sse", url="https://mcp.test/sse", headers={"H": "v"}),
    }
    assert [host.id for host in desk.hosts.registered_in("a")] == ["claude-desktop", "cursor"]
    assert [cell.state for cell in desk.hosts.cells(Server("a", "first"))][:2] == ["registered", "differs"]


def test_a_bad_entry_or_file_never_hides_the_others(desk, claude, cursor):
    claude.write("{")
    bad = {"null": None, "empty": {}, "args": {"command": "x", "args": "-y"}, "url": {"url": "http://[", "headers": 1}}
    cursor.write(bad | {"port": {"command": "x", "env": {"PORT": 80}}, "good": {"command": "x"}})
    assert list(desk.hosts.found()) == ["port", "good"]
    assert len(desk.hosts.faults()) == 1 + len(bad)
    assert cursor.state(desk.server("port")) == "invalid"
    cursor.register(desk.server("port"))
    assert cursor.entries()["port"]["env"]["PORT"] == "80"
    assert cursor.entries().items() >= bad.items()


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ('{"mcpServers":{"a":{"command":"x"}', "line 1, column 35"),
        ('{"mcpServers": null}', "must be an object"),
        ('{"mcpServers": {"a": {},\n "\\u0061": {}}}', 'line 2, column 2: the key "a" is there twice'),
        pytest.param("{}".encode("utf-16"), "not UTF-8", id="utf-16"),
    ],
)
def test_a_bad_file_is_left_untouched(cursor, content, said):
    before = cursor.write(content)
    with pytest.raises(FileError, match=said):
        cursor.register(NOTES)
    assert cursor.path.read_bytes() == before
    assert cursor.state(NOTES) == "invalid"


def test_a_file_past_the_limit_is_refused(cursor):
    cursor.write("{}")
    with cursor.path.open("r+b") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(FileError, match="over 64 MiB"):
        cursor.register(NOTES)


@pytest.mark.parametrize("content", [None, "", " \n", "// none yet", "{}", '{"other": 1}'])
def test_an_empty_or_missing_file_is_fine(desk, cursor, content):
    if content is not None:
        cursor.write(content)
    assert desk.hosts.faults() == []
    cursor.register(NOTES)
    assert desk.hosts.found() == {"notes": NOTES}


def test_outside_and_own_changes_are_announced_once(desk, cursor):
    seen = []
    desk.hosts.refresh().join()
    desk.hosts.changed.listen(lambda: seen.append(list(desk.hosts.found())))
    cursor.write({"a": {"command": "x"}})
    desk.hosts.refresh().join()
    cursor.register(NOTES)
    desk.hosts.refresh().join()
    assert seen == [["a"], ["a", "notes"]]


def test_placeholders_stay_placeholders(claude, cursor, monkeypatch):
    monkeypatch.setenv("DEMO_KEY", "expanded-value")
    server = replace(NOTES, args=("${workspaceFolder}",), env={"K": "${DEMO_KEY}", "L": "${LEVEL:-info}"})
    assert "no defaults for variables, so ${LEVEL} must" in cursor.plan(server).asks[0].message
    assert "does not fill in variables" in claude.plan(server).asks[0].message
    for file in (claude, cursor):
        file.register(server)
        assert file.state(server) == "registered"
    assert cursor.entries()["notes"]["env"] == {"K": "${env:DEMO_KEY}", "L": "${env:LEVEL}"}
    assert cursor.entries()["notes"]["args"] == ["${workspaceFolder}"]
    assert claude.entries()["notes"]["env"] == server.env


def test_what_claude_desktop_cannot_express_is_said_first(home, claude, cursor):
    assert "cannot start a server in a chosen folder" in claude.plan(replace(NOTES, cwd=str(home))).asks[0].message
    remote = Server("r", transport="http", url="http://127.0.0.1:9001/mcp")
    assert "through MCP Desk’s bridge" in claude.register(remote).message
    cursor.register(remote)
    assert cursor.entries() == {"r": {"url": remote.url}}


def test_an_update_keeps_unknown_keys_and_the_hosts_own_spelling(desk, cursor):
    entry = {"timeout": 5, "command": sys.executable, "args": ["${userHome}/a"], "env": {"OLD": "1"}}
    cursor.write({"a": entry})
    before = desk.server("a")
    plan = cursor.plan(replace(before, args=(*before.args, "-v"), env={}))
    assert [ask.kind for ask in plan.asks] == ["replace"]
    desk.hosts.apply(plan)
    assert cursor.entries()["a"] == {"timeout": 5, "command": sys.executable, "args": ["${userHome}/a", "-v"]}


def test_another_host_is_only_a_row(desk, home, host_file):
    keys = {"command": "cmd", "args": "args", "env": "envs", "cwd": "cwd", "url": "uri"}
    dialect = replace(CURSOR.dialect, keys=keys, variable="{env:NAME}", off=("enabled", False))
    row = replace(CURSOR, id="other", dialect=dialect, user_files=lambda dirs: [dirs.home / "other.json"])
    other = host_file(Hosts(desk.dirs, desk.library, [row]), "other")
    server = replace(NOTES, env={"K": "${KEY}"}, cwd=str(home))
    other.register(server)
    entry = {"type": "stdio", "cmd": sys.executable, "args": ["-m", "notes"], "envs": {"K": "{env:KEY}"}}
    assert other.entries() == {"notes": entry | {"cwd": str(home)}}
    other.write({"notes": other.entries()["notes"] | {"enabled": False}})
    assert other.state(server) == "off"
    other.register(server)
    assert other.state(server) == "registered"


def test_claude_desktop_never_gets_a_bom_or_a_comment_and_cursor_keeps_its_own(desk, claude, cursor):
    for file in (claude, cursor):
        file.write(codecs.BOM_UTF8 + b'{\n  // mine\n  "mcpServers": {"a": {"command": "x"},}\n}')
    [fault] = desk.hosts.faults()
    assert "Claude Desktop cannot read" in fault.message and "line 2, column 3: a comment" in fault.message
    assert [ask.kind for ask in claude.plan(NOTES).asks] == ["repair"]
    claude.register(NOTES)
    cursor.register(NOTES)
    assert claude.path.read_bytes().startswith(b'{\n  "mcpServers"') and list(claude.entries()) == ["a", "notes"]
    assert cursor.path.read_bytes().startswith(codecs.BOM_UTF8 + b"{\n  // mine")
    assert desk.hosts.faults() == []


def test_reading_imports_nothing_that_only_writing_needs(cursor):
    cursor.write({"a": {"command": "x"}})
    code = (
        "import sys; from mcp_desk.desk import Desk, Dirs; print(*Desk(Dirs.of_this_machine()).hosts.found(),"
        "*{'psutil', 'filelock', 'difflib', 'mcp_desk.hosts.changes.planner'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["a"]


@pytest.mark.parametrize(
    ("value", "state"),
    [("YOUR_API_KEY", "differs"), ("mcp-desk-secret-ba9876543210", "differs"), ("a-plain-copy-1", "registered")],
)
def test_what_stands_where_the_library_has_a_secret(desk, value, state):
    desk.save(concealed(replace(NOTES, env={"API_KEY": "the-stored-key-1"}), Keychain(desk.dirs)))
    server, place = desk.library.servers()["notes"], desk.hosts.files.place("cursor")
    desk.hosts.apply(desk.hosts.plan.register([server], [place]))
    place.path.write_text(REFERENCE.sub(value, place.path.read_text()))
    assert Cell.of(server, desk.hosts.files.read(place)).state == state
