"""Works out each kind of change. Nothing here writes."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from mcp_desk.base.errors import UsageError
from mcp_desk.base.wording import listing
from mcp_desk.hosts.cell import Cell, invalid_entry
from mcp_desk.hosts.commands import for_host, same
from mcp_desk.hosts.config import Config, Place
from mcp_desk.hosts.diffs import secrets_in
from mcp_desk.hosts.history import Change, History, entry_digest, file_digest
from mcp_desk.hosts.plan import Ask, Draft, Edit, Plan
from mcp_desk.hosts.reader import Reader
from mcp_desk.servers.library import Library
from mcp_desk.servers.server import Server
from mcp_desk.traffic.redact import Redactor


class Planner:
    def __init__(self, reader: Reader, library: Library, history: History) -> None:
        self._reader, self._library, self._history = reader, library, history

    def register(self, servers: Sequence[Server], places: Sequence[Place]) -> Plan:
        plan = Plan(lambda: self.register(servers, places))
        for config in map(self._reader.read, places):
            draft, off = Draft(config), config.place.host.dialect.off
            for server in servers:
                server.check()
                state = Cell.of(server, config).state
                if state == "off" and off:
                    draft.put(server.name, config.raw[server.name] | {off[0]: not off[1]})
                elif state != "registered":
                    if state != "absent":
                        plan.asks.append(_taken(config, server.name))
                    _put(plan, draft, config, server, server.name)
            draft.finish(plan)
        names = listing([f"“{server.name}”" for server in servers])
        if plan.edits:
            plan.summary = f"Registered {names} in {_where([edit.place for edit in plan.edits])}."
        else:
            plan.summary = f"{names} {'is' if len(servers) == 1 else 'are'} already registered in {_where(places)}."
        return plan

    def unregister(self, name: str, places: Sequence[Place], *, adopt: bool = True) -> Plan:
        """With `adopt`, a server that would otherwise be gone is saved to the library."""
        plan = Plan(lambda: self.unregister(name, places, adopt=adopt))
        for config in map(self._reader.read, places):
            draft = Draft(config)
            if name in config.raw:
                draft.remove(name)
                draft.finish(plan)
                if adopt and not plan.adopts:
                    self._adopt(plan, config, name, places)
        if plan.edits:
            plan.summary = f"Removed “{name}” from {_where([edit.place for edit in plan.edits])}."
        else:
            plan.summary = f"“{name}” is not registered in {_where(places) or 'any host'}."
        return plan

    def update(self, before: Server, after: Server) -> Plan:
        """Carry an edit or a new name over to the hosts that hold the server as it was."""
        plan = Plan(lambda: self.update(before, after))
        for config in map(self._reader.read, self._reader.outdated(before, after)):
            host, draft = config.place.host, Draft(config)
            if after.transport not in host.dialect.types:
                plan.notes.append(f"{host.name}’s file cannot hold a URL, so it keeps the old entry.")
                continue
            if after.name != before.name:
                if after.name in config.raw:
                    plan.asks.append(_taken(config, after.name))
                    draft.remove(after.name)
                draft.rename(before.name, after.name)
            if replace(before, name=after.name) != after:
                _put(plan, draft, config, after, before.name)
            draft.finish(plan)
        what = f"Updated “{after.name}”" if after.name == before.name else f"Renamed “{before.name}” to “{after.name}”"
        where = _where([edit.place for edit in plan.edits])
        plan.summary = f"{what} in {where}." if where else " ".join(["No host’s file was changed.", *plan.notes])
        return plan

    def undo(self, change_id: str = "") -> Plan:
        """Of one change, by default the latest that still stands."""
        change = next((each for each in reversed(self._history.undoable()) if change_id in ("", each.id)), None)
        if not change:
            raise UsageError("That change has been undone already." if change_id else "There is no change to undo.")
        plan = Plan(
            lambda: self.undo(change_id),
            f"Undid the change that {change.summary[0].lower()}{change.summary[1:]}",
            undoes=change.id,
        )
        for file in change.files:
            project = Path(file.project) if file.project else None
            place = Place(self._reader.host(file.host), Path(file.path), project, self._reader.dirs)
            now, earlier = self._reader.read(place), Config.of(place, self._history.backup(file))
            if file_digest(now) == file.written:
                plan.edits.append(Edit(now, earlier))
                plan.notes += [earlier.hazard] if earlier.hazard else []
            else:
                _undo_entries(plan, now, earlier, file.entries)
            self._release(plan, change, earlier)
        if not plan.edits:
            plan.notes.append("The file was already as before, and was not written.")
        return plan

    def _adopt(self, plan: Plan, config: Config, name: str, leaving: Sequence[Place]) -> None:
        entry, place, own = config.entry(name), config.place, self._library.servers()
        if not entry or not (server := entry.server):
            return
        if name in own:
            if not same(own[name], server, place):
                plan.notes.append("It differed from the library’s server of that name.")
            return
        others = [other for other in self._reader.configs() if other.place not in leaving and name in other.raw]
        if any(Cell.of(server, other).state in ("registered", "off") for other in others):
            return
        if others:  # under its own name it would hide that other server
            spare = (f"{name}-{place.host.id}{f'-{number}' if number > 1 else ''}" for number in count(1))
            server = replace(server, name=next(each for each in spare if each not in own))
        plan.adopts = server
        plan.notes.append("It is kept in your library" + ("." if server.name == name else f" as “{server.name}”."))
        if unknown := [f'"{key}"' for key in place.host.dialect.unknown_keys(entry.raw)]:
            plan.notes.append(f"Only the backup has its {listing(unknown)}.")

    def _release(self, plan: Plan, change: Change, earlier: Config) -> None:
        if change.adopted and (server := self._library.servers().get(change.adopted)):
            held = (earlier.entry(name) for file in change.files for name in file.entries)
            if any(entry and entry.server and replace(entry.server, name=server.name) == server for entry in held):
                plan.releases = server


def _put(plan: Plan, draft: Draft, config: Config, server: Server, old_name: str) -> None:
    place, host = config.place, config.place.host
    if server.transport not in host.dialect.types:
        raise UsageError(
            f"{host.name}’s file cannot hold a URL, so “{server.name}” was not written there. Connect to it in "
            f"{host.name}’s own settings, or register a bridge: a server whose command is “npx -y mcp-remote URL”."
        )
    written, doubts = for_host(server, place)
    entry = host.dialect.write(written, config.entry(old_name), place.meanings)
    secrets = secrets_in(entry)
    if place.project and secrets:
        doubts.append(
            f"“{server.name}” seems to hold a secret, and {place.shown} is often shared through version control. "
            "A placeholder such as ${API_KEY} keeps it out."
        )
    redactor = Redactor(secrets)
    plan.asks += [Ask("caveat", redactor.text(said)) for said in (*host.dialect.losses(server, host.name), *doubts)]
    draft.put(server.name, entry)


def _undo_entries(plan: Plan, now: Config, earlier: Config, written: dict[str, str]) -> None:
    """Put back only the entries that were changed, in a file that has had other edits since."""
    draft = Draft(now)
    names = [name for name in written if entry_digest(now, name) != entry_digest(earlier, name)]
    for name in names:
        if name in now.raw and entry_digest(now, name) != written[name]:
            message = f"“{name}” in {now.place.shown} has been edited since, and undoing would lose that edit."
            plan.asks.append(Ask("replace", message, now.raw[name]))
        if name in earlier.raw:
            draft.restore(name, earlier)
        else:
            draft.remove(name)
    if names:
        draft.finish(plan)
        plan.notes.append("Other edits made since were kept.")


def _taken(config: Config, name: str) -> Ask:
    entry, place = config.entry(name), config.place
    message = f"{place.host.name} already has a different server named “{name}” in {place.shown}."
    return Ask("replace", invalid_entry(place, name, entry) if entry and entry.problem else message, config.raw[name])


def _where(places: Sequence[Place]) -> str:
    return listing([f"{place.host.name} ({place.shown})" for place in places])
