"""The plan that takes a change back: whole files, or only its entries where a file has been edited since."""

from dataclasses import replace
from pathlib import Path

from mcp_desk.base.errors import UsageError
from mcp_desk.hosts.changes.history import Change, History, entry_digest, file_digest
from mcp_desk.hosts.changes.plan import Ask, Draft, Edit, Plan
from mcp_desk.hosts.changes.putting import Putter
from mcp_desk.hosts.config import Config, Place
from mcp_desk.hosts.entries.commands import anchored
from mcp_desk.hosts.reader import Reader
from mcp_desk.servers.library import Library


class Undoing:
    def __init__(self, reader: Reader, library: Library, history: History) -> None:
        self._reader, self._library, self._history = reader, library, history

    def undo(self, change_id: str) -> Plan:
        change = next((each for each in reversed(self._history.undoable()) if change_id in ("", each.id)), None)
        if not change:
            raise UsageError("That change has been undone already." if change_id else "There is no change to undo.")
        plan = Plan(
            lambda: self.undo(change_id),
            f"Undid the change that {change.summary[0].lower()}{change.summary[1:]}",
            undoes=change.id,
        )
        in_parts = len({file.path for file in change.files}) < len(change.files)
        for file in reversed(change.files) if in_parts else change.files:
            project = Path(file.project) if file.project else None
            host = self._reader.settings.host(file.host, or_removed=True)
            place = Place(host, Path(file.path), project, self._reader.dirs)
            now, earlier = plan.leaves(self._reader.read(place)), Config.of(place, self._history.backup(file))
            if file_digest(now) == file.written:
                plan.edits.append(Edit(now, earlier))
                plan.notes += [earlier.hazard] if earlier.hazard else []
            else:
                _undo_entries(plan, now, earlier, file.entries)
            self._release(plan, change, earlier)
        if not plan.edits:
            plan.notes.append("The file was already as before, and was not written.")
        return Putter(self._reader, self._library).masked(plan)

    def _release(self, plan: Plan, change: Change, earlier: Config) -> None:
        own = self._library.servers() if change.adopted else {}
        entries = (earlier.entry(name) for file in change.files for name in file.entries)
        held = [anchored(entry.server, earlier.place) for entry in entries if entry and entry.server]
        for server in filter(None, map(own.get, change.adopted)):
            if server not in plan.releases and any(replace(each, name=server.name) == server for each in held):
                plan.releases.append(server)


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
