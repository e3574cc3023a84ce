import asyncio
import json
from decimal import Decimal

import pytest

from mcp_desk.client import catalog
from mcp_desk.client.calls import Outcome, start_call
from mcp_desk.client.connection import State
from mcp_desk.client.content import as_text
from mcp_desk.client.offers import SHELVES, Offer
from mcp_desk.client.remote import http_link
from tests.support import until

pytestmark = pytest.mark.anyio

TOKEN = "fake-token-123456"


@pytest.fixture(params=["json", "stream", "sse", "json stateless", "stream stateless"])
def remote(request, gateway):
    return gateway(*request.param.split())


async def test_messages_keep_their_numbers_and_flaws(connect, use, remote, logged):
    connection, number = connect(server=remote.server()), Decimal("0.12345678901234567890123")
    assert f'"value":{number}' in as_text((await use(connection, "wire", value=number)).result)
    line = f'{{"jsonrpc":"2.0",  "id":ID,"result":{{"content":"\xff","n":[{number},9223372036854775001]}}}}'
    call = await use(connection, "raw", line=line)
    assert call.result == {"content": "\ufffd", "n": [number, 9223372036854775001]}
    assert call.warnings
    assert (await use(connection, "raw", line='{"id":ID,"result":7}')).outcome is Outcome.PROTOCOL_ERROR
    assert len(as_text((await use(connection, "big", megabytes=3)).result)) == 3 * 2**20
    assert any("invalid UTF-8" in json.dumps(each) for each in await logged("tool:raw"))


@pytest.mark.parametrize("style", ["stream", "sse", "stream stateless"])
async def test_progress_and_questions_arrive(connect, begin, use, gateway, style):
    connection = connect(server=gateway(*style.split()).server())
    assert (await use(connection, "slow", seconds=0.2, progress=True)).fraction == 1
    call = await begin(connection, "ask", method="elicitation/create")
    await until(lambda: connection.questions.open)
    connection.questions.open[0].accept({"name": "Ada"})
    await call.task
    assert "Ada" in as_text(call.result)


async def test_a_timed_out_call_is_cancelled_as_its_era_says_and_never_sent_again(connect, begin, remote, logged):
    call = await begin(connection := connect(server=remote.server()), "slow", limit=0.2, seconds=60)
    connection.sign_in.address = "http://127.0.0.1/authorize"  # holds the limit until the request has arrived
    await until(lambda: remote.asked("tools/call"))
    connection.sign_in.address = ""
    await call.task
    assert call.outcome is Outcome.TIMED_OUT
    stateless = "stateless" in remote.quirks
    await until(lambda: remote.asked("tools/call")[0].hung_up if stateless else remote.asked("notifications/cancelled"))
    assert [line["status"] for line in await logged("tool:slow")] == ["cancelled"]
    assert len(remote.asked("tools/call")) == 1
    assert bool(remote.asked("notifications/cancelled")) != stateless


async def test_a_message_over_the_limit_is_refused(connect, use, remote, monkeypatch):
    monkeypatch.setattr(http_link, "MAX_MESSAGE", 2**19)
    assert "more than the limit" in (await use(connect(server=remote.server()), "big", megabytes=1)).error.message


async def test_a_restarted_server_fails_the_call_and_everything_else_comes_back(connect, begin, use, remote):
    connection, updates = connect(server=remote.server()), []
    connection.catalog.updated.listen(updates.append)
    call = await begin(connection, "slow", seconds=60)
    await connection.catalog.follow("note://first")
    await until(lambda: remote.asked("tools/call"))
    remote.stop()
    await call.task
    assert (call.outcome, connection.state) == (Outcome.LOST, State.RECONNECTING)
    await until(lambda: "refused the connection" in connection.failure.message)
    remote.seen.clear()
    remote.start()
    await until(
        lambda: connection.catalog.listing("tools").live and b"note://first" in b"".join(s.body for s in remote.seen)
    )
    assert (connection.state, connection.failure, remote.asked("tools/call")) == (State.RUNNING, None, [])
    await use(connection, "touch")
    await until(lambda: "note://first" in updates)


async def test_an_expired_session_is_replaced_and_the_last_one_ended(connect, use, gateway):
    remote = gateway("json")
    connection = connect(server=remote.server())
    await use(connection, "echo", text="one")
    remote.session = "another"
    call = start_call(connection, Offer.unlisted("tool", "echo"), {})
    await call.task
    assert "no longer knows this session" in call.error.message
    connection.start()
    assert (await use(connection, "echo", text="three")).outcome is Outcome.OK
    # A list that is still on its way could reach the server after the DELETE.
    await until(lambda: all(connection.catalog.listing(shelf).live for shelf in SHELVES))
    await connection.stop()
    assert len(remote.asked("tools/call")) == 3
    assert (remote.seen[-1].verb, remote.seen[-1].headers["mcp-session-id"]) == ("DELETE", "another")


