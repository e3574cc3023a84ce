"""One server's life: stopped, starting, running, or failed with the reason. One task owns each run."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import DeskError, FileError, ServerError
from mcp_desk.base.events import Event
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.tasks import spawn
from mcp_desk.client.catalog import Catalog
from mcp_desk.client.errors import Disconnected, Undelivered
from mcp_desk.client.launching import alike, prepare, reachable
from mcp_desk.client.local.stdio_link import Overhear, StdioLink
from mcp_desk.client.memory import Memory
from mcp_desk.client.oauth.sign_in import SignIn
from mcp_desk.client.protocol import sdk
from mcp_desk.client.protocol.limits import time_limit
from mcp_desk.client.protocol.link import Link
from mcp_desk.client.protocol.negotiation import Negotiation
from mcp_desk.client.questions import Questions
from mcp_desk.servers.concealing import references
from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.launch import Launch, at_home
from mcp_desk.servers.secrets import secrets_of
from mcp_desk.servers.server import Options, Server
from mcp_desk.traffic.redact import Redactor
from mcp_desk.traffic.store import TrafficStore
lazy from mcp_desk.client.calls import Call
lazy from mcp_desk.client.protocol.session import Session
lazy from mcp_desk.client.remote.http_link import HttpLink

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 30.0
_STEADY = 10.0
"""A connection that lasted this long starts the pauses afresh."""


class State(Enum):
    STOPPED = "Stopped"
    STARTING = "Starting"
    RUNNING = "Running"
    RECONNECTING = "Reconnecting"
    """A remote server was lost, and is being tried again. `failure` says why."""
    STOPPING = "Stopping"
    FAILED = "Failed"


@dataclass(frozen=True)
class Guise:
    """For connecting as a host does: with nothing filled in, and remembering nothing."""

    source: str
    """As the traffic log names it."""
    probes: bool
    """It tries `server/discover` before the handshake."""
    launch: Launch | None = None
    overhear: Overhear | None = None


class Connection:
    def __init__(self, server: Server, dirs: Dirs, traffic: TrafficStore, guise: Guise | None = None) -> None:
        self.server = server
        self._guise = guise
        self.state = State.STOPPED
        self.failure: ServerError | None = None
        self.changed: Event[()] = Event()
        self.called: Event[Call] = Event()
        """A call has ended."""
        self.launch: Launch | None = None
        """How it was last started."""
        self.since: float | None = None
        """When it connected."""
        self.declares_roots = True
        self.redactor = Redactor(secrets_of(server, dirs.env))
        self.sign_in = SignIn(server, dirs, self.redactor) if server.remote else None
        if self.sign_in:
            self.sign_in.changed.listen(self.changed.emit)
            self.sign_in.requested.listen(self._log_sign_in)
        self._memory = Memory(dirs.data, server)
        self.catalog = Catalog(self._memory, self.redactor)
        self.questions = Questions(self._roots, self.redactor.text)
        self._dirs, self._traffic = dirs, traffic
        self._negotiation = Negotiation(lambda: self.server, self._talk, self._next_run)
        self._link: Link | None = None
        self._session: Session | None = None
        self._owner: asyncio.Task[None] | None = None
        self._leaving = self._reached = False
        self._try_now = asyncio.Event()
        self._editions: dict[str, object] = {}
        """Of its secrets, when it was started."""
        self._compared = server

    @property
    def active(self) -> bool:
        return self._owner is not None

    @property
    def link(self) -> Link | None:
        return self._link

    @property
    def pid(self) -> int | None:
        return self._link.pid if self._link else None

    @property
    def version(self) -> str:
        """The protocol revision in use."""
        return self._session.version if self._session else ""

    @property
    def greeting(self) -> JsonObject:
        """The result of `initialize` or `server/discover` as sent; empty unless it is running."""
        return self._session.greeting if self._session else {}

    @property
    def secrets_replaced(self) -> bool:
        """It runs with a value that the keychain no longer holds."""
        return self.active and self._editions != self._editions_now()

    def start(self) -> None:
        if self._owner is None:
            self.failure, self._leaving, self._editions = None, False, self._editions_now()
            self._owner = spawn(self._own(), f"Running {self.server.name}")
            self._owner.add_done_callback(self._finished)
            self._become(State.STARTING)
        elif self.state is State.RECONNECTING:
            self._try_now.set()
            self._become(State.STARTING)

    async def stop(self) -> None:
        if owner := self._owner:
            if not self._leaving:
                self._leaving, self.failure = True, None
                owner.cancel()
                self._become(State.STOPPING)
            await asyncio.wait([owner])

    async def restart(self) -> None:
        await self.stop()
        self.start()

    async def session(self) -> Session:
        """Wait out a start. Raises `ServerError` if the server is not running after that."""
        await self._until(lambda: self.state is not State.STARTING)
        if self._session is None:
            raise await self.why_lost()
        return self._session

    async def why_lost(self) -> ServerError:
        """Why the link has ended, once that is known."""
        if self._owner and not (self._leaving and self.failure is None):
            with suppress(TimeoutError):
                await asyncio.wait_for(self._until(lambda: not self.active or self.state is State.RECONNECTING), 10)
        return self.failure or ServerError(f"{self.server.name} was stopped.")

    async def send_raw(self, text: str) -> JsonObject | None:
        """Send one line as typed, valid or not. Gives the whole reply if it is a request, and else None at once."""
        try:
            return await (await self.session()).send_raw(text)
        except Disconnected:
            raise await self.why_lost() from None
        except Undelivered as error:
            raise self.masked(error) from None

    async def _until(self, condition: Callable[[], bool]) -> None:
        changed = asyncio.Event()
        stop_listening = self.changed.listen(changed.set)
        try:
            while not condition():
                await changed.wait()
                changed.clear()
        finally:
            stop_listening()

    def take_options(self, options: Options) -> None:
        """These need no restart."""
        roots_changed = options.roots != self.server.options.roots
        self.server = replace(self.server, options=options)
        if self.sign_in:
            self.sign_in.server = self.server
        if roots_changed and self._session:
            spawn(self._session.roots_changed(), "Announcing new roots")

    def take_moved_secrets(self, server: Server) -> None:
        """A value that has only moved into the keychain, or out of it, needs no restart."""
        if server != self._compared and references(server) != references(self.server) and not self.secrets_replaced:
            spawn(self._take_if_alike(server), "Comparing secrets")
        self._compared = server

    async def _take_if_alike(self, server: Server) -> None:
        moved = replace(self.server, args=server.args, env=server.env, url=server.url, headers=server.headers)
        if await alike(self.server, moved, self._dirs, self.redactor) and self._compared == server:
            self.server = replace(moved, name=self.server.name, options=self.server.options)
            self._editions = self._editions_now()
            if self.sign_in:
                self.sign_in.server = self.server
            self.changed.emit()

    def _editions_now(self) -> dict[str, object]:
        try:
            return Keychain(self._dirs).editions(references(self.server))
        except FileError:  # a start says what is wrong with the file
            return self._editions

    def masked[AnyError: DeskError](self, error: AnyError) -> AnyError:
        error.message, error.detail = self.redactor.text(error.message), self.redactor.text(error.detail)
        return error

    async def _own(self) -> None:
        self._open_run()
        try:
            await (self._serve_remote(self.sign_in) if self.sign_in else self._serve_local())
        except ServerError as error:
            self.failure = self.masked(error)
            if self._link is None or not self._link.ended.is_set():
                self._run.event(error.message, failed=True)
        finally:
            self._leaving = True
            await self._close_link()

    def _log_sign_in(self, text: str, failed: bool) -> None:
        if self._link:
            self._run.event(text, failed=failed)

    def _open_run(self) -> None:
        """One for each link, since each numbers its requests afresh."""
        source = self._guise.source if self._guise else "MCP Desk"
        self._run = self._traffic.open_run(self.server.name, source, self.redactor)

    async def _serve_local(self) -> None:
        guise = self._guise
        self.launch = launch = (guise and guise.launch) or await prepare(self.server, self._dirs, self.redactor)

        def open_link() -> Link:
            self._link = link = StdioLink(launch, self._run, self.redactor, guise.overhear if guise else None)
            self.changed.emit()
            return link

        can_probe = guise.probes if guise else self._memory.recall("era").get("probe") is not False
        raise await self._negotiation.over_stdio(open_link, can_probe)

    async def _serve_remote(self, sign_in: SignIn) -> None:
        """A server that has been reached once is tried again until it is stopped, or refuses us."""
        await sdk.loaded(remote=True)

        def open_link(server: Server) -> HttpLink:
            self._link = link = HttpLink(server, self._run, sign_in)
            if self._guise:
                self.changed.emit()
            return link

        server = self.server if self._guise else await reachable(self.server, self._dirs, self.redactor)
        pause = 0.0
        while True:
            began = time.monotonic()
            self._reached = False
            lost, lasting = await self._negotiation.over_http(open_link, server, not self._guise or self._guise.probes)
            if lasting or not (self._reached or pause):
                raise lost
            steady = self._reached and time.monotonic() - began > _STEADY
            pause = _FIRST_PAUSE if steady or not pause else min(pause * 2, _LONGEST_PAUSE)
            self.failure = self.masked(lost)
            self._try_now.clear()
            self._become(State.RECONNECTING)
            await self._close_link()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._try_now.wait(), pause)
            await self._next_run()

    async def _talk(self, link: Link, probe: bool, probed_last_time: bool) -> None:
        """Returns when the link ends."""
        await sdk.loaded()
        if link.ended.is_set():
            raise Disconnected("It ended before anything was sent.")
        pinned, ask, notify = self.server.options.protocol, self.questions.ask, self.catalog.notified
        session = Session(link, probe=probe, pinned=pinned, roots=self.declares_roots, ask=ask, notify=notify)
        async with time_limit(self.server.options.start_limit, self.sign_in) as limit, session.opened():
            limit.lift()
            if not (pinned or self._guise) and (can_probe := probe and session.probe_answered) != probed_last_time:
                self._memory.keep("era", {"probe": can_probe})
            if probe and not session.stateless:
                self._run.event(f"The server is of the handshake era, and speaks MCP {session.version}")
            self._session, self.since, self.failure, self._reached = session, time.time(), None, True
            self.catalog.attach(session)
            try:
                self._become(State.RUNNING)
                await link.ended.wait()
                while not link.inbox.empty():  # its last replies
                    await asyncio.sleep(0.001)
            finally:
                self._session = self.since = None
                self.catalog.detach()
                self.questions.drop()

    async def _close_link(self) -> None:
        if self._link:
            await self._link.close()
        self._link = None
        self._run.close()

    async def _next_run(self, why: str = "") -> None:
        await self._close_link()
        self._open_run()
        if why:
            self._run.event(why)

    def _finished(self, _: object) -> None:
        self._owner = self._link = None
        self.catalog.followed.clear()
        self._become(State.FAILED if self.failure else State.STOPPED)

    def _become(self, state: State) -> None:
        self.state = state
        self.changed.emit()

    def _roots(self) -> list[Path]:
        return [self._dirs.home / at_home(root, self._dirs) for root in self.server.options.roots]
