"""The launcher's command line: putting it around a server's command, and reading it again."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mcp_desk.base.dirs import Dirs, this_system
from mcp_desk.base.errors import UsageError
from mcp_desk.servers.installation import RUN_MODULE, require_lasting, windowless_command

PROGRAM = "mcp-desk-run"
USAGE = f"Usage: {PROGRAM} --name NAME [--host ID] [--host-name NAME] [--home DIR] [--cwd DIR] -- COMMAND [ARG...]"
TELL_SECRETS = "MCP_DESK_TELL_SECRETS"
"""The variable by which the bridge knows that the launcher reads its output."""

_MODULE = "mcp_desk.launcher"
_FIELDS = {"--name": "name", "--host": "host_id", "--host-name": "host_name", "--home": "home", "--cwd": "cwd"}


class Wrapped(NamedTuple):
    command: str
    args: tuple[str, ...]
    name: str
    cwd: str = ""
    host_id: str = ""
    host_name: str = ""
    home: str = ""

    @property
    def host(self) -> str:
        """As the log names it."""
        return self.host_name or _proper(self.host_id) or "Host"


def wrap(
    command: str, args: Sequence[str], *, name: str, host_id: str, dirs: Dirs, cwd: str = "", host_name: str = ""
) -> tuple[str, tuple[str, ...]]:
    """The command and arguments that start this server through this installation's launcher."""
    options = {
        "--name": name,
        "--host": host_id,
        "--host-name": "" if host_name == _proper(host_id) else host_name,
        # Always: a host may drop or change any variable that the data folder follows from, HOME among them.
        "--home": str(dirs.data),
        "--cwd": cwd,
    }
    require_lasting("a host would lose its launcher")
    program, *start = windowless_command(PROGRAM, _MODULE)
    return program, (*start, *(word for pair in options.items() if pair[1] for word in pair), "--", command, *args)


def unwrap(command: str, args: Sequence[str]) -> Wrapped | None:
    """What a launcher of any installation is told to start. None for every other command."""
    if re.split(r"[/\\]", command)[-1].lower().removesuffix(".exe") != PROGRAM:
        if not (len(args) > 1 and args[0] in ("-m", "-Pm", RUN_MODULE) and args[1] == _MODULE):
            return None
        args = args[2:]
    try:
        return parse(args, strict=False)
    except UsageError:
        return None


def parse(words: Sequence[str], *, strict: bool = True) -> Wrapped:
    """By hand, since importing argparse would delay every server. Unless `strict`, unknown options are passed over."""
    fields, rest = {}, list(words)
    while rest and rest[0] != "--":
        option, joined, value = rest.pop(0).partition("=")
        if not option.startswith("--"):
            raise UsageError("Put -- before the server's command.", USAGE)
        if strict and option not in _FIELDS:
            raise UsageError(f"There is no option {option}.", USAGE)
        if not (joined or rest):
            raise UsageError(f"{option} needs a value.", USAGE)
        fields[option] = value if joined else rest.pop(0)
    if len(rest) < 2 or not rest[1]:
        raise UsageError("Give the server's command after --.", USAGE)
    if not fields.get("--name"):
        raise UsageError("Give the server a name with --name.", USAGE)
    return Wrapped(rest[1], tuple(rest[2:]), **{field: fields.get(option, "") for option, field in _FIELDS.items()})


def dirs_at(home: str) -> Dirs:
    """The machine, with this as its data folder. An empty one stands for the usual."""
    if not home:
        try:
            return Dirs.of_this_machine()
        except RuntimeError:  # no home folder
            pass
    # Nothing can be stored under the null device, and every part copes with a folder that it cannot write.
    data = home or os.environ.get("MCP_DESK_HOME") or os.devnull
    return Dirs(this_system(), expanded("~"), expanded(data), os.environ)


def expanded(path: str) -> Path:
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 (Path's raises where there is no home folder)


def _proper(host_id: str) -> str:
    return host_id.replace("-", " ").title()
