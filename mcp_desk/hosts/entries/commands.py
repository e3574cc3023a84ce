"""A server's command as a host needs it.

A host starts servers in no particular folder and with next to no PATH, so a user's file gets absolute paths.
A project's file is shared through version control, so it gets none that the host has a placeholder for.
"""

import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import ServerError
from mcp_desk.base.wording import listing
from mcp_desk.hosts.config import Place
from mcp_desk.hosts.entries.dialect import texts, with_env_file, with_texts
from mcp_desk.hosts.entries.locating import absolute, folder_of, interpreter_of, option_of, own_path, program_of
from mcp_desk.hosts.entries.words import has_folder
from mcp_desk.servers.launch import at_home
from mcp_desk.servers.placeholders import PLACEHOLDER
from mcp_desk.servers.runtimes import stem
from mcp_desk.servers.server import Server

_NEED_NODE = {"npx", "npm", "pnpm", "pnpx", "yarn"}
RUNNERS = {*_NEED_NODE, "node", "bun", "bunx", "deno", "uv", "uvx", "pipx", "docker"}
"""Programs of which any installed copy starts the same server. That is not so for Python."""
_BARE_PATH = ("/usr/bin", "/bin")
ENDS_OF_OUR_PATHS = (":/usr/bin:/bin:/usr/sbin:/sbin", r"\System32\WindowsPowerShell\v1.0")
_SCRIPT = re.compile(r"[\w.][\w./\\-]*\.(py|[cm]?[jt]s|sh|jar)")


def for_host(server: Server, place: Place, *, found: bool = False) -> tuple[Server, list[str]]:
    """The server as it should be written, and sentences on what may keep it from starting.

    Nothing says which folder the relative paths of a server `found` in a host are in, so those stay as they are.
    """
    server = place.host.dialect.honoured(server)
    if server.remote:
        return server, []
    dirs, folder = place.dirs, folder_of(server, place.dirs)
    has_path = own_path(server)
    kept = _relative_paths(server, dirs) if found else []
    args = tuple(
        absolute(arg, folder, dirs) if arg not in kept and _is_path(arg, folder) else at_home(arg, dirs)
        for arg in server.args
    )
    has_cwd = server.cwd and server.cwd not in kept and not server.cwd.startswith("${")
    cwd = absolute(server.cwd, dirs.home, dirs) if has_cwd else server.cwd
    if (path := server.options.env_file) and path not in kept and not path.startswith("${"):
        server = with_env_file(server, absolute(path, folder, dirs))
    server, said = _with_program(replace(server, args=args, cwd=cwd), place, kept)
    if kept:
        said.append(
            f"{listing(kept)} of “{server.name}” is relative, and {place.host.name} may start it in another folder."
        )
    ignored = place.host.dialect.ignored_env
    if ignored and "PATH" in server.env and re.fullmatch(ignored, "PATH"):
        if not has_path:
            needed = server.env["PATH"].split(";" if dirs.system == "windows" else ":")[0]
            said.append(f"{place.host.name} does not let an entry set PATH, so its own search path must have {needed}.")
        server = replace(server, env={key: value for key, value in server.env.items() if key != "PATH"})
    return server, said


def anchored(server: Server, place: Place) -> Server:
    """A project's server as it can be kept elsewhere, where its relative paths would lead to other files."""
    if not (project := place.project):
        return server
    relative = [server.cwd] if server.cwd and _is_relative(server.cwd) else _relative_paths(server, place.dirs)
    whole = with_texts(server, lambda text: absolute(text, project, place.dirs) if text in relative else text)
    return replace(whole, env=server.env)


def _relative_paths(server: Server, dirs: Dirs) -> list[str]:
    """Those that depend on the folder that the host happens to start the server in."""
    if server.cwd and not _is_relative(server.cwd):
        return []
    command = [server.command] if has_folder(server.command) else []
    args = [arg for arg in server.args if _is_path(arg, dirs.home) or _SCRIPT.fullmatch(arg)]
    paths = (*command, *args, server.cwd, server.options.env_file)
    return [text for text in paths if text and _is_relative(text.removeprefix(option_of(text)))]


def _is_relative(text: str) -> bool:
    return not text.startswith(("~", "${", "/")) and not PureWindowsPath(text).is_absolute()


def _with_program(server: Server, place: Place, kept: list[str]) -> tuple[Server, list[str]]:
    dirs, folder = place.dirs, folder_of(server, place.dirs)
    if PLACEHOLDER.search(server.command) or server.command in kept:
        return _portable(server, place) if place.shared else (server, [])
    if place.shared:
        command = absolute(server.command, folder, dirs) if has_folder(server.command) else server.command
        return _portable(replace(server, command=command), place)
    try:
        program = program_of(server.command, server, dirs)
    except ServerError as error:
        return server, [f"{place.host.name} may fail to start it. {error.message}"]
    return with_full_path(server, program, place)


