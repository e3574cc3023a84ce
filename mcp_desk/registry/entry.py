"""One server as the registry lists it. All of it is others' text."""

import re
from typing import NamedTuple

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.json_values import object_at
from mcp_desk.base.patterns import lazy_regex
from mcp_desk.base.wording import one_line

LARGEST = 200_000
"""Characters of one server.json."""

_OFFICIAL = "io.modelcontextprotocol.registry/official"
_KEPT = ("name", "title", "description", "version", "repository", "websiteUrl", "packages", "remotes")
_NAME = lazy_regex(r"[^\s/]{1,200}/[^\s/]{1,200}")
_SEMANTIC = lazy_regex(r"v?(\d+(?:\.\d+)*)(?:-([\w.-]+))?(?:\+.*)?", re.ASCII)
_SAYS_NOTHING = ("mcp", "server", "mcp-server", "mcp_server", "remote", "api")


class Entry(NamedTuple):
    """Only text, so that tens of thousands load quickly and give the garbage collector nothing to walk."""

    name: str
    title: str
    """The publisher's, or else one made from the name."""
    description: str
    version: str
    status: str
    """Active, deprecated or deleted, in lower case."""
    status_message: str
    published: str
    """The day, such as 2026-03-01."""
    updated: str
    text: str
    """Its server.json."""

    @property
    def publisher(self) -> str:
        return self.name.partition("/")[0]

    def byline(self, most: int) -> str:
        """What its publisher had to prove: the account @acme on GitHub, or the domain acme.example."""
        if self.publisher.startswith("io.github."):
            return one_line(f"@{owner(self.name)}", most)
        domain = ".".join(reversed(self.publisher.split(".")))
        return domain if len(domain) <= most else f"…{domain[1 - most :]}"  # its end says whose it is

    @property
    def document(self) -> JsonObject:
        document: JsonObject = exact_json.loads(self.text)
        return document

    @property
    def links(self) -> dict[str, str]:
        """By what they lead to. They need not be web addresses."""
        document = self.document
        found = {
            "Repository": _text(object_at(document, "repository").get("url"), 2000),
            "Website": _text(document.get("websiteUrl"), 2000),
        }
        return {what: address for what, address in found.items() if address}


def read_entry(reply: Json) -> tuple[Entry, bool]:
    """An entry, and whether it is the latest version of its server. Raises `ValueError` if it is malformed."""
    server, official = object_at(reply, "server"), object_at(object_at(reply, "_meta"), _OFFICIAL)
    name, version = server.get("name"), _text(server.get("version"), 255)
    if not (isinstance(name, str) and _NAME.fullmatch(name) and name.isprintable() and version):
        raise ValueError("it has no name and version")
    try:
        text = exact_json.dumps({key: server[key] for key in _KEPT if key in server})
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if len(text) > LARGEST:
        raise ValueError("it is too large")
    short = name.partition("/")[2]
    entry = Entry(
        name,
        _text(server.get("title"), 200) or (f"{owner(name)} {short}" if short.lower() in _SAYS_NOTHING else short),
        _text(server.get("description"), 1000),
        version,
        _text(official.get("status"), 20).lower() or "active",
        _text(official.get("statusMessage"), 500),
        _text(official.get("publishedAt"), 40)[:10],
        _text(official.get("updatedAt"), 40)[:10],
        text,
    )
    return entry, official.get("isLatest") is not False


def owner(name: str) -> str:
    """The publisher without what thousands share: “acme” of both io.github.acme/x and com.acme/x."""
    publisher = name.partition("/")[0]
    return publisher[10:] if publisher.startswith("io.github.") else publisher.partition(".")[2] or publisher


def is_newer(latest: str, pinned: str) -> bool:
    """Versions that are not numbered cannot be ordered, so the one that the registry calls the latest is newer."""
    ours, theirs = _order(pinned), _order(latest)
    return theirs > ours if ours and theirs else latest != pinned


def _order(version: str) -> tuple[list[int], bool, list[tuple[bool, str]]] | None:
    if not (found := _SEMANTIC.fullmatch(version)):
        return None
    stages = found[2].split(".") if found[2] else []
    stage = [(not each.isdigit(), each.zfill(255) if each.isdigit() else each) for each in stages]
    return [int(number) for number in found[1].split(".")], not stages, stage


def _text(value: Json, most: int) -> str:
    return one_line(value, most) if isinstance(value, str) else ""
