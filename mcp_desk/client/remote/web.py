"""Reaching a web address: its headers, the proxy for it, and plain words for what goes wrong on the way."""

import ipaddress
import re
import socket
import ssl
import urllib.request
from collections.abc import Iterator
from contextlib import suppress

import httpx2

from mcp_desk import __version__
from mcp_desk.base.errors import ServerError
from mcp_desk.client.remote.event_stream import TooLong
from mcp_desk.servers.placeholders import PLACEHOLDER
from mcp_desk.servers.server import Server

CONNECT_LIMIT = 20.0
USER_AGENT = f"mcp-desk/{__version__}"

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_SET_FOR_EACH_MESSAGE = ("content-length", "transfer-encoding")
_KEEP_ALIVE = {"TCP_KEEPIDLE": 15, "TCP_KEEPALIVE": 15, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 3}
_ADVICE = {
    401: "It wants credentials. Check its Authorization header, or sign in.",
    403: "It refuses these credentials, or this client. Check what the token may do.",
    404: "Check the address: MCP is often at /mcp or /sse.",
    405: "That address does not take MCP messages. Check it: MCP is often at /mcp or /sse.",
    407: "The proxy wants a user and password. Give them in HTTPS_PROXY.",
    413: "The message is larger than the server accepts.",
    429: "It is limiting requests. Wait, then try again.",
}


def checked_address(server: Server) -> httpx2.URL:
    """Of a server whose placeholders have been filled."""
    _refuse_placeholder(server.url, f"The address of {server.name}")
    try:
        url = httpx2.URL(server.url.strip())
        if url.scheme in ("http", "https") and url.host and 0 < (url.port or 1) <= 65535:
            return url
    except httpx2.InvalidURL, UnicodeError:
        pass
    raise ServerError(f"“{server.url}” is not a web address. It should look like https://example.com/mcp.")


def checked_headers(server: Server) -> httpx2.Headers:
    """An error names the header and never quotes its value, which may be a secret."""
    headers = httpx2.Headers({"User-Agent": USER_AGENT})
    for name, value in server.headers.items():
        name, value = name.strip(), value.strip()
        if not _HEADER_NAME.fullmatch(name):
            word = re.split(r"[\s:=]", name)[0]
            raise ServerError(f"The header name that starts with “{word}” is not valid. Use one such as X-Api-Key.")
        if name.lower() in _SET_FOR_EACH_MESSAGE:
            raise ServerError(f"The header {name} is worked out for each message. Remove it from the settings.")
        _refuse_placeholder(value, f"The header {name}")
        if odd := re.search(r"[^\t -~]", value):
            what = "a line break" if odd[0] in "\r\n" else f"the character U+{ord(odd[0]):04X}"
            raise ServerError(f"The header {name} holds {what}, which HTTP cannot carry. Paste its value again.")
        headers[name] = value
    return headers


def _refuse_placeholder(text: str, where: str) -> None:
    if found := PLACEHOLDER.search(text):
        raise ServerError(f"{where} needs the variable {found['name']}, which is not set. Set it, or give the value.")


def proxy_for(url: httpx2.URL) -> str | None:
    """From the environment, or else the system's settings."""
    try:
        address = ipaddress.ip_address(url.host)
        local = address.is_loopback or address.is_unspecified
    except ValueError:
        local = f".{url.host}".rstrip(".").endswith(".localhost")
    proxies = {} if local else urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(url.netloc.decode()):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _keep_alive() -> list[tuple[int, int, int]]:
    """A stream may be silent for hours, so only the system's own probes can tell that the network has gone."""
    options = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)]
    with socket.socket() as trial:
        for name, value in _KEEP_ALIVE.items():
            with suppress(AttributeError, OSError):  # each system has only some of them
                option = (socket.IPPROTO_TCP, getattr(socket, name), value)
                trial.setsockopt(*option)
                options.append(option)
    return options


