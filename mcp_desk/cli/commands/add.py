"""`mcp-desk add`. What is typed in a terminal must also work from the window and from hosts, which start elsewhere."""

import os
import re
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import ServerError, UsageError
from mcp_desk.cli.output import say
from mcp_desk.desk import Desk
from mcp_desk.servers.commandline import join, split
from mcp_desk.servers.launch import at_home, find_program, plan_launch
from mcp_desk.servers.server import Options, Server

# Words such as "build" or "mcp" name a folder only by chance, so a folder must be spelled as a path or follow its flag.
_FOLDER_FLAGS = ("--directory", "--project", "--prefix", "--cwd", "--dir", "--root", "--path", "--repository")
_RUN_ELSEWHERE = ("docker", "podman", "kubectl", "ssh", "wsl")
_PROJECT_FILES = {
    **dict.fromkeys(("uv", "poetry", "pdm"), "pyproject.toml"),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), "package.json"),
    "cargo": "Cargo.toml",
    "go": "go.mod",
    "dotnet": "*.csproj",
}


def arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s NAME [-e KEY=VALUE]... [--cwd DIR] [--root DIR]... -- COMMAND [ARG...]"
    parser.epilog = "Example: mcp-desk add time -- uvx mcp-server-time"
    parser.add_argument("name", metavar="NAME", help="what to call the server")
    parser.add_argument("-e", "--env", action="append", default=[], metavar="KEY=VALUE", help="set a variable for it")
    parser.add_argument("--cwd", default="", metavar="DIR", help="the folder it starts in (default: the home folder)")
    parser.add_argument("--root", action="append", default=[], metavar="DIR", help="a folder to offer it as a root")
    parser.set_defaults(command=[])


def run(desk: Desk, options: Namespace) -> int:
    typed = _as_typed(options, desk.dirs)
    typed.check()
    notes: list[str] = []
    server = replace(_anchored(typed, desk.dirs, notes), options=Options(roots=_roots(options.root, desk.dirs)))
    desk.library.save(server)
    say(f"Added {server.name}. Try it: {join(['mcp-desk', 'tools', '--server', server.name], desk.dirs.system)}")
    for note in notes:
        say(note)
    try:
        plan_launch(server, desk.dirs)
    except ServerError as error:
        say(f"Warning: it cannot start yet. {error.message}")
    return 0


def _roots(typed: list[str], dirs: Dirs) -> tuple[str, ...]:
    for root in typed:
        if not os.path.isdir(at_home(root, dirs)):
            raise UsageError(f"--root takes a folder, and there is none at “{root}”.")
    return tuple(dict.fromkeys(os.path.abspath(at_home(root, dirs)) for root in typed))  # noqa: PTH100


def _as_typed(options: Namespace, dirs: Dirs) -> Server:
    words, pairs = list(options.command), list(options.env)
    while words and re.match(r"\w+=", words[0]) and len(words) > 1:
        pairs.append(words.pop(0))
    if not words:
        raise UsageError("Give the server's command after --, as in: mcp-desk add time -- uvx mcp-server-time")
    if not all("=" in pair for pair in pairs):
        raise UsageError("-e takes KEY=VALUE. To pass on a variable without saving its value, use -e 'KEY=${KEY}'.")
    env = dict(pair.split("=", 1) for pair in pairs)
    folder = str(Path(words[0]).parent)
    is_spaced_path = _exists(words[0]) or (" " in folder and _exists(folder))
    if len(words) == 1 and len(words[0].split()) > 1 and not is_spaced_path:
        pasted = split(words[0], dirs.system)
        return Server(options.name, pasted.command, pasted.args, {**pasted.env, **env}, options.cwd or pasted.cwd)
    return Server(options.name, words[0], tuple(words[1:]), env, options.cwd)


def _anchored(server: Server, dirs: Dirs, notes: list[str]) -> Server:
    """The server with whatever plainly relies on this terminal's folder spelled out, and a note on each change."""

    def in_full(word: str, path: str = "") -> str:
        path = path or os.path.abspath(word)  # noqa: PTH100 (symlinks must stay, and ".." go)
        notes.append(f"Saved “{word}” as {path}, so that it works from anywhere.")
        return path

    def anchor(word: str, *, after: str = "") -> str:
        looks_like_path = after in _FOLDER_FLAGS or re.search(r"[./\\]", word)
        found_in_its_folder = server.cwd and _exists(dirs.home / at_home(cwd, dirs) / word)
        return (
            in_full(word) if looks_like_path and _relative(word) and _exists(word) and not found_in_its_folder else word
        )

    cwd = in_full(server.cwd) if _relative(server.cwd) else server.cwd
    program = Path(server.command).stem.lower()
    if not cwd and _needs_this_folder(program, server.args):
        cwd = str(Path.cwd())
        notes.append(f"It will start in {cwd}, since {program} looks for its project there.")

    command = anchor(server.command) if Path(server.command).name != server.command else server.command
    if active := dirs.env.get("VIRTUAL_ENV"):  # which only this terminal has on its PATH
        with suppress(ServerError):
            found = find_program(command, dirs.env.get("PATH", ""), Path.cwd())
            if Path(command).name == command and Path(found).is_relative_to(active):
                command = in_full(command, found)

    args = list(server.args)
    for at, word in enumerate([] if program in _RUN_ELSEWHERE else args):
        flag, equals, value = word.partition("=") if word.startswith("-") else (args[at - 1] if at else "", "", word)
        if value and flag != "-m":
            args[at] = (flag + equals if equals else "") + anchor(value, after=flag)
            if flag == "--directory":  # uv reads the rest from there
                break
    if program in _RUN_ELSEWHERE and not cwd and any(re.match(r"(?:[\w-]+=)?\.", word) for word in args):
        notes.append("Relative paths were left as typed, and count from the home folder. --cwd sets another.")
    return replace(server, command=command, args=tuple(args), cwd=cwd)


def _needs_this_folder(program: str, args: tuple[str, ...]) -> bool:
    if program.startswith("py") and "-m" in args[:-1]:
        module = args[args.index("-m") + 1].partition(".")[0]
        return bool(module) and (_exists(module) or _exists(f"{module}.py"))
    if program not in _PROJECT_FILES or any(word.partition("=")[0] in _FOLDER_FLAGS for word in args):
        return False
    return bool({"run", "start"} & set(args)) and any(Path().glob(_PROJECT_FILES[program]))


def _relative(word: str) -> bool:
    return bool(word) and not word.startswith(("~", "${")) and not Path(word).anchor


def _exists(path: str | Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (Path.exists raises on a word that is too long for a name)
