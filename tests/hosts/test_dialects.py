"""Each host's way to spell a server: what we write, what we read, and what is said first."""

import codecs
import json
import sys
from dataclasses import replace

import pytest

from mcp_desk.base.errors import UsageError
from mcp_desk.hosts.cell import Cell
from mcp_desk.hosts.entries.diffs import secrets_in
from mcp_desk.hosts.table import HOSTS
from mcp_desk.servers.server import Server
from tests.support import posix_only

PY, URL = sys.executable, "http://127.0.0.1:9001/mcp"
LOCAL = Server("s", PY, ("-V",), {"A": "1", "KEY": "${KEY}"})
REMOTE = Server("s", transport="http", url=URL, headers={"Authorization": "Bearer ${T}", "X-Id": "${ID}", "V": "1"})


def basic(key="${KEY}", **more):
    return {"command": PY, "args": ["-V"], "env": {"A": "1", "KEY": key}, **more}


def web(spelling="${%s}", key="url", **more):
    return {
        key: URL,
        "headers": {"Authorization": "Bearer " + spelling % "T", "X-Id": spelling % "ID", "V": "1"},
        **more,
    }


GOOSE = {"name": "s", "enabled": True, "description": "", "timeout": 300}
WRITTEN = {
    "claude-desktop": (basic(), None),
    "cursor": (basic("${env:KEY}", type="stdio"), web("${env:%s}")),
    "claude-code": (basic(type="stdio"), web(type="http")),
    "vscode": (basic("${env:KEY}", type="stdio"), web("${env:%s}", type="http")),
    "copilot": (basic(type="stdio"), web(type="http")),
    "codex": (
        basic(env={"A": "1"}, env_vars=["KEY"]),
        {"url": URL, "http_headers": {"V": "1"}, "env_http_headers": {"X-Id": "ID"}, "bearer_token_env_var": "T"},
    ),
    "gemini": (basic(), web(key="httpUrl")),
    "antigravity": (basic(), web(key="serverUrl")),
    "devin": (basic("${env:KEY}"), web("${env:%s}", transport="http")),
    "zed": (basic(), web()),
    "cline": (basic("${env:KEY}"), web("${env:%s}", type="streamableHttp")),
    "kiro": (basic(), web()),
    "opencode": (
        {"type": "local", "command": [PY, "-V"], "environment": {"A": "1", "KEY": "{env:KEY}"}},
        web("{env:%s}", type="remote"),
    ),
    "goose": (
        GOOSE | {"type": "stdio", "cmd": PY, "args": ["-V"], "envs": {"A": "1"}, "env_keys": ["KEY"]},
        GOOSE | web(key="uri", type="streamable_http", env_keys=["T", "ID"]),
    ),
    "lm-studio": (basic(), web()),
}
NO_VARIABLES = {"claude-desktop", "antigravity", "zed", "lm-studio"}
each_host = pytest.mark.parametrize("host_id", [host.id for host in HOSTS])


@pytest.fixture
def of(desk, host_file):
    return lambda host_id, entries=None, project=None: host_file(desk.hosts, host_id, project).holding(entries)


def said(file, server):
    return " ".join(ask.message for ask in file.plan(server).asks)


@each_host
def test_what_is_written_is_exact_and_reads_back_as_the_same_server(of, host_id):
    file = of(host_id)
    for server, entry in zip((LOCAL, REMOTE), WRITTEN[host_id], strict=True):
        if entry:
            assert ("does not fill in variables" in said(file, server)) == (host_id in NO_VARIABLES)
            file.register(server)
            assert file.config.raw == {"s": entry}
            assert (file.config.entry("s").server, file.state(server)) == (server, "registered")


@each_host
def test_a_remote_entry_becomes_local_with_nothing_left_over(of, host_id):
    file = of(host_id, {"s": WRITTEN[host_id][1] or web()})
    file.register(LOCAL)
    assert file.config.raw == {"s": WRITTEN[host_id][0]}


@each_host
def test_sse_is_written_or_bridged(of, host_id):
    file, server = of(host_id), Server("s", transport="sse", url="http://127.0.0.1:9001/events")
    if host_id in ("claude-desktop", "codex", "zed", "goose"):
        file.register(server)
        assert file.config.entry("s").bridged and file.state(server) == "registered"
    else:
        file.register(server)
        assert file.state(server) == "registered"


