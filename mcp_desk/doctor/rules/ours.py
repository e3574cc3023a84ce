"""Entries that depend on MCP Desk: its launcher, its bridge, a toolbox, a secret in its keychain."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
lazy import shutil

from mcp_desk.base.errors import FileError
from mcp_desk.doctor.cases import Case
from mcp_desk.doctor.finding import Finding, Fix
from mcp_desk.hosts.entries.launched import require_lasting_toolbox
from mcp_desk.servers.concealing import references
from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.own_command import moved_toolbox
from mcp_desk.servers.server import Server


def moved(case: Case) -> Iterator[Finding]:
    server, remedy = case.entry.server, "Point the entry at this installation of MCP Desk."
    if case.entry.repairable:
        fix = Fix("Repair it", lambda _: case.hosts.plan.watching.repair([case.name], [case.place]))
        problem = f"{case.host.name} cannot start it: {case.entry.problem}."
        yield case.finding("launcher", "error", problem, "", remedy, fix)
    elif server and (here := moved_toolbox(was := _program(server), server.args)):

        def repaired(_: list[str]) -> list[str]:
            require_lasting_toolbox(*here)
            return [here[0], *here[1]]

        fix = case.command_fix("Repair it", "Wrote MCP Desk’s new path", repaired)
        problem = f"MCP Desk, which serves this toolbox, is no longer at {was}."
        yield case.finding("launcher", "error", problem, "", remedy, fix)


def bridge_to_nothing(case: Case) -> Iterator[Finding]:
    own = case.file.own if case.entry.bridged and _is_our_data(case, "--data") else None
    if own is not None and not (case.name in own and own[case.name].remote):
        problem = f"It goes through the bridge to “{case.name}”, which is no longer in the library."
        remedy = "Add the remote server again under this name, or remove the entry."
        yield case.finding("bridge-to-nothing", "error", problem, "", remedy, case.removal())


def lost_secret(case: Case) -> Iterator[Finding]:
    if not (wanted := references(case.runs)) or not _is_our_data(case, "--home"):
        return
    with suppress(FileError):  # the fronts say what is wrong with the list of secrets
        lost = [each for each in wanted if not Keychain(case.dirs).has(each)]
        for name in [name for _, name, text in case.settings if any(each in text for each in lost)]:
            remedy = "Enter it again in the server’s settings, and update the host."
            yield case.finding("lost-secret", "error", f"The secret of {name} is not in the keychain.", "", remedy)


def _program(server: Server) -> str:
    """For a host that cuts a path at a space, we write the program's name, and its folder first in the PATH."""
    path = server.env.get("PATH", "")
    if path and server.command.endswith(".exe") and not shutil.which(server.command, path=path):
        return str(Path(path.split(os.pathsep)[0], server.command))
    return server.command


def _is_our_data(case: Case, option: str) -> bool:
    """Another installation has a library and secrets of its own."""
    return all(Path(text) == case.dirs.data for _, name, text in case.settings if name == option)
