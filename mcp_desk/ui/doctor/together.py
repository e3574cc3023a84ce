"""The fixes that need no choice as one plan: one diff to read, one restart of a host, one Undo."""

from collections.abc import Sequence
from dataclasses import replace

from mcp_desk.base.errors import DeskError, UsageError
from mcp_desk.base.wording import count
from mcp_desk.doctor.finding import Finding, Fix
from mcp_desk.hosts.config import Config
from mcp_desk.hosts.plan import Draft, Edit, Plan, where


def sure_fixes(findings: Sequence[Finding]) -> list[Fix]:
    return [fix for finding in findings for fix in finding.fixes[:1] if fix.sure and not fix.question]


def together(fixes: Sequence[Fix]) -> Plan:
    """A fix that is refused, or that meets an earlier one in the same entry, is left for Doctor's next look."""
    whole = Plan(lambda: together(fixes), anyway="Continue")
    edits: dict[str, Edit] = {}
    taken = 0
    for fix in fixes:
        try:
            plan = fix.plan("")
            joined = {edit.place.file: _joined(edits.get(edit.place.file), edit) for edit in plan.edits}
        except DeskError as error:
            whole.refusals.append(error)
            continue
        if joined and all(joined.values()):
            taken += 1
            edits |= {file: edit for file, edit in joined.items() if edit}
            whole.asks += [ask for ask in plan.asks if ask not in whole.asks]
            whole.notes += plan.notes
            whole.adopts += plan.adopts
            whole.saves |= plan.saves
            whole.secrets |= plan.secrets
            whole.masked |= plan.masked
    whole.edits = list(edits.values())
    whole.settle_refusals()
    if not taken:
        raise UsageError("There is nothing left to fix without a choice of yours.")
    whole.summary = f"Applied {count(taken, 'fix', 'fixes')} to {where([edit.place for edit in whole.edits])}."
    return whole


def _joined(earlier: Edit | None, edit: Edit) -> Edit | None:
    if not earlier:
        return edit
    untouched = earlier.before == edit.before and not set(edit.names) & set(earlier.names)
    if untouched and edit.names and _redone(edit, edit.before).text == edit.after.text:  # nothing but entries changed
        return replace(earlier, after=_redone(edit, earlier.after))
    return None


def _redone(edit: Edit, config: Config) -> Config:
    draft, scratch = Draft(config), Plan(lambda: scratch)
    for name in edit.names:
        if name in edit.after.raw:
            draft.put(name, edit.after.raw[name])
        else:
            draft.remove(name)
    draft.finish(scratch)
    return scratch.edits[0].after if scratch.edits else config
