import asyncio
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import psutil
import pytest

from mcp_desk.base.errors import ServerError
from mcp_desk.client import launching
from mcp_desk.client.calls import Outcome
from mcp_desk.client.connection import State
from mcp_desk.client.content import as_text
from mcp_desk.client.local import login_shell, process
from mcp_desk.servers.server import Options, Server
from tests.support import fixture_server, gone, posix_only, until

# It ignores the end of its input and SIGTERM, as do a child in its session and one with no session or variable of its.
STUBBORN = """
import os, signal, subprocess, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
sleeper = [sys.executable, "-c", "import time; time.sleep(99)"]
bare = {name: value for name, value in os.environ.items() if not name.startswith("MCP_")}
children = subprocess.Popen(sleeper), subprocess.Popen(sleeper, start_new_session=True, env=bare)
open("pids", "w").write(f"{os.getpid()} {children[0].pid} {children[1].pid}\\n")
time.sleep(99)
"""


async def seen_by(connection, use):
    return json.loads(as_text((await use(connection, "env")).result))


@pytest.mark.parametrize("front", [("tools", "--server", "s"), ()], ids=["command line", "window by autostart"])
async def test_nothing_survives_when_mcp_desk_is_killed(desk, home, front):
    desk.library.save(Server("s", sys.executable, ("-c", STUBBORN), options=Options(autostart=True)))
    with subprocess.Popen([sys.executable, "-m", "mcp_desk", *front], stdin=subprocess.DEVNULL) as app:
        try:
            await until(lambda: (home / "pids").exists() and (home / "pids").read_text().endswith("\n"))
            family = [each.pid for each in psutil.Process(app.pid).children(recursive=True)]
        finally:
            app.kill()
    await until(lambda: all(map(gone, [*family, *map(int, (home / "pids").read_text().split())])))


async def test_a_daemon_goes_when_its_server_crashes_and_another_servers_stays(connect, use):
    ours, other = connect("unruly"), connect("unruly", name="other")
    pids = [int(as_text((await use(each, "misbehave", how="daemon")).result)) for each in (ours, other)]
    await use(ours, "die")
    await until(lambda: gone(pids[0]))
    assert not gone(pids[1])


@posix_only
def test_a_pid_that_has_passed_to_another_process_is_left_alone(home):
    from mcp_desk.launcher.family import Family
    from mcp_desk.servers.launch import Launch

    family = Family(Launch("/bin/sh", ("-c", ":"), {}, home), subprocess.DEVNULL)
    family.leader.wait()
    with subprocess.Popen(["sleep", "99"], start_new_session=True) as heir:
        family.leader.pid = heir.pid
        family.end(force=True)
        family.clear_up(0.1)
        subprocess.run([sys.executable, "-m", "mcp_desk.launcher.kin", f"mark:{heir.pid}:1000"], check=True)
        alive = heir.poll() is None
        heir.kill()
    assert alive


async def test_a_server_that_never_exits_is_waited_for_only_once(connect, desk, monkeypatch):
    monkeypatch.setattr(process, "GRACE", 0.3)
    first = connect("lingers")
    await first.session()
    await first.stop()
    monkeypatch.setattr(process, "GRACE", 60)
    second = desk.connect(first.server)
    second.start()
    await second.session()
    await asyncio.wait_for(second.stop(), 20)
    assert second.state is State.STOPPED


async def test_a_server_gets_time_to_save_when_its_input_ends(connect, home):
    connection = connect("saves-at-exit")
    await connection.session()
    await connection.stop()
    assert (home / "saved").exists()


async def test_a_first_download_is_a_start_with_its_stderr_and_no_call_limit_applies(connect, logged):
    connection = connect("downloads", options=Options(call_limit=0.2))
    await connection.session()
    assert "Downloading" in json.dumps(await logged())
    assert Options().start_limit > 70


async def test_a_relative_script_counts_from_the_servers_folder(connect, use, home):
    shutil.copy(fixture_server("quirky").args[0], home / "srv.py")
    assert (await seen_by(connect(server=Server("x", sys.executable, ("./srv.py",))), use))["cwd"] == str(home)


async def test_one_variable_of_its_own_leaves_a_server_the_base_ones(connect, use):
    seen = await seen_by(connect(env={"ONE": "1"}), use)
    assert seen["env"]["LOCALAPPDATA"] == os.environ["LOCALAPPDATA"]


async def test_a_python_server_can_print_what_the_code_page_lacks(connect, use):
    call = await use(connect("unruly"), "misbehave", how="print-snowman")
    assert (call.outcome, as_text(call.result)) == (Outcome.OK, "\u2603")


