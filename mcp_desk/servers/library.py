"""The servers that the user has added, kept in one file that the window and the command line share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from mcp_desk.base.document import Document
from mcp_desk.base.errors import UsageError
from mcp_desk.base.events import Event
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.files import Stamp, stamp
from mcp_desk.servers.own_command import moved_toolbox
from mcp_desk.servers.server import Server


class Library:
    def __init__(self, folder: Path) -> None:
        self.changed: Event[()] = Event()
        self.has_removed = False
        self._document = Document(folder / "servers.json", version=1)
        self._stamp: Stamp = None
        self._servers: dict[str, Server] | None = None

    def servers(self) -> dict[str, Server]:
        """By name, in the order they were added. Raises `FileError` if the file is damaged or newer."""
        if self._servers is None:
            self._stamp = stamp(self._document.path)
            self._servers = self._parse(self._document.read())
        return self._servers

    def refresh(self) -> None:
        """Notice what another process has changed."""
        if (now := stamp(self._document.path)) != self._stamp:
            self._stamp, self._servers = now, None
            self.changed.emit()

    def save(self, server: Server, *, replacing: str | None = None) -> None:
        """Add a server, or put it in the place of the one named `replacing`."""
        server.check()
        with self._edit() as servers:
            if server.name != replacing and any(other.name == server.name for other in servers):
                raise name_taken(server.name)
            place = next((at for at, other in enumerate(servers) if other.name == replacing), len(servers))
            servers[place : place + 1] = [server]

    def add_all(self, added: Sequence[Server]) -> None:
        """In one write, so that either all are added or none is."""
        for server in added:
            server.check()
        with self._edit() as servers:
            names = {server.name for server in servers}
            for server in added:
                if server.name in names:
                    raise name_taken(server.name)
                names.add(server.name)
            servers += added

    def put_back(self, server: Server, place: int) -> None:
        with self._edit() as servers:
            if any(other.name == server.name for other in servers):
                raise UsageError(f"A server named “{server.name}” exists already.")
            servers.insert(place, server)

    def remove(self, name: str) -> None:
        with self._edit() as servers:
            servers[:] = [server for server in servers if server.name != name]
        self.has_removed = True

    @contextmanager
    def _edit(self) -> Iterator[list[Server]]:
        with self._document.edit() as content:
            servers = list(self._parse(content).values())
            yield servers
            content["servers"] = [server.to_json() for server in servers]
        self._servers = None
        self.changed.emit()

    def _parse(self, content: JsonObject) -> dict[str, Server]:
        stored = content.get("servers", [])
        if not isinstance(stored, list):
            raise self._document.damaged('"servers" is not a list')
        try:
            servers = {server.name: _followed(server) for server in map(Server.from_json, stored)}
        except (TypeError, AttributeError) as error:
            raise self._document.damaged(f"a server in it is not as MCP Desk saves them: {error}") from error
        if len(servers) < len(stored):  # the next save would drop one
            raise self._document.damaged("two servers in it have the same name")
        return servers


def name_taken(name: str) -> UsageError:
    return UsageError(f"A server named “{name}” exists already. Choose another name.")


def _followed(server: Server) -> Server:
    """A toolbox keeps working when MCP Desk has moved."""
    here = moved_toolbox(server.command, server.args)
    return replace(server, command=here[0], args=here[1]) if here else server
