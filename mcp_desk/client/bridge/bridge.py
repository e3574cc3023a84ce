"""The bridge: a host's messages go to a remote server as they are, and the server's come back."""

import asyncio
import os
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from mcp_types import INTERNAL_ERROR, INVALID_REQUEST, PARSE_ERROR

from mcp_desk.base.errors import DeskError, ServerError
from mcp_desk.base.events import Event
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.json_values import dig
from mcp_desk.base.tasks import spawn
from mcp_desk.client.bridge.link import BridgeLink, line_of, read
from mcp_desk.client.bridge.session import SessionNotes
from mcp_desk.client.errors import ProtocolError, Undelivered
from mcp_desk.client.launching import reachable
from mcp_desk.client.oauth.sign_in import SignIn
from mcp_desk.client.protocol.limits import time_limit
from mcp_desk.client.protocol.link import request_id
from mcp_desk.launcher.messages import CANCELLED
from mcp_desk.launcher.telling import Teller
from mcp_desk.traffic.run import Run

Id = str | int

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 30.0


class Bridge:
    def __init__(self, sign_in: SignIn, open_run: Callable[[], Run], write: Callable[[bytes], None]) -> None:
        self.troubled: Event[str] = Event()
        """A line for the host's log, with no secret in it."""
        self._sign_in, self._open_run, self._write = sign_in, open_run, write
        self._server = sign_in.server
        self._teller = Teller(sign_in.redactor)
        self._notes = SessionNotes()
        self._link: BridgeLink | None = None
        self._reader: asyncio.Task[None] | None = None
        self._backlog: deque[JsonObject] = deque()
        """The host's messages wait here during a handshake, since they need the session that it gives."""
        self._owed: dict[Id, JsonObject] = {}
        """The host's requests that have had no reply, in the backlog or sent."""
        self._repeated: set[Id] = set()
        self._questions: set[Id] = set()
        """The server's requests that the host has not answered."""
        self._awaited: dict[Id, asyncio.Future[JsonObject]] = {}
        self._work = asyncio.Event()
        self._pause: float | None = None
        """Until a lost session is set up again unasked, so that the server's notifications resume."""

    @property
    def busy(self) -> bool:
        """A subscription is never answered, so it does not count."""
        return bool(self._backlog) or any(each["method"] != "subscriptions/listen" for each in self._owed.values())

    def take(self, line: bytes) -> None:
        """A line from the host."""
        if not (messages := read(line)) and line.strip():
            self._tell(_error(None, PARSE_ERROR, "That line is not a JSON-RPC message."))
        for message in messages:
            if "method" not in message:
                if self._link and (id_ := _id(message.get("id"))) in self._questions:
                    self._questions.discard(id_)
                    self._link.send(message, self._notes.headers(message))
            elif not (isinstance(message["method"], str) and message["method"]):
                self._tell(_error(request_id(message), INVALID_REQUEST, "The method must be a name in quotes."))
            elif message["method"] != CANCELLED or self._cancel(message):
                if (id_ := request_id(message)) is not None:
                    self._owed[id_] = message
                self._backlog.append(message)
                self._work.set()

    async def serve(self) -> None:
        """Until it is cancelled."""
        try:
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(None if self._link else self._pause):
                        await self._work.wait()
                woken = self._work.is_set()
                self._work.clear()
                if self._pause and not (woken or self._link):
                    await self._resume(self._pause)
                while self._backlog:
                    await self._forward(self._backlog.popleft())
        finally:
            self._fail(list(self._owed), ServerError(f"The bridge to {self._server.name} was stopped."))
            await self._close()

    def _cancel(self, message: JsonObject) -> bool:
        """Whether the server has to hear of it."""
        if (id_ := _id(dig(message, "params", "requestId"))) is None or (request := self._settle(id_)) is None:
            return False
        unsent = any(each is request for each in self._backlog)
        self._backlog = deque(each for each in self._backlog if each is not request)
        # A host soon gives up on its probe. That must not end the sign-in which the probe has set off.
        return not unsent and not (request["method"] == "server/discover" and self._sign_in.waiting)

    async def _forward(self, message: JsonObject) -> None:
        id_ = request_id(message)
        self._sign_in.interactive = True
        try:
            if id_ is not None and message["method"] == "initialize":
                if self._notes.handshake:
                    self._fail([each for each in self._sent() if each != id_], ServerError("A new session has begun."))
                    await self._close()
                self._notes, self._pause = SessionNotes(), None
                self._reply(await self._shake_hands(message))
                return
            if id_ is not None and not self._link:
                await (self._replay(self._notes.handshake) if self._notes.handshake else self._open())
            # A notification about a session that is gone means nothing to the next.
            if self._link and (id_ is None or id_ in self._owed):
                self._link.send(message, self._notes.headers(message))
            elif id_ in self._owed:
                raise ServerError(f"{self._server.name} closed the connection.")
        except DeskError as error:
            await self._close()
            self._backlog.clear()
            self._fail(list(self._owed), error)

    async def _resume(self, pause: float) -> None:
        self._sign_in.interactive = False  # no browser opens unless the host has asked for something
        self._pause = min(pause * 2, _LONGEST_PAUSE)
        try:
            if self._notes.handshake:
                await self._replay(self._notes.handshake)
        except DeskError:
            await self._close()

    async def _replay(self, handshake: JsonObject) -> None:
        reply = await self._shake_hands(handshake | {"id": _own_id()})
        if isinstance(error := reply.get("error"), dict):
            raise ProtocolError(error)
        if (version := dig(reply, "result", "protocolVersion")) != self._notes.version:
            raise ServerError(f"{self._server.name} now speaks MCP {version}. Restart it in the host.")
        if self._link:
            initialized = {"jsonrpc": "2.0", "method": "notifications/initialized"}
            self._link.send(initialized, self._notes.headers(initialized))
        for request in list(self._notes.settings.values()):
            await self._ask(request | {"id": _own_id()})
        for change in self._notes.changes():
            self._tell(change)

    async def _shake_hands(self, request: JsonObject) -> JsonObject:
        link = self._link or await self._open()
        try:
            return await self._ask(request)
        except Undelivered as error:
            if self._server.transport != "http" or link.status not in (400, 404, 405):
                raise
            self._server = replace(self._server, transport="sse")
            await self._close()
            try:
                return await self._shake_hands(request)
            except ServerError:
                self._server = replace(self._server, transport="http")
                raise error from None

    async def _ask(self, request: JsonObject) -> JsonObject:
        """The server's own reply. The host does not get it."""
        if not self._link:
            raise ServerError(f"{self._server.name} closed the connection.")
        limit = self._server.options.start_limit
        answer = self._awaited[request["id"]] = asyncio.Future[JsonObject]()
        self._link.send(request, self._notes.headers(request))
        try:
            async with time_limit(limit, self._sign_in):
                reply = await answer
        except TimeoutError:
            raise ServerError(f"{self._server.name} did not answer within {limit:g} seconds.") from None
        finally:
            del self._awaited[request["id"]]
        if undelivered := Undelivered.of_reply(reply):
            raise undelivered
        return reply

    async def _open(self) -> BridgeLink:
        await self._close()
        server = await reachable(self._server, self._sign_in.dirs, self._sign_in.redactor)
        run = self._open_run()
        try:
            self._link = link = BridgeLink(server, run, self._sign_in)
        except DeskError:
            run.close()
            raise
        self._reader = spawn(self._read(link, run), f"Bridging {server.name}")
        return link

    async def _close(self) -> None:
        link, self._link = self._link, None
        if link:
            await link.close()
        if self._reader:
            await asyncio.wait([self._reader])

    async def _read(self, link: BridgeLink, run: Run) -> None:
        while (message := await link.inbox.get()) is not None:
            if "method" not in message:
                self._received(message)
                continue
            if (id_ := request_id(message)) is not None:
                self._questions.add(id_)
            self._tell(message)
        for id_ in self._questions:
            self._tell({"jsonrpc": "2.0", "method": CANCELLED, "params": {"requestId": id_}})
        self._questions.clear()
        if link is self._link:
            self._link = None
            self._lost(link)
        await link.close()
        run.close()

    def _received(self, reply: JsonObject) -> None:
        id_ = _id(reply.get("id"))
        if id_ is not None and (answer := self._awaited.get(id_)):
            if not answer.done():
                answer.set_result(reply)
        elif id_ is not None and (undelivered := Undelivered.of_reply(reply)):
            self._fail([id_], undelivered)
        elif "result" in reply or "error" in reply:
            self._pause = None
            self._reply(reply)

    def _lost(self, link: BridgeLink) -> None:
        why = link.failure(self._server.name)
        self._pause = (self._pause or _FIRST_PAUSE) if self._notes.handshake and not link.denied else None
        self._work.set()
        if waiting := [answer for answer in self._awaited.values() if not answer.done()]:
            waiting[0].set_exception(why)
            return
        sent = self._sent()
        # Anything else may have acted, so it is never sent again.
        harmless = (id_ for id_ in sent if id_ == link.turned_away or self._owed[id_]["method"].endswith("/list"))
        again = [id_ for id_ in harmless if link.expired and id_ not in self._repeated]
        self._repeated.update(again)
        self._backlog.extendleft(self._owed[id_] for id_ in reversed(again))
        self._fail([id_ for id_ in sent if id_ not in again], why)

    def _sent(self) -> list[Id]:
        unsent = set(map(request_id, self._backlog))
        return [id_ for id_ in self._owed if id_ not in unsent]

    def _settle(self, id_: Id | None) -> JsonObject | None:
        if id_ is None:
            return None
        self._repeated.discard(id_)
        return self._owed.pop(id_, None)

    def _reply(self, reply: JsonObject) -> None:
        if request := self._settle(_id(reply.get("id"))):
            self._notes.answered(request, reply)
        self._tell(reply)

    def _fail(self, ids: list[Id], error: DeskError) -> None:
        mask = self._sign_in.redactor.text
        if owed := [id_ for id_ in ids if self._settle(id_)]:
            self.troubled.emit(mask(f"{error.message}\n{error.detail}".strip()))
        for id_ in owed:
            self._tell(_error(id_, INTERNAL_ERROR, mask(error.message), mask(error.detail)))

    def _tell(self, message: JsonObject) -> None:
        self._write(self._teller.news() + line_of(message) + b"\n")


def _id(value: Json) -> Id | None:
    return value if type(value) in (str, int) else None


def _own_id() -> str:
    return f"mcp-desk-bridge-{os.urandom(6).hex()}"


def _error(id_: Id | None, code: int, message: str, detail: str = "") -> JsonObject:
    error = {"code": code, "message": message} | ({"data": detail} if detail else {})
    return {"jsonrpc": "2.0", "id": id_, "error": error}
