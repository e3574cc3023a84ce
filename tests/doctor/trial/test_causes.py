"""Each set-up is broken in one way. Where a fix is offered, it is applied and the server must then connect."""

import os
import shutil
import socket
import subprocess
import sys
import venv
from pathlib import Path

import psutil
import pytest

from mcp_desk.doctor.trial import attempt
from mcp_desk.hosts.habits import Habits
from mcp_desk.hosts.table import CURSOR
from mcp_desk.launcher.command import wrap
from tests.doctor.setups import write
from tests.doctor.trial.ailments import AILING, ailing
from tests.support import posix_only

pytestmark = pytest.mark.anyio
SERVE = f'exec "{sys.executable}" "{AILING}"'


def script(path, text, first="#!/bin/sh\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(f"{first}{text}\n".encode())
    path.chmod(0o755)
    return str(path)


@pytest.fixture
def managed(home, monkeypatch):
    """A folder that only a shell's profile puts on the PATH."""
    monkeypatch.setenv("PATH", f"{home / 'managed'}{os.pathsep}{os.environ['PATH']}")
    (home / "managed").mkdir()
    return home / "managed"


@pytest.fixture
def project(home):
    (home / "notes").mkdir()
    shutil.copy(AILING, home / "notes/server.py")
    return home / "notes"


@pytest.mark.parametrize("watched", [False, True])
async def test_a_program_that_only_the_shell_finds(setup, managed, dirs, watched):
    if os.name == "nt":
        (managed / "notes-server.cmd").write_text(f'@"{sys.executable}" "{AILING}"')
    else:
        script(managed / "notes-server", SERVE)
    command, args = "notes-server", ()
    if watched:
        command, args = wrap(command, args, name="notes", host_id="claude-desktop", dirs=dirs)
    finding = await setup("claude-desktop", {"command": command, "args": list(args)}).is_mended("not-on-path")
    assert str(managed) in finding.evidence


@posix_only
async def test_an_interpreter_that_only_the_shell_finds(setup, managed, home):
    script(managed / "nodule", SERVE)
    command = script(home / "tool", "", "#!/usr/bin/env nodule\n")
    await setup("claude-desktop", {"command": command}).is_mended("interpreter-not-on-path")


@posix_only
async def test_a_program_that_a_wrapper_runs(setup, managed, home):
    script(managed / "inner", SERVE)
    await setup("claude-desktop", {"command": script(home / "outer", "inner")}).is_mended("interpreter-not-on-path")


@posix_only
async def test_an_interpreter_that_has_gone(setup, home):
    command = script(home / "tool", "", f"#!{home}/gone/python\n")
    assert "gone/python" in (await setup("claude-desktop", {"command": command}).fails("missing-interpreter")).problem


@posix_only
async def test_windows_line_endings(setup, home):
    command = script(home / "tool", Path(AILING).read_text(), f"#!{sys.executable}\r\n")
    await setup("claude-desktop", {"command": command}).is_mended("crlf-shebang")


def runtime(path, version, otherwise):
    return script(path, f'[ "$1" = --version ] && echo "{version}" && exit\n{otherwise}')


@posix_only
@pytest.mark.parametrize(
    "complaint", ["SyntaxError: Unexpected token '??='", "npm WARN EBADENGINE required: { node: '>=20' }"]
)
async def test_an_old_node(setup, home, complaint):
    runtime(home / "old/node", "v14.1.0", f'echo "{complaint}" >&2; exit 1')
    runtime(home / ".nvm/versions/node/v99.0.0/bin/node", "v99.0.0", SERVE)
    made = setup("claude-desktop", {"command": "node", "args": [], "env": {"PATH": f"{home}/old:/usr/bin:/bin"}})
    finding = await made.is_mended("old-node")
    assert "14.1.0" in finding.problem and finding.fixes[0].label == "Use Node.js 99.0.0"


@posix_only
async def test_a_syntax_error_is_not_blamed_on_a_new_node(setup, home):
    node = runtime(home / "node", "v24.1.0", "echo 'SyntaxError: Unexpected token' >&2; exit 1")
    await setup("claude-desktop", {"command": node}).fails("start-failed")


@posix_only
async def test_an_old_python(setup, home, managed):
    old = runtime(home / "old/python3", "Python 3.9.6", "echo 'SyntaxError: invalid syntax' >&2; exit 1")
    (managed / "python3").symlink_to(sys.executable)
    await setup("claude-desktop", {"command": old, "args": [AILING]}).is_mended("old-python")


@posix_only
async def test_a_module_that_is_in_the_venv_beside_the_script(setup, project):
    venv.create(project / ".venv", symlinks=True)
    (next(project.glob(".venv/lib/*/site-packages")) / "only_here.py").touch()
    made = setup(
        "claude-desktop", {"command": sys.executable, "args": [f"{project}/server.py", "imports", "only_here"]}
    )
    await made.is_mended("missing-module")
    assert made.entry["command"] == str(project / ".venv/bin/python")


@posix_only
async def test_uv_outside_its_project(setup, project, home):
    (project / "pyproject.toml").touch()
    uv = script(home / "uv", f'[ "$2" = "{project}" ] && {SERVE}\necho "No module named mcp" >&2; exit 1')
    await setup("claude-desktop", {"command": uv, "args": ["run", f"{project}/server.py"]}).is_mended("missing-module")


@posix_only
async def test_a_container_without_stdin(setup, home):
    docker = script(home / "docker", f'[ "$2" = -i ] && {SERVE}\necho running >&2')
    await setup("claude-desktop", {"command": docker, "args": ["run", "--rm", "notes"]}).is_mended("docker-no-stdin")


@pytest.mark.parametrize(
    ("host", "label"),
    [("claude-desktop", "Copy the value from your shell"), ("codex", "Pass it on"), ("gemini", "Pass it on")],
)
async def test_a_variable_that_the_host_withholds(setup, monkeypatch, host, label):
    monkeypatch.setenv("NOTES_TOKEN", "hunter2-hunter2")
    made = setup(host, ailing("needs", "NOTES_TOKEN"))
    fix = (await made.is_mended("missing-variable")).fixes[0]
    passed = label == "Pass it on"
    assert (fix.label, fix.sure, "hunter2" not in str(made.entry)) == (label, passed, passed)


async def test_a_variable_that_nobody_has(setup):
    await setup("claude-desktop", ailing("needs", "NOTES_DIR")).is_mended("missing-variable", "notes")


@pytest.mark.parametrize("path", ["notes/server.py", "~/notes/server.py"])
async def test_a_script_by_a_path_that_the_host_does_not_resolve(setup, project, path):
    await setup("claude-desktop", {"command": sys.executable, "args": [path]}).is_mended("relative-path")


@pytest.mark.parametrize("host", ["claude-desktop", "codex"])
async def test_a_file_that_the_server_expects_in_its_folder(setup, project, host):
    (project / "notes.db").touch()
    (project / "server.py").write_text(f"open('notes.db').close()\n{Path(AILING).read_text()}")
    made = setup(host, {"command": sys.executable, "args": [str(project / "server.py")]})
    await made.is_mended("wrong-folder")
    assert ("cwd" in made.entry) == (host == "codex")


async def test_the_code_page(setup):
    await setup("claude-desktop", ailing("code-page")).is_mended("code-page")


async def test_a_start_slower_than_the_host_waits(setup):
    made = setup("codex", ailing("sleeps", "0.3", startup_timeout_sec=0.2))
    await made.is_mended("slow-start")
    assert made.entry["startup_timeout_sec"] == 60


async def test_a_wait_that_is_only_assumed_gives_advice(desk, monkeypatch):
    monkeypatch.setitem(vars(CURSOR), "habits", Habits(start_limit=0.2))
    trial = await desk.doctor.trial(write(desk, "cursor", {"s": ailing("sleeps", "0.3")}), "s")
    assert [(each.rule, each.severity) for each in trial.findings] == [("slow-start", "advice")]


async def test_a_server_that_never_answers(setup, monkeypatch):
    monkeypatch.setattr(attempt, "OVERTIME", 0.2)
    await setup("codex", ailing("sleeps", "60", startup_timeout_sec=0.2)).fails("no-answer")


async def test_an_http_server_registered_as_stdio(setup, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)):
        if psutil.CONN_LISTEN not in [each.status for each in psutil.Process().net_connections("tcp")]:
            pytest.skip("this system does not tell which ports a process has open")
    monkeypatch.setattr(attempt, "QUIET", 0.1)
    await setup("claude-desktop", ailing("--transport", "http")).is_mended("http-not-stdio")


