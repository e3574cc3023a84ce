"""The launcher and the bridge in hosts' entries, and secrets out of their files."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcp_desk.base.errors import UsageError
from mcp_desk.desk import Desk
from mcp_desk.hosts.cell import Cell
from mcp_desk.hosts.live.recognising import launched
from mcp_desk.hosts.table import HOSTS
from mcp_desk.servers.concealing import concealed, references, revealed
from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.server import Server
from mcp_desk.servers.vault import conceal

PY, TOKEN = sys.executable, "fake-token-123456789"
NOTES = Server("notes", PY, ("-m", "notes"))
KEYED = replace(NOTES, env={"API_TOKEN": TOKEN})
WEB = Server("web", transport="http", url="http://127.0.0.1:9001/mcp")
each_host = pytest.mark.parametrize("host_id", [host.id for host in HOSTS])


def do(file, verb, *names, **options):
    return file.hosts.apply(getattr(file.hosts.plan.watching, verb)(names, [file.place], **options))


def kept(desk, server):
    desk.library.save(server := concealed(server, Keychain(desk.dirs)))
    return server


def test_undo_says_that_it_undid_the_start_of_watching(desk, host_file):
    file = host_file(desk.hosts, "cursor")
    file.write(json.dumps({"mcpServers": {"notes": {"command": PY}}}))
    do(file, "watch", "notes")
    assert desk.hosts.plan.undo().summary.startswith("Undid the change that started watching “notes” in Cursor")


@each_host
@settings(max_examples=4)
@given(
    args=st.lists(st.text("ab -é\"'\\#:", max_size=5) | st.sampled_from(["--", "${HOME}", "--name"]), max_size=4),
    crlf=st.booleans(),
    remote=st.booleans(),
)
def test_unwatch_restores_the_bytes_after_a_restart_and_another_edit(desk, host_file, host_id, args, crlf, remote):
    file = host_file(desk.hosts, host_id)
    host, server = file.place.host, replace(WEB, name="notes") if remote else replace(NOTES, args=tuple(args))
    if server.transport not in host.dialect.types:
        server = NOTES
    desk.library.remove("notes")
    text = host.editor.put("", (*host.servers_at, "notes"), host.dialect.write(server, None, {}))
    other = host.dialect.write(replace(NOTES, name="other"), None, {})
    file.write(text := text.replace("\n", "\r\n") if crlf else text)
    found = desk.hosts.found()["notes"]
    do(file, "watch", "notes")
    assert file.config.entry("notes").watched and file.state(found) == "registered"
    assert desk.hosts.found()["notes"] == found
    file.write(host.editor.put(file.config.text, (*host.servers_at, "other"), other))
    do(host_file(Desk(desk.dirs).hosts, host_id), "unwatch", "notes")
    assert file.path.read_bytes().decode() == host.editor.put(text, (*host.servers_at, "other"), other)


@pytest.mark.parametrize(
    ("host_id", "text"),
    [
        ("cursor", '{"mcpServers":{"notes":{"command":"\\u006eode"}}}'),
        (
            "cursor",
            '{"mcpServers": {"notes": {"command": "${userHome}\\/n", "args": [ // why\n "a", /* b */ "b",\n]}}}',
        ),
        ("zed", '{"context_servers": {"notes": {"command": {"path": "node", "args": [ ], "env": null}}}}'),
        ("cline", '{"mcpServers": {"notes": {"transport": {"type": "stdio", "command": "node"}}}}'),
        ("codex", "[mcp_servers.notes] # mine\ncommand = 'node' # it\n\n[mcp_servers.notes.env]\nA = '1'\n\n[x]\n"),
        ("codex", "[mcp_servers.notes]\ncommand = \"node\"\nargs = [\n  'a', # one\n  'b'\n]\n"),
        ("codex", "mcp_servers = { notes = { command = 'node', args = ['a'] } }\n"),
        ("codex", "[mcp_servers]\nnotes.command = 'node'\nb.command = 'b'\nnotes.args = [ 'a' ]\nc.command = 'c'\n"),
        ("codex", "[mcp_servers]\nnotes.command = 'node'\nb.command = 'b'\n"),
        ("codex", "[mcp_servers]\nnotes = {command='node'} # it\nb.command = 'b'\n"),
        ("goose", "extensions:\n  notes:\n    type: stdio # it\n    cmd: 'node'\n    args: [a,   b]\nx: 1\n"),
        ("goose", "extensions:\n  notes:\n    type: stdio\n    cmd: node\n"),
    ],
)
def test_an_entry_as_people_type_it_comes_back_exactly(desk, host_file, host_id, text):
    file = host_file(desk.hosts, host_id)
    before, server = file.write(text), desk.hosts.found()["notes"]
    do(file, "watch", "notes")
    assert file.config.entry("notes").watched and desk.hosts.found()["notes"] == server
    do(file, "unwatch", "notes")
    assert file.path.read_bytes() == before


def test_edits_made_to_a_watched_entry_outlast_unwatch(cursor):
    cursor.write({"notes": {"command": PY, "args": ["-V"], "env": {"A": "1"}}})
    do(cursor, "watch", "notes")
    assert cursor.entries()["notes"]["args"][-3:] == ["--", PY, "-V"]
    cursor.write(cursor.config.text.replace('"A": "1"', '"A": "2" /* mine */'))
    do(cursor, "unwatch", "notes")
    assert cursor.config.raw == {"notes": {"command": PY, "args": ["-V"], "env": {"A": "2"}}}
    assert "/* mine */" in cursor.config.text


def test_a_watched_entry_is_the_same_server_when_copied_renamed_updated_or_running(desk, cursor, claude):
    cursor.register(NOTES)
    do(cursor, "watch", "notes")
    entry = cursor.entries()["notes"]
    assert launched([entry["command"], *entry["args"]]) == [PY, *NOTES.args]
    claude.register(cursor.config.entry("notes").server)
    assert claude.entries()["notes"]["command"] == PY
    after = Server("diary", PY, ("-m", "diary"))
    desk.hosts.apply(desk.hosts.plan.update(NOTES, after))
    assert cursor.state(after) == "registered" and cursor.config.entry("diary").watched
    assert "notes" not in cursor.entries()["diary"]["args"]


def test_a_launcher_that_is_gone_is_invalid_until_repaired(cursor, home):
    cursor.register(NOTES)
    do(cursor, "watch", "notes")
    good = cursor.entries()
    cursor.write({"notes": good["notes"] | {"command": str(home / "gone" / Path(good["notes"]["command"]).name)}})
    assert "launcher is no longer at" in Cell.of(NOTES, cursor.config).problem
    do(cursor, "repair", "notes")
    assert cursor.entries() == good


@each_host
def test_a_secret_in_the_keychain_is_registered_through_the_launcher(desk, host_file, host_id):
    file, server = host_file(desk.hosts, host_id), kept(desk, KEYED)
    file.register(server)
    assert file.config.entry("notes").watched and file.state(server) == "registered"
    assert TOKEN not in file.config.text
    plan = desk.hosts.plan.watching.unwatch(["notes"], [file.place])
    assert [ask.kind for ask in plan.asks] == ["plain-secrets"]
    desk.hosts.apply(plan)
    assert file.config.entry("notes").server == KEYED and file.state(server) == "registered"


def test_plain_values_are_written_on_request_and_kept_out_of_the_history(desk, cursor):
    server = replace(NOTES, env={"WORD": conceal("an ordinary word", Keychain(desk.dirs))})
    desk.library.save(server)
    desk.hosts.apply(plan := cursor.plan(server))
    desk.hosts.apply(plan.offers["Write plain values instead"]())
    assert cursor.entries()["notes"]["env"] == {"WORD": "an ordinary word"}
    assert not cursor.config.entry("notes").watched
    desk.hosts.apply(desk.hosts.plan.undo())
    desk.hosts.apply(desk.hosts.plan.register([server], [cursor.place], plain=True))
    cursor.unregister("notes")
    assert not any("ordinary" in change.diff for change in desk.hosts.history.changes())


def test_a_reference_without_the_launcher_is_invalid_until_repaired(desk, cursor):
    server = kept(desk, KEYED)
    cursor.write({"notes": {"command": PY, "args": list(server.args), "env": server.env}})
    assert cursor.state(server) == "invalid"
    do(cursor, "repair", "notes")
    assert cursor.state(server) == "registered" and cursor.config.entry("notes").watched


@pytest.mark.parametrize("in_library", [True, False])
def test_moving_secrets_keeps_every_cell_registered(desk, cursor, claude, in_library):
    if in_library:
        desk.library.save(KEYED)
    claude.register(KEYED)
    desk.hosts.apply(plan := cursor.plan(KEYED))
    move = plan.offers["Move secrets to the keychain"]()
    assert not any(map(Keychain(desk.dirs).has, move.secrets))
    message = desk.hosts.apply(move).message
    assert "still hold the old file" in message and "still in Claude Desktop" in message
    desk.hosts.apply(move.offers["Move those too"]())
    own = desk.library.servers()["notes"]
    assert references(own) and revealed(own, Keychain(desk.dirs))[0] == KEYED
    assert [(file.state(own), TOKEN in file.config.text) for file in (cursor, claude)] == [("registered", False)] * 2


def test_another_secret_under_the_same_name_is_neither_lost_nor_taken_for_the_librarys(desk, cursor):
    own, theirs = kept(desk, KEYED), replace(NOTES, env={"API_TOKEN": "another-fake-987654"})
    cursor.register(theirs)
    assert [ask.kind for ask in cursor.plan(own).asks] == ["replace"]
    do(cursor, "move_secrets")
    assert revealed(cursor.config.entry("notes").server, Keychain(desk.dirs))[0] == theirs
    assert desk.library.servers()["notes"] == own


def test_what_the_host_fills_in_is_not_moved(desk, host_file):
    env = {"AUTH_TOKEN": "Bearer ${input:token}", "API_TOKEN": TOKEN}
    file = host_file(desk.hosts, "vscode").holding({"notes": {"command": PY, "env": env}})
    do(file, "move_secrets")
    assert file.config.raw["notes"]["env"]["AUTH_TOKEN"] == env["AUTH_TOKEN"] and TOKEN not in file.config.text


def test_claude_desktop_gets_a_bridge_and_never_a_url(desk, claude, cursor):
    claude.register(WEB)
    assert set(claude.entries()["web"]) == {"command", "args"} and not claude.config.entry("web").watched
    assert desk.library.servers() == desk.hosts.found() == {"web": WEB}
    cursor.register(claude.config.entry("web").server)
    assert cursor.entries() == {"web": {"url": WEB.url}}
    before = claude.path.read_bytes()
    do(claude, "watch", "web")
    assert claude.config.entry("web").watched and claude.state(WEB) == "registered"
    do(claude, "unwatch", "web")
    assert claude.path.read_bytes() == before
    desk.library.save(site := replace(WEB, name="site"), replacing="web")
    desk.hosts.apply(desk.hosts.plan.update(WEB, site))
    assert claude.entries()["site"]["args"][-1] == "site" and claude.state(site) == "registered"
    desk.library.remove("site")
    assert claude.state(desk.hosts.found()["site"]) == "invalid"


def test_the_bridge_never_serves_another_server_of_the_same_name(desk, claude):
    desk.library.save(replace(WEB, url="http://127.0.0.1:9002/mcp"))
    with pytest.raises(UsageError, match="other settings"):
        claude.register(WEB)


def test_a_secret_header_moves_behind_the_bridge(desk, cursor):
    cursor.register(replace(WEB, headers={"Authorization": f"Bearer {TOKEN}"}))
    do(cursor, "move_secrets", "web")
    assert cursor.config.entry("web").bridged and cursor.state(desk.server("web")) == "registered"
    assert TOKEN not in cursor.config.text + json.dumps(desk.server("web").to_json())


def test_the_command_line_asks_before_a_shared_launcher_and_before_plain_secrets(desk, cli, cursor, home):
    (project := home / "project").mkdir()
    kept(desk, KEYED)
    there = ("notes", "--host", "cursor", "--project", project)
    assert "Add --launcher" in cli("register", *there).stderr and not (project / ".cursor").exists()
    assert cli("register", *there, "--launcher").returncode == 0
    assert cli("register", *there[:3], "--plain-secrets").returncode == 0 and TOKEN in cursor.config.text
    assert cli("watch", *there[:3], "--move-secrets").returncode == 0 and TOKEN not in cursor.config.text
    assert json.loads(cli("list", "--json").stdout)[0]["watched"] == ["cursor"]
    assert "Add --plain-secrets" in cli("unwatch", *there[:3]).stderr
    assert cli("unwatch", *there[:3], "--plain-secrets").returncode == 0 and TOKEN in cursor.config.text
    assert cli("watch", "nothing", "--host", "cursor").returncode == 2
