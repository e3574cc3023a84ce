"""Works out each kind of change. Nothing here writes."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mcp_desk.base.errors import FileError, UsageError
from mcp_desk.base.names import free_name
from mcp_desk.base.wording import listing
from mcp_desk.client.bridge.command import bridged_name
from mcp_desk.hosts.cell import Cell, invalid_entry
from mcp_desk.hosts.changes.detaching import Detaching
from mcp_desk.hosts.changes.history import History
from mcp_desk.hosts.changes.plan import Ask, Draft, Edit, Plan, named, where
from mcp_desk.hosts.changes.putting import Putter
from mcp_desk.hosts.changes.undoing import Undoing
from mcp_desk.hosts.changes.watching import Watching
from mcp_desk.hosts.config import Config, Place
from mcp_desk.hosts.entries.commands import anchored
from mcp_desk.hosts.entries.losses import refuse_impossible
from mcp_desk.hosts.entries.sameness import same
from mcp_desk.hosts.formats.yaml_editor import YamlEditor
from mcp_desk.hosts.reader import Reader
from mcp_desk.servers.concealing import references
from mcp_desk.servers.library import Library
from mcp_desk.servers.server import Server


class Planner:
    def __init__(self, reader: Reader, library: Library, history: History) -> None:
        self._reader, self._library, self._history = reader, library, history
        self._putter = Putter(reader, library)
        self.watching = Watching(reader, library, history)
        self.detaching = Detaching(reader, library, history)
        self.masked = self._putter.masked

    def register(self, servers: Sequence[Server], places: Sequence[Place], *, plain: bool = False) -> Plan:
        """What one host refuses is left out and named. It is raised if that leaves nothing to write.

        With `plain`, secrets that are in the keychain are written out.
        """
        plan = Plan(lambda: self.register(servers, places, plain=plain))
        servers = [self._behind_bridge(server) for server in servers]
        for server in servers:
            server.check()
        if fault := self._reader.settings.fault:  # it may name another file than the one we would write
            raise fault.with_traceback(None)
        for config in map(self._reader.read, places):
            with plan.part() as part:
                self._register_in(part, config, servers, plan.edit_of(config.place), plain)
        plan.settle_refusals()
        if plan.edits:
            names = [server.name for server in servers if any(server.name in edit.names for edit in plan.edits)]
            names = names or [server.name for server in servers]
            plan.summary = _registered(names, [edit.place for edit in plan.edits])
            self.watching.offer_move(plan)
            if not plain and (secret := [each for each in servers if references(each) and each.name in names]):
                watched = "" if all(each.remote for each in secret) else " and records the traffic"
                plan.notes.append(f"Its secrets stay out of the file: MCP Desk supplies them at each start{watched}.")
                if able := [at for at in places if any(each.transport in at.host.dialect.types for each in secret)]:
                    plan.offers["Write plain values instead"] = lambda: self.register(secret, able, plain=True)
        else:
            names = [server.name for server in servers]
            already = f"{named(names)} {'is' if len(names) == 1 else 'are'} already registered in {where(places)}."
            plan.summary = " ".join([already, *plan.notes])
        return self._putter.masked(plan)

    def switch(self, name: str, place: Place, on: bool) -> Plan:
        config, off, word = self._reader.read(place), place.host.dialect.off, "on" if on else "off"
        plan, draft = Plan(lambda: self.switch(name, place, on)), Draft(config)
        if not off:
            raise UsageError(
                f"{place.host.name} has no off switch in {place.shown}. Switch “{name}” {word} in the host."
            )
        if not (entry := config.entry(name)) or not isinstance(entry.raw, dict):
            raise UsageError(f"“{name}” is not registered in {where([place])}, so it cannot be switched {word}.")
        if place.host.dialect.is_off(entry.raw) == on:
            draft.put(name, entry.raw | {off[0]: off[1] != on})
            draft.finish(plan)
        said = f"Switched “{name}” {word}" if plan.edits else f"“{name}” is already {word}"
        plan.summary = f"{said} in {where([place])}."
        return self._putter.masked(plan)

    def unregister(self, names: list[str], places: Sequence[Place], *, adopt: bool = True) -> Plan:
        """With `adopt`, a server that would otherwise be gone is saved to the library."""
        plan = Plan(lambda: self.unregister(names, places, adopt=adopt))
        for config in map(self._reader.read, places):
            held = [name for name in names if config.entry(name)]
            if config.fault or (held and not plan.edit_of(config.place)):
                try:
                    draft = Draft(config)
                    for name in held:
                        draft.remove(name)
                    self._respell_empty(draft, held)
                    draft.finish(plan)
                except FileError as error:
                    plan.refusals.append(error)
                else:
                    plan.notes += self._shared(config.place)
        removed = [name for name in names if any(name in edit.names for edit in plan.edits)]
        for name in removed if adopt else ():
            subject, first = "It" if len(removed) == 1 else f"“{name}”", len(plan.adopts)
            for edit in plan.edits:
                self._adopt(plan, edit.before, name, subject, plan.adopts[first:])
        plan.settle_refusals()
        if plan.edits:
            plan.summary = f"Removed {named(removed)} from {where([edit.place for edit in plan.edits])}."
        else:
            verb = "is" if len(names) == 1 else "are"
            plan.summary = f"{named(names)} {verb} not registered in {where(places) or 'any host'}."
        return self._putter.masked(plan)

    def update(self, before: Server, after: Server) -> Plan:
        """Carry an edit or a new name over to the hosts that hold the server as it was."""
        plan = Plan(lambda: self.update(before, after))
        for config in map(self._reader.read, self._reader.outdated(before, after)):
            if plan.edit_of(config.place):
                continue
            try:
                self._update_in(plan, config, before, after)
            except UsageError as error:
                plan.notes.append(f"{error.message} {config.place.host.name} keeps the old entry.")
        what = f"Updated “{after.name}”" if after.name == before.name else f"Renamed “{before.name}” to “{after.name}”"
        files = where([edit.place for edit in plan.edits])
        plan.summary = f"{what} in {files}." if files else " ".join(["No host’s file was changed.", *plan.notes])
        return self._putter.masked(plan)

    def undo(self, change_id: str = "") -> Plan:
        """Of one change, by default the latest that still stands."""
        return Undoing(self._reader, self._library, self._history).undo(change_id)

    def _respell_empty(self, draft: Draft, removed: list[str]) -> None:
        """An empty map has several spellings, and only a backup knows which one the first entries replaced."""
        config, place = draft.config, draft.config.place
        if len(removed) < len(config.raw) or not isinstance(place.host.editor, YamlEditor):
            return
        with suppress(FileError):  # the map is empty even so
            files = (file for change in reversed(self._history.changes()) for file in change.files)
            for file in (file for file in files if file.path == str(place.path)):
                earlier = Config.of(place, self._history.backup(file))
                if not (earlier.raw or earlier.fault):
                    draft.respell_empty(earlier)
                    return

    def _update_in(self, plan: Plan, config: Config, before: Server, after: Server) -> None:
        draft, entry = Draft(config), config.entry(before.name)
        assert entry and entry.server
        refuse_impossible(after, config)
        taken = after.name != before.name and after.name in config.raw
        if taken:
            draft.remove(after.name)
        if after.name != before.name:
            draft.rename(before.name, after.name)
        if (edited := replace(before, name=after.name) != after) or entry.watched or entry.bridged:
            chose_plain = bool(references(before) and not (entry.bridged or references(entry.server)))
            server = after if edited or entry.bridged else replace(entry.server, name=after.name)
            self._putter.put(plan, draft, server, before.name, plain=chose_plain, as_is=server is not after)
        if taken:
            plan.asks.insert(0, _taken(config, after.name))
        draft.finish(plan)

    def _behind_bridge(self, server: Server) -> Server:
        """What is copied from a bridged entry is the remote server itself."""
        bridged = bridged_name(server.command, server.args) == server.name
        return self._library.servers().get(server.name, server) if bridged else server

    def _register_in(
        self, plan: Plan, config: Config, servers: Sequence[Server], twin: Edit | None, plain: bool
    ) -> None:
        """`twin` is an edit that has been made to this file for another host."""
        place, host = config.place, config.place.host
        if twin:
            after = Config.of(place, twin.after.content)
            if twin.place != place and any(
                Cell.of(server, after).state not in ("registered", "off") for server in servers
            ):
                raise place.fault(f"is {twin.place.host.name}’s too, and was changed for that host only", "Try again.")
            return
        draft = Draft(config)
        for server in servers:
            cell, off = Cell.of(server, config), host.dialect.off
            if cell.state == "off" and off:
                draft.put(server.name, config.raw[server.name] | {off[0]: not off[1]})
            elif cell.state == "off":
                plan.notes.append(cell.problem)
            else:
                held = cell.held if cell.state == "registered" else None
                there = held is not None and self._putter.equal(plan, server, held, place)
                reveals = bool(plain and cell.held and references(cell.held) and server.transport in host.dialect.types)
                if there and not reveals:
                    continue
                try:
                    self._putter.put(plan, draft, server, watched=False if reveals else None, plain=plain)
                except UsageError as error:
                    plan.refusals.append(error)
                    continue
                if cell.state != "absent" and not there:
                    plan.asks.insert(0, _taken(config, server.name))
        draft.finish(plan)
        for edit in plan.edits:
            if config.content is not None and _is_read_only(place.path):
                raise place.fault("is read-only", "Check its permissions.")
            plan.notes += [*self._shared(place), *([host.project_step] if place.shared and host.project_step else [])]
            bad = [(name, entry) for name, entry in edit.after.entries.items() if entry.problem] if host.fragile else []
            plan.notes += [invalid_entry(place, name, entry) for name, entry in bad]

    def _shared(self, place: Place) -> Iterator[str]:
        for twin in self._reader.twins(place):
            if twin.servers_at == place.servers_at:
                yield f"{twin.host.name} reads the same file."

    def _adopt(self, plan: Plan, config: Config, name: str, subject: str, namesakes: list[Server]) -> None:
        """`namesakes` are those of this name that the plan already keeps, from other files."""
        entry, place, own = config.entry(name), config.place, self._library.servers()
        if not entry or not entry.server or entry.bridged:
            return
        server = anchored(entry.server, place)
        if any(same(replace(kept, name=name), server, place) for kept in namesakes):
            return
        if name in own:
            if not same(own[name], entry.server, place):
                plan.notes.append(f"{subject} differed from the library’s server of that name.")
            return
        files = {edit.place.file for edit in plan.edits}
        others = [other for other in self._reader.configs() if other.entry(name) and other.place.file not in files]
        copies = [cell for other in others if (cell := Cell.of(server, other)).state in ("registered", "off")]
        if any(cell.whole for cell in copies):
            return
        if namesakes:
            subject = f"{place.host.name}’s differed, and"
        if namesakes or (others and not copies):  # under its own name it would hide that other server
            taken = {*own, *config.raw, *(each.name for each in plan.adopts)}
            server = replace(server, name=free_name(f"{name}-{place.host.id}", taken))
        plan.adopts.append(server)
        note = f"{subject} is kept in your library" + ("." if server.name == name else f" as “{server.name}”.")
        unknown = [f'"{key}"' for key in place.host.dialect.unknown_keys(entry.raw)]
        plan.notes.append(f"{note} Only the backup has its {listing(unknown)}." if unknown else note)


def _is_read_only(path: Path) -> bool:
    with suppress(OSError):  # it has gone since it was read, which the writer notices
        return not (path.stat().st_mode & 0o200 and os.access(path, os.W_OK))
    return False


def _taken(config: Config, name: str) -> Ask:
    entry, place = config.entry(name), config.place
    message = f"{place.host.name} already has a different server named “{name}” in {place.shown}."
    return Ask("replace", invalid_entry(place, name, entry) if entry and entry.problem else message, config.raw[name])


def _registered(names: Sequence[str], places: Sequence[Place]) -> str:
    """Brief enough for a banner, which also has each host's next step to tell. The diff has every name and file."""
    what = named(names) if len(names) == 1 or len(named(names)) <= 60 else f"{len(names):,} servers"
    if len(places) == 1 or any(place.project for place in places):
        return f"Registered {what} in {where(places)}."
    return f"Registered {what} in {listing([place.host.name for place in places])}."
