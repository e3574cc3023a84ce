"""A link to a remote server, over Streamable HTTP or the older SSE.

The SDK's transports keep the session, follow redirects and resume streams, but would round numbers and reject a
flawed message. So they are handed only outlines of messages: the real bytes go in and out at their HTTP client.
"""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any

import httpx2
import mcp_types as types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import ClientMessageMetadata, SessionMessage
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from mcp_desk.base import exact_json
from mcp_desk.base.errors import DeskError, ServerError
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.tasks import spawn
from mcp_desk.client.errors import Undelivered
from mcp_desk.client.oauth.sign_in import SignInOutage
from mcp_desk.client.protocol.link import Link, request_id, usable
from mcp_desk.client.remote import web
from mcp_desk.client.remote.event_stream import TooLong, events_in
from mcp_desk.client.remote.http_client import Outgoing, TappedClient
from mcp_desk.launcher.family import MAX_MESSAGE
from mcp_desk.launcher.messages import CANCELLED
from mcp_desk.servers.server import Server
from mcp_desk.traffic.run import Run
lazy from mcp_desk.client.oauth.sign_in import SignIn

_GOODBYE_LIMIT = 2.0
_END_LIMIT = 1.0
_ENDPOINT_LIMIT = 10.0
_VERSION = "mcp-protocol-version"
_STREAM = {"content-type": "text/event-stream"}
_ANSWERED = b'data: {"jsonrpc":"2.0","id":0,"result":{}}\n'
_TOO_LONG = f"The server sent a message of more than the limit of {MAX_MESSAGE // 2**20} MiB."


