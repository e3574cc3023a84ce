"""A toolbox is an ordinary server whose command is `mcp-desk serve DIR...`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mcp_desk.base.dirs import Dirs
from mcp_desk.servers.launch import at_home
from mcp_desk.servers.own_command import own_command, own_words
from mcp_desk.servers.server import Server

LEFT_OUT = "mcp-desk/problems"
"""In the `_meta` of a toolbox's list of tools: a line for each thing that failed to load."""


def toolbox_server(name: str, folders: Sequence[Path], dirs: Dirs) -> Server:
    command, args = own_command("serve", *(_in_full(str(folder), dirs.home, dirs) for folder in folders))
    return Server(name, command, args)


def folders_of(server: Server, dirs: Dirs) -> list[Path]:
    """Empty if it is no toolbox."""
    words = own_words(server.command, server.args, "serve") or ()
    start = dirs.home / at_home(server.cwd, dirs)
    return [Path(_in_full(word, start, dirs)) for word in words if not word.startswith("-")]


def with_folders(server: Server, folders: Sequence[Path], dirs: Dirs) -> Server:
    changed = toolbox_server(server.name, folders, dirs)
    return replace(server, command=changed.command, args=changed.args)


def _in_full(folder: str, start: Path, dirs: Dirs) -> str:
    return os.path.normpath(start / at_home(folder, dirs))
