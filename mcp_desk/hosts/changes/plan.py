"""A change to hosts' files that has been worked out in full and not yet written."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from typing import Literal

from mcp_desk.base.errors import DeskError, FileError
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.wording import count, listing
from mcp_desk.hosts.config import Config, Place
from mcp_desk.hosts.entries.diffs import diff, text_diff
from mcp_desk.hosts.entries.references import stood_for
from mcp_desk.servers.server import Server


@dataclass(frozen=True)
class Ask:
    """Something that the user must be told before the plan is applied."""

    kind: Literal["replace", "repair", "launcher", "plain-secrets", "caveat"]
    """Another entry would be overwritten; comments would be removed; a shared file would name MCP Desk; secrets would
    be written out; the server may not work as it does here."""
    message: str
    subject: object = field(default=None, repr=False)
    """What would be overwritten. Agreeing to lose one entry is not agreeing to lose whatever replaces it."""


@dataclass(frozen=True)
class Edit:
    """One file, before and after."""

    before: Config
    after: Config
    mended: Config | None = None
    """The file in between, if it did not parse and its entries are changed too."""

    @property
    def place(self) -> Place:
        return self.before.place

    @cached_property
    def names(self) -> list[str]:
        """Of the entries that are added, changed or removed."""
        old, new = self.before.raw, self.after.raw
        return [name for name in old | new if (name in old) != (name in new) or old[name] != new[name]]

    @property
    def shown_names(self) -> list[str]:
        """Of the entries that the diff shows in full."""
        if self.mended:
            return Edit(self.mended, self.after).shown_names
        return [] if self.before.fault or self.after.fault else self.names

    def diff(self, secrets: set[str]) -> str:
        if self.mended:
            steps = (Edit(self.before, self.mended), Edit(self.mended, self.after))
            return "\n".join(filter(None, (step.diff(secrets) for step in steps)))
        if self.before.fault or self.after.fault:
            was, now = self.before.decoded, self.after.decoded
            entries = self.after.raw if self.before.fault else self.before.raw
            return "" if was is None or now is None else text_diff(self.place.shown, was, now, entries, secrets)
        names = self.names
        for name in names:
            if (one := self.before.entry(name)) and (other := self.after.entry(name)):
                secrets = secrets | stood_for(one.server, other.server)
        old, new = ({n: side.raw[n] for n in names if n in side.raw} for side in (self.before, self.after))
        return diff(self.place.shown, old, new, secrets)


@dataclass
class Plan:
    again: Callable[[], "Plan"]
    """Works the same change out anew, for when a file has changed since."""
    summary: str = ""
    """What will have been done, or why there is nothing to do."""
    edits: list[Edit] = field(default_factory=list)
    """An edit to a further part of a file starts from the result of the one before."""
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
    saves: dict[str, Server] = field(default_factory=dict)
    """They go into the library, in the place of any of their names, and stay if the change is undone."""
    secrets: dict[str, str] = field(default_factory=dict, repr=False)
    """For the keychain, by reference."""
    masked: set[str] = field(default_factory=set, repr=False)
    """Values out of the keychain, which no diff may show."""
    offers: dict[str, Callable[[], "Plan"]] = field(default_factory=dict)
    """What the user may want next, by the words for it."""
    watches: str = ""
    """The server whose traffic is worth showing next."""
    anyway: str = "Register anyway"
    """The words for going on in spite of its caveats."""
    last_step: str = ""
    """Said after what the hosts need."""

    @property
    def diff(self) -> str:
        return "\n".join(filter(None, (edit.diff(self.masked) for edit in self.edits)))

    def edit_of(self, place: Place) -> Edit | None:
        """The first to its file, which several hosts may share."""
        return next((edit for edit in self.edits if edit.place.file == place.file), None)

    def leaves(self, config: Config) -> Config:
        """A file as the edits so far leave it."""
        last = next((edit for edit in reversed(self.edits) if edit.place.file == config.place.file), None)
        return Config.of(config.place, last.after.content) if last else config

    @contextmanager
    def part(self) -> Iterator[Plan]:
        """For the change to one file. If that file is refused, nothing but the refusal comes into this plan."""
        part = Plan(self.again, saves=dict(self.saves), secrets=self.secrets, masked=self.masked)
        try:
            yield part
        except FileError as error:
            self.refusals.append(error)
        else:
            self.edits += part.edits
            self.asks += [ask for ask in part.asks if ask not in self.asks]
            self.notes += part.notes
            self.refusals += part.refusals
            self.saves = part.saves

    def settle_refusals(self) -> None:
        """They are raised if they leave nothing to write."""
        messages = [error.message for error in self.refusals]
        if messages and not self.edits:
            worst: DeskError = max(self.refusals, key=lambda error: error.exit_code)
            raise type(worst)(" ".join(messages))
        self.notes += messages


class Draft:
    """The edits to one file. `finish` checks the result, and adds it to a plan."""

    def __init__(self, config: Config) -> None:
        if config.fault:
            raise config.fault.with_traceback(None)
        self.config, self._host = config, config.place.host
        self._editor = self._host.editor
        self._text = config.folded.text
        self._expected = dict(config.raw)
        self.read_backup = lru_cache(2)(partial(Config.of, config.place))
        """Servers that were changed together have one backup, which is parsed once."""

    @property
    def changed(self) -> bool:
        return self._expected != self.config.raw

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
        self._edit(self._editor.restore, name, earlier.folded.text)
        self._expected[name] = earlier.raw[name]

    def respell_empty(self, earlier: Config) -> None:
        """Spell the map, which has no entries left, as an earlier text does, unless a comment would come or go."""
        *holder, key = keys = self.config.place.servers_at
        if key in self._editor.parse(earlier.text, tuple(holder)).entries:
            text = self._editor.restore(self._text, keys, earlier.text)
            if re.findall("#.*", text) == re.findall("#.*", self._text):
                self._text = text

    def finish(self, plan: Plan) -> None:
        before, place = self.config, self.config.place
        if self._text == before.folded.text and not before.hazard:
            return
        after = before.edited(self._text)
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
        place = self.config.place
        try:
            self._text = step(self._text, (*place.servers_at, name), *more)
        except FileError as error:  # an editor knows only the text
            raise FileError(f"{self._host.name} ({place.shown}): {error.message}") from error


def named(names: Sequence[str]) -> str:
    return listing([f"“{name}”" for name in names]) if len(names) <= 5 else count(len(names), "server")


def where(places: Sequence[Place]) -> str:
    files = dict.fromkeys((place.host.name, place.shown) for place in places)
    return listing([host if len(files) > 3 else f"{host} ({file})" for host, file in files])
