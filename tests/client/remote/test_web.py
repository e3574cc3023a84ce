import socket
from dataclasses import replace

import httpx2
import pytest

from mcp_desk.base.errors import ServerError
from mcp_desk.client.connection import State
from mcp_desk.client.remote import http_link, web
from mcp_desk.servers.server import Server
from tests.support import loopback_tls, posix_only

pytestmark = pytest.mark.anyio


@pytest.fixture
def failure(connect):
    async def failure(server):
        connection = connect(server=server)
        with pytest.raises(ServerError) as caught:
            await connection.session()
        assert connection.state is State.FAILED
        return caught.value.message

    return failure


@pytest.fixture
def certificate(tmp_path):
    context, path = loopback_tls(tmp_path)
    return path, context


@pytest.mark.parametrize("transport", ["http", "sse"])
@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ((404, {}, b"nope"), "answered HTTP 404 Not Found. Check the address"),
        ((200, {"Content-Type": "text/html"}, b"<html>"), "is a web page"),
        ((200, {}, {"hello": 1}), "with no MCP reply"),
        ((302, {"Location": "http://127.0.0.1:1/in?key=s"}, b""), "redirects to http://127.0.0.1:1/in (HTTP 302"),
        ((307, {"Location": "/mcp"}, b""), "redirects to"),
        ((502, {}, b""), "HTTP 502 Bad Gateway"),
    ],
)
async def test_what_is_no_server_gets_a_plain_message(failure, gateway, transport, answer, said):
    remote = gateway("json")
    remote.intercept = lambda seen: answer
    assert said in await failure(remote.server(transport=transport))


async def test_a_redirect_within_the_server_is_followed(connect, gateway):
    remote = gateway("stream")
    remote.intercept = lambda seen: seen.path == "/mcp" and (307, {"Location": "/mcp/"}, b"")
    assert (await connect(server=remote.server()).session()).version == "2025-11-25"


async def test_a_stream_without_an_endpoint_is_not_waited_for(failure, gateway, monkeypatch):
    monkeypatch.setattr(http_link, "_ENDPOINT_LIMIT", 0.1)
    assert "named no endpoint" in await failure(gateway("stream").server(transport="sse"))


async def test_a_closed_port_is_named(failure, gateway):
    remote = gateway("json")
    remote.stop()
    assert f"127.0.0.1:{remote.port} refused the connection" in await failure(remote.server())


async def test_an_unknown_name_is_named(failure, monkeypatch):
    def unknown(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "unknown")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    monkeypatch.setenv("no_proxy", "*")
    assert "The name mcp.test was not found" in await failure(Server("x", transport="http", url="https://mcp.test"))


@posix_only
async def test_a_certificate_is_refused_until_it_is_trusted(failure, connect, gateway, certificate, monkeypatch):
    server = gateway("json", tls=certificate[1]).server()
    assert "is not trusted: self" in await failure(server)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate[0]))
    assert await connect(server=server).session()


async def test_https_to_a_plain_server_says_so(failure, gateway):
    remote = gateway("json")
    assert "use http://" in await failure(remote.server(url=remote.url.replace("http", "https")))


async def test_the_proxy_is_used_but_never_for_loopback(connect, gateway, monkeypatch):
    proxy, direct = gateway("json"), gateway("json")
    monkeypatch.setenv("http_proxy", f"127.0.0.1:{proxy.port}")
    monkeypatch.setenv("no_proxy", "inside.test")
    await connect(server=direct.server()).session()
    assert proxy.seen == []
    await connect(server=replace(proxy.server(url="http://mcp.test/mcp"), name="far")).session()
    assert proxy.seen[0].path == "http://mcp.test/mcp"
    for host in ("inside.test", "localhost", "a.localhost", "[::1]", "127.1.2.3"):
        assert web.proxy_for(httpx2.URL(f"http://{host}:8/")) is None


@pytest.mark.parametrize(
    ("headers", "said"),
    [
        ({"Authorization: Bearer abc123": ""}, "starts with “Authorization” is not valid"),
        ({"X-Key": "abc123\r\nX-Other: 1"}, "X-Key holds a line break"),
        ({"X-Key": "abc123…"}, "X-Key holds the character U+2026"),
        ({"X-Key": "${NOT_SET}"}, "needs the variable NOT_SET"),
    ],
)
async def test_a_bad_header_is_named_and_nothing_is_sent(failure, gateway, headers, said):
    remote = gateway("json")
    message = await failure(remote.server(headers=headers))
    assert (said in message, "abc123" in message, remote.seen) == (True, False, [])


def test_the_command_line_takes_an_address_and_headers(cli, gateway, monkeypatch):
    remote = gateway("sse")
    monkeypatch.setenv("TEAM", "blue")
    done = cli("call", "echo", "text=hi", "--url", remote.url, "--transport", "sse", "--header", "X-Team: ${TEAM}")
    assert (done.returncode, done.stdout) == (0, "hi\n")
    assert {seen.headers["x-team"] for seen in remote.seen} == {"blue"}
    for wrong in (["--url", remote.url, "--header", "oops"], ["--url", "mcp.test"], ["--url", remote.url, "--", "x"]):
        assert cli("tools", *wrong).returncode == 2


async def test_requests_of_a_sign_in_are_logged_without_their_secrets(connect, guarded, logged):
    await connect(server=guarded.entry()).session()
    log = str(await logged())
    assert all(part in log for part in ("WWW-Authenticate", "/register", "/token"))
    assert guarded.issued
    assert [secret for secret in guarded.issued if secret in log] == []
