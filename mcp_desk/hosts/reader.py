"""Finds hosts' files, and parses each again only when it has changed. Any thread may read."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import FileError, UsageError
from mcp_desk.base.files import Stamp, stamp
from mcp_desk.hosts.cell import Cell
from mcp_desk.hosts.config import Config, ConfigError, Place
from mcp_desk.hosts.formats.editor import Flaw
from mcp_desk.hosts.formats.json_editor import JsonEditor
from mcp_desk.hosts.settings import Settings, project_folder
from mcp_desk.hosts.switches import Off, Switches
from mcp_desk.hosts.table import Host, likeliest
from mcp_desk.servers.concealing import references
from mcp_desk.servers.server import Server


class Reader:
    def __init__(self, dirs: Dirs, table: Sequence[Host]) -> None:
        self.dirs, self.settings = dirs, Settings(dirs, table)
        self._known: dict[Place, tuple[Stamp, Config]] = {}
        self._locks: dict[Place, threading.Lock] = {}
        self._switches: dict[Switches, tuple[Stamp, Off]] = {}

    @property
    def table(self) -> tuple[Host, ...]:
        """The built-in hosts, then the user's own."""
        return self.settings.table

    def host(self, host_id: str) -> Host:
        return self.settings.host(host_id)

    def place(self, host_id: str, project: Path | None = None) -> Place:
        host = self.host(host_id)
        if project and not host.project_files:
            raise UsageError(f"{host.name} has no project files. Register the server for the user instead.")
        return self._place(host, project and project_folder(project, self.dirs))

    def private_place(self, host_id: str, project: Path) -> Place:
        """The part of the user's file that holds servers for one project only."""
        place = self.place(host_id)
        if not place.host.private_at:
            raise UsageError(f"{place.host.name} keeps no private servers for a project. Use the project’s file.")
        return replace(place, project=project_folder(project, self.dirs))

    def places(self, project: Path | None = None) -> list[Place]:
        """Each host's file for the user or, of those that have one, for a project."""
        return [self._place(host, project) for host in self.table if host.project_files or not project]

    def configs(self, project: Path | None = None) -> list[Config]:
        return [self.read(place) for place in self.places(project)]

    def twins(self, place: Place) -> list[Place]:
        """The other hosts that read this very file, by its name or through a link."""
        file = place.file
        return [other for other in self.places(place.project) if other.host != place.host and other.file == file]

    def stamps(self) -> dict[Path | None, Stamp]:
        """Changes when the settings do, or any file of the user or of a remembered project."""
        places = [place for project in (None, *self.settings.projects()) for place in self.places(project)]
        paths = {path for place in places for path in (place.path, *(each.path for each in place.switches))}
        return {None: self.settings.stamp(), **{path: stamp(path) for path in paths}}

    def read(self, place: Place) -> Config:
        """Never raises: what is wrong with a file is in its `fault`."""
        with self._locks.setdefault(place, threading.Lock()):
            now, (then, config) = stamp(place.path), self._known.get(place, (None, None))
            if not (config and now and then == now):
                try:
                    content = place.content()
                except ConfigError as error:
                    return Config(place, None, fault=error)
                if not config or config.content != content:
                    config = Config.of(place, content)
            if (off := self._off_elsewhere(config)) != config.off_in:
                config = replace(config, off_in=off)
            self._known[place] = now, config
            return config

    def expect(self, config: Config) -> None:
        """Have the next `read` look at the file's bytes, and spare it the parsing if they are these."""
        self._known[config.place] = None, config

    def outdated(self, before: Server, after: Server) -> list[Place]:
        """The user's files that hold a server as it was before an edit, and would hold something else after it."""
        new_secrets = references(after) - references(before)

        def lags(config: Config) -> bool:
            cell = Cell.of(replace(after, name=before.name), config)
            return cell.state == "differs" or bool(cell.held and new_secrets - references(cell.held))

        return [
            config.place
            for config in self.configs()
            if Cell.of(before, config).state in ("registered", "off") and (before.name != after.name or lags(config))
        ]

    def _place(self, host: Host, project: Path | None) -> Place:
        if project:
            return Place(host, likeliest([project / file for file in host.project_files]), project, self.dirs)
        return Place(host, self.settings.path_of(host.id) or host.user_file(self.dirs), None, self.dirs)

    def _off_elsewhere(self, config: Config) -> dict[str, Path]:
        place = config.place
        found: dict[str, Path] = {}
        for switches in place.switches if config.raw else ():
            off = self._off(switches, place)
            folders = ("", str(place.project), place.project.as_posix()) if place.project else ("",)
            names = {name for folder in folders for name in off.get(folder, ())}
            found |= {n: switches.path for n in config.raw if (n.lower() if switches.any_case else n) in names}
        return found

    def _off(self, switches: Switches, place: Place) -> Off:
        now, known = stamp(switches.path), self._switches.get(switches)
        if known and known[0] == now:
            return known[1]
        try:
            text = (replace(place, path=switches.path).content() or b"").decode("utf-8-sig")
            off = switches.read(JsonEditor().parse(text, ()).entries)
        except FileError, Flaw, UnicodeDecodeError:  # the host cannot read it either
            off = {}
        self._switches[switches] = now, off
        return off
