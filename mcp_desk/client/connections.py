"""The connections of all servers, by name."""

import asyncio
from collections.abc import Callable, Iterator
from dataclasses import replace

from mcp_desk.base.events import Event
from mcp_desk.client.connection import Connection, State
from mcp_desk.servers.server import Server


class Connections:
    def __init__(self, connect: Callable[[Server], Connection]) -> None:
        self.changed: Event[Connection] = Event()
        """Its state, its tools or its questions."""
        self._connect = connect
        self._by_name: dict[str, Connection] = {}

    def __iter__(self) -> Iterator[Connection]:
        return iter(list(self._by_name.values()))

    def known(self, name: str) -> Connection | None:
        return self._by_name.get(name)

    def of(self, server: Server) -> Connection:
        """A server that is running keeps the settings that it started with, until it stops."""
        connection = self._by_name.get(server.name)
        if connection and connection.server.options != server.options:
            connection.take_options(server.options)
        if connection is None or (connection.server != server and not connection.active):
            connection = self._by_name[server.name] = self._connect(server)
            self._announce(connection)
        return connection

    def rename(self, old: str, new: str) -> None:
        if connection := self._by_name.pop(old, None):
            connection.server = replace(connection.server, name=new)
            self._by_name[new] = connection

    async def stop_all(self) -> None:
        await asyncio.gather(*(connection.stop() for connection in self))

    def _announce(self, connection: Connection) -> None:
        def changed_state() -> None:
            if connection.state is State.RUNNING:
                connection.catalog.keep_current()

        connection.changed.listen(changed_state)
        for event in (connection.changed, connection.questions.changed):
            event.listen(lambda: self.changed.emit(connection))
        connection.catalog.listed.listen(lambda _: self.changed.emit(connection))
