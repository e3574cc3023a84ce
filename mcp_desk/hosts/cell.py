"""How one server stands in one host's file."""

from dataclasses import dataclass
from typing import Literal

from mcp_desk.hosts.commands import same
from mcp_desk.hosts.config import Config, Place
from mcp_desk.hosts.dialect import Entry
from mcp_desk.servers.server import Server

State = Literal["absent", "registered", "off", "differs", "invalid"]


@dataclass(frozen=True)
class Cell:
    place: Place
    state: State
    problem: str = ""
    """Why it is invalid, in sentences."""

    @classmethod
    def of(cls, server: Server, config: Config) -> "Cell":
        place, entry = config.place, config.entry(server.name)
        if config.fault:
            return cls(place, "invalid", config.fault.message)
        if not entry:
            return cls(place, "absent")
        if entry.problem or not entry.server:
            return cls(place, "invalid", invalid_entry(place, server.name, entry))
        if not same(server, entry.server, place):
            return cls(place, "differs")
        return cls(place, "off" if entry.off else "registered")


def invalid_entry(place: Place, name: str, entry: Entry) -> str:
    return f"{place.host.name} cannot use “{name}” in {place.shown}: {entry.problem}."