def with_full_path(server: Server, program: Path, place: Place) -> tuple[Server, list[str]]:
    """Started by this program, with the PATH that the program needs unless the server sets its own."""
    dirs = place.dirs
    return _for_windows(server, program, place) if dirs.system == "windows" else (_for_posix(server, program, dirs), [])


def _for_posix(server: Server, program: Path, dirs: Dirs) -> Server:
    helpers = ["node"] if program.name in _NEED_NODE else []
    if (helper := interpreter_of(program)) and not has_folder(helper):
        helpers.append(helper)
    folders = [program.parent] if helpers or program.name == "docker" else []  # docker looks up its login helpers
    for helper in helpers:
        with suppress(ServerError):
            if str(folder := program_of(helper, server, dirs).parent) not in _BARE_PATH:
                folders.insert(0, folder)
    usual = ["/opt/homebrew/bin"] if dirs.system == "macos" else []
    needed = [str(folder) for folder in folders if str(folder) not in _BARE_PATH]
    path = [*needed, *usual, "/usr/local/bin", *_BARE_PATH, "/usr/sbin", "/sbin"] if needed else []
    return _with_path(replace(server, command=str(program)), path, ":")


def _for_windows(server: Server, program: Path, place: Place) -> tuple[Server, list[str]]:
    folders, said = [], []
    if _is_batch(program):
        folders.append(program.parent)
        with suppress(ServerError):
            node = program.with_name("node.exe")
            node = node if node.is_file() else program_of("node", server, place.dirs)
            folders.append(node.parent)
            # Starting Node itself keeps cmd.exe, and what it does to spaces and to & | ^ %, out of the way.
            if (script := program.parent / f"node_modules/npm/bin/{stem(program.name)}-cli.js").is_file():
                program, server = node, replace(server, args=(str(script), *server.args))
    if _is_batch(program) and any(re.search(r'[ &|<>^%"]', arg) for arg in server.args):
        said.append(f'{program.name} runs through cmd.exe, which may change arguments with a space or & | < > ^ % ".')
    command = str(program)
    if " " in command and (_is_batch(program) or place.host.splits_command) and not own_path(server):
        command, folders = program.name, [program.parent, *folders]
    system = place.dirs.env.get("SYSTEMROOT", r"C:\Windows")
    usual = [rf"{system}\System32", system, rf"{system}\System32\WindowsPowerShell\v1.0"]
    return _with_path(replace(server, command=command), [*map(str, folders), *usual] if folders else [], ";"), said


def _with_path(server: Server, folders: list[str], separator: str) -> Server:
    if not folders or own_path(server):
        return server
    return replace(server, env={**server.env, "PATH": separator.join(dict.fromkeys(folders))})


def _portable(server: Server, place: Place) -> tuple[Server, list[str]]:
    host, project = place.host, place.meanings["project"]

    def portable(text: str) -> str:
        option = option_of(text)
        path = Path(text.removeprefix(option))
        for placeholder, meaning in place.host.dialect.builtins.items():
            if meaning in ("project", "home") and path.is_relative_to(place.meanings[meaning]):
                return option + (placeholder / path.relative_to(place.meanings[meaning])).as_posix()
        if host.starts_in_project and not server.cwd and path.is_relative_to(project):
            return option + "/".join([".", *path.relative_to(project).parts])
        return text

    written = replace(with_texts(server, portable), env=server.env)
    paths = (text.removeprefix(option_of(text)) for text in texts(replace(written, env={})))
    own = [path for path in paths if Path(path).is_relative_to(project) or Path(path).is_relative_to(place.dirs.home)]
    said = f"{host.name} has no placeholder for {listing(own)}, so {place.shown} will work only on this machine."
    return written, [said] if own else []


def _is_path(arg: str, folder: Path) -> bool:
    """A bare word is no path even where a folder has its name: it may be a package or a subcommand."""
    text = arg.removeprefix(option_of(arg))
    if text in (".", "..") or text.startswith(("./", "../", ".\\", "..\\")):
        return os.path.lexists((folder / text).parent)
    if text.startswith(("@", "-", "/")) or Path(text).is_absolute():
        return False
    is_file = "." in text and os.path.isfile(folder / text)  # Path.is_file raises on a name that is too long
    return is_file or (has_folder(text) and os.path.lexists(folder / text))


def _is_batch(program: Path) -> bool:
    return program.suffix.lower() in (".cmd", ".bat")
