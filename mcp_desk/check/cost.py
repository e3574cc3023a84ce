"""About how many tokens of a model's context the definitions of tools take up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json
from mcp_desk.check.tools import name_of
from mcp_desk.client.memory import Memory, launch_of
from mcp_desk.forms.turns import in_turns
from mcp_desk.hosts.cell import Cell
from mcp_desk.traffic.scanning import STEP
lazy from mcp_desk.hosts.hosts import Hosts
lazy from mcp_desk.servers.library import Library

if TYPE_CHECKING:
    from mcp_desk.hosts.table import Host

_SENT_TO_MODELS = ("name", "description", "inputSchema")
# Tokens for each kind of byte, fitted to the o200k_base tokenizer on real tools and on text in other scripts.
_WEIGHTS = {
    b"a": 0.12,  # a small letter
    b"A": 0.47,
    b"0": 0.92,
    b" ": 0.41,
    b".": 0.43,  # any other ASCII
    b"a.": 0.09,
    b"2": 0.25,  # the start of a character of two bytes, such as a Cyrillic one
    b"3": 0.73,  # of more, such as a Chinese one
}
_KINDS = (
    b"." * 32 + b" " + b"." * 15 + b"0" * 10 + b"." * 7 + b"A" * 26 + b"." * 6 + b"a" * 26 + b"." * 5
    + b"-" * 64 + b"2" * 32 + b"3" * 32
)  # fmt: skip


@dataclass(frozen=True)
class ServerCost:
    name: str
    tokens: int | None
    """None for a server whose tools have never been listed."""
    tools: int = 0


@dataclass(frozen=True)
class HostCost:
    host: "Host"
    servers: tuple[ServerCost, ...]
    """Those that are switched on, the costliest first."""

    @property
    def tokens(self) -> int:
        return sum(server.tokens or 0 for server in self.servers)

    @property
    def tools(self) -> int:
        return sum(server.tools for server in self.servers)

    @property
    def unknown(self) -> list[str]:
        """The servers that the totals leave out."""
        return [server.name for server in self.servers if server.tokens is None]


def of_tools(tools: Sequence[Json]) -> dict[str, int]:
    """By name, in the server's order."""
    costs: dict[str, int] = {}
    for tool in in_turns(tools):
        sent = {key: tool[key] for key in _SENT_TO_MODELS if key in tool} if isinstance(tool, dict) else {}
        name = name_of(tool)
        costs[name] = costs.get(name, 0) + tokens(exact_json.dumps(sent))
    return costs


def of_hosts(hosts: Hosts, library: Library) -> list[HostCost]:
    """The hosts that have servers, from the tools that each server listed last. It reads files, and starts nothing."""
    own, data = library.servers(), hosts.files.dirs.data
    known: dict[str, dict[str, int] | None] = {}
    found = []
    for config in hosts.configs():
        servers = []
        for name, entry in config.entries.items():
            if entry.off or not entry.server:
                continue
            # The library's spelling of a server may differ from a host's, which has full paths or a bridge.
            ours = name in own and Cell.of(own[name], config).state == "registered"
            server = own[name] if ours else entry.server
            if (launch := launch_of(server)) not in known:
                tools = Memory(data, server).recall("tools").get("tools")
                known[launch] = of_tools(tools) if isinstance(tools, list) else None
            hidden = set(own[name].options.hidden_tools if entry.watched and name in own else ())
            shown = [cost for tool, cost in (known[launch] or {}).items() if tool not in hidden]
            servers.append(ServerCost(name, None if known[launch] is None else sum(shown), len(shown)))
        if servers:
            found.append(HostCost(config.place.host, tuple(sorted(servers, key=lambda each: -(each.tokens or 0)))))
    return found


def tokens(text: str) -> int:
    pieces = (text[at : at + STEP].encode().translate(_KINDS) for at in in_turns(range(0, len(text), STEP)))
    return round(sum(kinds.count(kind) * weight for kinds in pieces for kind, weight in _WEIGHTS.items()))
