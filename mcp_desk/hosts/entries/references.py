"""One copy of a server may hold a secret where another holds the reference to it."""

import re
from collections.abc import Callable
from dataclasses import replace

from mcp_desk.hosts.entries.dialect import Dialect, Entry, texts, with_texts
from mcp_desk.servers.blanks import blank_in
from mcp_desk.servers.concealing import plain_secrets, references
from mcp_desk.servers.placeholders import PLACEHOLDER
from mcp_desk.servers.server import Server
from mcp_desk.servers.vault import REFERENCE


def filled_from(server: Server, other: Server, *, blanks: bool = True) -> Server:
    """With the other's plain values in the place of its references. Asking the keychain could make it prompt.

    Without `blanks`, an example's placeholder such as YOUR_API_KEY is not taken for the value.
    """

    def value(ours: str, theirs: str) -> str:
        if REFERENCE.search(theirs) or PLACEHOLDER.findall(ours) != PLACEHOLDER.findall(theirs):
            return ours
        if not blanks and REFERENCE.search(ours) and blank_in(theirs) != blank_in(ours):
            return ours
        return theirs if re.fullmatch(".+".join(map(re.escape, REFERENCE.split(ours))), theirs, re.DOTALL) else ours

    return _paired(server, other, value) if references(server) else server


def with_references_of(server: Server, other: Server) -> Server:
    return _paired(server, other, lambda ours, theirs: theirs if REFERENCE.search(theirs) else ours)


def stood_for(one: Server | None, other: Server | None) -> set[str]:
    """The values to mask when the two are shown side by side, whether or not they look secret."""
    pairs = ((one, other), (other, one)) if one and other else ()
    return {text for ours, theirs in pairs for text in texts(filled_from(ours, theirs)) if text not in texts(ours)}


def exposed(entry: Entry | None, dialect: Dialect) -> list[str]:
    """The settings whose secrets stand in a host's file. What the host itself fills in is not among them."""
    if not entry or not (server := entry.server) or entry.problem:
        return []
    return plain_secrets(
        with_texts(server, lambda t: re.sub(dialect.private, "${X}", t)) if dialect.private else server
    )


def _paired(server: Server, other: Server, pick: Callable[[str, str], str]) -> Server:
    # From the end, since on Windows a script goes before the arguments of npx.
    theirs = dict(enumerate(other.args, len(server.args) - len(other.args)))
    return replace(
        server,
        args=tuple(pick(arg, theirs.get(at, "")) for at, arg in enumerate(server.args)),
        env={key: pick(value, other.env.get(key, "")) for key, value in server.env.items()},
        headers={key: pick(value, other.headers.get(key, "")) for key, value in server.headers.items()},
        url=pick(server.url, other.url),
    )
