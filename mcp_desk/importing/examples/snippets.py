"""The servers in a piece of any host's config: a whole file, its map of servers, or one entry."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from decimal import Decimal

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import UsageError
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.json_values import text_at
from mcp_desk.base.wording import listing, one_line
from mcp_desk.hosts.entries import dialects
from mcp_desk.hosts.entries.guessing import ADDRESS_KEYS, COMMAND_KEYS, understood
from mcp_desk.hosts.entries.launched import without_launcher
from mcp_desk.hosts.table import HOSTS
from mcp_desk.importing.examples.asking import Example
from mcp_desk.importing.proposal import Input
from mcp_desk.servers.commandline import commands
from mcp_desk.servers.naming import is_address, suggest_name
from mcp_desk.servers.runtimes import runtime_of

MOST_SERVERS = 500
_SOURCES = {"mcp.servers": "VS Code snippet"} | {
    key: f"{host.name} snippet" for host in reversed(HOSTS) for key in host.servers_at if key != "mcpServers"
}
_SERVERS_KEY = re.compile(r"(?i)(?:.*\.)?mcp[_ .-]?servers?")
_ADDRESSES = (*ADDRESS_KEYS, "baseUrl")
_UNTOLD = ("description", "inputs", "source", "gallery", "version", "id", "bundled", "isActive")
_SYNONYMS = {"baseUrl": "url", "environment": "env"}
_ELLIPSES = ("...", "…")


def examples_in(document: Json, dirs: Dirs, source: str = "", name: str = "") -> list[Example]:
    """`name` is for an entry that has none."""
    found = list(_entries(document, "config snippet", {}, 0))
    if len(found) > MOST_SERVERS:
        raise UsageError(f"That has {len(found):,} servers, and {MOST_SERVERS} is the most. Import a part at a time.")
    return [example(own or name, raw, source or kind, dirs, declared) for own, raw, kind, declared in found]


def _is_entry(value: Json) -> bool:
    if not isinstance(value, dict):
        return False
    programs, nested = map(value.get, COMMAND_KEYS), value.get("transport")
    starts = any(isinstance(each, str | list) or (isinstance(each, dict) and "path" in each) for each in programs)
    return starts or any(isinstance(value.get(key), str) for key in _ADDRESSES) or _is_nested(nested)


def _is_nested(transport: Json) -> bool:
    return isinstance(transport, dict) and ("command" in transport or "url" in transport)


def _entries(
    value: Json, source: str, declared: Mapping[str, Input], depth: int, *, listed: bool = False
) -> Iterator[tuple[str, Json, str, Mapping[str, Input]]]:
    """`listed` says that the value is known to be a map of servers."""
    if isinstance(value, list) and (listed or not depth):
        yield from ((text_at(each, "name"), each, source, declared) for each in value if _is_entry(each))
    if not isinstance(value, dict) or depth > 5:
        return
    declared = {**declared, **_declared(value.get("inputs"))}
    holders = [key for key in value if _holds_servers(key, value[key])]
    if not holders and (listed or not depth) and _is_entry(value):
        yield text_at(value, "name"), value, source, declared
        return
    members = {key: each for key, each in value.items() if key not in ("inputs", "$schema", *_ELLIPSES)}
    is_map = not depth and all(isinstance(each, dict) for each in members.values())
    if not holders and (listed or (is_map and any(map(_is_entry, members.values())))):
        for key, each in members.items():
            if _is_entry(each) or (_is_meant_as_entry(each) and (listed or "args" in each)):
                yield str(key), each, source, declared
        return
    for key in holders or members:
        kind = _SOURCES.get(key, source)
        yield from _entries(value[key], kind, declared, depth + 1, listed=bool(holders))


def _is_meant_as_entry(value: Json) -> bool:
    """Not what is left of `{ ... }`, and none of the other things that some hosts keep among their servers."""
    if not (isinstance(value, dict) and value) or value.get("type") in ("builtin", "platform", "frontend"):
        return False
    return dialects.ZED.is_server(value) and dialects.OPENCODE.is_server(value)


def _holds_servers(key: Json, value: Json) -> bool:
    if not isinstance(value, dict | list) or not (key in _SOURCES or _SERVERS_KEY.fullmatch(str(key))):
        return False
    members = value.values() if isinstance(value, dict) else value
    # "mcp" may also be a server's name, or hold settings of another kind.
    return key not in ("mcp", "extensions") or "servers" in value or any(map(_is_entry, members))


def _declared(inputs: Json) -> dict[str, Input]:
    declared = {}
    for item in inputs if isinstance(inputs, list) else ():
        if isinstance(item, dict) and isinstance(key := item.get("id"), str):
            options = item["options"] if isinstance(item.get("options"), list) else ()
            default = item.get("default")
            declared[key] = Input(
                key,
                key,
                str(item.get("description") or ""),
                required=default != "",
                secret=item.get("password") is True,
                default=(default,) if default and isinstance(default, str) else (),
                choices=tuple(str(each.get("value") if isinstance(each, dict) else each) for each in options),
            )
    return declared


def example(name: str, raw: JsonObject, source: str, dirs: Dirs, declared: Mapping[str, Input]) -> Example:
    """One entry, in whichever dialect it is."""
    name = one_line(name)
    about = f"The entry “{name}”" if name else "The entry"
    raw = _plain(raw, about)
    entry = understood(name or "server", raw, dirs.system)
    if not (entry and entry.server):
        problem = dialects.LM_STUDIO.read(name or "server", raw, {}).problem
        raise UsageError(f"{about} is not a server: {problem}.")
    server = without_launcher(entry.server)
    first, _, rest = server.command.strip().partition(" ")
    if rest and (re.fullmatch(r"[\w.-]+", first) or (runtime_of(first) and not server.args)):  # a whole command line
        line, *others = commands(server.command, dirs.system, blanks=True)
        if not others:
            server = replace(server, command=line.command, args=(*line.args, *server.args))
    args = tuple(arg for at, arg in enumerate(server.args) if arg not in _ELLIPSES or _is_value(server.args, at))
    env = {key: value for key, value in server.env.items() if key not in _ELLIPSES}
    server = replace(server, command=server.command.strip(), args=args, env=env, url=server.url.strip())
    notes = ["It is switched off there. Here it is an ordinary server."] if entry.off else []
    if ignored := [str(key) for key, value in entry.raw.items() if value and key not in (*_UNTOLD, *_ELLIPSES)]:
        notes.append(f"Left out, as settings of the host: {one_line(listing(ignored))}.")
    server = replace(server, name=name or suggest_name(server.url or server.command, server.args))
    return Example(server, source, bool(name), declared, tuple(notes), text_at(raw, "description"))


def _is_value(args: tuple[str, ...], at: int) -> bool:
    return at > 0 and args[at - 1].startswith("--")


def _plain(raw: JsonObject, about: str) -> JsonObject:
    """Without the spellings that READMEs have and no host does."""
    raw = {_SYNONYMS.get(key, key): value for key, value in raw.items() if value not in ("", None)}
    addresses = [key for key in _ADDRESSES if key in raw]
    if "command" in raw and addresses:
        raise UsageError(f'{about} has both "command" and "{addresses[0]}". Take out the one that you do not mean.')
    if isinstance(raw.get("command"), str) and is_address(raw["command"]):
        raw["url"] = raw.pop("command")
    if isinstance(words := raw.get("command"), list) and words and isinstance(raw.get("args", []), list):
        raw |= {"command": words[0], "args": [*words[1:], *raw.get("args", ())]}
    kind = next((raw[key] for key in ("type", "transport", "transportType") if isinstance(raw.get(key), str)), "")
    if kind.lower() in ("ws", "websocket"):
        raise UsageError(f"{about} uses a WebSocket. MCP Desk speaks stdio, Streamable HTTP and SSE.")
    raw.pop("type", None)
    if kind.lower() not in ("", "remote"):
        raw["type"] = kind.lower()
    for key in ("args", "env", "envs", "headers", "http_headers"):
        values = raw.get(key)
        if isinstance(values, dict):
            raw[key] = {str(name): "" if value is None else value for name, value in values.items()}
            values = list(raw[key].values())
        if isinstance(values, list) and not all(isinstance(each, str | int | float | Decimal) for each in values):
            raise UsageError(f'{about} is not a server: every value in "{key}" must be text in quotes.')
    return raw