@pytest.mark.parametrize(
    ("entry", "rule", "seen"),
    [
        ({"command": "no-such-program"}, "missing-program", "PATH, from"),
        (ailing("prints"), "stdout-text", "Server started!"),
        (ailing("no-list"), "tools-not-listed", "No list today"),
        (ailing("dies-listing"), "start-failed", "on fire"),
        (ailing("imports", "no_such_module"), "missing-module", "no_such_module"),
        (ailing("fails"), "silent-exit", "python"),
        (ailing("fails", "Cannot connect to the Docker daemon at unix:///x."), "docker-not-running", "daemon"),
        (ailing("fails", "npm error code E404"), "no-such-package", "E404"),
        (ailing("fails", "npm error code EAI_AGAIN"), "no-download", "EAI_AGAIN"),
        (ailing("fails", "  cause: Failed to fetch: https://index.example/x/"), "no-download", "index.example"),
        (ailing("fails", "Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'zod'"), "missing-module", "zod"),
        (ailing("fails", "LOG_LEVEL is not set, using the default\nboom"), "start-failed", "boom"),
        (ailing("fails", "user: not found"), "start-failed", "user"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
async def test_causes_that_have_no_fix(setup, entry, rule, seen):
    finding = await setup("claude-desktop", entry).fails(rule)
    assert seen in finding.evidence and not finding.fixes


async def test_a_path_that_leads_nowhere_is_asked_for(setup):
    finding = await setup("claude-desktop", ailing("fails", "Cannot access directory", "/no/where")).fails(
        "missing-file"
    )
    assert "/no/where" in finding.evidence and [fix.question for fix in finding.fixes] == ["The right path"]


async def test_a_mistyped_path_is_offered_the_name_beside_it(setup, home):
    (home / "notes.txt").write_text("")
    finding = await setup("claude-desktop", ailing("reads", str(home / "ntoes.txt"))).is_mended("missing-file")
    assert finding.fixes[0].label == "Use “notes.txt”" and not finding.is_sure


async def test_a_value_that_only_the_host_knows_is_no_error(setup):
    result = await setup("vscode", ailing("fails", "bad key", env={"KEY": "${input:key}"})).test()
    assert [(each.rule, each.severity) for each in result.findings] == [("untestable", "advice")]


@pytest.fixture
def served():
    def serve(*args):
        started.append(subprocess.Popen([sys.executable, AILING, *args, "http"], stderr=subprocess.PIPE, text=True))
        return {"type": "http", "url": started[-1].stderr.readline().split()[-1]}

    started = []
    yield serve
    for process in started:
        with process:
            process.kill()


@pytest.mark.parametrize("remote", [False, True])
@pytest.mark.parametrize(("host", "severities"), [("vscode", ["advice"]), ("gemini", ["error"]), ("claude-code", [])])
async def test_a_server_of_the_newest_revision_only(setup, served, remote, host, severities):
    result = await setup(host, served("stateless") if remote else ailing("stateless")).test()
    assert (result.connected, result.tools) == (True, 1)
    assert [(each.rule, each.severity) for each in result.findings] == [("revision", each) for each in severities]


async def test_a_healthy_remote_server(setup, served):
    result = await setup("claude-code", served("well")).test()
    assert (result.connected, result.tools, result.findings, result.version) == (True, 1, [], "2025-06-18")


@pytest.mark.parametrize(
    ("headers", "rule", "severity"),
    [
        ({}, "sign-in", "advice"),
        ({"Authorization": "Bearer stale-token-1"}, "refused", "error"),
        ({"Authorization": "Bearer ${NOT_SET}"}, "missing-variable", "error"),
    ],
)
async def test_a_remote_server_that_wants_credentials(setup, guarded, headers, rule, severity):
    result = await setup("claude-code", {"type": "http", "url": guarded.url, "headers": headers}).test()
    assert [(each.rule, each.severity) for each in result.findings] == [(rule, severity)]
    assert {path for path, _, _ in guarded.requests} <= {"/mcp"}  # no step of a sign-in


@posix_only
async def test_a_fix_keeps_the_arguments_of_a_command_line_that_cursor_takes(setup, managed):
    script(managed / "notes-server", f'[ "$1" = --go ] && {SERVE}')
    await setup("cursor", {"command": "notes-server --go"}).is_mended("not-on-path")


async def test_vs_code_expands_a_tilde(setup, project):
    assert (await setup("vscode", {"command": sys.executable, "args": ["~/notes/server.py"]}).test()).connected
