"""The SDK's client over one of our links. See `sdk.py` for how it is loaded.

The SDK would reject a whole result over one flaw in it, so results are taken out of its middleware as they were sent.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Any, Self

import anyio
import mcp.client.session
import mcp_types as types
from mcp import Client, Method
from mcp.client import MCPMessage, NotificationFilter, SendNext, advertise
from mcp.client.subscriptions import SubscriptionLost
from mcp.shared.dispatcher import ProgressFnT
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from mcp.shared.message import ClientMessageMetadata, SessionMessage
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import BaseModel, RootModel, ValidationError

from mcp_desk import __version__
from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.client.errors import Disconnected, ProtocolError, Undelivered
from mcp_desk.client.protocol.limits import LONGEST_TIMER, time_limit
from mcp_desk.client.protocol.link import Link
from mcp_desk.client.protocol.question_tasks import CAPABILITY, QuestionTasks
from mcp_desk.client.protocol.raw import RawLines
from mcp_desk.client.remote.routing import Routing

Ask = Callable[[str, JsonObject], Awaitable[JsonObject]]
Notify = Callable[[str, JsonObject], None]
OnProgress = ProgressFnT

_Object = RootModel[dict[str, Any]]
_PROBE_ID = 1  # the first request of a connection
_PING_ID = "awake?"
_PROBE_LIMIT = 10.0
_BEFORE_PING = 1.5
_AFTER_PING = 0.5

# The SDK's limit would run on while the user signs in, and cut short the slow start of a pinned server.
mcp.client.session.DISCOVER_TIMEOUT_SECONDS = LONGEST_TIMER

for _name in ("mcp", "client"):  # what these would print is in the traffic log
    logging.getLogger(_name).addHandler(logging.NullHandler())
    logging.getLogger(_name).propagate = False  # the window would show a server's fault as its own, unmasked


class _Taken(Exception):
    def __init__(self, result: JsonObject) -> None:
        self.result = result


class _Streams:
    """A link as the pair of streams that the SDK reads and writes."""

    def __init__(self, link: Link, pinned: str, ask: Ask) -> None:
        self._link, self._pinned = link, pinned
        self._tasks = QuestionTasks(ask, link.send)
        self.routing = Routing()
        self.raw = RawLines(link, self.routing.headers)
        self.probe_reply: JsonObject | None = None
        self.awake = asyncio.Event()

    async def send(self, item: SessionMessage, /) -> None:
        message = item.message.model_dump(by_alias=True, exclude_unset=True)
        if message.get("method") == "initialize":
            message["params"]["capabilities"]["tasks"] = CAPABILITY
            if self._pinned:
                message["params"]["protocolVersion"] = self._pinned
        self.raw.outgoing(message)
        stamped = item.metadata.headers if isinstance(item.metadata, ClientMessageMetadata) else None
        self._link.send(message, (stamped or {}) | self.routing.headers(message))

    async def receive(self) -> SessionMessage:
        while True:
            if not self._link.inbox.empty():
                await asyncio.sleep(0)  # a flood must not keep the loop to itself
            if (message := await self._link.inbox.get()) is None:
                raise anyio.ClosedResourceError
            if "method" not in message and message.get("id") == _PROBE_ID:
                self.probe_reply = self.probe_reply or message
            if "method" not in message and message.get("id") == _PING_ID:
                self.awake.set()
            elif not self.raw.take(message) and not self._tasks.take(message) and (typed := _typed(message)):
                return SessionMessage(typed)

    __anext__ = receive

    def __aiter__(self) -> Self:
        return self

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        """The link's owner closes it."""

    aclose = __aexit__

    @asynccontextmanager
    async def transport(self) -> AsyncIterator[tuple[Self, Self]]:
        yield self, self