@pytest.mark.parametrize(("env", "value"), [({}, "1"), ({"PYTHONUTF8": "0"}, "0")])
async def test_windows_gets_python_utf8_unless_told_otherwise(desk, dirs, env, value):
    server = fixture_server("quirky", env=env)
    launch = await launching.prepare(server, replace(dirs, system="windows", env={}), desk.connect(server).redactor)
    assert launch.env["PYTHONUTF8"] == value


async def test_an_env_file_fills_placeholders_and_its_secrets_are_masked(connect, use, home, logged):
    (home / ".env").write_bytes(b"\xef\xbb\xbfAPI_TOKEN=fake-123456\r\nexport MODE='file'\r\nWORD=hello\r\n")
    connection = connect("${WORD}", env={"MODE": "own"}, options=Options(env_file=".env"))
    seen = await seen_by(connection, use)
    assert (seen["argv"], seen["env"]["MODE"], seen["env"]["API_TOKEN"]) == (["hello"], "own", "fake-123456")
    call = await use(connection, "die")
    assert "fake-123456" not in call.error.detail + json.dumps(await logged())


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "No such file"), (b"A=1\nno sign", "Line 2"), ("A=1".encode("utf-16"), "UTF-8"), (b"#" * 2**21, "1 MiB")],
    ids=["missing", "bad line", "UTF-16", "huge"],
)
async def test_a_bad_env_file_is_named_with_the_cause(connect, home, content, cause):
    if content:
        (home / "my.env").write_bytes(content)
    with pytest.raises(ServerError, match=rf"my\.env.*{cause}"):
        await connect(options=Options(env_file="~/my.env")).session()


@pytest.fixture
def shell(dirs, home, monkeypatch):
    """Sets up a shell and its profile, as for a start from a dock."""

    def set_up(name, profiles):
        monkeypatch.setenv("SHELL", shutil.which(name) or pytest.skip(f"needs {name}"))
        monkeypatch.setenv("PATH", "/usr/bin:/bin")
        monkeypatch.delenv("TERM", raising=False)
        for file, text in profiles.items():
            (home / file).parent.mkdir(parents=True, exist_ok=True)
            (home / file).write_text(text)

    return set_up


@posix_only
@pytest.mark.parametrize(
    ("name", "file", "line"),
    [
        ("bash", ".bash_profile", '[[ $- == *i* ]] && export PATH="$HOME/my bin:$PATH"'),
        ("zsh", ".zshrc", 'export PATH="$HOME/my bin:$PATH"'),
        ("fish", ".config/fish/config.fish", 'status is-interactive; and set -x PATH "$HOME/my bin" $PATH'),
    ],
)
async def test_a_command_is_found_as_a_noisy_login_shell_finds_it(shell, connect, dirs, home, name, file, line):
    shell(name, {file: f"echo PATH=/wrong; head -c 200000 /dev/zero; echo oh >&2; read answer\n{line}\n"})
    (home / "my bin").mkdir()
    (home / "my bin" / "tool").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    (home / "my bin" / "tool").chmod(0o755)
    login_shell.ask(dirs)
    await connect(server=replace(fixture_server("quirky"), command="tool")).session()
    assert dirs.env["PATH"].startswith(f"{home}/my bin:")


@posix_only
@pytest.mark.parametrize("trouble", ["sleep 99 & echo $! > pid; wait", "echo $$ > pid; exec cat"])
def test_a_profile_that_hangs_or_leaves_is_asked_again_without_a_prompt(shell, dirs, home, monkeypatch, trouble):
    shell("bash", {".bash_profile": f"export PATH=/mine:$PATH\nif [[ $- == *i* ]]; then {trouble}; fi\n"})
    monkeypatch.setattr(login_shell, "LIMIT", 1.0)
    assert login_shell.path_of_shell(dirs).startswith("/mine:")
    assert gone(int((home / "pid").read_text()))


@posix_only
@pytest.mark.parametrize("variable", [("TERM", "xterm-256color"), ("SHELL", "/no/such/shell")])
async def test_the_path_stays_in_a_terminal_or_without_a_shell(shell, dirs, monkeypatch, variable):
    shell("bash", {".bash_profile": "export PATH=/mine:$PATH\n"})
    monkeypatch.setenv(*variable)
    login_shell.ask(dirs)
    await login_shell.adopted()
    assert dirs.env["PATH"] == "/usr/bin:/bin"
