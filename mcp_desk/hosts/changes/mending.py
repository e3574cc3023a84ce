"""Plans that put a file right: restoring what vanished, repairing its syntax, and saving it as the user typed it."""

from collections.abc import Callable, Sequence

from mcp_desk.base.errors import FileError
from mcp_desk.base.wording import count, listing
from mcp_desk.hosts.changes.plan import Draft, Edit, Plan, where
from mcp_desk.hosts.changes.snapshots import Loss
from mcp_desk.hosts.changes.typed_text import merged, with_line_ends
from mcp_desk.hosts.config import Config, Place
from mcp_desk.hosts.reader import Reader
from mcp_desk.hosts.table import Host


class Collision(FileError):
    """Another program has changed the lines that the user has."""


class Mending:
    def __init__(self, reader: Reader, losses: Callable[[], list[Loss]], masked: Callable[[Plan], Plan]) -> None:
        self._reader, self._losses, self._masked = reader, losses, masked

    def restore(self, places: Sequence[Place]) -> Plan:
        plan, left_out = Plan(lambda: self.restore(places)), []
        for loss in (loss for loss in self._losses() if loss.place in places):
            place = loss.place
            draft = Draft(config := self._reader.read(place))
            for name in loss.names:
                if name not in loss.wanted:
                    if name in config.raw:
                        draft.remove(name)
                elif _chokes(place.host) and (problem := _problem(place, name, loss)):  # it may be what caused the loss
                    left_out.append(f"“{name}” was left out, as {place.host.name} cannot use it: {problem}.")
                else:
                    draft.put(name, loss.wanted[name])
            draft.finish(plan)
        plan.notes += left_out
        parts = [f"{count(len(edit.names), 'server')} in {where([edit.place])}" for edit in plan.edits]
        plan.summary = f"Restored {listing(parts)}." if parts else " ".join(["There is nothing to restore.", *left_out])
        return self._masked(plan)

    def repair(self, place: Place) -> Plan:
        plan = Plan(lambda: self.repair(place))
        Draft(self._reader.read(place)).finish(plan)
        plan.asks.clear()  # the repair is what was asked for
        plan.summary = f"Repaired {where([place])}." if plan.edits else f"{where([place])} needs no repair."
        return plan

    def rewrite(self, base: Config, typed: str, done: str = "Saved the file of") -> Plan:
        """`typed` is the text of `base` as the user has left it. Others' edits to other lines since are kept.

        `done` starts the summary, before the host's name.
        """
        place = base.place
        plan, now = Plan(lambda: self.rewrite(base, typed, done)), self._reader.read(place)
        if now.content is None and now.fault:
            raise now.fault.with_traceback(None)
        text: str | None = with_line_ends(typed, base.decoded or "")
        if text is not None and now.content != base.content:
            theirs = now.decoded
            text = None if theirs is None else merged(base.decoded or "", text, theirs)
            plan.notes.append("Another program changed the file meanwhile, and its edit was kept.")
        if text is None:
            raise Collision(
                f"Another program has changed the same lines of {place.shown}, so nothing was saved. "
                "Your text is still here."
            )
        after = Config.of(place, now.kept_bom + text.encode(errors="surrogatepass"))
        if objection := objection_to(after, now):
            raise FileError(f"Not saved. {objection}")
        if after.content == (now.content or b""):
            plan.summary = f"{where([place])} already has this text."
        else:
            plan.edits.append(Edit(now, after))
            plan.summary = f"{done} {where([place])}."
        return self._masked(plan)


def objection_to(after: Config, before: Config) -> str:
    """Why a typed text cannot be saved, if that is so."""
    host = after.place.host
    if after.fault:
        return f"There is an error at {after.fault.flaw}." if after.fault.flaw else after.fault.message
    if after.extra:
        return f"{host.name} cannot read what is at {after.extra}."
    if host.strict and not after.text.strip():
        return f"{host.name} cannot read an empty file. Leave {{}} in it."
    # An entry that was there already is the user's own affair, and must not stand in the way of another mend.
    for name in Edit(before, after).names if _chokes(host) or not before.fault else ():
        if (entry := after.entry(name)) and entry.problem:
            return f"{host.name} cannot use “{name}”: {entry.problem}."
    return ""


def _problem(place: Place, name: str, loss: Loss) -> str:
    entry = Config(place, None, raw=loss.wanted).entry(name)
    return entry.problem if entry else ""


def _chokes(host: Host) -> bool:
    """Whether one bad entry can cost it the others."""
    return host.wipes or host.fragile
