"""The command by which a host starts the bridge to one of the library's remote servers."""

from collections.abc import Sequence

lazy from platformdirs import user_data_path

from mcp_desk.base.dirs import Dirs
from mcp_desk.servers.own_command import own_command, own_words


def bridge_command(name: str, dirs: Dirs) -> tuple[str, tuple[str, ...]]:
    found_anyway = not dirs.env.get("XDG_DATA_HOME") and dirs.data == user_data_path("mcp-desk", appauthor=False)
    data = () if found_anyway else ("--data", str(dirs.data))
    return own_command("bridge", *data, *(("--",) if name.startswith("-") else ()), name)


def bridged_name(command: str, args: Sequence[str]) -> str | None:
    """The server that this command bridges to."""
    rest = iter(own_words(command, args, "bridge") or ())
    for word in rest:
        if word == "--":
            return next(rest, None)
        if word == "--data":
            next(rest, None)
        elif not word.startswith("-"):
            return word
    return None
