"""One server's life: stopped, starting, running, or failed with the reason. One task owns each run."""

import asyncio
from dataclasses import replace
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import DeskError, ServerError
from mcp_desk.base.events import Event
from mcp_desk.base.tasks import spawn
from mcp_desk.client import sdk
from mcp_desk.client.catalog import Catalog
from mcp_desk.client.errors import Disconnected, ProtocolError
from mcp_desk.client.launching import prepare
from mcp_desk.client.link import StdioLink
from mcp_desk.client.memory import Memory
from mcp_desk.client.questions import Questions
from mcp_desk.servers.launch import Launch, at_home
from mcp_desk.servers.secrets import secrets_of
from mcp_desk.servers.server import Options, Server
from mcp_desk.traffic.redact import Redactor
from mcp_desk.traffic.store import TrafficStore

if TYPE_CHECKING:
    from mcp_desk.client.calls import Call
    from mcp_desk.client.session import Session


class State(Enum):
    STOPPED = "Stopped"
    STARTING = "Starting"
    RUNNING = "Running"
    STOPPING = "Stopping"
    FAILED = "Failed"


class Connection:
    def __init__(self, server: Server, dirs: Dirs, traffic: TrafficStore) -> None:
        self.server = server
        self.state = State.STOPPED
        self.failure: ServerError | None = None
        self.changed: Event[()] = Event()
        self.called: Event[Call] = Event()
        """A call has ended."""
        self.launch: Launch | None = None
        """How it was last started."""
        self.declares_roots = True
        self.redactor = Redactor(secrets_of(server, dirs.env))
        self._memory = Memory(dirs.data, server)
        self.catalog = Catalog(self._memory, self.redactor)
        self.questions = Questions(self._roots)
        self._dirs, self._traffic = dirs, traffic
        self._link: StdioLink | None = None
        self._session: Session | None = None
        self._owner: asyncio.Task[None] | None = None
        self._leaving = False

    @property
    def active(self) -> bool:
        return self._owner is not None

    @property
    def pid(self) -> int | None:
        return self._link.pid if self._link else None

    @property
    def version(self) -> str:
        """The protocol revision in use."""
        return self._session.version if self._session else ""

    def start(self) -> None:
        if self._owner is None:
            self.failure, self._leaving = None, False
            self._owner = spawn(self._own(), f"Running {self.server.name}")
            self._owner.add_done_callback(self._finished)
            self._become(State.STARTING)

    async def stop(self) -> None:
        if owner := self._owner:
            if not self._leaving:
                self._leaving = True
                owner.cancel()
                self._become(State.STOPPING)
            await asyncio.wait([owner])

    async def restart(self) -> None:
        await self.stop()
        self.start()

    async def session(self) -> "Session":
        """Wait out a start. Raises `ServerError` if the server is not running after that."""
        while self.state is State.STARTING:
            changed = asyncio.Event()
            stop_listening = self.changed.listen(changed.set)
            try:
                await changed.wait()
            finally:
                stop_listening()
        if self._session is None:
            raise await self.why_lost()
        return self._session

    async def why_lost(self) -> ServerError:
        """Why the link has ended, once that is known."""
        if self._owner and not (self._leaving and self.failure is None):
            await asyncio.wait([self._owner], timeout=10)
        return self.failure or ServerError(f"{self.server.name} was stopped.")

    def take_options(self, options: Options) -> None:
        """These need no restart."""
        roots_changed = options.roots != self.server.options.roots
        self.server = replace(self.server, options=options)
        if roots_changed and self._session:
            spawn(self._session.roots_changed(), "Announcing new roots")

    def masked(self, error: DeskError) -> DeskError:
        error.message, error.detail = self.redactor.text(error.message), self.redactor.text(error.detail)
        return error

    async def _own(self) -> None:
        self._open_run()
        try:
            await self._serve()
        except ServerError as error:
            self.masked(error)
            self.failure = error
            if self._link is None or not self._link.ended.is_set():
                self._run.event(error.message, failed=True)
        finally:
            self._leaving = True
            if self._link:
                await self._link.close()
            self._run.close()

    def _open_run(self) -> None:
        """One for each process, since each numbers its requests afresh."""
        self._run = self._traffic.open_run(self.server.name, "MCP Desk", self.redactor)

    async def _serve(self) -> None:
        """Some handshake-era servers die on the `server/discover` probe or ignore it. They get a second start."""
        if self.server.remote:
            raise ServerError(f"{self.server.name} is a remote server. MCP Desk starts only local (stdio) servers.")
        self.launch = launch = await prepare(self.server, self._dirs, self.redactor)
        probe_first = self._memory.recall("era").get("probe") is not False
        for probe in (probe_first, not probe_first):
            self._link = link = StdioLink(launch, self._run, self.redactor)
            self.changed.emit()
            try:
                await self._talk(link, probe, probe_first)
            except TimeoutError:
                waited = f"did not answer within {self.server.options.start_limit:g} seconds of starting"
                raise link.failure(
                    self.server.name, f"{waited}. Check that the command starts an MCP server on stdio"
                ) from None
            except (Disconnected, ProtocolError) as error:
                refused = isinstance(error, ProtocolError)
                if probe != probe_first or not link.spoken_to or not (probe or refused):
                    raise link.failure(
                        self.server.name, f"could not connect. {error.message}".rstrip(".") if refused else ""
                    ) from None
                await link.close()
                self._run.close()
                self._open_run()
                self._run.event(f"Starting again {'without' if probe else 'with'} the server/discover probe")
            else:
                raise link.failure(self.server.name)

    async def _talk(self, link: StdioLink, probe: bool, probed_last_time: bool) -> None:
        """Returns when the link ends."""
        await sdk.loaded()
        from mcp_desk.client.session import Session

        if link.ended.is_set():
            raise Disconnected("It ended before anything was sent.")
        session = Session(
            link, probe=probe, roots=self.declares_roots, ask=self.questions.ask, notify=self.catalog.notified
        )
        async with asyncio.timeout(self.server.options.start_limit) as limit, session.opened():
            limit.reschedule(None)
            if (can_probe := probe and session.probe_answered) != probed_last_time:
                self._memory.keep("era", {"probe": can_probe})
            if probe and not session.stateless:
                self._run.event(f"The server is of the handshake era, and speaks MCP {session.version}")
            self._session = session
            self.catalog.attach(session)
            try:
                self._become(State.RUNNING)
                await link.ended.wait()
                while not link.inbox.empty():  # its last replies
                    await asyncio.sleep(0.001)
            finally:
                self._session = None
                self.catalog.detach()
                self.questions.drop()

    def _finished(self, _: object) -> None:
        self._owner = self._link = None
        self._become(State.FAILED if self.failure else State.STOPPED)

    def _become(self, state: State) -> None:
        self.state = state
        self.changed.emit()

    def _roots(self) -> list[Path]:
        return [self._dirs.home / at_home(root, self._dirs) for root in self.server.options.roots]
