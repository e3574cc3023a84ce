import asyncio
import json
import threading

import pytest

from mcp_desk.base.errors import ServerError
from mcp_desk.client.protocol import session
from mcp_desk.servers.server import Options
from tests.support import fixture_server

pytestmark = pytest.mark.anyio


@pytest.fixture(params=["stdio", "stream"])
def pinned(request, connect, gateway):
    def pinned(revision, *quirks):
        options = Options(protocol=revision)
        if request.param == "stdio":
            return connect(*quirks, options=options)
        return connect(server=gateway(request.param, *quirks).server(options=options))

    return pinned


@pytest.mark.parametrize(("revision", "era"), [("2025-03-26", "handshake"), ("2026-07-28", "stateless")])
async def test_only_the_pinned_revision_is_offered(pinned, logged, revision, era):
    connection = pinned(revision, era)
    await connection.session()
    assert connection.version == revision
    assert await logged("method:initialize" if era == "stateless" else "method:server/discover") == []


@pytest.mark.parametrize(
    ("revision", "quirk", "said"),
    [
        ("2025-06-18", "2025-03-26", "It offers 2025-03-26 instead"),
        ("2025-06-18", "stateless", "Method not found"),
        ("2026-07-28", "handshake", "Method not found"),
    ],
)
async def test_a_pin_has_no_fallback(pinned, revision, quirk, said):
    with pytest.raises(ServerError, match=f"with MCP {revision}, the revision that it is pinned to.*{said}"):
        await pinned(revision, quirk).session()


async def test_a_server_that_passes_over_the_probe_is_not_waited_for(connect, monkeypatch):
    for name, seconds in {"_PROBE_LIMIT": 600, "_BEFORE_PING": 0.05, "_AFTER_PING": 0.05}.items():
        monkeypatch.setattr(session, name, seconds)
    assert not (await asyncio.wait_for(connect("ignores-probe").session(), 20)).stateless


@pytest.mark.parametrize("probe_limit", [0.1, 20])
@pytest.mark.parametrize("kind", ["unknown-method", "invalid-params", "answers-both", "locks", "locks-oddly"])
async def test_a_slow_starter_of_each_kind_connects_at_its_first_start(connect, monkeypatch, kind, probe_limit):
    monkeypatch.setattr(session, "_PROBE_LIMIT", probe_limit)
    monkeypatch.setattr(session, "_BEFORE_PING", 0.02)
    connection, pids = connect(server=fixture_server("slow_starter", kind, "0.25")), set()
    connection.changed.listen(lambda: pids.add(connection.pid))
    opened = await connection.session()
    assert opened.stateless == (kind.startswith("locks") or (kind == "answers-both" and probe_limit > 1))
    assert len(pids - {None}) == 1


async def test_headers_carry_the_revision_that_was_agreed(connect, use, gateway):
    remote = gateway("json", "2025-03-26")
    await use(connect(server=remote.server()), "echo", text="hi")
    versions = [seen.headers["mcp-protocol-version"] for seen in remote.seen]
    assert versions[:2] == ["2026-07-28", None]
    assert set(versions[2:]) == {"2025-03-26"}


async def test_an_address_that_speaks_only_sse_is_found(connect, use, gateway):
    call = await use(connect(server=gateway("sse").server(transport="http")), "echo", text="hi")
    assert call.result["content"][0]["text"] == "hi"


@pytest.mark.parametrize("how", ["silence", "hang-up", "error page"])
async def test_a_remote_server_that_cannot_take_the_probe_connects(connect, gateway, monkeypatch, how):
    monkeypatch.setattr(session, "_PROBE_LIMIT", 0.3 if how == "silence" else 20)
    remote = gateway("json", "ignores-probe")
    if how != "silence":
        answer = remote.cut if how == "hang-up" else lambda: (500, {}, b"oops")
        remote.intercept = lambda seen: seen.method == "server/discover" and answer()
    assert (await connect(server=remote.server()).session()).version == "2025-11-25"


async def test_a_stateless_remote_server_with_a_cold_start_is_probed_again(connect, gateway, monkeypatch):
    monkeypatch.setattr(session, "_PROBE_LIMIT", 0.3)
    remote, awake = gateway("json", "stateless"), threading.Event()

    def intercept(seen):
        if seen.method != "initialize":
            awake.wait(30)
            return None
        awake.set()
        error = {"code": -32020, "message": "Missing MCP-Protocol-Version header"}
        refusal = {"jsonrpc": "2.0", "id": seen.message["id"], "error": error}
        return 400, {"Content-Type": "application/json"}, json.dumps(refusal).encode()

    remote.intercept = intercept
    assert (await connect(server=remote.server()).session()).version == "2026-07-28"
