"""A change to hosts' files that has been worked out in full and not yet written."""

import codecs
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from mcp_desk.base.errors import DeskError, FileError
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.hosts.config import Config, Place
from mcp_desk.hosts.diffs import diff
from mcp_desk.servers.server import Server


@dataclass(frozen=True)
class Ask:
    """Something that the user must be told before the plan is applied."""

    kind: Literal["replace", "repair", "caveat"]
    """Another entry would be overwritten; comments would be removed; the server may not work as it does here."""
    message: str
    subject: object = field(default=None, repr=False)
    """What would be overwritten. Agreeing to lose one entry is not agreeing to lose whatever replaces it."""


@dataclass(frozen=True)
class Edit:
    before: Config
    after: Config

    @property
    def place(self) -> Place:
        return self.before.place

    @cached_property
    def names(self) -> list[str]:
        """Of the entries that are added, changed or removed."""
        old, new = self.before.raw, self.after.raw
        return [name for name in old | new if (name in old) != (name in new) or old[name] != new[name]]

    @property
    def diff(self) -> str:
        names = self.names
        old, new = ({n: side.raw[n] for n in names if n in side.raw} for side in (self.before, self.after))
        return diff(self.place.shown, old, new)


@dataclass
class Plan:
    again: Callable[[], "Plan"]
    """Works the same change out anew, for when a file has changed since."""
    summary: str = ""
    """What will have been done, or why there is nothing to do."""
    edits: list[Edit] = field(default_factory=list)
    asks: list[Ask] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Further things that will have been done."""
    refusals: list[DeskError] = field(default_factory=list)
    """Why a part of it is left out. They are among the notes too."""
    adopts: list[Server] = field(default_factory=list)
    """They go into the library, because their last entries are being removed."""
    releases: list[Server] = field(default_factory=list)
    """They leave the library again."""
    undoes: str = ""

    @property
    def diff(self) -> str:
        return "\n".join(filter(None, (edit.diff for edit in self.edits)))


class Draft:
    """The edits to one file. `finish` checks the result, and adds it to a plan."""

    def __init__(self, config: Config) -> None:
        if config.fault:
            raise config.fault.with_traceback(None)
        self._config, self._host = config, config.place.host
        self._editor = self._host.editor
        self._text = config.repaired
        self._expected = dict(config.raw)

    def put(self, name: str, entry: JsonObject) -> None:
        self._edit(self._editor.put, name, entry)
        self._expected[name] = entry

    def remove(self, name: str) -> None:
        self._edit(self._editor.remove, name)
        del self._expected[name]

    def rename(self, name: str, new_name: str) -> None:
        self._edit(self._editor.rename, name, new_name)
        self._expected[new_name] = self._expected.pop(name)

    def restore(self, name: str, earlier: Config) -> None:
        self._edit(self._editor.restore, name, earlier.repaired)
        self._expected[name] = earlier.raw[name]

    def finish(self, plan: Plan) -> None:
        before, place = self._config, self._config.place
        if self._text == before.text and not before.hazard:
            return
        bom = codecs.BOM_UTF8 if before.has_bom and "bom" not in self._host.refuses else b""
        after = Config.of(place, bom + self._text.encode())
        if after.fault or after.hazard or after.raw != self._expected:
            raise place.fault("has a layout that MCP Desk cannot edit safely", "Make the change in a text editor.")
        if before.extra and not self._host.strict:
            plan.notes.append(f"Removed its trailing commas, which {self._host.name} cannot read.")
        elif before.extra:
            fix = "Repairing it removes its comments and trailing commas; a backup keeps them."
            plan.asks.append(Ask("repair", f"{before.hazard} {fix}"))
            plan.notes.append("Removed its comments and trailing commas.")
        elif before.hazard:
            plan.notes.append(f"Removed its byte order mark, which {self._host.name} cannot read.")
        plan.edits.append(Edit(before, after))

    def _edit(self, step: Callable[..., str], name: str, *more: object) -> None:
        place = self._config.place
        try:
            self._text = step(self._text, (*place.servers_at, name), *more)
        except FileError as error:  # an editor knows only the text
            raise FileError(f"{self._host.name} ({place.shown}): {error.message}") from error
