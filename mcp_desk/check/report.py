"""All that Check has to say about a server. It calls no tool."""

import re
from collections import Counter
from collections.abc import Sequence

lazy from mcp.shared.inbound import find_invalid_x_mcp_header

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.json_values import CUT, object_at, text_at
from mcp_desk.base.wording import count, listing, one_line
from mcp_desk.check.advice import advise, advise_on_styles, advise_on_variables
from mcp_desk.check.conduct import check_conduct
from mcp_desk.check.invisible import hidden_in, may_hide
from mcp_desk.check.rules import Tally
from mcp_desk.check.schemas import Schemas
from mcp_desk.check.tools import UNIONS, name_of
from mcp_desk.client.protocol import sdk
from mcp_desk.doctor.finding import Finding
from mcp_desk.forms.turns import in_turns
from mcp_desk.forms.values import brief
from mcp_desk.servers.server import Server
from mcp_desk.traffic.redact import MASK
lazy from mcp_desk.hosts.table import Host
lazy from mcp_desk.traffic.store import TrafficStore

_LONGEST_NAME = 64
_PREFIXES = {  # by host: its name, the characters that it adds to the two names, and the most that it takes
    "claude-code": ("Claude Code", len("mcp____"), 64),
    "cursor": ("Cursor", 0, 60),
}
_ODD_IN_NAME = re.compile(r"[^A-Za-z0-9_-]")
_FIELD_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}")
_MEMBERS = {"title": str, "description": str, "outputSchema": dict, "annotations": dict, "icons": list}
_HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")


def check(
    server: Server,
    tools: Sequence[Json],
    traffic: TrafficStore | None = None,
    hosts: Sequence[Host] = (),
    problem: str = "",
) -> list[Finding]:
    """One finding for each rule that is broken, errors first. Any thread may call this.

    `tools` are quoted in findings, so give `Listing.masked()`, and its `problem`. `hosts` are those that the server is
    registered in.
    """
    tally, ids = Tally(), [host.id for host in hosts]
    if problem:
        tally.note("incomplete-list", "", problem)
    schemas = Schemas(tally)
    by_name: dict[str, JsonObject] = {}
    for tool in in_turns(tools):
        name = name_of(tool)
        if text_at(tool, "name"):
            _check_name(tally, name, server.name, ids)
        else:
            tally.note("malformed-tool", name, brief(tool, 100))
        if isinstance(tool, dict):
            by_name[name] = tool
            _check_members(tally, name, tool)
            _check_text(tally, name, tool, text := exact_json.dumps(tool))
            if cut := CUT in text:
                tally.note("too-deep", name)
            for member in () if cut else ("inputSchema", "outputSchema"):
                if schema := object_at(tool, member):
                    schemas.check(name, member, schema)
            advise(tally, name, tool)
    for name, times in Counter(text_at(tool, "name") for tool in tools).items():
        if name and times > 1:
            tally.note("duplicate-name", name, count(times, "time"))
    advise_on_styles(tally, "mixed-tool-names", {name: [name] for name in by_name})
    advise_on_styles(tally, "mixed-field-names", {name: _fields(tool) for name, tool in by_name.items()})
    advise_on_variables(tally, server.env)
    if traffic:
        check_conduct(tally, server, by_name, traffic)
    return tally.findings(server.name, ids, harmless=() if server.remote else ("invalid-header",))


def _fields(tool: JsonObject) -> list[str]:
    return list(object_at(object_at(tool, "inputSchema"), "properties"))


def _check_name(tally: Tally, name: str, server: str, hosts: list[str]) -> None:
    plain = name.replace(MASK, "x")  # a password such as “postgres” may be part of a name
    if odd := _ODD_IN_NAME.findall(plain[:200]):
        tally.note("name-characters", name, f"has {listing([brief(each) for each in dict.fromkeys(odd)][:5])}")
    if len(plain) > _LONGEST_NAME:
        tally.note("name-length", name, count(len(plain), "character"))
        return
    over = [
        f"{length} characters in {host}, where the limit is said to be {most}"
        for key, (host, added, most) in _PREFIXES.items()
        if (key in hosts or not hosts) and (length := added + len(server) + len(plain)) > most
    ]
    if over:
        tally.note("prefixed-name-length", name, over[0])


def _check_members(tally: Tally, name: str, tool: JsonObject) -> None:
    for holder, kinds in ((tool, _MEMBERS), (object_at(tool, "annotations"), dict.fromkeys(_HINTS, bool))):
        for member, kind in kinds.items():
            if member in holder and not isinstance(holder[member], kind):
                tally.note("malformed-tool", name, f'"{member}" cannot be {brief(holder[member])}')
    if not isinstance(schema := tool.get("inputSchema"), dict):
        tally.note("input-schema", name, f"it is {brief(schema) if 'inputSchema' in tool else 'missing'}")
        return
    if schema.get("type") != "object":
        tally.note("input-schema", name, f"its type is {brief(schema['type']) if 'type' in schema else 'missing'}")
    if unions := [union for union in UNIONS if union in schema]:
        tally.note("root-union", name, listing(unions))
    for field in _fields(tool):
        if not _FIELD_NAME.fullmatch(field.replace(MASK, "x")):
            tally.note("field-name", name, f"“{one_line(field, 80)}”")
    if isinstance(output := tool.get("outputSchema"), dict) and output.get("type") != "object":
        tally.note("output-not-object", name)


def _check_text(tally: Tally, name: str, tool: JsonObject, text: str) -> None:
    for words in in_turns(hidden_in(tool)) if may_hide(text) else ():
        tally.note("invisible-characters", name, words)
    if '"x-mcp-header"' in text:
        sdk.load()
        if flaw := find_invalid_x_mcp_header(tool.get("inputSchema")):
            tally.note("invalid-header", name, one_line(flaw))