async def test_stopping_ends_the_attempts_to_reconnect(connect, gateway):
    remote = gateway("sse")
    connection = connect(server=remote.server())
    await connection.session()
    remote.stop()
    await until(lambda: connection.state is State.RECONNECTING)
    await connection.stop()
    assert (connection.state, connection.failure) == (State.STOPPED, None)


async def test_refused_credentials_are_not_tried_again(connect, gateway):
    remote = gateway("sse")
    connection = connect(server=remote.server(headers={"Authorization": f"Bearer {TOKEN}"}))
    await connection.session()
    remote.intercept = lambda seen: (401, {}, b"revoked")
    remote.cut()
    await until(lambda: connection.state is State.FAILED)
    assert ("HTTP 401" in connection.failure.message, connection.failure.detail) == (True, "revoked")


async def test_a_cut_stream_of_changes_is_opened_again(connect, use, gateway, monkeypatch):
    monkeypatch.setattr(catalog, "_BETWEEN_STREAMS", 0.05)
    remote = gateway("stream", "stateless")
    connection = connect(server=remote.server())
    await until(lambda: all(connection.catalog.listing(shelf).live for shelf in ("tools", "resources", "prompts")))
    await use(connection, "echo", text="")
    since = connection.since
    remote.cut()
    await until(lambda: len(remote.asked("subscriptions/listen")) == 2)
    await use(connection, "grow")
    await until(lambda: "grown" in [offer.name for offer in connection.catalog.listing("tools").offers])
    assert connection.since == since


async def test_a_status_and_its_body_reach_the_error_and_the_log_masked(connect, use, remote, logged, monkeypatch):
    connection = connect(server=remote.server(headers={"Authorization": f"Bearer {TOKEN}"}))
    body = b"." * 1985 + TOKEN.encode() * 2
    remote.intercept = lambda seen: seen.method == "tools/call" and (503, {}, body)
    error = (await use(connection, "echo", text="hi")).error
    assert "HTTP 503 Service Unavailable" in error.message
    assert (connection.state, remote.seen[-1].headers["authorization"]) == (State.RUNNING, f"Bearer {TOKEN}")
    log = json.dumps(await logged())
    assert "HTTP 503" in log
    assert all(".[masked]" in text and "fake-" not in text for text in (log, error.detail))


async def test_an_error_without_an_id_answers_its_request(connect, use, gateway):
    remote = gateway("json")
    reply = {"jsonrpc": "2.0", "id": None, "error": {"code": -32000, "message": "Unsupported version"}}
    remote.intercept = lambda seen: seen.method == "tools/call" and (400, {}, reply)
    call = await use(connect(server=remote.server()), "echo", text="hi")
    assert (call.outcome, call.error.error["message"]) == (Outcome.PROTOCOL_ERROR, "Unsupported version")


async def test_marked_arguments_are_repeated_in_headers(connect, gateway):
    remote = gateway("json", "stateless")
    connection = connect(server=remote.server())

    async def call(header):
        schema = {"type": "object", "properties": {"text": {"type": "string", "x-mcp-header": header}}}
        call = start_call(connection, Offer("tool", {"name": "echo", "inputSchema": schema}), {"text": "é"})
        await call.task
        return call

    await call("Region")
    assert "cannot be called over HTTP" in (await call("no spaces")).error.message
    [seen] = remote.asked("tools/call")
    assert [seen.headers[f"mcp-{name}"] for name in ("method", "name", "param-region")] == [
        "tools/call",
        "echo",
        "=?base64?w6k=?=",
    ]


async def test_limits_do_not_run_while_the_user_signs_in(connect, begin, gateway):
    connection = connect(server=gateway("json").server())
    call = await begin(connection, "slow", limit=0.1, seconds=0.4)
    connection.sign_in.address = "http://127.0.0.1/authorize"
    await asyncio.wait_for(call.task, 20)
    assert call.outcome is Outcome.OK


async def test_calls_share_their_connections(connect, use, gateway):
    remote = gateway("stream")
    connection = connect(server=remote.server())
    for _ in range(20):
        await use(connection, "echo", text="hi")
    assert len(set(remote.sockets)) < 12
