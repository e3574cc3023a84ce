import asyncio
import json
import os
import sys
import time

import pytest

from mcp_desk.base.errors import ServerError
from mcp_desk.client import catalog
from mcp_desk.client.calls import Outcome, start_call
from mcp_desk.client.connection import State
from mcp_desk.client.content import as_text
from mcp_desk.client.local import process
from mcp_desk.client.local.stdio_link import StdioLink
from mcp_desk.servers.launch import Launch
from mcp_desk.servers.server import Options
from mcp_desk.traffic.redact import Redactor
from tests.support import posix_only, until


@pytest.fixture(autouse=True)
def short_grace(monkeypatch):
    monkeypatch.setattr(process, "GRACE", 0.3)


@pytest.mark.parametrize(
    ("how", "count"),
    [
        ("stderr-flood", 50_000),
        ("stderr-without-end", 5 * 2**20),
    ],
)
async def test_a_flood_on_stderr_leaves_the_server_usable_and_its_last_words_readable(connect, use, how, count):
    connection = connect("unruly")
    assert (await use(connection, "misbehave", how=how, count=count)).outcome is Outcome.OK
    detail = (await use(connection, "die")).error.detail
    assert "out of cheese" in detail
    assert len(detail) < 2**16


LAST_WORDS = """
import os
for size in (1001, 5):
    os.write(1, b'{"method":"x"}\\n' * size)
    os.read(0, 1)
"""


@pytest.fixture
async def flooded(desk, tmp_path, monkeypatch):
    """A link with a full inbox, whose server sends five more messages when it gets a line."""
    monkeypatch.setattr(process, "GRACE", 10)
    redactor, launch = Redactor(()), Launch(sys.executable, ("-c", LAST_WORDS), dict(os.environ), tmp_path)
    link = StdioLink(launch, desk.traffic.open_run("x", "MCP Desk", redactor), redactor)
    await until(lambda: link.inbox.qsize() == 1001)
    yield link
    await link.close()


async def test_a_flood_is_not_kept_while_the_server_stops(flooded):
    await flooded.close()
    assert flooded.inbox.qsize() == 1001 + 1


async def test_the_last_messages_of_a_flood_come_before_the_end(flooded):
    for _ in range(2):
        flooded.send_line(b"", None, {})
    await flooded.ended.wait()
    flooded._received([b'{"method":"late"}'])  # as from a reader that has outlasted the wait for it
    await asyncio.sleep(0)
    waiting = [flooded.inbox.get_nowait() for _ in range(flooded.inbox.qsize())]
    assert waiting == [{"method": "x"}] * 1006 + [None]


async def test_a_flood_of_progress_does_not_pile_up(connect, use, monkeypatch):
    waiting, deliver = [], StdioLink._deliver

    def busy_at_first(link, messages):
        if len(messages) > 10 and max(waiting, default=0) <= 10:
            time.sleep(0.5)
        deliver(link, messages)
        waiting.append(link.inbox.qsize())

    monkeypatch.setattr(StdioLink, "_deliver", busy_at_first)
    call = await use(connect("unruly"), "misbehave", how="progress-flood", count=20_000)
    assert call.outcome is Outcome.OK
    assert max(waiting) < 5000


async def overfill(connection, use):
    await use(connection, "echo", text="the last that it reads")
    connection.take_options(Options(call_limit=0.3))
    call = start_call(connection, connection.catalog.listing("tools").named("echo", "tools"), {"text": "x" * 2**21})
    await call.task
    return call


async def test_a_full_stdin_pipe_times_the_call_out_and_the_server_still_stops(connect, use):
    connection = connect("deaf-after:tools/call")
    assert (await overfill(connection, use)).outcome is Outcome.TIMED_OUT
    await connection.stop()
    assert connection.state is State.STOPPED


async def test_what_waits_for_a_full_stdin_pipe_has_a_limit(connect, use, monkeypatch):
    monkeypatch.setattr(process, "MAX_MESSAGE", 2**20)
    connection = connect("deaf-after:tools/call")
    await overfill(connection, use)
    await until(lambda: connection.state is State.FAILED)
    assert "no longer reads its stdin" in connection.failure.message


@pytest.mark.parametrize("method", ["initialize", "notifications/initialized", "tools/list", "resources/list"])
async def test_death_at_any_stage_gives_the_code_and_the_last_words(connect, method):
    connection = connect(f"dies-on:{method}")
    await until(lambda: connection.state is State.FAILED)
    assert (connection.failure.message, connection.failure.detail.strip()) == (
        "quirky exited with code 5.",
        "last words",
    )


async def test_silence_in_the_handshake_runs_out_of_time(connect):
    with pytest.raises(ServerError, match="did not answer within 1 second"):
        await connect("ignores:initialize", options=Options(start_limit=1)).session()


async def test_silence_about_its_tools_is_the_lists_problem(connect, monkeypatch):
    monkeypatch.setattr(catalog, "_ANSWER_LIMIT", 0.3)
    connection = connect("ignores:tools/list")
    await until(lambda: "did not answer tools/list" in connection.catalog.listing("tools").problem)
    assert connection.state is State.RUNNING


@pytest.mark.parametrize(
    ("how", "said"),
    [("half-a-reply", "exited with code 4"), pytest.param("close-stdout", "closed its stdout", marks=posix_only)],
)
async def test_a_reply_that_can_never_come_fails_the_call_with_the_cause(connect, use, how, said):
    call = await use(connect("unruly"), "misbehave", how=how)
    assert (call.outcome, said in call.error.message) == (Outcome.LOST, True)


async def test_of_two_replies_with_one_id_the_first_counts_and_both_are_kept(connect, use, logged):
    connection = connect("unruly")
    assert as_text((await use(connection, "misbehave", how="answer-twice")).result) == "first"
    assert as_text((await use(connection, "echo", text="hi")).result) == "hi"
    assert "done" in json.dumps(await logged())


@pytest.mark.parametrize(
    ("quirk", "count", "problem"),
    [("odd-pages", 6, ""), ("empty-pages", 0, "never end"), ("failing-page", 2, "no “tools”")],
)
async def test_odd_paging_keeps_what_came_and_names_any_fault(connect, quirk, count, problem):
    connection = connect(quirk)
    await until(lambda: connection.catalog.listing("tools").live)
    listing = connection.catalog.listing("tools")
    assert (len(listing.offers), bool(listing.problem), problem in listing.problem) == (count, bool(problem), True)
