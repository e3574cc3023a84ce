"""The command by which a host starts the bridge to one of the library's remote servers."""

import sys
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from mcp_desk.base.dirs import Dirs


def bridge_command(name: str, dirs: Dirs) -> tuple[str, tuple[str, ...]]:
    """It needs no PATH and none of our variables, since a host passes on few."""
    from platformdirs import user_data_path

    python = Path(sys.executable)
    if python.name.lower() == "pythonw.exe":  # the window's own Python has no stdio
        python = python.with_name("python.exe")
    found_anyway = not dirs.env.get("XDG_DATA_HOME") and dirs.data == user_data_path("mcp-desk", appauthor=False)
    data = () if found_anyway else ("--data", str(dirs.data))
    # -P keeps the files of the project in which the host starts it from being imported.
    return str(python), ("-P", "-m", "mcp_desk", "bridge", *data, *(("--",) if name.startswith("-") else ()), name)


def bridged_name(command: str, args: Sequence[str]) -> str | None:
    """The server that this command bridges to, whether MCP Desk wrote it or the user did."""
    words = list(args)
    if PureWindowsPath(command).stem.lower() != "mcp-desk":
        match words[1:] if words[:1] == ["-P"] else words:
            case ["-m", "mcp_desk", *words]:
                pass
            case _:
                return None
    if words[:1] != ["bridge"]:
        return None
    rest = iter(words[1:])
    for word in rest:
        if word == "--":
            return next(rest, None)
        if word == "--data":
            next(rest, None)
        elif not word.startswith("-"):
            return word
    return None
