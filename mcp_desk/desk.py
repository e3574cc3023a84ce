"""The root object. It wires the parts together, and both fronts are handed it."""

import logging
from functools import cached_property
from typing import TYPE_CHECKING, Self

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import UsageError
from mcp_desk.base.events import Event
from mcp_desk.base.files import private_folder
from mcp_desk.base.wording import listing
from mcp_desk.servers.library import Library
from mcp_desk.servers.server import Server

if TYPE_CHECKING:
    from mcp_desk.check.definitions import Definitions
    from mcp_desk.client.connection import Connection
    from mcp_desk.client.connections import Connections
    from mcp_desk.client.history import History
    from mcp_desk.doctor.doctor import Doctor
    from mcp_desk.hosts.hosts import Hosts
    from mcp_desk.suites.shelf import Suites
    from mcp_desk.traffic.store import TrafficStore


class Desk:
    """Parts are made on first use, so that a command pays only for the imports it needs."""

    def __init__(self, dirs: Dirs) -> None:
        self.dirs = dirs
        self.library = Library(dirs.data)
        self.renamed: Event[str, str] = Event()
        """A server's old name and its new one."""

    @cached_property
    def hosts(self) -> "Hosts":
        from mcp_desk.hosts.hosts import Hosts

        return Hosts(self.dirs, self.library)

    @cached_property
    def traffic(self) -> "TrafficStore":
        from mcp_desk.traffic.store import TrafficStore

        return TrafficStore(self.dirs.data)

    @cached_property
    def history(self) -> "History":
        from mcp_desk.client.history import History

        return History(self.dirs.data)

    @cached_property
    def doctor(self) -> "Doctor":
        from mcp_desk.doctor.doctor import Doctor

        return Doctor(self.hosts, self.library, lambda: self.traffic)

    @cached_property
    def definitions(self) -> "Definitions":
        from mcp_desk.check.definitions import Definitions

        return Definitions(self.dirs.data)

    @cached_property
    def suites(self) -> "Suites":
        from mcp_desk.suites.shelf import Suites

        return Suites(self.dirs)

    @cached_property
    def connections(self) -> "Connections":
        """The window's connections, which last and keep their lists current."""
        from mcp_desk.client.connections import Connections

        return Connections(self.connect, self.library, self.dirs)

    def connect(self, server: Server) -> "Connection":
        """A new connection, not yet started."""
        from mcp_desk.client.connection import Connection

        connection = Connection(server, self.dirs, self.traffic)
        connection.called.listen(lambda call: self.history.record(connection.server.name, call, connection.redactor))
        return connection

    def save(self, server: Server, before: Server | None = None) -> None:
        """Add a server, or save an edit. A renamed server keeps its log, history and, if it is running, its process."""
        renamed = before is not None and before.name != server.name
        if (before is None or renamed) and self.hosts.found().get(server.name, server) != server:
            hosts = listing([host.name for host in self.hosts.registered_in(server.name)])
            raise UsageError(f"{hosts} already has another server named “{server.name}”. Choose another name.")
        self.library.save(server, replacing=before.name if before else None)
        if before and renamed:
            self.traffic.rename_server(before.name, server.name)
            self.history.rename_server(before.name, server.name)
            self.suites.rename_server(before.name, server.name)
            self.connections.rename(before.name, server.name)
            self.renamed.emit(before.name, server.name)

    def example(self) -> Server:
        """A toolbox that needs no network and nothing installed. It is a copy, which the user may change."""
        from mcp_desk.toolbox.command import toolbox_server
        from mcp_desk.toolbox.starters import create

        if not any((folder := private_folder(self.dirs.data) / "example").glob("*.py")):
            create(folder, "example")
        return toolbox_server("example", [folder], self.dirs)

    def refresh(self) -> None:
        """Notice what other programs have changed."""
        self.library.refresh()
        self.hosts.refresh()

    def servers(self) -> dict[str, Server]:
        """By name: the library's servers, then those that only hosts have."""
        own = self.library.servers()
        return own | {name: server for name, server in self.hosts.found().items() if name not in own}

    def server(self, name: str) -> Server:
        if server := self.library.servers().get(name) or self.hosts.found().get(name):
            return server
        from difflib import get_close_matches

        close = [f"“{other}”" for other in get_close_matches(name, self.servers())]
        hint = f"Did you mean {listing(close, 'or')}?" if close else "`mcp-desk list` shows the names."
        raise UsageError(f"There is no server named “{name}”. {hint}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if "history" in vars(self):
            self.history.close()
            if problem := self.history.problem:
                logging.getLogger(__name__).warning("The history was not updated. %s", problem.message)
        if "traffic" in vars(self):
            self.traffic.close()