@each_host
def test_a_folder_is_written_in_full_or_said_to_be_lost(of, home, host_id):
    file, server = of(host_id), Server("s", PY, cwd="~/work")
    warned = "chosen folder" in said(file, server)
    file.register(server)
    assert file.config.raw["s"].get("cwd") == (None if warned else str(home / "work"))
    assert file.state(server) == "registered"


@each_host
def test_the_off_switch(desk, of, host_id):
    file = of(host_id)
    file.register(LOCAL)
    if host_id in ("codex", "antigravity", "devin", "zed", "cline", "kiro", "opencode", "goose"):
        for on, state in ((False, "off"), (True, "registered")):
            desk.hosts.apply(desk.hosts.plan.switch("s", file.place, on))
            assert file.state(LOCAL) == state
        assert not desk.hosts.plan.switch("s", file.place, True).edits
    else:
        with pytest.raises(UsageError, match="no off switch"):
            desk.hosts.plan.switch("s", file.place, False)


def test_switches_kept_in_other_files_are_read(desk, home, of):
    (project := home / "app").mkdir()
    server = Server("Notes", "x")
    for host_id, scope, path, content in (
        ("copilot", None, ".copilot/settings.json", {"disabledMcpServers": ["Notes"]}),
        ("gemini", None, ".gemini/mcp-server-enablement.json", {"notes": {"enabled": False}}),
        ("claude-code", project, ".claude.json", {"projects": {str(project): {"disabledMcpServers": ["Notes"]}}}),
    ):
        file = of(host_id, {"Notes": {"command": "x"}}, scope)
        assert file.state(server) == "registered"
        (home / path).write_text(json.dumps(content))
        assert file.state(server) == "off" and "Switch it on in" in file.register(server).message


@pytest.mark.parametrize(
    ("host_id", "entry", "server"),
    [
        ("zed", {"command": {"path": "x", "args": ["a"], "env": None}, "settings": {}}, Server("s", "x", ("a",))),
        ("cline", {"transport": {"type": "stdio", "command": "x"}}, Server("s", "x")),
        ("cline", {"url": URL}, Server("s", transport="sse", url=URL)),
        ("devin", {"serverUrl": URL}, Server("s", transport="http", url=URL)),
        ("gemini", {"url": URL}, Server("s", transport="http", url=URL)),
        ("gemini", {"command": "x", "env": {"K": "$K"}}, Server("s", "x", env={"K": "${K}"})),
        ("copilot", {"type": "local", "command": "x", "tools": ["*"]}, Server("s", "x")),
        ("vscode", {"command": "x", "env": {"K": "${input:k}"}}, Server("s", "x", env={"K": "${input:k}"})),
        ("goose", {"type": "stdio", "cmd": "x", "args": [], "envs": {}, "cwd": None}, Server("s", "x")),
    ],
)
def test_other_spellings_are_read_and_can_be_updated(of, host_id, entry, server):
    file = of(host_id, {"s": entry})
    assert (file.config.entry("s").server, file.state(server)) == (server, "registered")
    changed = replace(server, url=f"{URL}2") if server.remote else replace(server, command=PY)
    assert Cell.of(changed, file.config).held == server and "\n+" in Cell.of(changed, file.config).diff
    file.register(changed)
    assert file.config.entry("s").server == changed


@pytest.mark.parametrize(
    ("host_id", "entry", "problem"),
    [
        ("claude-code", {"url": URL}, '"type" must be "http"'),
        ("cline", {"type": "http", "url": URL}, '"type" must be "streamableHttp"'),
        ("opencode", {"command": "x", "args": []}, "must be a list"),
        ("opencode", {"command": ["x"]}, '"type" must be "local"'),
        ("codex", {"url": URL, "env": {"A": "1"}}, "cannot stand beside"),
        ("codex", {"command": "x", "env": {"A": 1}}, "text in quotes"),
        ("goose", {"type": "STDIO", "cmd": "x"}, '"type" must be "stdio"'),
        ("goose", {"type": "sse", "uri": URL}, "no URL of this kind"),
    ],
)
def test_an_entry_that_the_host_refuses_is_invalid_until_replaced(of, host_id, entry, problem):
    file = of(host_id, {"s": entry})
    assert problem in Cell.of(REMOTE, file.config).problem
    file.register(REMOTE)
    assert file.config.raw["s"].keys() <= WRITTEN[host_id][1].keys() and file.state(REMOTE) == "registered"


