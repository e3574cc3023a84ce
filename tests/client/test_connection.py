import json
import sys
from dataclasses import replace

import pytest

from mcp_desk.base.errors import ServerError
from mcp_desk.client.calls import Outcome
from mcp_desk.client.connection import State
from mcp_desk.client.content import as_text
from mcp_desk.client.local import process
from mcp_desk.servers.server import Options, Server
from tests.support import fixture_server, gone, posix_only, until


async def test_a_server_of_either_era_connects_and_stops(connect, era):
    connection = connect(era)
    await until(lambda: connection.catalog.listing("tools").live)
    pid = connection.pid
    assert connection.version == {"handshake": "2025-11-25", "stateless": "2026-07-28"}[era]
    assert connection.catalog.listing("tools").offers[0].name == "echo"
    await connection.stop()
    assert (connection.state, connection.failure, gone(pid)) == (State.STOPPED, None, True)


@pytest.mark.parametrize("version", ["2024-11-05", "2025-03-26", "2025-06-18"])
async def test_older_revisions_work(connect, use, version):
    connection = connect(version)
    assert as_text((await use(connection, "echo", text="hi")).result) == "hi"
    assert connection.version == version


async def test_an_unknown_revision_is_named(connect):
    with pytest.raises(ServerError, match="2099-01-01"):
        await connect("2099-01-01").session()


@pytest.mark.parametrize("quirk", ["dies-on-probe", "ignores-probe"])
async def test_a_server_that_cannot_take_the_probe_connects_and_is_not_probed_again(
    connect, logged, monkeypatch, quirk
):
    monkeypatch.setattr("mcp_desk.client.protocol.session._PROBE_LIMIT", 0.3 if quirk == "ignores-probe" else 10)
    connection = connect(quirk)
    await connection.session()
    await connection.restart()
    await connection.session()
    assert [line["direction"] for line in await logged("method:server/discover")] == ["sent"]


@pytest.mark.parametrize("quirk", ["banner", "banner-without-newline", "crlf"])
async def test_text_on_stdout_and_crlf_do_not_end_the_connection(connect, use, logged, quirk):
    assert as_text((await use(connect(quirk), "echo", text="hi")).result) == "hi"
    assert ("warming up" in json.dumps(await logged())) == quirk.startswith("banner")


async def test_a_missing_command_is_named(connect):
    connection = connect(server=Server("x", "no-such-program"))
    with pytest.raises(ServerError, match="“no-such-program” was not found"):
        await connection.session()
    assert connection.state is State.FAILED


async def test_death_at_start_gives_the_code_and_stderr(connect):
    with pytest.raises(ServerError, match="exited with code 1") as failure:
        await connect(server=Server("x", sys.executable, ("-c", "import no_such_module"))).session()
    assert "No module named 'no_such_module'" in failure.value.detail


async def test_a_silent_server_runs_out_of_time(desk, monkeypatch):
    monkeypatch.setattr(process, "GRACE", 0.1)
    connection = desk.connect(fixture_server("quirky", "silent", options=Options(start_limit=0.3)))
    connection.start()
    with pytest.raises(ServerError, match=r"did not answer within 0\.3 seconds"):
        await connection.session()


async def test_a_slow_start_can_be_cancelled(connect, monkeypatch):
    monkeypatch.setattr(process, "GRACE", 0.1)
    connection = connect("silent")
    await until(lambda: connection.pid)
    pid = connection.pid
    assert connection.state is State.STARTING
    await connection.stop()
    assert (connection.state, gone(pid)) == (State.STOPPED, True)


async def test_stopping_before_the_first_step_leaves_it_stopped(connect):
    connection = connect()
    await connection.stop()
    assert (connection.state, connection.active) == (State.STOPPED, False)


@pytest.mark.parametrize("quirk", ["polite", "never-exits"])
async def test_stop_takes_a_stubborn_grandchild_too(connect, use, monkeypatch, quirk):
    monkeypatch.setattr(process, "GRACE", 0.2)
    connection = connect(quirk)
    child, pid = int(as_text((await use(connection, "stubborn-child")).result)), connection.pid
    await connection.stop()
    await until(lambda: gone(pid) and gone(child))


async def test_death_in_a_call_fails_it_at_once_without_showing_secrets(connect, use, logged):
    connection = connect(env={"API_TOKEN": "fake-123456"})
    call = await use(connection, "die")
    assert (call.outcome, call.error.message) == (Outcome.LOST, "quirky exited with code 3.")
    assert "out of cheese" in call.error.detail
    assert connection.state is State.FAILED
    lines = await logged()
    assert "fake-123456" not in call.error.detail + json.dumps(lines)
    assert [line["status"] for line in lines if line.get("method") == "tools/call"] == ["no reply"]


async def test_environment_and_folder_reach_the_server(connect, use, home, monkeypatch):
    monkeypatch.setenv("OUTER", "outer")
    (home / "work").mkdir()
    connection = connect("a b", "x&y", env={"INNER": "${OUTER}!"}, cwd="~/work")
    seen = json.loads(as_text((await use(connection, "env")).result))
    assert (seen["env"]["INNER"], seen["env"]["OUTER"]) == ("outer!", "outer")
    assert (seen["cwd"], seen["argv"]) == (str(home / "work"), ["a b", "x&y"])


@pytest.mark.skipif(sys.platform != "win32", reason="needs cmd.exe")
async def test_a_batch_file_in_a_spaced_folder_gets_exactly_its_arguments(connect, use, home):
    quirky = fixture_server("quirky")
    script = home / "My Apps" / "run.cmd"
    script.parent.mkdir()
    script.write_text(f'@"{quirky.command}" "{quirky.args[0]}" %*\n')
    args = ("a b", "x&y", "", "C:\\dir\\")
    connection = connect(server=replace(quirky, command=str(script.with_suffix("")), args=args))
    assert json.loads(as_text((await use(connection, "env")).result))["argv"] == list(args)


@posix_only
async def test_a_script_whose_interpreter_is_missing_says_so(connect, home):
    (home / "tool").write_text("#!/no/such/node\n")
    (home / "tool").chmod(0o755)
    with pytest.raises(ServerError, match="interpreter named on its first line"):
        await connect(server=Server("x", "~/tool")).session()


async def test_a_message_over_the_limit_stops_the_server_with_the_reason(connect, use, monkeypatch):
    monkeypatch.setattr(process, "MAX_MESSAGE", 2**20)
    call = await use(connect(), "big", megabytes=2)
    assert "over the limit of 1 MiB" in call.error.message
