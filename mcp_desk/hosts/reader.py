"""Finds hosts' files, and parses each again only when it has changed."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import FileError, UsageError
from mcp_desk.base.files import Stamp, stamp
from mcp_desk.base.wording import listing
from mcp_desk.hosts.cell import Cell
from mcp_desk.hosts.config import Config, Place
from mcp_desk.hosts.table import Host
from mcp_desk.servers.server import Server


class Reader:
    def __init__(self, dirs: Dirs, table: Sequence[Host]) -> None:
        self.dirs, self.table = dirs, table
        self._known: dict[Place, tuple[Stamp, Config]] = {}

    def host(self, host_id: str) -> Host:
        if host := next((host for host in self.table if host.id == host_id), None):
            return host
        raise UsageError(f"There is no host “{host_id}”. Choose {listing([host.id for host in self.table], 'or')}.")

    def place(self, host_id: str, project: Path | None = None) -> Place:
        host = self.host(host_id)
        if not project:
            return Place(host, host.user_file(self.dirs), None, self.dirs)
        if not host.project_file:
            raise UsageError(f"{host.name} has no project files. Register the server for the user instead.")
        if not project.is_dir():
            raise UsageError(f"The project folder {project} does not exist. Check the path.")
        return Place(host, project / host.project_file, project, self.dirs)

    def places(self) -> list[Place]:
        """Each host's file for the user."""
        return [self.place(host.id) for host in self.table]

    def configs(self) -> list[Config]:
        return [self.read(place) for place in self.places()]

    def read(self, place: Place) -> Config:
        """Never raises: what is wrong with a file is in its `fault`."""
        now, known = stamp(place.path), self._known.get(place)
        if now and known and known[0] == now:
            return known[1]
        try:
            content = place.content()
        except FileError as error:
            return Config(place, None, fault=error)
        config = known[1] if known and known[1].content == content else Config.of(place, content)
        self._known[place] = now, config
        return config

    def expect(self, config: Config) -> None:
        """Have the next `read` look at the file's bytes, and spare it the parsing if they are these."""
        self._known[config.place] = None, config

    def outdated(self, before: Server, after: Server) -> list[Place]:
        """The user's files that hold a server as it was before an edit, and would hold something else after it."""
        return [
            config.place
            for config in self.configs()
            if Cell.of(before, config).state in ("registered", "off")
            and (before.name != after.name or Cell.of(replace(after, name=before.name), config).state == "differs")
        ]
