"""Plans that put the launcher into entries, take it out, and move secrets to the keychain. Nothing here writes."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from mcp_desk.base.errors import DeskError, FileError, UsageError
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.wording import listing
from mcp_desk.hosts.cell import invalid_entry
from mcp_desk.hosts.changes.history import History, entry_digest
from mcp_desk.hosts.changes.plan import Ask, Draft, Plan, named, where
from mcp_desk.hosts.changes.putting import Putter, Staged, shared_ask
from mcp_desk.hosts.config import Config, Place
from mcp_desk.hosts.entries.dialect import Entry, with_texts
from mcp_desk.hosts.entries.launched import through_launcher, without_launcher
from mcp_desk.hosts.entries.references import exposed, with_references_of
from mcp_desk.hosts.reader import Reader
from mcp_desk.servers.concealing import concealed, references, revealed
from mcp_desk.servers.library import Library
from mcp_desk.servers.server import Server
from mcp_desk.servers.vault import REFERENCE

MOVE_SECRETS = "Move secrets to the keychain"

Step = Callable[[Plan, Draft, Server, Entry], object]


class Watching:
    """With no names, a plan is about every server of the files."""

    def __init__(self, reader: Reader, library: Library, history: History) -> None:
        self._reader, self._history = reader, history
        self._putter = Putter(reader, library)

    def watch(self, names: Sequence[str], places: Sequence[Place], *, move: bool = False) -> Plan:
        """With `move`, their plain secrets go to the keychain in the same change."""

        def step(part: Plan, draft: Draft, server: Server, entry: Entry) -> None:
            if not (move and self._move(part, draft, server, entry, watched=True)):
                self._watch(part, draft, server, entry)

        plan = Plan(lambda: self.watch(names, places, move=move))
        if self._each(plan, names, places, step, "Started watching {} in {}.", "Already watching {} in {}.").edits:
            if move and any(exposed(e.before.entry(n), e.place.host.dialect) for e in plan.edits for n in e.names):
                self._tell_of_move(plan)
            plan.watches = plan.edits[0].names[0]
            plan.last_step = "Once it has started the server again, its messages appear under Traffic."
            self.offer_move(plan)
        return plan

    def unwatch(self, names: Sequence[str], places: Sequence[Place]) -> Plan:
        plan = Plan(lambda: self.unwatch(names, places))
        return self._each(
            plan, names, places, self._unwatch, "Stopped watching {} in {}.", "Was not watching {} in {}."
        )

    def repair(self, names: Sequence[str], places: Sequence[Place]) -> Plan:
        plan = Plan(lambda: self.repair(names, places))
        return self._each(
            plan, names, places, self._repair, "Repaired {} in {}.", "Found nothing to repair for {} in {}."
        )

    def move_secrets(self, names: Sequence[str], places: Sequence[Place]) -> Plan:
        plan = Plan(lambda: self.move_secrets(names, places))
        done, nothing = "Moved the secrets of {} out of {}.", "Found no plain secret for {} in {}."
        if self._each(plan, names, places, self._move, done, nothing).edits:
            self._tell_of_move(plan)
        return plan

    def _tell_of_move(self, plan: Plan) -> None:
        backups = self._reader.dirs.short(self._history.backups)
        plan.notes[:0] = [
            f"The secrets are now in {self._putter.keychain.where()}.",
            f"MCP Desk’s backups in {backups} still hold the old file, secrets included.",
        ]
        moved = list(dict.fromkeys(name for edit in plan.edits for name in edit.names))
        rest = (each for each in self._reader.configs() if not plan.edit_of(each.place))
        if left := [c.place for c in rest if any(exposed(c.entry(name), c.place.host.dialect) for name in moved)]:
            plan.notes.append(f"Plain secrets are still in {listing([place.host.name for place in left])}.")
            plan.offers["Move those too"] = lambda: self.move_secrets(moved, left)

    def offer_move(self, plan: Plan) -> None:
        """If the entries that a plan writes hold plain secrets."""
        held = [
            (name, edit.place)
            for edit in plan.edits
            for name in edit.names
            if exposed(edit.after.entry(name), edit.place.host.dialect)
        ]
        if held:
            names, places = (list(dict.fromkeys(each)) for each in zip(*held, strict=True))
            plan.offers[MOVE_SECRETS] = lambda: self.move_secrets(names, places)

    def _each(
        self, plan: Plan, names: Sequence[str], places: Sequence[Place], step: Step, done: str, nothing: str
    ) -> Plan:
        plan.anyway = "Continue"
        for place in places:
            if any((edit.place.file, edit.place.servers_at) == (place.file, place.servers_at) for edit in plan.edits):
                continue
            config = plan.leaves(self._reader.read(place))
            with plan.part() as part:
                draft = Draft(config)
                for name in names or self._all_of(config):
                    try:
                        entry = config.entry(name)
                        if entry and entry.server and (entry.repairable or not entry.problem):
                            step(part, draft, entry.server, entry)
                        elif entry:
                            raise UsageError(invalid_entry(config.place, name, entry))
                        elif not any(name in self._reader.read(each).raw for each in places):
                            raise UsageError(
                                f"“{name}” is not registered in {where([config.place])}. Register it first."
                            )
                    except FileError:
                        raise
                    except DeskError as error:
                        part.refusals.append(error)
                if draft.changed:
                    draft.finish(part)
        plan.settle_refusals()
        if changed := list(dict.fromkeys(name for edit in plan.edits for name in edit.names)):
            plan.summary = done.format(named(changed), where([edit.place for edit in plan.edits]))
        else:
            plan.summary = nothing.format(named(names) or "any server", where(places))
        return self._putter.masked(plan)

    def _all_of(self, config: Config) -> list[str]:
        return list(config.entries)

    def _watch(self, plan: Plan, draft: Draft, server: Server, entry: Entry) -> None:
        place = draft.config.place
        if entry.watched and not entry.repairable:
            return
        if server.remote or (entry.bridged and entry.repairable):
            self._putter.put(plan, draft, self._meant(plan, server, entry), watched=True)
            return
        if place.shared and not entry.watched:
            plan.asks.append(shared_ask(server.name, place))
        inner = _as_spelled(server.name, entry, place)
        draft.put(server.name, _with_server(entry.raw, through_launcher(inner, place, inner.cwd), place))

    def _repair(self, plan: Plan, draft: Draft, server: Server, entry: Entry) -> None:
        if entry.repairable and (entry.bridged or server.remote):
            self._putter.put(plan, draft, self._meant(plan, server, entry))
        elif entry.repairable:
            self._watch(plan, draft, server, entry)

    def _unwatch(self, plan: Plan, draft: Draft, server: Server, entry: Entry) -> None:
        config, name = draft.config, server.name
        place = config.place
        if not entry.watched:
            return
        inner = _as_spelled(name, entry, place)
        bare, wanted = _with_server(entry.raw, inner, place), server
        if entry.bridged:
            wanted = self._putter.own(plan, name) or server
        elif references(server):
            wanted, values = revealed(server, self._putter.keychain)
            plan.masked |= values
            said = f"The launcher gives “{name}” its secrets. Without it they go into {place.shown} as plain text."
            plan.asks.append(Ask("plain-secrets", said))
        if inner.cwd:
            plan.asks.append(Ask("caveat", f"Without the launcher, {place.host.name} cannot start it in {inner.cwd}."))
        if earlier := self._before_watch(draft, wanted, bare):
            draft.restore(name, earlier)
        elif wanted.remote:
            self._putter.put(plan, draft, wanted, watched=False)
        elif references(server):
            self._putter.put(
                plan, draft, replace(server, cwd="") if inner.cwd else server, watched=False, plain=True, as_is=True
            )
        else:
            draft.put(name, bare)

    def _before_watch(self, draft: Draft, wanted: Server, bare: JsonObject) -> Config | None:
        """The backup that has the entry as the user spelled it, unless the entry has been edited since."""
        config, place, name = draft.config, draft.config.place, wanted.name
        editor, keys = place.host.editor, (*place.servers_at, name)
        with suppress(FileError):  # the entry is put back even so, in our spelling
            for file in (file for change in reversed(self._history.changes()) for file in change.files):
                if (file.path, file.project) != (str(place.path), str(place.project or "")) or name not in file.entries:
                    continue
                earlier = draft.read_backup(self._history.backup(file))
                if earlier.fault or not (old := earlier.entry(name)) or not old.server or old.problem:
                    return None
                if old.watched:
                    continue
                as_left = file.entries[name] == entry_digest(config, name)
                same_data = (as_left and replace(wanted, options=old.server.options) == old.server) or (
                    not old.server.remote and bare == _with_server(old.raw, _as_spelled(name, old, place), place)
                )
                if not same_data:
                    return None
                untouched = editor.put(earlier.folded.text, keys, config.raw[name])
                now = config.folded.text
                return earlier if editor.restore(now, keys, untouched) == editor.restore(now, keys, now) else None
        return None

    def _move(self, plan: Plan, draft: Draft, server: Server, entry: Entry, *, watched: bool | None = None) -> bool:
        """False if it has no secret to move."""
        place, name = draft.config.place, server.name
        own, private = self._putter.own(plan, name), place.host.dialect.private
        in_step = own is not None and not entry.bridged and self._putter.equal(plan, own, server, place)
        if not (exposed(entry, place.host.dialect) or (own and in_step and references(own) - references(server))):
            return False
        keychain = Staged(self._reader, plan)

        def for_the_host(found: re.Match[str]) -> str:
            value = plan.secrets.get(found[0], "")
            return value if private and re.search(private, value) else found[0]

        def hidden(plain: Server) -> Server:
            return with_texts(concealed(plain, keychain), lambda text: REFERENCE.sub(for_the_host, text))

        before = dict(plan.saves)
        if own and in_step:
            plan.saves[name] = own = hidden(own)
            moved = own if own.remote else hidden(with_references_of(server, own))
        else:
            moved = hidden(server)
            if not own and not place.project:  # its settings page is where a secret is changed
                plan.saves[name] = moved
        try:
            self._putter.put(plan, draft, moved, watched=watched, as_is=True)
        except UsageError:
            plan.saves = before
            raise
        return True

    def _meant(self, plan: Plan, server: Server, entry: Entry) -> Server:
        own = self._putter.own(plan, server.name)
        if entry.bridged and not (own and own.remote):
            raise UsageError(f"The library has no remote server named “{server.name}” to bridge to. Add it again.")
        return own if own and entry.bridged else server


def _as_spelled(name: str, entry: Entry, place: Place) -> Server:
    """The server's own command in the host's own words, placeholders included, and the folder that the launcher has."""
    command, *args = place.host.dialect.command_of(entry.raw)
    return without_launcher(Server(name, command, tuple(args)))


def _with_server(raw: JsonObject, server: Server, place: Place) -> JsonObject:
    return place.host.dialect.with_command(raw, server.command, server.args)