class HttpLink(Link):
    sign_in: SignIn

    def __init__(self, server: Server, run: Run, sign_in: SignIn) -> None:
        """The server's placeholders have been filled, and its secrets revealed."""
        super().__init__(run)
        self.sign_in = sign_in
        self.fault: ServerError | None = None
        """Why it ended by itself."""
        self.status = 0
        """Of the last response to a message, or of the opening of an SSE stream."""
        self.denied = False
        """It ended over credentials, so trying again would not help."""
        self.hung_up = False
        """It ended because the server took a message and closed the connection."""
        self._url = web.checked_address(server)
        self._client = TappedClient(web.checked_headers(server), run, self._answered, self._failed)
        self._old = server.transport == "sse"
        self._outbox: asyncio.Queue[SessionMessage | None] = asyncio.Queue()
        self._waiting: dict[str | int, Outgoing] = {}
        self._version = ""
        self._has_streamed = self._open = False
        run.event(f"Connecting to {web.shown(self._url)} over {'SSE' if self._old else 'Streamable HTTP'}")
        self._carrier = spawn(self._carry(), f"Talking to {server.name}")

    def send(self, message: JsonObject, headers: Mapping[str, str] | None = None) -> None:
        self._version = (headers or {}).get(_VERSION, self._version)
        if message.get("method") == "initialize":
            self._version = ""
        outgoing = Outgoing(self._spelled(message), message.get("method", ""), request_id(message))
        if outgoing.method == CANCELLED:
            cancelled = message["params"]["requestId"]
            was_waiting = self._waiting.pop(cancelled, None)
            if self._version in MODERN_PROTOCOL_VERSIONS and not self._old:  # the SDK closes its stream instead
                if was_waiting:
                    self._run.cancelled(cancelled)
                self._outbox.put_nowait(SessionMessage(types.JSONRPCNotification.model_validate(message)))
                return
        self._post(outgoing, headers)

    def send_line(self, line: bytes, asks: str | int | None, headers: Mapping[str, str]) -> None:
        self._post(Outgoing(line, "raw", asks), headers)

    async def close(self) -> None:
        if not self.ended.is_set():
            self._run.event("Disconnected")
            self._end()
        if self._open:
            await asyncio.wait([self._carrier], timeout=_GOODBYE_LIMIT)
        self._carrier.cancel()
        await asyncio.wait([self._carrier])

    def failure(self, name: str, what: str = "") -> ServerError:
        return self.fault or ServerError(f"{name} {what or 'closed the connection'}.")

    def _spelled(self, message: JsonObject) -> bytes:
        return exact_json.dumps(message).encode()

    def _messages(self, lines: list[bytes]) -> list[JsonObject]:
        return usable(lines)

    def _post(self, outgoing: Outgoing, headers: Mapping[str, str] | None) -> None:
        if self.ended.is_set():
            return
        self.spoken_to = True
        self._run.sent(outgoing.line)
        if outgoing.id is not None:
            self._waiting[outgoing.id] = outgoing
        metadata = ClientMessageMetadata(headers=dict(headers or {}))
        self._outbox.put_nowait(SessionMessage(self._client.outline(outgoing), metadata))

    async def _carry(self) -> None:
        try:
            if auth := await self.sign_in.auth():
                self._client.auth = auth
            async with self._transport() as (outcomes, posts), asyncio.TaskGroup() as group:
                self._open = True
                watcher = group.create_task(self._watch(outcomes))
                while message := await self._outbox.get():
                    await posts.send(message)
                watcher.cancel()
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            self._lose(error if isinstance(error, DeskError) else ServerError(f"The connection failed: {error}"))
        finally:
            await self._client.aclose()

    def _transport(self) -> AbstractAsyncContextManager[Any]:
        if self._old:
            return sse_client(str(self._url), httpx_client_factory=lambda *_, **__: self._client)
        return streamable_http_client(str(self._url), http_client=self._client, keep_open_on_network_error=True)

    async def _watch(self, outcomes: AsyncIterator[SessionMessage | Exception]) -> None:
        """All that the SDK's transport has left to report is a stream that ended before its reply."""
        async for outcome in outcomes:
            if isinstance(outcome, SessionMessage) and isinstance(error := outcome.message, types.JSONRPCError):
                outgoing = self._waiting.get(error.id) if error.id is not None else None
                if outgoing and outgoing.broke and outgoing.method != "subscriptions/listen":
                    self._lose(ServerError(outgoing.broke))
                elif outgoing:
                    self._refuse(outgoing, Undelivered("The server ended its response without a reply.", passing=True))
        self._lose(ServerError(f"{web.shown(self._url)} closed its stream of events."))

    async def _answered(self, response: httpx2.Response, outgoing: Outgoing | None) -> httpx2.Response | None:
        """Take what a response holds. Gives the outline of a stream, or None if the SDK need only know the status."""
        opens = self._old and not outgoing
        if outgoing or opens:
            self.status = response.status_code
        if response.is_success and web.kind_of(response) == "text/event-stream":
            if outgoing and (self._old or outgoing.id is None):
                return None
            self._has_streamed |= not outgoing
            if opens:
                asyncio.get_running_loop().call_later(_ENDPOINT_LIMIT, self._check_open)
            return httpx2.Response(200, headers=_STREAM, content=self._outlines(response, outgoing))
        try:
            body = await web.body_of(response, MAX_MESSAGE)
        except TooLong:
            self._refuse(outgoing, ServerError(_TOO_LONG))
            return None
        is_message = web.kind_of(response) == "application/json" and bool(body.strip())
        if not response.is_success:
            is_message = is_message and b'"jsonrpc"' in body and b'"error"' in body
        evidence = self.sign_in.redactor.bytes(body[: 2**16])[:2000].decode(errors="replace").strip()
        if not response.is_success or (body and not is_message and response.status_code != 202):
            self._note(response, "" if is_message else evidence, outgoing)
        refusal = Undelivered(web.why_refused(response), evidence, passing=response.is_server_error)
        if self._expired(response, evidence, outgoing):
            self._lose(ServerError("The server no longer knows this session. It may have restarted.", evidence))
        elif response.status_code in (401, 403) and (outgoing or opens):
            self._deny(outgoing, refusal)
        elif opens or (not outgoing and self._has_streamed and response.is_server_error):
            self._lose(refusal)
        elif outgoing:
            if is_message:
                await self._take([body], None if self._old and response.is_success else outgoing)
            if not (self._old and response.is_success):
                self._refuse(outgoing, refusal)
        return None

    def _check_open(self) -> None:
        if not self._open:
            where = web.shown(self._url)
            self._lose(ServerError(f"{where} opened a stream, but named no endpoint. Try the transport “http”."))

    def _note(self, response: httpx2.Response, body: str, outgoing: Outgoing | None) -> None:
        request = response.request
        expected = (not outgoing and not self._old) or (outgoing and outgoing.method == "server/discover")
        text = f"{request.method} {web.shown(request.url)}: {web.status_of(response)}\n{body}"
        self._run.event(text.strip(), failed=not expected)

    def _expired(self, response: httpx2.Response, body: str, outgoing: Outgoing | None) -> bool:
        """The protocol asks for 404, and many servers send 400. Some answer so to every GET."""
        in_session = bool(outgoing) if self._old else "mcp-session-id" in response.request.headers
        about_session = "session" in body.lower() and str(types.INVALID_PARAMS) not in body
        unknown = response.status_code == 404 or (response.status_code == 400 and about_session)
        return in_session and unknown and bool(outgoing or self._has_streamed)

    async def _outlines(self, response: httpx2.Response, outgoing: Outgoing | None) -> AsyncIterator[bytes]:
        resumed = response.request.headers.get("last-event-id", "").encode()
        outgoing = outgoing or next((each for each in self._waiting.values() if each.resumes(resumed)), None)
        stream = events_in(response.aiter_bytes(), MAX_MESSAGE)
        try:
            async for events in stream:
                await self._take([each.data for each in events if each.name == b"message" and each.data], outgoing)
                for event in events:
                    if event.name == b"endpoint":
                        yield b"event: endpoint\ndata: " + event.data + b"\n\n"
                if resumption := b"".join(event.resumption for event in events):
                    if outgoing:
                        outgoing.resumption = resumption
                    yield resumption + b"\n"
                if outgoing and outgoing.answered:
                    # A stream that is read to its end leaves the connection for the next request.
                    with suppress(TimeoutError, TooLong, httpx2.RequestError):
                        async with asyncio.timeout(_END_LIMIT):
                            await anext(stream, None)
                    yield _ANSWERED + b"\n"
                    return
        except TooLong:
            if outgoing:
                self._refuse(outgoing, ServerError(_TOO_LONG))
                yield _ANSWERED + b"\n"
            else:
                self._lose(ServerError(_TOO_LONG))
        except httpx2.RequestError as error:
            if outgoing:
                outgoing.broke = web.why_unreachable(error, self._url)
        if self._old:
            self._lose(ServerError(f"{web.shown(self._url)} closed its stream of events."))

    async def _take(self, lines: list[bytes], outgoing: Outgoing | None) -> None:
        def read() -> list[JsonObject]:
            self._run.received(lines)
            return self._messages(lines)

        # Recording waits for the store in a flood, which the loop must not do.
        for message in await asyncio.to_thread(read) if lines else ():
            if "method" not in message:
                # An error answers the request that it came back to, even if the server could not read that one's id.
                if outgoing and outgoing.id is not None and "error" in message and message.get("id") != outgoing.id:
                    self._run.unanswered(outgoing.id)
                    message = message | {"id": outgoing.id}
                if type(id_ := message.get("id")) in (str, int) and (asked := self._asked(id_)):
                    asked.answered = True
                elif outgoing and id_ == outgoing.id:  # late, after a cancel
                    outgoing.answered = True
            self.inbox.put_nowait(message)

    def _asked(self, id_: Json) -> Outgoing | None:
        """Like the SDK, take "7" for 7 if nothing else fits."""
        same = id_ if id_ in self._waiting else next((key for key in self._waiting if str(key) == str(id_)), id_)
        return self._waiting.pop(same, None)

    def _failed(self, error: Exception, outgoing: Outgoing | None) -> None:
        """A request got no response."""
        if explained := self.sign_in.explain(error):
            if isinstance(explained, SignInOutage):
                self._lose(explained)
            elif outgoing or self._old:
                self._deny(outgoing, explained)
        elif not isinstance(error, httpx2.RequestError):
            self._deny(outgoing, ServerError(f"The request could not be sent: {error}"))
        elif outgoing or self._old or self._has_streamed:
            self.hung_up = isinstance(error, httpx2.RemoteProtocolError | httpx2.ReadError)
            self._lose(ServerError(web.why_unreachable(error, self._url)))

    def _deny(self, outgoing: Outgoing | None, error: ServerError) -> None:
        """One call may need more rights than the rest."""
        if outgoing and outgoing.method not in ("server/discover", "initialize"):
            self._refuse(outgoing, error)
        else:
            self.denied = True
            self._lose(error)

    def _refuse(self, outgoing: Outgoing | None, error: ServerError) -> None:
        """Fail one request, unless it has had its reply."""
        if outgoing and outgoing.id is not None and self._waiting.pop(outgoing.id, None):
            outgoing.answered = True
            fault = error if isinstance(error, Undelivered) else Undelivered(error.message, error.detail)
            self._run.unanswered(outgoing.id)
            self.inbox.put_nowait(fault.as_reply(outgoing.id))

    def _lose(self, error: DeskError) -> None:
        if not self.ended.is_set():
            self.fault = error if isinstance(error, ServerError) else ServerError(error.message, error.detail)
            self._run.event(error.message, failed=True)
            self._end()
            self._carrier.cancel()

    def _end(self) -> None:
        self.inbox.put_nowait(None)
        self._outbox.put_nowait(None)
        self.ended.set()
