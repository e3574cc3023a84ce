"""What is typed in a terminal must also work from the window and from hosts, which start elsewhere."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import ServerError
from mcp_desk.servers.launch import at_home, find_program
from mcp_desk.servers.server import Server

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


def anchored(server: Server, dirs: Dirs, notes: list[str]) -> Server:
    """The server with whatever plainly relies on this terminal's folder spelled out, and a note on each change."""

    def in_full(word: str, path: str = "") -> str:
        path = path or os.path.abspath(word)  # noqa: PTH100 (symlinks must stay, and ".." go)
        notes.append(f"Saved “{word}” as {path}, so that it works from anywhere.")
        return path

    def anchor(word: str, *, after: str = "") -> str:
        looks_like_path = after in _FOLDER_FLAGS or re.search(r"[./\\]", word)
        found_in_its_folder = server.cwd and exists(dirs.home / at_home(cwd, dirs) / word)
        return (
            in_full(word) if looks_like_path and _relative(word) and exists(word) and not found_in_its_folder else word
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
        return bool(module) and (exists(module) or exists(f"{module}.py"))
    if program not in _PROJECT_FILES or any(word.partition("=")[0] in _FOLDER_FLAGS for word in args):
        return False
    return bool({"run", "start"} & set(args)) and any(Path().glob(_PROJECT_FILES[program]))


def _relative(word: str) -> bool:
    return bool(word) and not word.startswith(("~", "${")) and not Path(word).anchor


def exists(path: str | Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (Path.exists raises on a word that is too long for a name)
