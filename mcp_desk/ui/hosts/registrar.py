"""What can be done to servers in hosts from the grid."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from mcp_desk.base.errors import DeskError
from mcp_desk.base.wording import listing
from mcp_desk.desk import Desk
from mcp_desk.hosts.cell import Cell
from mcp_desk.hosts.changes.plan import Plan
from mcp_desk.hosts.config import Config, Place
from mcp_desk.servers.server import Server
from mcp_desk.ui.hosts.changes import Changes
from mcp_desk.ui.kit.notices import Banner, Choice
from mcp_desk.ui.watch.choices import WatchChoices


class Registrar:
    def __init__(
        self, desk: Desk, banner: Banner, open_file: Callable[[Place], object], open_server: Callable[[str], object]
    ) -> None:
        self._desk, self._hosts, self._banner, self._open_file = desk, desk.hosts, banner, open_file
        self.changes = Changes(desk.hosts, banner, show_traffic=open_server)
        self.watching = WatchChoices(desk.hosts, self.changes)

    def for_cell(self, server: Server, config: Config, cell: Cell) -> list[Choice]:
        """The first is what a click does, unless the cell differs or has a problem to tell of."""
        place = cell.place
        unregister = ("Unregister", partial(self.unregister, [server.name], [place]))
        show = ("Open file", partial(self._open_file, place))
        watching = self.watching.for_cell(cell)
        if cell.state == "absent":
            return [("Register", partial(self.register, [server], [place]))]
        if cell.state == "invalid":
            return [show] if config.fault else [*watching, show, unregister]
        if cell.state == "off":
            switch_on = ("Switch on", partial(self._switch, server.name, place, True))
            return [unregister, *watching, show] if cell.problem else [switch_on, unregister, *watching, show]
        if cell.state == "differs":
            ours = (f"Use {self.source(server)}’s", partial(self._overwrite, server, config))
            return [ours, (f"Use {place.host.name}’s", partial(self._take, server, cell)), unregister, *watching]
        switch = [("Switch off", partial(self._switch, server.name, place, False))] if place.host.dialect.off else []
        return [unregister, *watching, *switch, show]

    def source(self, server: Server) -> str:
        """Where the settings come from that hosts are compared with."""
        if server.name in self._desk.library.servers():
            return "the library"
        return next((host.name for host in self._hosts.registered_in(server.name)), "the project")

    def register(self, servers: Sequence[Server], places: Sequence[Place]) -> None:
        self.changes.make(lambda: self._hosts.plan.register(servers, places))

    def unregister(self, names: list[str], places: Sequence[Place]) -> None:
        self.changes.make(lambda: self._hosts.plan.unregister(names, places))

    def copy(self, source: Place, target: Place) -> None:
        """As the source has them, which may not be as the library does."""

        def work_out() -> Plan:
            entries = self._hosts.files.read(source).entries
            servers = [entry.server for entry in entries.values() if entry.server and not (entry.off or entry.problem)]
            if not servers:
                raise DeskError(f"{source.host.name} has no server that is valid and switched on, so none was copied.")
            plan = self._hosts.plan.register(servers, [target])
            if left := [f"“{name}”" for name, entry in entries.items() if entry.off or entry.problem]:
                plan.notes.append(f"Left out as off or invalid in {source.host.name}: {listing(left)}.")
            return plan

        self.changes.make(work_out)

    def _switch(self, name: str, place: Place, on: bool) -> None:
        self.changes.make(lambda: self._hosts.plan.switch(name, place, on))

    def _overwrite(self, server: Server, seen: Config) -> None:
        def work_out() -> Plan:
            plan, entry = self._hosts.plan.register([server], [seen.place]), seen.raw[server.name]
            # The user has just seen this entry's diff. One that has been edited since is still asked about.
            plan.asks = [ask for ask in plan.asks if (ask.kind, ask.subject) != ("replace", entry)]
            return plan

        self.changes.make(work_out)

    def _take(self, server: Server, cell: Cell) -> None:
        assert cell.held
        library, name, host = self._desk.library, server.name, cell.place.host
        before = library.servers().get(name)
        folder = cell.held.cwd if "cwd" in host.dialect.keys else server.cwd
        env_file = (cell.held if host.dialect.env_file else server).options.env_file
        after = replace(cell.held, options=replace(server.options, env_file=env_file), cwd=folder)

        def undo() -> None:
            if library.servers().get(name) != after:
                self._banner.say("warning", f"“{name}” has been edited since, so it was left as it is.")
            elif self._saved(
                partial(library.save, before, replacing=name) if before else partial(library.remove, name)
            ):
                self._banner.say("ok", f"“{name}” has its earlier settings again.")

        if self._saved(partial(library.save, after, replacing=name)):
            self._banner.say("ok", f"The library’s “{name}” now has {host.name}’s settings.", ("Undo", undo))

    def _saved(self, save: Callable[[], object]) -> bool:
        try:
            save()
        except DeskError as error:
            self._banner.fail(error)
            return False
        return True