def _typed(message: JsonObject) -> types.JSONRPCMessage | None:
    """A reply that is malformed becomes an error, so that its request does not wait for ever."""
    message = message | {"jsonrpc": "2.0"}
    try:
        if "method" in message:
            return (types.JSONRPCRequest if "id" in message else types.JSONRPCNotification).model_validate(message)
        return (types.JSONRPCError if message.get("error") else types.JSONRPCResponse).model_validate(message)
    except ValidationError:
        if "method" in message or type(message.get("id")) not in (int, str):
            return None
        error = types.ErrorData(code=types.PARSE_ERROR, message="its reply is not valid JSON-RPC", data=message)
        return types.JSONRPCError(jsonrpc="2.0", id=message["id"], error=error)


def _ours(error: MCPError) -> ProtocolError | Disconnected | Undelivered:
    if isinstance(error, ConnectionClosedError):
        return Disconnected("The connection closed.")
    if error.code == Undelivered.CODE:
        return Undelivered(error.message, *error.data)
    return ProtocolError({"code": error.code, "message": error.message, "data": error.data})


def _plain(model: BaseModel | None) -> JsonObject:
    return model.model_dump(by_alias=True, exclude_none=True) if model else {}


class Session:
    def __init__(self, link: Link, *, probe: bool, pinned: str, roots: bool, ask: Ask, notify: Notify) -> None:
        self.sign_in = link.sign_in
        self._link, self._pinned = link, pinned
        self._streams = _Streams(link, pinned, ask)
        self._probe_refusal: MCPError | None = None
        self._probed = False
        self.send_raw = self._streams.raw.send
        self.learn_tool = self._streams.routing.learn
        self._ask, self._notify = ask, notify
        self._client = Client(
            self._streams.transport(),
            mode="auto" if probe else "legacy",
            client_info=types.Implementation(name="mcp-desk", title="MCP Desk", version=__version__),
            middleware=[self._take, NotificationFilter(self._notified)],
            extensions=[advertise("io.modelcontextprotocol/tasks")],
            cache=None,
            log_level="debug",
            elicitation_callback=self._answering("elicitation/create", types.ElicitResult),
            sampling_callback=self._answering("sampling/createMessage", types.CreateMessageResult),
            list_roots_callback=self._answering("roots/list", types.ListRootsResult) if roots else None,
        )
        self.greeting: JsonObject = {}
        """The result of `initialize` or `server/discover`, as sent."""
        self.version = ""
        self.stateless = False

    @property
    def probe_answered(self) -> bool:
        return self._streams.probe_reply is not None

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        """Connect. Raises `ProtocolError` or `Disconnected`."""
        try:
            await self._client.__aenter__()
        except Exception as error:
            raise _refusal(error) from error
        try:
            self.version = self._client.protocol_version
            self.stateless = self._client.session.discover_result is not None
            if self.stateless and self.sign_in:
                self._streams.routing.version = self.version
            yield
        finally:
            self._streams.raw.end()
            await self._client.__aexit__(None, None, None)  # handing it our exception would wrap that in a group

    async def request(self, method: str, params: JsonObject, on_progress: OnProgress | None = None) -> JsonObject:
        """The result as sent. Cancelling this tells the server. Raises `ProtocolError` or `Disconnected`."""
        try:
            result = await self._client.request(
                Method(method, _Object, _Object), _Object(exact_json.marked(params)), progress_callback=on_progress
            )
        except _Taken as taken:
            return taken.result
        except MCPError as error:
            raise _ours(error) from None
        return result.root

    async def listen(self, lists: Sequence[str], uris: Sequence[str], acknowledged: Callable[[], object]) -> None:
        """Hold a stateless server's stream of changes open until cancelled. The changes go to `notify`."""
        try:
            async with self._client.listen(
                tools_list_changed="tools" in lists,
                prompts_list_changed="prompts" in lists,
                resources_list_changed="resources" in lists,
                resource_subscriptions=uris,
            ) as changes:
                acknowledged()
                async for _ in changes:
                    pass
        except MCPError as error:
            raise _ours(error) from None
        except SubscriptionLost as lost:
            if isinstance(lost.__cause__, MCPError):
                raise _ours(lost.__cause__) from None
            raise Disconnected("The server ended its stream of changes.") from None

    async def roots_changed(self) -> None:
        if not self.stateless:  # a stateless server asks each time that it needs them
            await self._client.session.send_notification(types.RootsListChangedNotification())

    async def _take(self, message: MCPMessage[Any], call_next: SendNext) -> JsonObject:
        if message.method in ("initialize", "server/discover"):
            self.greeting = await (self._shake if message.method == "initialize" else self._probe)(message, call_next)
            return self.greeting
        result = await call_next(message)
        if message.is_notification or message.method == "subscriptions/listen":
            return result
        raise _Taken(result)

    async def _probe(self, message: MCPMessage[Any], call_next: SendNext) -> JsonObject:
        """Any `MCPError` makes the SDK go on to the handshake."""
        may_give_up, self._probed = not (self._pinned or self._probed), True
        try:
            if not may_give_up:
                return await call_next(message)
            async with time_limit(_PROBE_LIMIT, self.sign_in) as limit:
                watcher = asyncio.ensure_future(self._notice_silence(limit.end))
                try:
                    return await call_next(message)
                finally:
                    watcher.cancel()
        except TimeoutError:
            raise MCPError(types.REQUEST_TIMEOUT, "no answer to server/discover") from None
        except MCPError as error:
            self._probe_refusal = error
            raise

    async def _notice_silence(self, give_up: Callable[[], None]) -> None:
        """A local server that answers a later ping is not slow to start: it has passed over the probe."""
        if not self.sign_in:
            await asyncio.sleep(_BEFORE_PING)
            self._link.send({"jsonrpc": "2.0", "id": _PING_ID, "method": "ping"})
            await self._streams.awake.wait()
            await asyncio.sleep(_AFTER_PING)
            give_up()

    async def _shake(self, message: MCPMessage[Any], call_next: SendNext) -> JsonObject:
        if self._pinned in MODERN_PROTOCOL_VERSIONS:
            raise self._probe_refusal or _offering(self.greeting.get("supportedVersions"))
        try:
            result = await call_next(message)
        except MCPError as error:
            match self._streams.probe_reply:
                case {"result": {"supportedVersions": list(versions)}} if not self.greeting:
                    pass
                case None if self._probed and error.code == types.HEADER_MISMATCH:  # only a stateless server has it
                    versions = list(MODERN_PROTOCOL_VERSIONS)
                case _:
                    raise
            # A slow starter took the probe after we gave it up. This error makes the SDK probe again.
            data = {"supported": versions, "requested": ""}
            raise MCPError(types.UNSUPPORTED_PROTOCOL_VERSION, error.message, data) from None
        if self._pinned and result.get("protocolVersion") != self._pinned:
            raise _offering(result.get("protocolVersion"))
        return result

    def _notified(self, message: MCPMessage[Any]) -> MCPMessage[Any] | None:
        self._notify(message.method, dict(message.params))
        return message if message.method == "notifications/progress" else None

    def _answering(self, method: str, answer: type[BaseModel]) -> Any:
        """One of the SDK's callbacks for a handshake-era server's question."""

        async def callback(_context: object, params: BaseModel | None = None) -> BaseModel:
            try:
                return answer.model_validate(exact_json.marked(await self._ask(method, _plain(params))))
            except ProtocolError as refusal:
                return types.ErrorData.model_validate(refusal.error)
            except Disconnected as error:
                return types.ErrorData(code=types.CONNECTION_CLOSED, message=error.message)

        return callback


def _refusal(error: BaseException) -> ProtocolError | Disconnected | Undelivered:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, MCPError):
        return _ours(error)
    if isinstance(error, ValidationError):
        flaws = (f"{'.'.join(map(str, flaw['loc']))}: {flaw['msg'].lower()}" for flaw in error.errors()[:3])
        return ProtocolError({"code": types.PARSE_ERROR, "message": f"its greeting is malformed ({'; '.join(flaws)})"})
    refusal = ProtocolError({"code": types.UNSUPPORTED_PROTOCOL_VERSION, "message": str(error)})
    refusal.message = str(error)  # the server sent no error
    return refusal


def _offering(versions: object) -> RuntimeError:
    named = ", ".join(map(str, versions)) if isinstance(versions, list) else versions
    return RuntimeError(f"It offers {named or 'no revision'} instead. Pin that, or remove the pin.")
