import asyncio
import shutil
import sys
import threading
from dataclasses import replace

import pytest

from mcp_desk.client.connection import State
from mcp_desk.client.local import supervisor
from mcp_desk.client.local.supervisor import Supervision
from mcp_desk.servers import sources
from mcp_desk.servers.launch import Launch
from mcp_desk.servers.server import Options, Server
from tests.support import fixture_server, until

ON_CRASH, ON_CHANGE = Options(restart_on_crash=True), Options(restart_on_change=True)


@pytest.fixture
def run(desk, connect, monkeypatch):
    """Saves a server and starts it. Every note that is announced goes in `run.notes`."""
    monkeypatch.setattr(supervisor, "BACK_OFF", (0.05, 0.05))
    monkeypatch.setattr(sources, "PAUSE", 0.05)

    def run(server):
        desk.library.save(server)
        desk.connections.changed.listen(lambda _: run.notes.append(desk.connections.supervision(server.name).note))
        return connect(server=server)

    run.notes = []
    return run


@pytest.fixture
def script(home):
    (home / "project").mkdir()
    return home / shutil.copy(fixture_server("quirky").args[0], home / "project" / "server.py")


def supervising():
    return [task for task in asyncio.all_tasks() if task.get_name().startswith(("Restarting", "Watching"))]


async def test_a_crashed_server_comes_back(run, use, desk):
    connection = run(fixture_server("quirky", options=ON_CRASH))
    await use(connection, "die")
    await until(lambda: connection.state is State.RUNNING)
    assert desk.connections.supervision("quirky") == Supervision(1, "Restarted after a crash")
    assert "Restarting in 1 s" in run.notes


async def test_a_crash_loop_stops_until_the_user_starts_it(run, desk):
    connection = run(Server("x", sys.executable, ("-c", "exit(1)"), options=ON_CRASH))
    for restarts in (2, 4):
        await until(lambda: "stays stopped" in desk.connections.supervision("x").note)
        assert desk.connections.supervision("x") == Supervision(
            restarts, "Crashed 3 times in a row, so it stays stopped"
        )
        assert not supervising()
        connection.start()


async def test_a_command_that_was_not_found_is_not_tried_again(run, desk):
    connection = run(Server("x", "no-such-program", options=replace(ON_CRASH, restart_on_change=True)))
    await until(lambda: connection.state is State.FAILED)
    assert (desk.connections.supervision("x"), supervising()) == (Supervision(), [])


async def test_nothing_follows_the_users_stop(run, desk):
    connection = run(fixture_server("quirky", options=replace(ON_CRASH, restart_on_change=True)))
    await connection.session()
    await connection.stop()
    await until(lambda: not supervising())
    assert (connection.state, desk.connections.supervision("quirky")) == (State.STOPPED, Supervision())


@pytest.mark.parametrize("act", ["stop", "remove", "switch off"])
async def test_a_restart_that_is_due_can_be_called_off(run, desk, monkeypatch, act):
    monkeypatch.setattr(supervisor, "BACK_OFF", (0.5,))
    connection = run(Server("x", sys.executable, ("-c", "exit(1)"), options=ON_CRASH))
    await until(lambda: desk.connections.supervision("x").waiting)
    if act == "stop":
        await desk.connections.stop("x")
    elif act == "remove":
        desk.library.remove("x")
    else:
        desk.connections.of(replace(connection.server, options=Options()))
    await until(lambda: not supervising())
    assert (connection.active, desk.connections.supervision("x")) == (False, Supervision())


async def test_an_edit_before_the_first_look_at_the_source_counts(run, script, monkeypatch):
    edited, find = threading.Event(), sources.Sources._find
    monkeypatch.setattr(sources.Sources, "_find", lambda *args: (edited.wait(20), find(*args)))
    await run(Server("x", sys.executable, (str(script),), options=ON_CHANGE)).session()
    script.write_text(script.read_text() + "\n")
    edited.set()
    await until(lambda: "Restarted because server.py changed" in run.notes)


