"""What the fronts ask about hosts. A change is `apply(plan.register(...))`, with the plan's asks put in between."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import FileError
from mcp_desk.base.events import Event
from mcp_desk.base.files import Stamp, stamp
from mcp_desk.hosts.cell import Cell, invalid_entry
from mcp_desk.hosts.reader import Reader
from mcp_desk.hosts.table import HOSTS, Host
from mcp_desk.servers.library import Library
from mcp_desk.servers.server import Server

if TYPE_CHECKING:
    from mcp_desk.hosts.history import History
    from mcp_desk.hosts.plan import Plan
    from mcp_desk.hosts.planner import Planner
    from mcp_desk.hosts.writer import Outcome


class Hosts:
    """What changes files is imported on first use: reading is on the path to the first paint."""

    def __init__(self, dirs: Dirs, library: Library, table: Sequence[Host] = HOSTS) -> None:
        self.changed: Event[()] = Event()
        self.files = Reader(dirs, table)
        self._library = library
        self._seen = self._stamps()

    def found(self) -> dict[str, Server]:
        """The servers of the user's files, by name. Of two with one name, that of the first host."""
        servers: dict[str, Server] = {}
        for config in self.files.configs():
            for name, entry in config.entries.items():
                if entry.server:
                    servers.setdefault(name, entry.server)
        return servers

    def registered_in(self, name: str) -> list[Host]:
        """The hosts whose file for the user has an entry of this name."""
        return [config.place.host for config in self.files.configs() if name in config.raw]

    def cells(self, server: Server) -> list[Cell]:
        return [Cell.of(server, config) for config in self.files.configs()]

    def faults(self) -> list[FileError]:
        """The files that we or their host cannot read, and the entries that `found` has to leave out."""
        faults = []
        for config in self.files.configs():
            if config.fault:
                faults.append(config.fault)
            elif config.hazard:
                faults.append(FileError(f"{config.hazard} Registering a server there repairs it."))
            for name, entry in config.entries.items():
                if not entry.server:
                    faults.append(FileError(invalid_entry(config.place, name, entry)))
        return faults

    def refresh(self) -> None:
        """Notice what another process has changed."""
        if (now := self._stamps()) != self._seen:
            self._seen = now
            self.changed.emit()

    @cached_property
    def history(self) -> "History":
        from mcp_desk.hosts.history import History

        return History(self.files.dirs.data)

    @cached_property
    def plan(self) -> "Planner":
        from mcp_desk.hosts.planner import Planner

        return Planner(self.files, self._library, self.history)

    def apply(self, plan: "Plan") -> "Outcome":
        """Write a plan whose asks the user has agreed to. If a file has changed since, the change is made anew."""
        from mcp_desk.hosts.writer import Writer

        outcome = Writer(self.files, self._library, self.history).apply(plan)
        if outcome.change:
            self._seen = self._stamps()
            self.changed.emit()
        return outcome

    def _stamps(self) -> dict[Path, Stamp]:
        return {place.path: stamp(place.path) for place in self.files.places()}
