"""Says why a server fails in a host: by reading the hosts' files, and by starting it as the host would."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from mcp_desk.doctor.finding import Finding
from mcp_desk.hosts.config import Config, Place
from mcp_desk.hosts.hosts import Hosts, faults_of
from mcp_desk.hosts.table import Host
from mcp_desk.servers.library import Library

if TYPE_CHECKING:
    from mcp_desk.doctor.trial.trial import Trial
    from mcp_desk.traffic.store import TrafficStore


class Doctor:
    def __init__(self, hosts: Hosts, library: Library, traffic: "Callable[[], TrafficStore]") -> None:
        self._hosts, self._library, self._traffic = hosts, library, traffic

    def examine(self, name: str = "", host: Host | None = None, project: Path | None = None) -> list[Finding]:
        configs = self._configs(host, project)
        return [Finding("syntax", "error", f.message, place=c.place) for c in configs for f in faults_of(c)]

    def entries(self, name: str = "", host: Host | None = None, project: Path | None = None) -> list[tuple[Place, str]]:
        """What can be tested."""
        return [
            (config.place, each)
            for config in self._configs(host, project)
            for each, entry in config.entries.items()
            if name in ("", each) and entry.server
        ]

    async def trial(self, place: Place, name: str) -> "Trial":
        """Start an entry as its host would, and connect."""
        from mcp_desk.doctor.trial.trial import run

        return await run(self._hosts, self._traffic(), place, name)

    def _configs(self, host: Host | None, project: Path | None) -> list[Config]:
        """The files that exist: the user's, and those of this project or else of the remembered ones."""
        files = self._hosts.files
        scopes = (None, *([project] if project else files.settings.projects()))
        places = [place for scope in scopes for place in self._places(scope, host)]
        return [config for config in map(files.read, places) if config.content is not None or config.fault]

    def _places(self, project: Path | None, host: Host | None) -> Iterator[Place]:
        files = self._hosts.files
        places = [place for place in files.places(project) if host in (None, place.host)]
        for place in places:
            # A project's .mcp.json is held only to the rules of those of its hosts that are on this machine.
            sharing = [other for other in places if other.path == place.path]
            if len(sharing) > 1 and place not in ([s for s in sharing if s.host.installed(s.dirs)] or sharing[:1]):
                continue
            yield place
            if place.host.other_files == "read":
                yield from (replace(place, path=path) for path in place.others)
            if project and place.host.private_at:
                yield replace(files.place(place.host.id), project=project)
