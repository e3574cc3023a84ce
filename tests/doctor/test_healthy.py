"""A healthy set-up gives no findings."""

import os

import pytest

from mcp_desk.hosts.table import HOSTS
from mcp_desk.servers.server import Server
from tests.doctor.setups import GOOD, KEY, PYTHON, SCRIPT, copy_of_server, program, write

REMOTE = ["-y", "mcp-remote", "https://a.test/sse", "--header"]
AS_READMES_HAVE_THEM = [
    ("npx", ["-y", "@modelcontextprotocol/server-filesystem", "~/Desktop", "."], {}),
    ("npx", ["-y", "@upstash/context7-mcp@latest", "--api-key", KEY], {}),
    ("npx", ["-y", "chart.js"], {}),
    ("npx", ["-y", "your-spotify-mcp", "--config", "later.js"], {}),
    ("npx", [*REMOTE, "Authorization:${AUTH_HEADER}"], {"AUTH_HEADER": f"Bearer {KEY}"}),
    ("npx", [*REMOTE, "Authorization: Bearer ${FROM_THE_SHELL}"], {}),
    ("npx", ["-y", "@modelcontextprotocol/server-postgres", "postgresql://me:p%41ss%42@localhost/db"], {}),
    ("npx", ["-y", "mail-mcp"], {"FROM": "Ann <ann@a.test>", "STOP": "<think>", "FORMAT": "%Y%m%d", "EMPTY": ""}),
    ("npx", ["-y", "notion"], {"HEADERS": f'{{"Authorization": "Bearer {KEY}"}}', "DB": "~/.notes/db.sqlite"}),
    ("npx", ["-y", "prompted"], {"PROMPT": "Say what your name is", "PASSWORD": "changeme", "PRICE": "$5"}),
    ("uvx", ["mcp-server-git", "--repository", "."], {}),
    ("uvx", ["--from", "git+https://a.test/b/c.py", "serena", "start-mcp-server"], {}),
    ("uvx", ["awslabs.core-mcp-server@latest"], {"AWS_PROFILE": "default", "FASTMCP_LOG_LEVEL": "ERROR"}),
    ("uv", ["run", "--with", "discord.py", "fastmcp", "run", SCRIPT], {}),
    ("uv", ["--directory", os.path.dirname(SCRIPT), "run", "quirky.py"], {}),  # noqa: PTH120
    ("uv", ["run", "some-tool", "--out", "made.py"], {}),
    ("uv", ["run", "https://a.test/server.py"], {}),
    ("deno", ["run", "-A", "npm:some/server.js"], {}),
    (
        "docker",
        ["run", "-i", "--rm", "-e", "GITHUB_TOKEN", "registry.example/github/github-mcp-server"],
        {"GITHUB_TOKEN": KEY},
    ),
    ("docker", ["run", "--rm", "-i", "-v", "data:/app/data", "mcp/x", "node", "/app/dist/index.js"], {}),
    ("docker", ["run", "--interactive", "--mount", "type=bind,src=/a,dst=/projects/a", "mcp/x", "/projects"], {}),
    ("docker", ["run", "-i", "node", "npx", "@modelcontextprotocol/server-filesystem", "/projects"], {}),
    ("npx", ["-y", "notes-mcp", "/not/made/yet"], {}),
    ("docker", ["exec", "-i", "box", "python", "server.py"], {}),
    ("docker", ["mcp", "gateway", "run"], {}),
    ("ssh", ["box", "node", "~/server.js"], {}),
    ("bash", ["-c", "cd ~/work && TOKEN=$TOKEN exec node ${SERVER}/index.js"], {}),
    ("cmd", ["/c", "npx", "-y", "x", "%USERPROFILE%"], {}),
    (PYTHON, ["-m", "some.module", "settings.py"], {"PYTHONUNBUFFERED": "1"}),
]


@pytest.fixture(autouse=True)
def programs(home, monkeypatch):
    for name in ("npx", "node", "uv", "uvx", "deno", "docker", "ssh", "bash", "cmd"):
        folder = program(home / ".local/bin" / name).parent
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setattr("mcp_desk.doctor.trial.surroundings._desktop_folders", lambda dirs: [str(folder)])


