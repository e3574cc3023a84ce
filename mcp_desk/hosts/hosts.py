"""What the fronts ask about hosts. A change is `apply(plan.register(...))`, with the plan's asks put in between."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from threading import Lock, Thread

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import FileError
from mcp_desk.base.events import Event
from mcp_desk.hosts.cell import Cell, invalid_entry
from mcp_desk.hosts.config import Config
from mcp_desk.hosts.reader import Reader
from mcp_desk.hosts.table import HOSTS, Host
from mcp_desk.servers.library import Library
from mcp_desk.servers.server import Server
lazy from mcp_desk.hosts.changes.history import History
lazy from mcp_desk.hosts.changes.mending import Mending
lazy from mcp_desk.hosts.changes.plan import Plan
lazy from mcp_desk.hosts.changes.planner import Planner
lazy from mcp_desk.hosts.changes.snapshots import Loss, Snapshots
lazy from mcp_desk.hosts.changes.writer import Outcome, Writer, running_apps

PATIENCE = 1.4
"""Seconds that servers must stay away before they count as lost."""
_SECOND_LOOK = 0.2
"""Seconds that a file is given to become whole before the window shows it as broken or empty."""


class Hosts:
    """What changes files is imported on first use: reading is on the path to the first paint.

    Until the first `refresh`, each question reads the files. From then on it is answered from the last reading.
    """

    def __init__(self, dirs: Dirs, library: Library, table: Sequence[Host] = HOSTS) -> None:
        self.changed: Event[()] = Event()
        """Servers, faults or losses are other than they were. It may come from any thread."""
        self.files = Reader(dirs, table)
        self.losses: list[Loss] = []
        """As of the last `refresh`."""
        self.snapshot_fault: FileError | None = None
        self._library = library
        self._configs: dict[Path | None, list[Config]] = {}
        self._stamps: object = None
        self._watcher: Thread | None = None
        self._reading = Lock()

    def configs(self, project: Path | None = None) -> list[Config]:
        """Each host's file for the user, or for a project. The window asks here: `files` may keep it waiting."""
        if self._watcher and project in (held := self._configs):
            return held[project]
        configs = self.files.configs(project)
        if not project:
            self._configs = {None: configs}
        return configs

    def found(self) -> dict[str, Server]:
        """The servers of the user's files, by name.

        Of two with one name it is that of the first host, unless that is a copy which lacks what its host cannot hold.
        """
        servers: dict[str, Server] = {}
        sources: dict[str, Config] = {}
        for config in self.configs():
            for name, entry in config.entries.items():
                if (server := entry.server) and (name not in servers or _is_fuller(server, sources[name])):
                    servers[name], sources[name] = server, config
        for name, config in sources.items():
            if config.entries[name].bridged:
                with suppress(FileError):  # the fronts say what is wrong with the library
                    servers[name] = self._library.servers().get(name, servers[name])
        return servers

    def registered_in(self, name: str) -> list[Host]:
        """The hosts whose file for the user has an entry of this name."""
        return [config.place.host for config in self.configs() if name in config.entries]

    def cells(self, server: Server) -> list[Cell]:
        return [Cell.of(server, config) for config in self.configs()]

    def faults(self) -> list[FileError]:
        """The files that we or their host cannot read, and the entries that `found` has to leave out."""
        return [fault for config in self.configs() for fault in faults_of(config)]

    def refresh(self) -> Thread:
        """Notice what another process has changed, in the thread that is returned."""
        if not (self._watcher and self._watcher.is_alive()):
            first = not self._watcher
            self._watcher = Thread(target=self._watch, args=(first,), name="Reading hosts")
            self._watcher.start()
        return self._watcher

    @cached_property
    def history(self) -> History:
        return History(self.files.dirs.data)

    @cached_property
    def plan(self) -> Planner:
        return Planner(self.files, self._library, self.history)

    @cached_property
    def mend(self) -> Mending:
        return Mending(self.files, self.check, self.plan.masked)

    def running(self, plan: Plan) -> list[Host]:
        """The hosts that are open now, and would save over this change."""
        return [app.host for app in running_apps(plan)]

    def apply(self, plan: Plan, *, restart: bool = False) -> Outcome:
        """Write a plan whose asks the user has agreed to. If a file has changed since, the change is made anew.

        With `restart`, a host that would save over the change is asked to quit first, and is opened again afterwards.
        """
        outcome = Writer(self.files, self._library, self.history, self._snapshots).apply(plan, restart=restart)
        if outcome.change:
            if self._watcher:
                self._read()
                self._guard()
            self.changed.emit()
        return outcome

    def check(self, patience: float = 0) -> list[Loss]:
        """Bring the snapshots up to date, and say what has vanished."""
        with self._snapshots.lock():
            return self._snapshots.check(self.files.configs(), patience)

    def dismiss(self, loss: Loss) -> None:
        """Forget for good what has vanished from a file."""
        with self._snapshots.lock():
            self._snapshots.dismiss(loss)
        self._guard()
        self.changed.emit()

    @cached_property
    def _snapshots(self) -> Snapshots:
        return Snapshots(self.files.dirs.data)

    def _watch(self, first: bool) -> None:
        news = False
        if (stamps := self.files.stamps()) != self._stamps:
            self._stamps = stamps
            whole = {config.place for config in self._configs.get(None, ()) if config.raw}
            if any(config.place in whole and not config.raw for config in self.files.configs()):
                time.sleep(_SECOND_LOOK)
            if news := self._read():
                self.changed.emit()
        if (news or first or self._snapshots.in_doubt) and self._guard():
            self.changed.emit()

    def _read(self) -> bool:
        with self._reading:
            configs = {project: self.files.configs(project) for project in (None, *self.files.settings.projects())}
            now = _gist(configs)  # which also reads the entries, here and not on the window's thread
            before, self._configs = self._configs, configs
            return bool(before) and now != _gist(before)

    def _guard(self) -> bool:
        before = (self.losses, str(self.snapshot_fault))
        try:
            with self._snapshots.lock():
                self.losses, self.snapshot_fault = self.check(PATIENCE), None
        except FileError as error:
            self.snapshot_fault = error
        return (self.losses, str(self.snapshot_fault)) != before


def faults_of(config: Config) -> list[FileError]:
    whole = config.fault.notice if config.fault else config.hazard
    invalid = (invalid_entry(config.place, name, entry) for name, entry in config.entries.items() if not entry.server)
    return [FileError(said) for said in (whole, *invalid) if said]


def _is_fuller(server: Server, config: Config) -> bool:
    if not (server.cwd or server.options.env_file):
        return False
    cell = Cell.of(server, config)
    return cell.state in ("registered", "off") and not cell.whole


def _gist(configs: dict[Path | None, list[Config]]) -> object:
    every = (config for scope in configs.values() for config in scope)
    return [(each.place, each.content is None, each.entries, str(each.fault), each.hazard) for each in every]
