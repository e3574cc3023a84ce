"""The connections of all servers, by name, each with its supervisor."""

import asyncio
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import FileError
from mcp_desk.base.events import Event
from mcp_desk.base.tasks import spawn
from mcp_desk.client.connection import Connection, State
from mcp_desk.client.local.supervisor import Supervision, Supervisor
from mcp_desk.servers.library import Library
from mcp_desk.servers.server import Server

_BETWEEN_STARTS = 0.02
_LONGEST_TURN = 1.0  # a start that takes longer is probably downloading, and leaves the processor to the next


class Connections:
    def __init__(self, connect: Callable[[Server], Connection], library: Library, dirs: Dirs) -> None:
        self.changed: Event[Connection] = Event()
        """Its state, its supervision, its tools or its questions."""
        self._connect, self._library, self._dirs = connect, library, dirs
        self._by_name: dict[str, Supervisor] = {}
        self._queued: dict[str, Server] = {}
        self._starter: asyncio.Task[None] | None = None

    def __iter__(self) -> Iterator[Connection]:
        return iter([supervisor.connection for supervisor in self._by_name.values()])

    def known(self, name: str) -> Connection | None:
        return self._by_name[name].connection if name in self._by_name else None

    def supervision(self, name: str) -> Supervision:
        return self._by_name[name].status if name in self._by_name else Supervision()

    def of(self, server: Server) -> Connection:
        """A server that is running keeps the settings that it started with, until it stops."""
        if not (supervisor := self._by_name.get(server.name)):
            supervisor = self._by_name[server.name] = Supervisor(self._connect(server), self._dirs, self._saved)
            supervisor.changed.listen(lambda: self.changed.emit(supervisor.connection))
            self._follow(supervisor)
        before = supervisor.connection.server.options
        options = replace(server.options, env_file=before.env_file, protocol=before.protocol)  # read only at a start
        if options != before:
            supervisor.connection.take_options(options)
            supervisor.notice()
        if supervisor.connection.active:
            supervisor.connection.take_moved_secrets(server)
        elif supervisor.connection.server != server:
            supervisor.connection = self._connect(server)
            self._follow(supervisor)
        return supervisor.connection

    def rename_server(self, old: str, new: str) -> None:
        self._queued.pop(old, None)
        if supervisor := self._by_name.pop(old, None):
            supervisor.connection.server = replace(supervisor.connection.server, name=new)
            self._by_name[new] = supervisor

    def start_all(self, servers: Iterable[Server]) -> None:
        """Returns at once. They start a few at a time, so that the window keeps its share of the processor."""
        self._queued |= {server.name: server for server in servers}
        if self._queued and not (self._starter and not self._starter.done()):
            self._starter = spawn(self._start_queued(), "Starting servers")

    async def stop(self, name: str) -> None:
        """Unlike `Connection.stop`, this also calls off a start or a restart that is still to come."""
        self._queued.pop(name, None)
        if supervisor := self._by_name.get(name):
            supervisor.dismiss()
            await supervisor.connection.stop()

    async def stop_all(self) -> None:
        self._queued.clear()
        await asyncio.gather(*map(self.stop, self._by_name))

    async def _start_queued(self) -> None:
        clock, at_once = asyncio.get_running_loop().time, max(2, (os.cpu_count() or 2) - 1)
        turns: dict[Connection, float] = {}
        while self._queued:
            turns = {each: end for each, end in turns.items() if each.state is State.STARTING and clock() < end}
            if len(turns) < at_once:
                connection = self.of(self._queued.pop(next(iter(self._queued))))
                connection.start()
                turns[connection] = clock() + _LONGEST_TURN
            await asyncio.sleep(_BETWEEN_STARTS)

    def _saved(self, name: str) -> Connection | None:
        with suppress(FileError):  # the window shows what is wrong with the library
            if server := self._library.servers().get(name):
                return self.of(server)
        return None

    def _follow(self, supervisor: Supervisor) -> None:
        connection = supervisor.connection

        def changed_state() -> None:
            if connection.state is State.RUNNING:
                connection.catalog.keep_current()
            if connection is supervisor.connection:
                supervisor.notice()

        connection.changed.listen(changed_state)
        for event in (connection.changed, connection.questions.changed):
            event.listen(lambda: self.changed.emit(connection))
        connection.catalog.listed.listen(lambda _: self.changed.emit(connection))
