"""Telling that what a host holds is still the same server, though it was written with full paths."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import ServerError
from mcp_desk.hosts.config import Place
from mcp_desk.hosts.entries.commands import ENDS_OF_OUR_PATHS, RUNNERS
from mcp_desk.hosts.entries.locating import absolute, folder_of, option_of, own_path, program_of
from mcp_desk.hosts.entries.references import filled_from
from mcp_desk.hosts.entries.words import has_folder
from mcp_desk.servers.runtimes import stem
from mcp_desk.servers.server import Server


def same(server: Server, held: Server, place: Place) -> bool:
    """Whether what a host holds is this server, as it was typed or as `for_host` writes it."""
    if server == held:
        return True
    server, held = filled_from(server, held, blanks=False), filled_from(held, server, blanks=False)
    # A server that only hosts have may itself be what we wrote, and the held one its original.
    written = own_path(server).endswith(ENDS_OF_OUR_PATHS)
    return server == held or _is_written_as(server, held, place) or (written and _is_written_as(held, server, place))


def _is_written_as(server: Server, held: Server, place: Place) -> bool:
    dialect, dirs = place.host.dialect, place.dirs
    folder = folder_of(server, dirs)
    if held.cwd and "cwd" not in dialect.keys:  # the launcher has it
        dialect = replace(dialect, keys={**dialect.keys, "cwd": "cwd"})
    server, held = dialect.expressible(server), dialect.expressible(held)
    if server.remote or held.remote:
        told_apart = dialect.types.get(server.transport) != dialect.types.get(held.transport)
        return not told_apart and (server.url, _lowered(server.headers)) == (held.url, _lowered(held.headers))

    def equal(ours: str, theirs: str) -> bool:
        if ours == theirs:
            return True
        if place.project and theirs and not held.cwd and ours == absolute(theirs, place.project, dirs):
            return True
        if place.project and place.host.starts_in_project and theirs.removeprefix(option_of(theirs)).startswith("."):
            theirs = absolute(theirs, place.project, dirs)
        return absolute(ours, folder, dirs) == _normal(theirs)

    command, args = held.command, held.args
    if args and stem(command) == "node" and Path(args[0]).name == f"{stem(server.command)}-cli.js":
        command, args = str(Path(command).with_name(f"{stem(server.command)}.cmd")), args[1:]
    env = {key: value for key, value in held.env.items() if key != "PATH" or "PATH" in server.env}
    if "PATH" in server.env and re.fullmatch(dialect.ignored_env, "PATH"):
        env["PATH"] = server.env["PATH"]
    return (
        len(args) == len(server.args)
        and all(map(equal, server.args, args, strict=True))
        and env == server.env
        and equal(server.options.env_file, held.options.env_file)
        and (server.cwd == held.cwd or equal(str(folder), held.cwd))
        and (equal(server.command, command) or _same_program(server, replace(held, command=command), dirs))
    )


def _lowered(headers: Mapping[str, str]) -> dict[str, str]:
    return {name.lower(): value for name, value in headers.items()}


def _same_program(server: Server, held: Server, dirs: Dirs) -> bool:
    if stem(server.command) != stem(held.command):
        return False
    with suppress(ServerError):
        theirs = program_of(held.command, held, dirs)
        any_copy = stem(server.command) in RUNNERS and not (has_folder(server.command) and has_folder(held.command))
        return any_copy or theirs == program_of(server.command, server, dirs)
    return False


def _normal(arg: str) -> str:
    return option_of(arg) + os.path.normpath(arg.removeprefix(option_of(arg)))
