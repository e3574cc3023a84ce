"""The root object. It wires the parts together, and both fronts are handed it."""

from functools import cached_property
from typing import TYPE_CHECKING, Self

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import UsageError
from mcp_desk.base.wording import listing
from mcp_desk.servers.library import Library
from mcp_desk.servers.server import Server

if TYPE_CHECKING:
    from mcp_desk.hosts.hosts import Hosts
    from mcp_desk.traffic.store import TrafficStore


class Desk:
    """Parts are made on first use, so that a command pays only for the imports it needs."""

    def __init__(self, dirs: Dirs) -> None:
        self.dirs = dirs
        self.library = Library(dirs.data)

    @cached_property
    def hosts(self) -> "Hosts":
        from mcp_desk.hosts.hosts import Hosts

        return Hosts(self.dirs, self.library)

    @cached_property
    def traffic(self) -> "TrafficStore":
        from mcp_desk.traffic.store import TrafficStore

        return TrafficStore(self.dirs.data)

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
        if "traffic" in vars(self):
            self.traffic.close()
