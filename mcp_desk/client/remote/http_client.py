"""The HTTP client under the SDK's transports: it swaps outlines for real messages, and logs the sign-in's requests."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from itertools import count
from typing import Any

import httpx2
import mcp_types as types
from mcp.shared._httpx_utils import NO_INTERACTIVE_LOGIN, next_request_within_origin

from mcp_desk.client.remote import web
from mcp_desk.traffic.run import Run

_OUTGOING, _HOPS = "mcp_desk.outgoing", "mcp_desk.hops"
_MOST_HOPS = 5


@dataclass(eq=False)
class Outgoing:
    line: bytes
    method: str
    """Empty for a reply."""
    id: str | int | None
    """Of a request."""
    answered: bool = False
    broke: str = ""
    """How the stream of its reply broke."""
    resumption: bytes = b""

    def resumes(self, event_id: bytes) -> bool:
        return bool(event_id) and event_id in (line[3:].strip() for line in self.resumption.splitlines())


class TappedClient(httpx2.AsyncClient):
    def __init__(
        self,
        headers: httpx2.Headers,
        run: Run,
        answered: Callable[[httpx2.Response, Outgoing | None], Awaitable[httpx2.Response | None]],
        failed: Callable[[Exception, Outgoing | None], None],
    ) -> None:
        super().__init__(
            headers=headers,
            transport=web.Routes(),
            timeout=httpx2.Timeout(None, connect=web.CONNECT_LIMIT),
            event_hooks={"response": [self._log]},
        )
        self._run, self._answered, self._failed = run, answered, failed
        self._tickets = count()
        self._held: dict[int, Outgoing] = {}

    def outline(self, outgoing: Outgoing) -> types.JSONRPCMessage:
        """What the SDK's transport needs to know of a message, with a ticket for the rest."""
        ticket = {"ticket": next(self._tickets)}
        self._held[ticket["ticket"]] = outgoing
        if not outgoing.method:
            return types.JSONRPCResponse(jsonrpc="2.0", id=0, result=ticket)
        if outgoing.id is None:
            return types.JSONRPCNotification(jsonrpc="2.0", method=outgoing.method, params=ticket)
        return types.JSONRPCRequest(jsonrpc="2.0", id=outgoing.id, method=outgoing.method, params=ticket)

    def build_request(self, method: str, url: httpx2.URL | str, **options: Any) -> httpx2.Request:
        outgoing = None
        if outline := options.pop("json", None):
            outgoing = self._held.pop((outline.get("params") or outline["result"])["ticket"])
            options["content"] = outgoing.line
        request = super().build_request(method, url, **options)
        if outgoing:
            request.headers["content-type"] = "application/json"
        if method == "DELETE":  # saying goodbye is not worth a browser
            request.extensions[NO_INTERACTIVE_LOGIN] = True
        request.extensions[_OUTGOING] = outgoing
        return request

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        """The link deals with every failure, so the SDK's transport is told of none to a message."""
        outgoing: Outgoing | None = request.extensions.get(_OUTGOING)
        try:
            response = await super().send(request, **options)
            if request.method == "DELETE" or self._follows(response):
                return response
            try:
                stream = await self._answered(response, outgoing)
            except BaseException:
                await response.aclose()
                raise
        except Exception as error:
            self._failed(error, outgoing)
            if outgoing is None:
                raise
            return httpx2.Response(202, request=request)
        session = {name: value for name, value in response.headers.items() if name == "mcp-session-id"}
        if stream:
            stream.request = request
            stream.headers.update(session)
            stream.stream = _Closing(stream.stream, response)
            return stream
        await response.aclose()
        if outgoing is None:
            return httpx2.Response(405, request=request)
        return httpx2.Response(200, headers=session, json={"jsonrpc": "2.0", "id": 0, "result": {}}, request=request)

    def _follows(self, response: httpx2.Response) -> bool:
        """Whether the SDK's transport will follow this redirect. It goes only where the credentials may."""
        if (following := next_request_within_origin(response)) is None:
            return False
        hops = following.extensions[_HOPS] = response.request.extensions.get(_HOPS, 0) + 1
        return bool(hops <= _MOST_HOPS)

    async def _log(self, response: httpx2.Response) -> None:
        """The refusal that sets off a sign-in."""
        if challenge := response.headers.get("www-authenticate"):
            text = f"{response.request.method} {web.shown(response.request.url)}: {web.status_of(response)}"
            self._run.event(f"{text}\nWWW-Authenticate: {challenge}")


class _Closing(httpx2.AsyncByteStream):
    """Closing the outline of a stream closes the real one, which is how a stateless server hears of a cancel."""

    def __init__(self, outline: Any, real: httpx2.Response) -> None:
        self._outline, self._real = outline, real

    def __aiter__(self) -> Any:
        return aiter(self._outline)

    async def aclose(self) -> None:
        await self._real.aclose()
