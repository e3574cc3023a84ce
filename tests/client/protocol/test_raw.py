import asyncio
import json
import time

import pytest

from mcp_desk.base.errors import ServerError, UsageError
from tests.support import until

pytestmark = pytest.mark.anyio


@pytest.fixture(params=["stdio", "stream", "sse"])
async def connection(request, connect, gateway):
    connection = connect() if request.param == "stdio" else connect(server=gateway(request.param).server())
    await connection.session()
    return connection


def calling(id_, name, **arguments):
    params = {"name": name, "arguments": arguments}
    return json.dumps({"id": id_, "jsonrpc": "2.0", "method": "tools/call", "params": params})


async def test_a_line_goes_as_typed_and_a_request_gets_its_reply(connection):
    line = '{ "id": "a",  "method": "tools/call", "params": {"name": "wire", "n": 1.10} }'
    reply = await connection.send_raw(line)
    assert (reply["id"], reply["result"]["content"][0]["text"]) == ("a", line + "\n")
    assert await connection.send_raw('{"jsonrpc":"2.0","method":"notifications/x"}') is None
    assert connection.greeting["serverInfo"]["name"] == "quirky"
    assert connection.since <= time.time()
    await connection.stop()
    assert (connection.greeting, connection.since) == ({}, None)


async def test_typed_ids_are_kept_apart_from_our_own(connection, use):
    await until(lambda: all(connection.catalog.listing(shelf).live for shelf in ("tools", "resources", "prompts")))
    typed = [asyncio.ensure_future(connection.send_raw(calling(id_, "slow", seconds=0.5))) for id_ in range(1, 14)]
    await asyncio.sleep(0)
    with pytest.raises(UsageError, match="still waiting"):
        await connection.send_raw(calling(3, "echo"))
    assert (await use(connection, "echo", text="mine")).result["content"][0]["text"] == "mine"
    assert [reply["result"]["content"][0]["text"] for reply in await asyncio.gather(*typed)] == ["done"] * 13


async def test_a_typed_request_can_be_cancelled_and_ends_with_its_server(connection, logged):
    first, second = (asyncio.ensure_future(connection.send_raw(calling(id_, "slow", seconds=60))) for id_ in "ab")
    await asyncio.sleep(0)
    first.cancel()
    await asyncio.wait([first])
    assert [line["status"] for line in await logged("tool:slow")] == ["cancelled", "no reply"]
    with pytest.raises(ServerError, match="was stopped"):
        await second


async def test_invalid_text_is_sent_and_the_answer_logged(connect, gateway, logged):
    remote = gateway("json")
    connection = connect(server=remote.server())
    assert await connection.send_raw("{oops") is None
    await connection.send_raw(calling("after", "echo"))
    assert b"{oops" in [seen.body for seen in remote.seen]
    assert "Parse error" in json.dumps(await logged())
