"""The fixes that need no choice as one plan: one diff to read, one restart of a host, one Undo."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from mcp_desk.base.errors import DeskError, UsageError
from mcp_desk.doctor.finding import Finding
from mcp_desk.hosts.changes.plan import Edit, Plan, where
from mcp_desk.hosts.config import Config, Place
from mcp_desk.hosts.reader import Reader


class Rehearsal(Reader):
    """Reads the files as they would be after the fixes so far. Nothing is written."""

    def __init__(self, real: Reader) -> None:
        super().__init__(real.dirs, ())
        self.settings, self._real = real.settings, real
        self.edits: dict[str, Edit] = {}

    def read(self, place: Place) -> Config:
        config = self._real.read(place)
        if not (edit := self.edits.get(place.file)):
            return config
        after = edit.after if edit.place == place else Config.of(place, edit.after.content)
        return replace(after, off_in=config.off_in)

    def take(self, edits: Sequence[Edit]) -> bool:
        """Not those that overlook an earlier one, nor those to another part of its file, which the diff would omit."""
        pairs = [(self.edits.get(edit.place.file), edit) for edit in edits]
        if any(old and (old.place, old.after.content) != (new.place, new.before.content) for old, new in pairs):
            return False
        self.edits |= {new.place.file: _joined(old, new) if old else new for old, new in pairs}
        return bool(edits)


def _joined(old: Edit, new: Edit) -> Edit:
    return Edit(old.before, new.after, (old.mended or old.after) if old.before.fault else None)


def together(files: Rehearsal, first: Sequence[Finding], look: Callable[[], list[Finding]], can_ask: bool) -> Plan:
    """Looks again after each round, since a fix may bring the next fault to light. All findings read from `files`.

    Working it out anew starts from the `first` findings, whose fixes know what a host has emptied since.
    """
    whole = Plan(lambda: together(files, first, look, can_ask), anyway="Continue")
    files.edits, found = {}, first
    taken: list[str] = []
    tried: set[object] = set()
    while due := [each for each in found if each.is_sure and each.identity not in tried]:
        stale: set[tuple[Place | None, str]] = set()
        for finding in due:
            if stale & {(finding.place, finding.server), (finding.place, "")}:
                continue
            tried.add(finding.identity)
            try:
                plan = planned(finding, can_ask)
            except DeskError as error:
                whole.refusals.append(error)
                continue
            if files.take(plan.edits):
                taken.append(plan.summary)
                stale.add((finding.place, finding.server))
                whole.asks += [ask for ask in plan.asks if ask not in whole.asks]
                whole.notes += plan.notes
                whole.adopts += plan.adopts
                whole.saves |= plan.saves
                whole.secrets |= plan.secrets
                whole.masked |= plan.masked
        found = look()
    whole.edits = list(files.edits.values())
    whole.settle_refusals()
    if not taken:
        raise UsageError("There is nothing left to fix without a choice of yours.")
    several = f"Applied {len(taken):,} fixes to {where([edit.place for edit in whole.edits])}."
    whole.summary = several if taken[1:] else taken[0]
    return whole


def planned(finding: Finding, can_ask: bool) -> Plan:
    """Its best fix. Refused if that needs the user's word and nobody can be asked."""
    fix = finding.fixes[0]
    plan = fix.plan("")
    if not can_ask and (asks := [ask.message for ask in plan.asks if ask.kind != "caveat"]):
        raise UsageError(f"“{fix.label}” was left out, since it needs your word in the window. {asks[0]}")
    return plan
