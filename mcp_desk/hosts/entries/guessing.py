"""An entry of no known host, read as the dialect that fits it best."""

from contextlib import suppress
from dataclasses import replace

from mcp_desk.base.dirs import System
from mcp_desk.base.errors import UsageError
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.hosts.config import Place
from mcp_desk.hosts.entries import dialects
from mcp_desk.hosts.entries.dialect import Dialect, Entry
from mcp_desk.hosts.table import HOSTS
from mcp_desk.servers.commandline import split

_DIALECTS = (dialects.LM_STUDIO, *(host.dialect for host in HOSTS))
"""The first takes any type, and asks for none."""
COMMAND_KEYS = {dialect.keys["command"] for dialect in _DIALECTS}
ADDRESS_KEYS = tuple(dict.fromkeys([*(dialect.keys.get("url", "url") for dialect in _DIALECTS), "httpUrl"]))
SWITCHES = (("disabled", True), ("enabled", False))
_SPELLING = ("type", "transport", "transportType", "disabled", "enabled", "name")


def understood(name: str, raw: Json, system: System) -> Entry | None:
    """As the dialect that knows most of its keys reads it. Its `raw` is the rest, which is kept."""
    if not isinstance(raw, dict):
        return None
    raw = _loosened(raw, system)
    readings: list[tuple[list[str], Dialect, Entry]] = []
    for dialect in _DIALECTS:
        literal = replace(dialect, bare_variable="", builtins={})
        if (entry := literal.read(name, raw, {})).server:
            readings.append(([key for key in dialect.unknown_keys(raw) if key not in _SPELLING], dialect, entry))
    if not readings:
        return None
    unknown, _, entry = min(readings, key=lambda reading: len(reading[0]))
    off = any(raw.get(key) is value for key, value in SWITCHES)
    return Entry({key: raw[key] for key in unknown if key in raw}, entry.server, off=off)


def translated(name: str, raw: Json, place: Place) -> JsonObject | None:
    """In the spelling of this host. None if it makes no sense in any dialect, or the host cannot hold it."""
    dialect, entry = place.host.dialect, understood(name, raw, place.dirs.system)
    if not (entry and entry.server and entry.server.transport in dialect.types):
        return None
    rest = entry.raw | ({"cwd": entry.server.cwd} if entry.server.cwd and "cwd" not in dialect.keys else {})
    written = dialect.write(entry.server, Entry(rest, None), {})
    written = {key: value for key, value in written.items() if key not in rest} | written
    if entry.off:
        written |= dict([dialect.off or SWITCHES[0]])
    return None if dialect.read(name, written, place.meanings).problem else written


def _loosened(raw: JsonObject, system: System) -> JsonObject:
    """Arguments in one text become a list, and NAME=value texts an object."""
    raw = {key: value for key, value in raw.items() if value is not None}
    if isinstance(args := raw.get("args"), str):
        with suppress(UsageError):
            raw["args"] = list(split(f"program {args}", system).args)
    if isinstance(env := raw.get("env"), list) and all(isinstance(each, str) and "=" in each for each in env):
        raw["env"] = dict(each.split("=", 1) for each in env)
    return raw
