"""The root object. It wires the parts together, and both fronts are handed it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Self
lazy import logging
lazy from difflib import get_close_matches

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import FileError, UsageError
from mcp_desk.base.events import Event
from mcp_desk.base.fault_log import FaultLog
from mcp_desk.base.files import private_folder
from mcp_desk.base.preferences import Preferences
from mcp_desk.base.wording import listing
from mcp_desk.servers.library import Library
from mcp_desk.servers.server import Server
lazy from mcp_desk.check.definitions import Definitions
lazy from mcp_desk.client.connection import Connection
lazy from mcp_desk.client.connections import Connections
lazy from mcp_desk.client.history import History
lazy from mcp_desk.doctor.doctor import Doctor
lazy from mcp_desk.hosts.hosts import Hosts
lazy from mcp_desk.importing.bundles import unpacked
lazy from mcp_desk.registry.registry import Registry, address_of
lazy from mcp_desk.suites.shelf import Suites
lazy from mcp_desk.toolbox.command import toolbox_server
lazy from mcp_desk.toolbox.starters import create
lazy from mcp_desk.traffic.store import TrafficStore


class Desk:
    """Parts are made on first use, so that a command pays only for the imports it needs."""

    def __init__(self, dirs: Dirs) -> None:
        self.dirs = dirs
        self.library = Library(dirs.data)
        self.preferences = Preferences(dirs.data)
        self.faults = FaultLog(dirs.data)
        self.renamed: Event[str, str] = Event()
        """A server's old name and its new one."""
        self._registry: Registry | None = None
        self._library_changed = False
        self.library.changed.listen(lambda: setattr(self, "_library_changed", True))

    @cached_property
    def hosts(self) -> Hosts:
        return Hosts(self.dirs, self.library)

    @cached_property
    def traffic(self) -> TrafficStore:
        return TrafficStore(self.dirs.data)

    @cached_property
    def history(self) -> History:
        return History(self.dirs.data)

    @cached_property
    def doctor(self) -> Doctor:
        return Doctor(self.hosts, self.library, lambda: self.traffic)

    @cached_property
    def definitions(self) -> Definitions:
        return Definitions(self.dirs.data)

    @cached_property
    def suites(self) -> Suites:
        return Suites(self.dirs)

    @property
    def registry(self) -> Registry:
        """The one that the settings name now. Getting it contacts nothing."""
        values, fault = self.preferences.reading()
        address = address_of(values.registry)
        if not (self._registry and self._registry.address == address):
            self._registry = Registry(self.dirs.data, address)
        self._registry.in_doubt = fault
        return self._registry

    @cached_property
    def connections(self) -> Connections:
        """The window's connections, which last and keep their lists current."""
        return Connections(self.connect, self.library, self.dirs)

    def connect(self, server: Server) -> Connection:
        """A new connection, not yet started."""
        connection = Connection(server, self.dirs, self.traffic)
        connection.called.listen(lambda call: self.history.record(connection.server.name, call, connection.redactor))
        connection.catalog.listed.listen(lambda shelf: self._meet(connection) if shelf == "tools" else None)
        return connection

    def _meet(self, connection: Connection) -> None:
        """Keep a server's first whole list of tools, for Check to compare with."""
        listing = connection.catalog.listing("tools")
        if not listing.problem and self._is_listed(connection.server):
            self.definitions.meet_soon(connection.server, listing.masked)

    def _is_listed(self, server: Server) -> bool:
        """A command or an address that was typed gets a name too, which may be that of another server."""
        with suppress(FileError):
            listed = self.library.servers().get(server.name)
            if not listed and "hosts" in vars(self):  # or it cannot have come from a host
                listed = self.hosts.found().get(server.name)
            return bool(listed and replace(listed, options=server.options) == server)
        return False

    def save(self, server: Server, before: Server | None = None) -> None:
        """Add a server, or save an edit. A renamed server keeps its log, history and, if it is running, its process."""
        if before is None:
            self.save_all([server])
            return
        if renamed := before.name != server.name:
            self._check_name(server, self.hosts.found())
        self.library.save(server, replacing=before.name)
        if renamed:
            for part in (self.definitions, self.traffic, self.history, self.suites, self.connections):
                part.rename_server(before.name, server.name)
            self.renamed.emit(before.name, server.name)

    def save_all(self, servers: Sequence[Server]) -> None:
        """Add all of these servers, or none."""
        found = self.hosts.found()
        for server in servers:
            self._check_name(server, found)
        self.library.add_all(servers)
        for server in servers:
            if server.name not in found:
                self.definitions.forget(server.name)  # those of a server that was removed

    def _check_name(self, server: Server, found: dict[str, Server]) -> None:
        if found.get(server.name, server) != server:
            hosts = listing([host.name for host in self.hosts.registered_in(server.name)])
            raise UsageError(f"{hosts} already has another server named “{server.name}”. Choose another name.")

    def example(self) -> Server:
        """A toolbox that needs no network and nothing installed. It is a copy, which the user may change."""
        if not any((folder := private_folder(self.dirs.data) / "example").glob("*.py")):
            create(folder, "example")
        return toolbox_server("example", [folder], self.dirs)

    def refresh(self) -> None:
        """Notice what other programs have changed."""
        self.preferences.refresh()
        self.library.refresh()
        self.hosts.refresh()

    def servers(self) -> dict[str, Server]:
        """By name: the library's servers, then those that only hosts have."""
        own = self.library.servers()
        return own | {name: server for name, server in self.hosts.found().items() if name not in own}

    def server(self, name: str) -> Server:
        if server := self.library.servers().get(name) or self.hosts.found().get(name):
            return server
        close = [f"“{other}”" for other in get_close_matches(name, self.servers())]
        hint = f"Did you mean {listing(close, 'or')}?" if close else "`mcp-desk list` shows the names."
        raise UsageError(f"There is no server named “{name}”. {hint}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if "definitions" in vars(self):
            self.definitions.wait()
        with suppress(FileError):  # not at once, since a removal can be undone
            if self.library.has_removed and not any(config.fault for config in self.hosts.configs()):
                self.definitions.keep_only(self.servers())
        is_window = "connections" in vars(self)
        if (self._library_changed or is_window) and unpacked.home(self.dirs).is_dir():
            unpacked.sweep(self.hosts)
        if "history" in vars(self):
            self.history.close()
            if problem := self.history.problem:
                logging.getLogger(__name__).warning("The history was not updated. %s", problem.message)
        if "traffic" in vars(self):
            self.traffic.close()