@pytest.mark.parametrize("host", HOSTS, ids=lambda host: host.id)
def test_entries_as_people_have_them(desk, host):
    servers = [
        Server(f"s{n}", command, tuple(args), env) for n, (command, args, env) in enumerate(AS_READMES_HAVE_THEM)
    ]
    if "http" in host.dialect.types:
        url = f"https://a.test/mcp?key={KEY}"
        servers += [Server(name, transport="http", url=url, headers={"X-Key": KEY}) for name in ("work", "home")]
    write(desk, host.id, {server.name: host.dialect.write(server, None, {}) for server in servers})
    assert desk.doctor.examine() == []


@pytest.mark.parametrize("in_project", [False, True])
def test_all_that_we_write_ourselves(desk, home, in_project):
    project = home / "project" if in_project else None
    folder = copy_of_server(home / "project").parent
    servers = [
        Server("plain", "npx", ("-y", "x"), {"LEVEL": "info"}),
        Server("script", PYTHON, ("server.py",), cwd=str(folder)),
        Server("watched", PYTHON, (SCRIPT, "crlf")),
        Server("hidden", PYTHON, (SCRIPT,), {"API_KEY": KEY}),
        Server("remote", transport="http", url="https://a.test/mcp"),
        Server("old", transport="sse", url="https://a.test/sse"),
        desk.example(),
    ]
    for server in servers:
        desk.library.save(server)
    hosts, places = desk.hosts, desk.hosts.files.places(project)
    for place in places:
        hosts.apply(hosts.plan.register(servers, [place]))
        hosts.apply(hosts.plan.watching.watch(["watched", "remote", "hidden"], [place], move=True))
    assert len(desk.doctor.entries(project=project)) >= len(servers) * (len(places) - 1)
    assert [each for each in desk.doctor.examine(project=project) if each.rule != "untrusted-project"] == []


@pytest.mark.parametrize(
    ("host", "entry"),
    [
        ("cursor", {"command": "npx -y chrome-devtools-mcp@latest"}),
        ("cursor", {"command": "npx @playwright/mcp@latest"}),
        ("cursor", {"command": "docker run -i --rm mcp/time"}),
        ("cursor", {"command": "node", "args": ["${workspaceFolder}/a.js"], "env": {"K": "${env:K}"}}),
        ("vscode", {"command": PYTHON, "args": ["~/work/server.py"], "cwd": "${workspaceFolder}"}),
        ("claude-code", GOOD | {"env": {"K": "${K:-none}"}, "disabled": False}),
        ("claude-desktop", GOOD | {"cwd": os.curdir}),
        ("gemini", GOOD | {"env": {"K": "$TOKEN"}, "trust": True}),
        ("codex", GOOD | {"env_vars": ["TOKEN"], "startup_timeout_sec": 60}),
        ("codex", {"url": "https://a.test/mcp", "bearer_token_env_var": "TOKEN"}),
        ("opencode", {"type": "remote", "url": "https://a.test", "headers": {"K": "{env:K}", "L": "{file:~/l}"}}),
        ("opencode", {"enabled": False}),
        ("zed", {"settings": {"token": KEY}}),
        ("zed", {"command": {"path": PYTHON, "args": [SCRIPT], "env": None}}),
        ("cline", {"transport": {"type": "stdio"} | GOOD}),
        ("cline", {"command": "gone", "args": ["YOUR_API_KEY"], "disabled": True}),
        ("goose", {"type": "builtin", "name": "developer", "enabled": True}),
    ],
)
def test_a_hosts_own_ways(desk, home, host, entry):
    copy_of_server(home / "work")
    write(desk, host, {"my_server": entry})
    assert desk.doctor.examine() == []


def test_a_path_with_spaces_is_no_command_line(desk, home):
    write(desk, "claude-desktop", {"s": {"command": str(program(home / "My Tools/a -b"))}})
    assert desk.doctor.examine() == []


def test_other_settings_are_no_stray_servers(desk):
    write(desk, "gemini", '{"mcp": {"allowed": ["a"]}, "tools": {"command": "x"}}')
    write(desk, "zed", '// mine\n{"agent_servers": {"a": {"command": "x"}}, "formatter": {"command": "y"},}')
    write(desk, "opencode", '{"command": {"test": {"template": "x"}}}')
    assert desk.doctor.examine() == []
