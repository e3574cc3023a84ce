"""Carrying the user's edits of a server over to its next version."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
lazy from difflib import SequenceMatcher, get_close_matches

from mcp_desk.servers.server import Server

_Hunk = tuple[int, int, tuple[str, ...]]
"""From where to where the old arguments are replaced, and by what."""


def merged(old: Server, edited: Server, new: Server) -> tuple[Server, list[str]]:
    """`edited` with what changed from `old` to `new`, and a note on each thing that both changed.

    There the new version decides what is run, and the user what it is given.
    """
    notes: list[str] = []

    def values(what: str, *three: Mapping[str, str], ours_win: bool = True) -> dict[str, str]:
        found = {}
        for key in {**three[1], **three[2]}:
            before, ours, theirs = (each.get(key) for each in three)
            clash = len({before, ours, theirs}) == 3
            if clash:
                outcome = "Yours is kept." if ours_win else "Yours is replaced."
                notes.append(f"You and the new version have both changed the {what}{key}. {outcome}")
            if (value := ours if theirs == before or (clash and ours_win) else theirs) is not None:
                found[key] = value
        return found

    all_three = old, edited, new
    run = values("", *({"command": each.command, "folder": each.cwd} for each in all_three), ours_win=False)
    url = values("", *({"address": each.url} for each in all_three))["address"]
    env = values("variable ", *(each.env for each in all_three))
    headers = values("header ", *(each.headers for each in all_three))
    args, lost = _arguments(old.args, edited.args, new.args)
    if lost:
        notes.append("You and the new version have both changed an argument. Yours is replaced.")
    transport = (edited if new.transport == old.transport or url != new.url else new).transport
    server = replace(edited, command=run["command"], cwd=run["folder"], args=args, env=env)
    return replace(server, transport=transport, url=url, headers=headers), notes


def _arguments(old: Sequence[str], edited: Sequence[str], new: Sequence[str]) -> tuple[tuple[str, ...], bool]:
    theirs = _hunks(old, new)
    ours = [hunk for hunk in _hunks(old, edited) if hunk not in theirs]
    touched = {at for start, end, _ in theirs for at in range(start, end)}
    kept = [hunk for hunk in ours if touched.isdisjoint(range(*hunk[:2]))]
    args: list[str] = []
    done = 0
    for start, end, words in sorted(theirs + kept, key=lambda hunk: hunk[:2]):
        args += [*old[done:start], *words]
        done = max(done, end)
    return (*args, *old[done:]), len(kept) < len(ours)


def _hunks(old: Sequence[str], new: Sequence[str]) -> list[_Hunk]:
    """As small as can be, so that a changed argument does not take its neighbours with it."""
    hunks: list[_Hunk] = []
    for kind, start, end, first, last in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if kind == "equal":
            continue
        for at in range(start, end):
            near = [word[:200] for word in new[first : min(last, first + 20)]]
            alike = get_close_matches(old[at][:200], near, 1)
            if not alike and last - first < end - at:
                hunks.append((at, at + 1, ()))
                continue
            twin = first + (near.index(alike[0]) if alike else 0)
            hunks += [(at, at, tuple(new[first:twin])), (at, at + 1, (new[twin],))]
            first = twin + 1
        hunks.append((end, end, tuple(new[first:last])))
    return [hunk for hunk in hunks if hunk[0] < hunk[1] or hunk[2]]
