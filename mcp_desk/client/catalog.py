"""A server's lists, kept up to date, and the resources that the user follows."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from mcp_desk.base.errors import DeskError
from mcp_desk.base.events import Event
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.tasks import spawn
from mcp_desk.client.errors import Disconnected, TimedOut, Undelivered
from mcp_desk.client.memory import Memory
from mcp_desk.client.offers import SHELVES, Listing, Offer, Shelf, fetch
from mcp_desk.client.protocol.limits import time_limit
from mcp_desk.traffic.redact import Redactor
lazy from mcp_desk.client.protocol.session import Session

_ANSWER_LIMIT = 60.0
_BETWEEN_STREAMS, _LONGEST_PAUSE = 1.0, 30.0
_BETWEEN_LISTINGS = 0.1  # a server may announce a change each time that it is asked


class Catalog:
    def __init__(self, memory: Memory, redactor: Redactor) -> None:
        self.listed: Event[Shelf] = Event()
        self.updated: Event[str] = Event()
        """A followed resource has changed."""
        self.followed: set[str] = set()
        self._memory, self._redactor = memory, redactor
        self._listings: dict[Shelf, Listing] = {}
        self._session: Session | None = None
        self._stale: set[Shelf] = set()
        self._work: dict[str, asyncio.Task[None]] = {}

    def listing(self, shelf: Shelf) -> Listing:
        """What is known now, without asking the server."""
        if shelf not in self._listings:
            tools = self._memory.recall("tools").get("tools") if shelf == "tools" else None
            self._listings[shelf] = Listing(tuple(Offer("tool", tool) for tool in tools or ()))
        return self._listings[shelf]

    def can(self, capability: str, feature: str = "") -> bool:
        """Whether the running server declares a capability, or a feature of one."""
        declared: Json = self._session.greeting.get("capabilities", {}).get(capability) if self._session else None
        return isinstance(declared, dict) and (not feature or bool(declared.get(feature)))

    def attach(self, session: Session) -> None:
        self._session = session
        for uri in self.followed:  # from before the connection was lost
            self._begin(f"follow again {uri}", self._follow_again(uri))

    def detach(self) -> None:
        self._session = None
        for task in self._work.values():
            task.cancel()
        self._work.clear()
        self._listings = {shelf: replace(listing, live=False) for shelf, listing in self._listings.items()}

    def keep_current(self) -> None:
        """List everything now, and again whenever the server announces a change."""
        for shelf in SHELVES:
            self.refresh(shelf)
        changing = [shelf for shelf in SHELVES if self.can(shelf, "listChanged")]
        if changing and self._session and self._session.stateless:
            self._begin("changes", self._listen(self._session, changing, (), lambda: None))

    def refresh(self, shelf: Shelf) -> None:
        self._stale.add(shelf)
        if self._session and (shelf not in self._work or self._work[shelf].done()):
            self._begin(shelf, self._relist(shelf))

    async def load(self, shelf: Shelf) -> Listing:
        """Ask the server. Tools are asked for even if it does not declare them, as many servers forget to."""
        mask = self._redactor.text
        listing = await fetch(shelf, self._request, mask) if shelf == "tools" or self.can(shelf) else Listing(live=True)
        self._listings[shelf] = listing = replace(listing, problem=mask(listing.problem))
        self.listed.emit(shelf)
        return listing

    def remember(self, tools: Listing) -> None:
        """For when the server is not running. This waits for the disk."""
        if not tools.problem and (masked := tools.masked()) != self._memory.recall("tools").get("tools"):
            self._memory.keep("tools", {"tools": masked})

    def notified(self, method: str, params: JsonObject) -> None:
        for shelf in SHELVES:
            if method == f"notifications/{shelf}/list_changed" and shelf in self._work:
                self.refresh(shelf)
        if method == "notifications/resources/updated" and isinstance(params.get("uri"), str):
            self.updated.emit(params["uri"])

    async def follow(self, uri: str) -> None:
        if self._session and self._session.stateless:
            accepted = asyncio.get_running_loop().create_future()
            stream = asyncio.ensure_future(self._listen(self._session, (), [uri], lambda: accepted.set_result(None)))
            self._begin(f"follow {uri}", asyncio.wait_for(stream, None))
            await asyncio.wait([accepted, stream], timeout=_ANSWER_LIMIT, return_when=asyncio.FIRST_COMPLETED)
            if not accepted.done():
                stream.cancel()
                raise DeskError(f"The server did not accept the subscription to {uri}. Its reply is in the traffic.")
        else:
            await self._request("resources/subscribe", {"uri": uri})
        self.followed.add(uri)

    async def unfollow(self, uri: str) -> None:
        self.followed.discard(uri)
        if stream := self._work.pop(f"follow {uri}", None):
            stream.cancel()
        elif self._session:
            await self._request("resources/unsubscribe", {"uri": uri})

    async def complete(self, offer: Offer, argument: str, typed: str, others: JsonObject) -> list[str]:
        """The server's suggestions for an argument of a prompt or template; none if it has no way to give them."""
        if not self.can("completions"):
            return []
        params = {"ref": offer.completion_ref(), "argument": {"name": argument, "value": typed}}
        with suppress(DeskError):
            match await self._request("completion/complete", params | {"context": {"arguments": others}}):
                case {"completion": {"values": list(values)}}:
                    return [value for value in values if isinstance(value, str)]
        return []

    def _begin(self, name: str, work: Coroutine[Any, Any, None]) -> None:
        async def quietly() -> None:
            with suppress(DeskError):  # the traffic shows it, and the connection reports a server that has gone
                await work

        self._work[name] = spawn(quietly(), f"Keeping up with {name}")
        self._work[name].add_done_callback(lambda _: work.close())

    async def _follow_again(self, uri: str) -> None:
        try:
            await self.follow(uri)
        except Disconnected:
            raise
        except DeskError:
            self.followed.discard(uri)

    async def _listen(
        self, session: Session, shelves: Sequence[Shelf], uris: Sequence[str], accepted: Callable[[], object]
    ) -> None:
        """Proxies cut streams that are idle, so one that the network ends is opened again."""
        pause, first = _BETWEEN_STREAMS, True

        def opened() -> None:
            nonlocal pause, first
            if first:
                accepted()
            for shelf in () if first else shelves:
                self.refresh(shelf)
            pause, first = _BETWEEN_STREAMS, False

        while True:
            try:
                return await session.listen(shelves, uris, opened)
            except Undelivered as error:
                if not error.passing:
                    raise
            await asyncio.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE)

    async def _relist(self, shelf: Shelf) -> None:
        while shelf in self._stale:
            self._stale.discard(shelf)
            try:
                listing = await self.load(shelf)
            except (TimedOut, Undelivered) as error:
                self._listings[shelf] = listing = Listing(live=True, problem=error.message)
                self.listed.emit(shelf)
            await asyncio.sleep(_BETWEEN_LISTINGS)
            if shelf == "tools":
                await asyncio.to_thread(self.remember, listing)

    async def _request(self, method: str, params: JsonObject) -> JsonObject:
        if not self._session:
            raise Disconnected("The server is not running. Start it first.")
        try:
            async with time_limit(_ANSWER_LIMIT, self._session.sign_in):
                return await self._session.request(method, params)
        except TimeoutError:
            raise TimedOut(f"The server did not answer {method} within {_ANSWER_LIMIT:.0f} seconds.") from None
