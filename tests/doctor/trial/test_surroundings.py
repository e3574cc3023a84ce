import json
import os
import shutil
import subprocess
from dataclasses import replace

import psutil
import pytest

from mcp_desk.doctor.trial import logs
from mcp_desk.doctor.trial.evidence import of_running_host
from mcp_desk.doctor.trial.surroundings import as_host_runs, folders_of, given, surroundings
from tests.doctor.trial.ailments import ailing
from tests.support import posix_only

SPELLINGS = ["${X}", "$X", "${env:X}", "{env:X}", "${NO:-d}", "${env:NO}", "${NO}", "~"]
CLAUDE_LOG = """\
2026-04-16T18:50:20.000Z [notes] [error] An earlier run { metadata: undefined }
2026-04-16T18:50:25.989Z [notes] [info] Initializing server... { metadata: undefined }
2026-04-16T18:50:26.080Z [notes] [info] Using MCP server command: npx with args and path: {
  metadata: {
    args: [
      '--token',
      'an-earlier-secret',
      [length]: 2
    ],
    paths: [
      '/from/the/log',
      '/usr/bin',
      [length]: 2
    ]
  }
} %o
2026-04-16T18:50:26.165Z [notes] [info] Message from client: {"private": "words"}
2026-04-16T18:50:26.200Z [notes] [error] spawn npx ENOENT { metadata: undefined }
"""


def write(path, text, age=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    os.utime(path, (1e9 - age, 1e9 - age))
    return path


def place_on(desk, host, system):
    place = desk.hosts.files.place(host)
    return replace(place, dirs=replace(place.dirs, system=system))


def runs(desk, host, entry):
    place = place_on(desk, host, "linux")
    return as_host_runs(place, "notes", entry, given(place, {"X": "$1", "API_KEY": "k"}, "", certain=True))


@pytest.mark.parametrize(
    ("host", "expected"),
    [
        ("claude-desktop", SPELLINGS),
        ("codex", SPELLINGS),
        ("claude-code", ["$1", "$X", "${env:X}", "{env:X}", "d", "${env:NO}", "${NO}", "~"]),
        ("cursor", ["${X}", "$X", "$1", "{env:X}", "${NO:-d}", "", "${NO}", "~"]),
        ("gemini", ["$1", "$1", "${env:X}", "{env:X}", "d", "${env:NO}", "${NO}", "~"]),
    ],
)
def test_each_host_fills_in_only_its_own_spelling(desk, host, expected):
    assert list(runs(desk, host, {"command": "x", "args": SPELLINGS}).args) == expected


def test_variables_that_are_passed_by_name_or_dropped(desk):
    codex = runs(desk, "codex", {"command": "x", "env_vars": ["API_KEY", "NO"], "env": {"X": "${X}"}})
    assert codex.env == {"API_KEY": "k", "X": "${X}"}
    remote = {"url": "http://localhost/", "bearer_token_env_var": "API_KEY", "http_headers": {"A": "${X}"}}
    assert runs(desk, "codex", remote).headers == {"A": "${X}", "Authorization": "Bearer k"}
    goose = runs(desk, "goose", {"type": "stdio", "cmd": "x", "envs": {"PATH": "/a", "B": "b"}, "timeout": 7})
    assert (goose.env, goose.options.start_limit) == ({"B": "b"}, 7)


@posix_only
def test_claude_desktop_has_the_usual_path_until_its_log_tells(desk, home):
    place = place_on(desk, "claude-desktop", "macos")
    usual = surroundings(place)
    assert (usual.certain, folders_of(usual.env)[:2]) == (False, ["/usr/local/bin", "/opt/homebrew/bin"])
    write(home / "Library/Logs/Claude/mcp-server-other.log", CLAUDE_LOG)
    told = surroundings(place)
    assert (told.certain, folders_of(told.env)[0]) == (True, "/from/the/log")


@posix_only
def test_a_running_host_is_the_best_evidence(desk, home):
    program = shutil.copy("/bin/sh", home / "codex")
    env = {"PATH": "/its/own", "TERM": "xterm", "OTHER": "1"}
    with subprocess.Popen([program], env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as host:
        host.stdin.write(b"echo\n")
        host.stdin.flush()
        host.stdout.readline()
        found = of_running_host(desk.hosts.files.place("codex"), [psutil.Process(host.pid)])
        assert not of_running_host(desk.hosts.files.place("gemini"), [psutil.Process(host.pid)])
    assert (found.env, found.source) == ({"PATH": "/its/own", "TERM": "xterm"}, f"the running Codex (pid {host.pid})")


@pytest.mark.anyio
async def test_the_hosts_log_is_shown_from_the_last_start_and_masked(setup, home, dirs):
    folder = {"macos": "Library/Logs/Claude", "linux": ".config/Claude/logs", "windows": "AppData/Local/Claude/logs"}
    file = write(home / folder[dirs.system] / "mcp-server-notes.log", "old\n" * 200_000 + CLAUDE_LOG)
    result = await setup("claude-desktop", ailing()).test()
    assert result.log_file == file
    assert result.log_lines[0].endswith("Initializing server...") and result.log_lines[-1].endswith("ENOENT")
    assert not any("earlier" in line or "private" in line for line in result.log_lines)


@pytest.mark.parametrize(
    ("host", "file"),
    [
        ("cursor", ".config/Cursor/logs/{}/window1/exthost/anysphere.cursor-mcp/MCP user-notes.log"),
        ("cursor", ".config/Cursor/logs/{}/mcp-server-user-notes.log"),
        ("vscode", ".config/Code/logs/{}/window1/mcpServer.mcp.config.usrlocal.notes.log"),
        ("opencode", ".local/share/opencode/log/{}.log"),
    ],
)
def test_the_newest_log_is_read(desk, home, host, file):
    write(home / file.format("b"), "mcp notes: old", age=9)
    newest = write(home / file.format("a"), "mcp notes: new")
    assert logs.recent(place_on(desk, host, "linux"), "notes") == (newest, ["mcp notes: new"])


def test_of_a_log_about_everything_only_the_servers_lines_are_shown(desk, home):
    write(home / "Library/Logs/Zed/Zed.log", "opened notes\ncontext server notes failed\ncontext server notes-2 too\n")
    assert logs.recent(place_on(desk, "zed", "macos"), "notes")[1] == ["context server notes failed"]


def test_claude_codes_log_is_made_readable(desk, home):
    line = json.dumps({"error": "Server stderr: a\nb", "timestamp": "T", "cwd": "/"})
    write(home / ".cache/claude-cli-nodejs/-p/mcp-logs-my-notes/1.jsonl", line)
    assert logs.recent(place_on(desk, "claude-code", "linux"), "my notes")[1] == ["T Server stderr: a", "b"]
