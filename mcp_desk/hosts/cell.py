"""How one server stands in one host's file."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from mcp_desk.base.errors import UsageError
from mcp_desk.hosts.config import Config, Place
from mcp_desk.hosts.entries.commands import for_host
from mcp_desk.hosts.entries.dialect import Entry
from mcp_desk.hosts.entries.launched import through_bridge, through_launcher
from mcp_desk.hosts.entries.references import stood_for
from mcp_desk.hosts.entries.sameness import same
from mcp_desk.servers.server import Server
lazy from mcp_desk.hosts.entries.diffs import diff

State = Literal["absent", "registered", "off", "differs", "invalid"]


@dataclass(frozen=True)
class Cell:
    """A cell of the grid of servers and hosts."""

    place: Place
    state: State
    problem: str
    """Why it is invalid, or where it was switched off if not in this file, in sentences."""
    server: Server = field(repr=False, compare=False)
    entry: Entry | None = field(repr=False, compare=False)

    @classmethod
    def of(cls, server: Server, config: Config) -> Cell:
        place, entry = config.place, config.entry(server.name)
        state: State = "registered"
        problem = ""
        if config.fault:
            state, problem = "invalid", config.fault.notice
        elif not entry:
            state = "absent"
        elif entry.problem or not entry.server:
            state, problem = "invalid", invalid_entry(place, server.name, entry)
        elif entry.bridged and server == entry.server:
            state = "invalid"
            problem = (
                f"{place.host.name} reaches “{server.name}” through the bridge, and it is no longer in the library."
            )
        elif not (server.remote if entry.bridged else same(server, entry.server, place)):
            state = "differs"
        elif entry.off:
            state = "off"
            if file := config.off_in.get(server.name):
                problem = (
                    f"“{server.name}” is switched off in {place.dirs.short(file)}. Switch it on in {place.host.name}."
                )
        return cls(place, state, problem, server, entry)

    @property
    def held(self) -> Server | None:
        """The server as the host has it."""
        if self.entry and self.entry.bridged and self.server.remote:
            return self.server
        return self.entry.server if self.entry else None

    @property
    def watched(self) -> bool:
        return bool(self.entry and self.entry.watched)

    @property
    def whole(self) -> bool:
        """The entry has the server's folder and environment file, if there are any. Not every host can hold them."""
        server, held = self.server, self.held
        return bool(held and (held.cwd or not server.cwd) and (held.options.env_file or not server.options.env_file))

    @property
    def diff(self) -> str:
        """From the host's entry to the one that registering would write, with secrets masked."""
        place, name, dialect = self.place, self.server.name, self.place.host.dialect
        if self.state in ("registered", "off"):
            return ""
        server = for_host(self.server, place)[0]
        with suppress(UsageError):  # registering says why there is no bridge or launcher
            if server.transport not in dialect.types:
                server = through_bridge(name, place)
            if self.watched and not server.remote:
                server = through_launcher(server, place)
        if server.transport not in dialect.types:
            return ""
        ours, theirs = dialect.write(server, self.entry, place.meanings), {name: self.entry.raw} if self.entry else {}
        return diff(place.shown, theirs, {name: ours}, stood_for(self.server, self.held))


def invalid_entry(place: Place, name: str, entry: Entry) -> str:
    worse = " Until that is mended it may reject the whole file." if place.host.fragile else ""
    return f"{place.host.name} cannot use “{name}” in {place.shown}: {entry.problem}.{worse}"
