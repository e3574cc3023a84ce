"""Says why a server fails in a host: by reading the hosts' files, and by starting it as the host would."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from mcp_desk.base import exact_json
from mcp_desk.doctor.cases import Case, FileCase
from mcp_desk.doctor.finding import Finding
from mcp_desk.doctor.programs import Programs
from mcp_desk.doctor.rules.secrets import plain
from mcp_desk.doctor.rules.table import ENTRY_RULES, FILE_RULES, FIRST_RULES
from mcp_desk.hosts.config import Config, Place
from mcp_desk.hosts.hosts import Hosts
from mcp_desk.hosts.table import Host
from mcp_desk.servers.library import Library
lazy from mcp_desk.doctor.together import Rehearsal, together
lazy from mcp_desk.doctor.trial.trial import Trial, run
lazy from mcp_desk.hosts.changes.plan import Plan
lazy from mcp_desk.traffic.store import TrafficStore

_OF_ALL = ("unreadable-file", "syntax", "byte-order-mark", "repeated-key", "untrusted-project", "too-many-tools")
"""Findings about a file that concern each server in it."""


class Doctor:
    def __init__(self, hosts: Hosts, library: Library, traffic: Callable[[], TrafficStore]) -> None:
        self._hosts, self._library, self._traffic = hosts, library, traffic

    def examine(self, name: str = "", host: Host | None = None, project: Path | None = None) -> list[Finding]:
        """Errors first. It starts nothing and never waits for the keychain, and any thread may ask.

        With a name: what is wrong with that server's entries, and what keeps a host from reading them.
        """
        programs = Programs(self._hosts.files.dirs)
        found: dict[object, Finding] = {}
        for config in self._configs(host, project):
            for finding in _findings(FileCase(self._hosts, self._library, programs, config), name):
                # Several hosts, or the parts for several projects, may be one file.
                about = finding.problem.replace(config.place.host.name, "")
                found.setdefault((config.place.path, finding.server, about, finding.evidence), finding)
        return sorted(found.values(), key=lambda finding: finding.severity != "error")

    def fix_all(
        self, name: str = "", host: Host | None = None, project: Path | None = None, *, can_ask: bool = True
    ) -> Plan:
        """The fixes that need no choice, as one change. Raises `DeskError` if there is none."""
        hosts = Hosts(self._hosts.files.dirs, self._library)
        hosts.files = files = Rehearsal(self._hosts.files)
        look = partial(Doctor(hosts, self._library, self._traffic).examine, name, host, project)
        return together(files, look(), look, can_ask)

    def entries(self, name: str = "", host: Host | None = None, project: Path | None = None) -> list[tuple[Place, str]]:
        """What can be tested."""
        return [
            (config.place, each)
            for config in self._configs(host, project)
            for each, entry in config.entries.items()
            if name in ("", each) and entry.server
        ]

    async def trial(self, place: Place, name: str) -> Trial:
        """Start an entry as its host would, and connect."""
        return await run(self._hosts, self._traffic(), place, name)

    def _configs(self, host: Host | None, project: Path | None) -> list[Config]:
        """The user's files, and those of this project or else of the remembered ones."""
        files = self._hosts.files
        scopes = (None, *([project] if project else files.settings.projects()))
        places = [place for scope in scopes for place in self._places(scope, host)]
        return list(map(files.read, places))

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
        for place in places:
            if project and place.host.private_at:
                user = files.read(files.place(place.host.id))
                key = exact_json.dumps(project.as_posix()).encode()
                if key in (user.content or b""):  # it may be too large to parse for nothing
                    yield replace(user.place, project=project)


def _findings(file: FileCase, name: str) -> Iterator[Finding]:
    config = file.config
    concerned = not name or name in config.raw or bool(config.fault and name.encode() in (config.content or b""))
    for rule in FILE_RULES:
        for finding in rule(file):
            named = name == finding.server or f"“{name}”" in finding.problem + finding.evidence
            if not name or named or (concerned and finding.rule in _OF_ALL):
                yield finding
    for each in config.entries if concerned else ():
        # In a fragile host, an entry that is invalid takes the others with it, even if it is switched off.
        case = Case.of(file, each)
        if (name in ("", each) and not case.off) or (file.host.fragile and _is_invalid(case)):
            first = next(filter(None, (list(rule(case)) for rule in FIRST_RULES)), [])
            yield from first
            if not (first or case.entry.problem):
                yield from (finding for rule in ENTRY_RULES for finding in rule(case))
        elif name in ("", each):
            yield from (replace(finding, severity="advice") for finding in plain(case))


def _is_invalid(case: Case) -> bool:
    return bool(case.entry.problem) and not case.entry.repairable
