"""From a server's settings to the exact program, folder and environment to start."""

import os
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import ServerError, UsageError
from mcp_desk.servers.placeholders import fill, filled
from mcp_desk.servers.server import Server
lazy from mcp_desk.servers.env_text import parse_env
lazy from mcp_desk.servers.runtimes import runtime_of

_LARGEST_ENV_FILE = 2**20
_PATHEXT = ".COM;.EXE;.BAT;.CMD"
"""For the launcher, since hosts that are built on the TypeScript SDK do not pass this variable on."""


@dataclass(frozen=True)
class Launch:
    """What a process is started with."""

    program: str
    """An absolute path."""
    args: tuple[str, ...]
    env: Mapping[str, str]
    """The whole environment: the server's own variables over ours."""
    cwd: Path


def env_file_of(server: Server, dirs: Dirs) -> Path | None:
    """A relative path counts from the server's folder."""
    folder, file = (at_home(fill(text, dirs.env), dirs) for text in (server.cwd, server.options.env_file))
    return dirs.home / folder / file if file else None


def with_env_file(server: Server, dirs: Dirs) -> Dirs:
    """The machine as this server sees it: with the variables of its env file over ours."""
    if not (path := env_file_of(server, dirs)):
        return dirs
    try:
        with path.open(encoding="utf-8") as file:
            text = file.read(_LARGEST_ENV_FILE + 1)
        if len(text) > _LARGEST_ENV_FILE:
            raise UsageError("It is over the limit of 1 MiB. Choose a file of NAME=value lines.")
        if "\0" in text:
            raise UnicodeError
        return replace(dirs, env=ChainMap(parse_env(text), dirs.env))  # type: ignore[arg-type]
    except OSError as error:
        cause = f"{error.strerror}. Choose another in the server's settings."
    except UnicodeError:
        cause = "It is not UTF-8 text. Save it as UTF-8."
    except UsageError as error:
        cause = error.message
    raise ServerError(f"The env file of {server.name}, {path}, cannot be used. {cause}")


def plan_launch(server: Server, dirs: Dirs) -> Launch:
    """Raises `ServerError` with the true cause where starting would fail."""
    server = filled(server, dirs.env)
    env = {**dirs.env, **server.env}
    if dirs.system == "windows":
        # Windows ignores case in these names, and a block with both Path and PATH leaves it to chance which counts.
        env = {key.upper(): value for key, value in (*dirs.env.items(), *server.env.items())}
    cwd = dirs.home / at_home(server.cwd, dirs)
    if not os.path.isdir(cwd):
        raise ServerError(f"The folder of {server.name}, {cwd}, does not exist. Choose another in its settings.")
    program = find_program(at_home(server.command, dirs), env.get("PATH", os.defpath), cwd)
    return Launch(program, tuple(at_home(arg, dirs) for arg in server.args), env, cwd)


def at_home(text: str, dirs: Dirs) -> str:
    """Expand a leading ~ as a shell would, since commands are copied from shells and never run through one."""
    return str(dirs.home) + text[1:] if text == "~" or text.startswith(("~/", "~\\")) else text


def find_program(command: str, search_path: str, cwd: Path) -> str:
    """The absolute path of a command. Symlinks stay: a virtual environment's Python depends on its own path."""
    is_path = "/" in command or os.sep in command
    name = Path(command).name if is_path else command
    folders = [(cwd / command).parent] if is_path else [cwd / part for part in search_path.split(os.pathsep) if part]
    # Asking folder by folder keeps Windows from looking in our own current folder first.
    endings = ["", *os.environ.get("PATHEXT", _PATHEXT).lower().split(os.pathsep)] if os.name == "nt" else [""]
    for folder in folders:
        for ending in endings:
            candidate = folder / (name + ending)
            runs = candidate.suffix.lower() in endings[1:] if os.name == "nt" else os.access(candidate, os.X_OK)
            if runs and os.path.isfile(candidate):
                return os.path.normpath(candidate)
    raise ServerError(_why_not(command, cwd / command if is_path else None))


def _why_not(command: str, path: Path | None) -> str:
    if path and os.path.isdir(path):
        return f"{path} is a folder, not a program. Give the program as the command."
    if path and os.path.lexists(path):
        return f"{path} is not executable. Mark it executable, or start it through its interpreter (python, node)."
    if " " in command.strip() and not (path and os.path.lexists(path.parent)):
        return f"There is no program named “{command}”. If that is a whole command line, give its arguments apart."
    if path:
        return f"The program {path} does not exist. Check the path in the server's settings."
    fix = f"Install {runtime.name}" if (runtime := runtime_of(command)) else "Check the spelling"
    return f"The command “{command}” was not found on the PATH. {fix}, or give the program's full path."