class Routes(httpx2.AsyncBaseTransport):
    """Each request goes directly or by its proxy. Certificates are checked against the system's."""

    def __init__(self) -> None:
        self._by_proxy: dict[str | None, httpx2.AsyncHTTPTransport] = {}

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if (proxy := proxy_for(request.url)) not in self._by_proxy:
            try:
                self._by_proxy[proxy] = httpx2.AsyncHTTPTransport(
                    proxy=proxy, socket_options=_keep_alive(), limits=httpx2.Limits(keepalive_expiry=4)
                )
            except ImportError, ValueError, httpx2.InvalidURL:
                raise httpx2.ProxyError("only http:// and https:// proxies can be used") from None
            except OSError as error:
                raise httpx2.ConnectError(f"the certificates in SSL_CERT_FILE cannot be read ({error})") from None
        return await self._by_proxy[proxy].handle_async_request(request)

    async def aclose(self) -> None:
        for route in self._by_proxy.values():
            await route.aclose()


async def body_of(response: httpx2.Response, longest: int) -> bytes:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > longest:
            raise TooLong
    return bytes(body)


def shown(url: httpx2.URL) -> str:
    """Without the parts that can hold a secret."""
    return str(url.copy_with(userinfo=b"", query=None, fragment=None))


def status_of(response: httpx2.Response) -> str:
    return f"HTTP {response.status_code} {httpx2.codes.get_reason_phrase(response.status_code)}".strip()


def kind_of(response: httpx2.Response) -> str:
    kind: str = response.headers.get("content-type", "")
    return kind.partition(";")[0].strip().lower()


def why_refused(response: httpx2.Response) -> str:
    """For a response that holds no MCP message."""
    where, status = shown(response.request.url), status_of(response)
    if response.next_request:
        target = shown(response.next_request.url)
        return f"{where} redirects to {target} ({status}). If that is the server, use it as the address."
    if not response.is_success:
        advice = "The fault is on the server's side. Try again later." if response.is_server_error else ""
        return f"{where} answered {status}. {_ADVICE.get(response.status_code, advice)}".strip()
    if kind_of(response) == "text/html":
        return f"{where} is a web page, not an MCP server. Check the address: MCP is often at /mcp or /sse."
    return f"{where} answered {status} ({kind_of(response) or 'no content'}), but with no MCP reply."


def why_unreachable(error: Exception, url: httpx2.URL) -> str:
    host = url.netloc.decode()
    if isinstance(error, httpx2.ProxyError):
        return f"The proxy did not connect to {host}: {error}. Check HTTPS_PROXY, or name the host in NO_PROXY."
    for cause in _causes(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            reason = str(getattr(cause, "verify_message", cause)).rstrip(".")
            return (
                f"The certificate of {host} is not trusted: {reason}. "
                "If it is your own, add its authority to the system's certificates or name it in SSL_CERT_FILE."
            )
        if isinstance(cause, ssl.SSLError) and isinstance(error, httpx2.ConnectError):
            return f"{host} did not set up a secure connection. If it serves plain HTTP, use http:// in the address."
    if not isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
        return f"The connection to {host} broke."
    if proxy := proxy_for(url):
        return f"The proxy {httpx2.URL(proxy).netloc.decode()} cannot be reached. Check HTTPS_PROXY and HTTP_PROXY."
    if isinstance(error, httpx2.ConnectTimeout):
        return f"{host} did not answer within {CONNECT_LIMIT:g} seconds. Check the network, and any VPN or firewall."
    for cause in _causes(error):
        if isinstance(cause, socket.gaierror):
            return f"The name {url.host} was not found. Check its spelling, and that you are online."
        if isinstance(cause, ConnectionRefusedError):
            return f"{host} refused the connection. Check that the server is running, and on that port."
    return f"{host} cannot be reached: {str(error).rstrip('.') or 'it hung up'}. Check the network."


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__ or error.__context__
