"""What can be done with the launcher in one host's entry."""

from collections.abc import Sequence
from functools import partial

from mcp_desk.hosts.cell import Cell
from mcp_desk.hosts.config import Place
from mcp_desk.hosts.entries.references import exposed
from mcp_desk.hosts.hosts import Hosts
from mcp_desk.ui.hosts.changes import Changes
from mcp_desk.ui.kit.notices import Choice


class WatchChoices:
    def __init__(self, hosts: Hosts, changes: Changes) -> None:
        self._hosts, self._changes = hosts, changes

    def for_cell(self, cell: Cell) -> list[Choice]:
        names, places, entry = [cell.server.name], [cell.place], cell.entry
        choices: list[Choice] = []
        if entry and entry.repairable:
            choices.append(("Repair", partial(self.repair, names, places)))
        if cell.watched:
            choices.append(("Unwatch", partial(self.unwatch, names, places)))
        elif entry and cell.state != "invalid":
            choices.append(("Watch", partial(self.watch, names, places)))
        if exposed(entry, cell.place.host.dialect):
            choices.append(("Move secrets", partial(self.move_secrets, names, places)))
        return choices

    def watch(self, names: Sequence[str], places: Sequence[Place]) -> None:
        self._changes.make(lambda: self._hosts.plan.watching.watch(names, places))

    def unwatch(self, names: Sequence[str], places: Sequence[Place]) -> None:
        self._changes.make(lambda: self._hosts.plan.watching.unwatch(names, places))

    def repair(self, names: Sequence[str], places: Sequence[Place]) -> None:
        self._changes.make(lambda: self._hosts.plan.watching.repair(names, places))

    def move_secrets(self, names: Sequence[str], places: Sequence[Place]) -> None:
        self._changes.make(lambda: self._hosts.plan.watching.move_secrets(names, places))
