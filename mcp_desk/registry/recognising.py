"""Whether a server that did not come from the registry runs what one of its entries offers."""

import re
from collections.abc import Iterable

from mcp_desk.hosts.entries.words import RUNNER_OPTIONS, without_cmd
from mcp_desk.importing.declared import object_of, text_of
from mcp_desk.importing.runners import RUNNERS
from mcp_desk.registry.entry import Entry
from mcp_desk.servers.runtimes import stem
from mcp_desk.servers.server import Server

_KINDS = {runner.command: kind for kind, runner in RUNNERS.items()} | {"bunx": "npm", "pnpx": "npm", "podman": "oci"}
_NOT_THE_PACKAGE = set(RUNNER_OPTIONS) - {"--from", "-p", "--package", "--spec"}


def running(entry: Entry, servers: Iterable[Server]) -> list[Server]:
    """Those with one of its packages, at any version, or with one of its addresses."""
    offered, document = set(), entry.document
    for key in ("packages", "remotes"):
        for item in map(object_of, items if isinstance(items := document.get(key), list) else ()):
            kind = text_of(item.get("registryType")).lower() if key == "packages" else ""
            offered.add(_plain(kind, text_of(item.get("identifier" if kind else "url"))))
    return [server for server in servers if offered & _run_by(server)]


def _run_by(server: Server) -> set[tuple[str, str]]:
    if server.remote:
        return {_plain("", server.url)}
    program, *words = without_cmd([server.command, *server.args])
    if not (kind := _KINDS.get(stem(program))):
        return set()
    pairs = zip(("", *words), words, strict=False)
    bare = [word for before, word in pairs if not word.startswith("-") and before not in _NOT_THE_PACKAGE]
    return {_plain(kind, word) for word in (bare if kind == "oci" else bare[:1])}  # an image follows any options


def _plain(kind: str, name: str) -> tuple[str, str]:
    """Without a version, a tag or a query."""
    if not kind:
        return kind, name.partition("?")[0].rstrip("/")
    folder, slash, last = name.lower().rpartition("/")
    last = re.split(r"[@:=<>~\[]", last)[0]
    return kind, folder + slash + (last.replace("_", "-") if kind == "pypi" else last)