@pytest.mark.parametrize(
    ("host_id", "entry"),
    [("goose", {"type": "builtin", "name": "s"}), ("zed", {"settings": {}}), ("opencode", {"enabled": False})],
)
def test_what_is_no_server_is_left_alone(desk, of, host_id, entry):
    file = of(host_id, {"s": entry})
    assert (desk.hosts.found(), desk.hosts.faults(), file.unregister("s").change) == ({}, [], None)
    with pytest.raises(UsageError, match="something of its own"):
        file.register(LOCAL)


@pytest.mark.parametrize(
    ("host_id", "fields", "warning"),
    [
        ("gemini", {"args": ("pa$sword",)}, "“$” before a word"),
        ("opencode", {"args": ("{env:X}",)}, "“{env:” before a word"),
        ("opencode", {"args": ("{file:x}",)}, "file’s content"),
        ("cursor", {"env": {"K": "${input:k}"}}, "another host’s placeholder"),
        ("vscode", {"env": {"K": "${input:k}"}}, 'an item in "inputs"'),
        ("claude-code", {"args": ("${workspaceFolder}",)}, "another host’s placeholder"),
        ("codex", {"env": {"K": "${OTHER}"}}, "${OTHER} as written"),
        ("codex", {"name": "a b.c"}, "may not take the name"),
        ("goose", {"args": ("${X}",)}, "${X} as written"),
        ("goose", {"env": {"PATH": "/opt"}}, "does not let an entry set PATH"),
    ],
)
def test_what_would_go_wrong_is_said_first(of, host_id, fields, warning):
    file, server = of(host_id), replace(Server("s", PY), **fields)
    assert warning in said(file, server)
    file.register(server)
    assert file.state(server) == "registered"


@each_host
def test_secrets_are_masked_and_the_names_of_variables_are_none(of, host_id):
    local = Server("s", PY, ("--token", "fake-111111"), {"API_KEY": "fake-222222", "MY_TOKEN": "${MY_TOKEN}"})
    remote = replace(REMOTE, headers={"Cookie": "fake-333333", "Authorization": "Bearer ${MY_TOKEN}"})
    for server in (local, remote) if WRITTEN[host_id][1] else (local,):
        plan = of(host_id).plan(server)
        assert "fake-" not in plan.diff
        assert all(secret.startswith("fake-") for secret in secrets_in(plan.edits[0].after.raw))


def test_copilot_takes_no_folder_from_a_project(of, home):
    assert "chosen folder" in said(of("copilot", project=home), Server("s", "x", cwd="/srv"))


@posix_only
def test_a_copy_with_a_full_path_does_not_make_its_original_differ(desk, of, home, monkeypatch):
    (home / "npx").touch(0o700)
    monkeypatch.setenv("PATH", str(home))
    cursor = of("cursor", {"s": {"command": "npx", "args": ["pkg"]}})
    assert "its own search path must have" in said(of("goose"), desk.server("s"))
    of("claude-desktop").register(desk.server("s"))
    assert "PATH" in desk.server("s").env and cursor.state(desk.server("s")) == "registered"


def test_a_reserved_name_is_refused(of):
    with pytest.raises(UsageError, match="Rename the server"):
        of("claude-code").register(replace(LOCAL, name="workspace"))


def test_gemini_keeps_its_comments_and_loses_what_stops_it(of):
    file = of("gemini")
    file.write(codecs.BOM_UTF8 + b'{\n  // mine\n  "ui": [1,],\n  "mcpServers": {},\n}')
    assert "line 3, column 11: a trailing comma" in file.config.hazard
    file.register(LOCAL)
    assert file.path.read_bytes().startswith(b'{\n  // mine\n  "ui": [1],\n') and not file.config.hazard


def test_a_found_relative_path_and_env_file_are_reported_not_guessed(desk, of):
    of("cursor", {"s": {"command": PY, "args": ["./srv.py"], "envFile": ".env"}})
    zed, server = of("zed"), desk.server("s")
    assert "./srv.py" in said(zed, server) and "the variables in .env" in said(zed, server)
    zed.register(server)
    assert zed.config.raw["s"] == {"command": PY, "args": ["./srv.py"]}
