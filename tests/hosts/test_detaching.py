"""`mcp-desk detach`."""

import sys
from dataclasses import replace

from mcp_desk.hosts.table import HOSTS
from mcp_desk.servers.concealing import concealed
from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.server import Options, Server

TOKEN = "fake-token-123456789"
NOTES = Server("notes", sys.executable, ("-m", "notes"))
WEB = Server("web", transport="http", url="http://127.0.0.1:9001/mcp")


def register(desk, servers, places):
    desk.hosts.apply(desk.hosts.plan.register(servers, places))


def watch(desk, places):
    desk.hosts.apply(desk.hosts.plan.watching.watch([], places))


def contents(places):
    return [place.path.read_bytes() for place in places]


def test_every_file_gets_its_bytes_back_in_one_change(desk, cli, home):
    files = desk.hosts.files
    (remembered := home / "remembered").mkdir()
    (changed := home / "changed").mkdir()
    files.settings.remember_project(remembered)
    places = [
        *(files.place(host.id) for host in HOSTS),
        files.place("cursor", remembered),
        files.place("vscode", changed),
    ]
    register(desk, [NOTES], places)
    register(desk, [WEB], [files.place("cursor")])
    before = contents(places)
    watch(desk, places)
    watched = contents(places)
    assert all(one != other for one, other in zip(before, watched, strict=True))
    assert "notes" in cli("detach", "--dry-run").stdout and contents(places) == watched
    done = cli("detach")
    assert done.returncode == 0 and contents(places) == before
    assert "sign in there if they need it: “web” (Cursor)" in done.stderr and "Uninstalling leaves" in done.stderr
    assert "No host’s file needs MCP Desk" in cli("detach").stderr
    assert cli("undo").returncode == 0 and contents(places) == watched


def test_secrets_are_written_out_only_when_asked(desk, cli, cursor):
    keyed = replace(NOTES, name="keyed", env={"API_TOKEN": TOKEN})
    servers = [concealed(each, Keychain(desk.dirs)) for each in (keyed, replace(WEB, headers={"X-Api-Key": TOKEN}))]
    for server in servers:
        desk.library.save(server)
    register(desk, [NOTES, *servers], [cursor.place])
    watch(desk, [cursor.place])
    done = cli("detach")
    assert done.returncode == 4 and "“keyed” (Cursor) and “web” (Cursor)" in done.stderr
    assert "--plain-secrets" in done.stderr and "2 secrets" in done.stderr
    assert [entry.watched for entry in cursor.config.entries.values()] == [False, True, True]
    dry = cli("detach", "--plain-secrets", "--dry-run")
    assert dry.stdout and TOKEN not in cursor.config.text + dry.stdout + dry.stderr
    assert cli("detach", "--plain-secrets").returncode == 0
    entries = cursor.entries()
    assert (entries["keyed"]["env"]["API_TOKEN"], entries["web"]["headers"]["X-Api-Key"]) == (TOKEN, TOKEN)
    assert "mcp-desk" not in cursor.config.text and "mcp_desk" not in cursor.config.text


def test_what_still_needs_mcp_desk_is_named(desk, cli, claude):
    desk.library.save(hiding := replace(NOTES, options=Options(hidden_tools=("delete",))))
    register(desk, [hiding, WEB, desk.example()], [claude.place])
    watch(desk, [claude.place])
    said = cli("detach").stderr
    for words in ("no such address: “web”", "uninstalled: “example”", "host again: “notes”"):
        assert words in said
    assert not any(entry.watched for entry in claude.config.entries.values()) and claude.config.entry("web").bridged


def test_a_projects_part_of_the_users_file_is_in_the_same_change(desk, cli, home):
    (project := home / "project").mkdir()
    places = [desk.hosts.files.place("claude-code"), desk.hosts.files.private_place("claude-code", project)]
    for place in places:
        register(desk, [NOTES], [place])
    before = contents(places)
    for place in places:
        watch(desk, [place])
    watched = contents(places)
    assert cli("detach", "--dry-run").stdout.count("@@ ") == 2 and contents(places) == watched
    assert cli("detach").returncode == 0 and contents(places) == before
    assert cli("undo").returncode == 0 and contents(places) == watched
    assert cli("detach").returncode == 0
    places[0].path.write_bytes(before[0].replace(b"{", b'{"numStartups": 2,', 1))
    assert cli("undo").returncode == 0 and b"numStartups" in places[0].path.read_bytes()
    assert all(desk.hosts.files.read(place).entry("notes").watched for place in places)


def test_a_broken_file_is_reported_only_if_it_may_name_us(desk, cli, cursor, claude, host_file):
    register(desk, [NOTES], places := [cursor.place, claude.place])
    watch(desk, places)
    host_file(desk.hosts, "vscode").write("{ broken")
    broken = claude.write(claude.config.text[:-5])
    done = cli("detach")
    assert done.returncode == 4 and claude.place.shown in done.stderr and "VS Code" not in done.stderr
    assert claude.path.read_bytes() == broken and not cursor.config.entry("notes").watched
