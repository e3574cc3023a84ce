"""Which entries some typed words find, best first."""

import re
from collections.abc import Collection, Iterable
from operator import attrgetter

from mcp_desk.registry.entry import Entry, owner

_BREAKS = re.compile(r"[\W_]+")
_FILLERS = ("mcp", "server")


def ranked(entries: Iterable[Entry], typed: str, added: Collection[str] = ()) -> list[Entry]:
    """Those that hold every word. With no words all, by name, after those that are `added`. Never a deleted one."""
    found = sorted((entry for entry in entries if entry.status != "deleted"), key=attrgetter("name"))
    terms = typed.casefold().split()
    if not terms:
        return sorted(found, key=lambda entry: entry.name not in added)
    for term in terms:
        found = [entry for entry in found if term in _searched(entry, term).casefold()]
    wanted = _plain(typed)

    def rank(entry: Entry) -> tuple[bool, bool, int, bool]:
        title, short, by = _plain(entry.title), _plain(entry.name.partition("/")[2]), owner(entry.name).casefold()
        called = f" {title} {short} "
        score = 8 * (wanted in (title, short))
        for term in terms:
            score += (term in called) + (f" {term}" in called) + 2 * (f" {term} " in called)
            score += (term in by) + 9 * (term == by)  # its maker's own server, before those that share its name
        return entry.name.casefold() != terms[0], entry.status == "deprecated", -score, entry.name not in added

    return sorted(found, key=rank)


def _searched(entry: Entry, term: str) -> str:
    """Most names start with io.github, which someone who types “git” does not mean."""
    name = entry.name if "." in term else entry.name.removeprefix("io.github.")
    return f"{name}\n{entry.title}\n{entry.description}"


def _plain(text: str) -> str:
    return " ".join(word for word in _BREAKS.split(text.casefold()) if word and word not in _FILLERS)