async def test_an_edit_restarts_it_and_a_mended_one_revives_it(run, desk, script):
    connection = run(Server("x", sys.executable, (str(script),), options=ON_CHANGE))
    await connection.session()
    good = script.read_text()
    script.write_text("def broken(")
    await until(lambda: connection.state is State.FAILED)
    assert "SyntaxError" in connection.failure.detail
    script.write_text(good)
    await until(lambda: connection.state is State.RUNNING)
    assert desk.connections.supervision("x") == Supervision(2, "Restarted because server.py changed")


async def test_a_server_that_writes_source_as_it_starts_settles(run, desk, script, monkeypatch):
    script.write_text("import time; time.sleep(0.2); open('project/made.py', 'w').close()\n" + script.read_text())
    looks, changes = [], sources.Sources.changes
    monkeypatch.setattr(sources.Sources, "changes", lambda self: (looks.append(self), changes(self))[1])
    connection = run(Server("x", sys.executable, (str(script),), options=ON_CHANGE))
    await until(lambda: looks and looks.count(looks[-1]) > 15 and connection.state is State.RUNNING)
    assert desk.connections.supervision("x").restarts == 2


@pytest.mark.parametrize("change", [{"env_file": ".env"}, {"protocol": "2025-06-18"}])
async def test_an_env_file_or_revision_waits_for_a_restart(connect, desk, change):
    connection = connect()
    edited = replace(connection.server, options=Options(call_limit=7, **change))
    assert desk.connections.of(edited).server.options == Options(call_limit=7)
    await connection.stop()
    assert desk.connections.of(edited).server == edited


async def test_many_start_in_turns_and_one_that_waits_can_be_stopped(connect, desk):
    desk.connections.start_all(fixture_server("quirky", name=name) for name in "abcd")
    await desk.connections.stop("c")
    await until(lambda: [each.state for each in desk.connections] == [State.RUNNING] * 3)
    assert desk.connections.known("c") is None


PROJECT = ["app/pyproject.toml", "app/src/pkg/__main__.py", "app/src/pkg/deep/tools.py"]
NEVER = ["node_modules/x/index.js", ".git/hook.py", "env/pyvenv.cfg", "env/lib/x.py", "out.log", "a.db", "memory.json"]


@pytest.mark.parametrize(
    ("cwd", "args", "expected"),
    [
        ("", ["app/src/pkg/__main__.py", "Documents"], PROJECT[1:]),
        ("app", ["-m", "pkg"], PROJECT[1:]),
        ("", ["--directory", "app", "run", "entry-point"], PROJECT),
        ("", ["--directory=app", "run", "src/pkg/deep/tools.py:mcp"], PROJECT[2:]),
        ("app", ["start"], PROJECT),
        ("", ["top.py"], ["top.py"]),
        ("", ["Documents/one.py"], ["Documents/one.py"]),
        ("", ["-y", "some-package", "app"], []),
        ("", ["app/src/pkg/node_modules/x/index.js"], []),
    ],
)
def test_the_sources_of_a_command(home, cwd, args, expected):
    others = ["top.py", "package.json", "Documents/one.py", "Documents/two.py"]
    for name in (*PROJECT, *others, *(f"app/src/pkg/{name}" for name in NEVER)):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).touch()
    found = sources.Sources(Launch(str(home / "bin/runner"), tuple(args), {}, home / cwd), home).files
    assert set(found) == {home / name for name in expected}


def test_a_burst_of_edits_is_one_change_and_a_huge_folder_is_cut(home, script, monkeypatch):
    watched = sources.Sources(Launch(str(script), (), {}, home), home)
    for name in ("a.py", "b.py"):
        script.with_name(name).touch()
        assert watched.changes() == {}
    assert [path.name for path in watched.changes()] == ["a.py", "b.py"]
    assert watched.changes() == {}
    monkeypatch.setattr(sources, "MOST_ENTRIES", 0)
    assert sources.Sources(Launch(str(script), (), {}, home), home).files == [script]
