"""A server that is MCP Desk's own program, as a toolbox and the bridge are."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from mcp_desk.servers.installation import bundled, is_bundle


def own_command(*words: str) -> tuple[str, tuple[str, ...]]:
    """`mcp-desk WORDS`, in a form that needs no PATH and none of our variables, since a host passes on few."""
    if is_bundle():
        return bundled("mcp-desk"), words
    python = Path(sys.executable)
    if python.name.lower() == "pythonw.exe":  # the window's own Python has no stdio
        python = python.with_name("python.exe")
    # -P keeps the files of the project in which the host starts it from being imported.
    return str(python), ("-P", "-m", "mcp_desk", *words)


def moved_toolbox(command: str, args: Sequence[str]) -> tuple[str, tuple[str, ...]] | None:
    """This installation's command for a toolbox whose own MCP Desk has moved or gone. None for any other command."""
    folders = own_words(command, args, "serve")
    if folders and Path(command).is_absolute() and not os.path.isfile(command):
        return own_command("serve", *folders)
    return None


def own_words(command: str, args: Sequence[str], verb: str) -> list[str] | None:
    """What follows `mcp-desk VERB`, whether MCP Desk wrote the command or the user did. None for any other command."""
    words = list(args)
    if PureWindowsPath(command).stem.lower() != "mcp-desk":
        match words[1:] if words[:1] == ["-P"] else words:
            case ["-m", "mcp_desk", *words]:
                pass
            case _:
                return None
    return words[1:] if words[:1] == [verb] else None
