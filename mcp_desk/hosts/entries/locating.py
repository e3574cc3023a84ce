"""Where the program and the files that a server names are on this machine."""

import os
import re
from contextlib import suppress
from pathlib import Path

from mcp_desk.base.dirs import Dirs
from mcp_desk.servers.launch import at_home, find_program
from mcp_desk.servers.placeholders import fill
from mcp_desk.servers.server import Server

_OPTION = re.compile(r"--?[\w-]+=")


def program_of(command: str, server: Server, dirs: Dirs) -> Path:
    search_path = fill(own_path(server), dirs.env) or dirs.env.get("PATH", os.defpath)
    return lasting(Path(find_program(at_home(command, dirs), search_path, folder_of(server, dirs))))


def lasting(program: Path) -> Path:
    """fnm gives each shell a link of its own, which does not outlast the login."""
    return program.parent.resolve() / program.name if "fnm_multishells" in program.parts else program


def interpreter_of(program: Path) -> str:
    """What a script's first line names: a full path, or a name to look up on the PATH."""
    with suppress(OSError), program.open("rb") as file:
        if found := re.match(rb"#![ \t]*(?:\S*/env\s+(?:-\S+\s+|\w+=\S*\s+)*([\w.-]+)|(/[^\s\0]+))", file.read(300)):
            return os.fsdecode(found[1] or found[2])
    return ""


def own_path(server: Server) -> str:
    return server.env.get("PATH") or server.env.get("Path", "")


def folder_of(server: Server, dirs: Dirs) -> Path:
    return dirs.home / at_home(fill(server.cwd, dirs.env), dirs)


def absolute(arg: str, folder: Path, dirs: Dirs) -> str:
    option = option_of(arg)
    return option + os.path.normpath(folder / at_home(arg.removeprefix(option), dirs))


def option_of(arg: str) -> str:
    """The start of an argument such as --config=file."""
    found = _OPTION.match(arg)
    return found[0] if found else ""
