"""Entries that go through our launcher or our bridge: writing one, and seeing the server inside it."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mcp_desk.client.bridge.command import bridge_command, bridged_name
from mcp_desk.hosts.entries.dialect import Entry, texts
from mcp_desk.launcher.command import unwrap, wrap
from mcp_desk.servers.installation import require_lasting
from mcp_desk.servers.own_command import own_command, own_words
from mcp_desk.servers.server import Server
from mcp_desk.servers.vault import REFERENCE
lazy from mcp_desk.hosts.config import Place


def without_launcher(server: Server) -> Server:
    """The very same object if it does not go through the launcher."""
    inner = unwrap(server.command, server.args)
    return replace(server, command=inner.command, args=inner.args, cwd=inner.cwd or server.cwd) if inner else server


def seen_through(entry: Entry) -> Entry:
    if not (server := entry.server):
        return entry
    ours, fault = [], ""
    if (inner := without_launcher(server)) is not server:
        ours.append(("launcher", server.command))
        server, entry = inner, entry._replace(server=inner, watched=True)
    elif REFERENCE.search("\n".join(texts(server))):
        fault = "it names a secret in the keychain, and does not go through the launcher that fills it in"
    if bridged_name(server.command, server.args) == server.name:
        ours.append(("bridge", server.command))
        entry = entry._replace(bridged=True)
    for what, path in ours:
        if Path(path).is_absolute() and not os.path.isfile(path):
            fault = f"MCP Desk’s {what} is no longer at {path}"
    return entry._replace(problem=fault, repairable=True) if fault and not entry.problem else entry


def through_launcher(server: Server, place: Place, cwd: str = "") -> Server:
    """The launcher takes it to `cwd`, or to its own folder where the host cannot."""
    host = place.host
    cwd = cwd or ("" if "cwd" in host.dialect.keys else server.cwd)
    command, args = wrap(
        server.command, server.args, name=server.name, host_id=host.id, host_name=host.name, dirs=place.dirs, cwd=cwd
    )
    return replace(server, command=_in_one_word(command, place), args=args, cwd="" if cwd else server.cwd)


def through_bridge(name: str, place: Place) -> Server:
    require_lasting("a host would lose its bridge")
    command, args = bridge_command(name, place.dirs)
    return Server(name, _in_one_word(command, place), args)


def require_lasting_toolbox(command: str, args: Sequence[str]) -> None:
    """Raises `UsageError` if it is served by this installation, and that will soon be gone."""
    if command == own_command()[0] and own_words(command, args, "serve") is not None:
        require_lasting("a host would lose the toolbox")


def _in_one_word(program: str, place: Place) -> str:
    """For a host that cuts a path at a space, as in a user's name: Windows has a second name for such a folder."""
    if sys.platform == "win32" and place.host.splits_command and " " in program and os.path.isfile(program):
        from win32api import GetShortPathName

        folder, name = os.path.split(program)
        return f"{GetShortPathName(folder)}\\{name}"
    return program
