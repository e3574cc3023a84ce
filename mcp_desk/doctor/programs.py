"""Finding programs, and the script in a command line. It only looks at the disk."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import ServerError, UsageError
from mcp_desk.hosts.config import Place
from mcp_desk.hosts.entries.commands import lasting
from mcp_desk.servers.commandline import split
from mcp_desk.servers.launch import find_program
from mcp_desk.servers.runtimes import stem

_USUAL = (".local/bin", ".cargo/bin", ".bun/bin", ".deno/bin", "go/bin", ".docker/bin", ".volta/bin", "scoop/shims")
_MANAGED = (".asdf/shims", ".pyenv/shims", ".local/share/mise/shims")
NODE_HOMES = (
    ".nvm/versions/node/*/bin",
    ".local/share/fnm/node-versions/*/installation/bin",
    "Library/Application Support/fnm/node-versions/*/installation/bin",
    "AppData/Roaming/fnm/node-versions/*/installation",
    "AppData/*/nvm/v*",
    ".local/share/mise/installs/node/*/bin",
    ".asdf/installs/nodejs/*/bin",
    ".volta/tools/image/node/*/bin",
)
_MACOS = ("/opt/homebrew/bin", "/usr/local/bin")
_INTERPRETER = r"pythonw?[\d.]*|py|node|tsx|ts-node|bun|deno|java|dotnet|ruby|php|(ba|z)?sh|uv|poetry|fastmcp|mcp"
_LEADS_TO_SCRIPT = re.compile(rf"{_INTERPRETER}|run|dev")
_SCRIPT = re.compile(r"(?!@|\w{2,}:)[^=\n]*\.(py|[cm]?[jt]s|sh|jar|dll|rb|php)")
_NO_SCRIPT = ("-m", "-c", "-lc", "-e", "--eval", "-cp", "-classpath", "--module")
_TAKES_VALUE = re.compile(r"-[rpXW]|--(directory|project|with.*|python|require|import|loader|env-file|extra|config)")


class Programs:
    """It remembers its answers, so each examination has its own."""

    def __init__(self, dirs: Dirs) -> None:
        self._dirs = dirs
        self._found: dict[tuple[str, str, Path], Path | None] = {}

    def find(self, command: str, search_path: str, folder: Path) -> Path | None:
        if (key := (command, search_path, folder)) not in self._found:
            self._found[key] = None
            with suppress(ServerError):
                self._found[key] = Path(find_program(*key))
        return self._found[key]

    def anywhere(self, name: str) -> Path | None:
        """On our own PATH, or where installers and version managers put programs."""
        found = self.find(name, self._everywhere, self._dirs.home)
        return lasting(found) if found else None

    def why_not(self, name: str) -> str:
        """What to do about a program that is nowhere."""
        try:
            find_program(name, "", self._dirs.home)
        except ServerError as error:
            return error.message.partition(" on the PATH. ")[2] or error.message
        return ""

    @cached_property
    def _everywhere(self) -> str:
        home = self._dirs.home
        nodes = [folder for pattern in NODE_HOMES for folder in home.glob(pattern)]
        nodes.sort(key=lambda folder: [*map(int, re.findall(r"\d+", str(folder.relative_to(home))))], reverse=True)
        folders = [*(home / each for each in (*_USUAL, *_MANAGED)), *nodes]
        usual = _MACOS if self._dirs.system == "macos" else ()
        return os.pathsep.join([self._dirs.env.get("PATH", os.defpath), *usual, *map(str, folders)])


def split_by(place: Place, words: Sequence[str]) -> list[str]:
    """The program and arguments, for a host that takes a whole command line as the command."""
    first = words[0].partition(" ")[0]
    if place.host.splits_command and first != words[0] and (re.fullmatch(r"[\w.-]+", first) or os.path.isfile(first)):
        with suppress(UsageError):
            if not (line := split(words[0], place.dirs.system)).env and not line.cwd:
                return [line.command, *line.args, *words[1:]]
    return list(words)


def script_in(words: Sequence[str]) -> int | None:
    """Which word is the script that an interpreter runs. In a container or on another machine there is none."""
    first = stem(words[0])
    armed = bool(re.fullmatch(_INTERPRETER, first))
    if not (armed or first in ("npx", "bunx")):  # to those two, "chart.js" is a package
        return None
    for at, word in enumerate(words[1:], 1):
        if word in _NO_SCRIPT:
            break
        if word.startswith("-") or _TAKES_VALUE.fullmatch(words[at - 1]):
            continue
        if armed and _SCRIPT.fullmatch(word):
            return at
        if not (armed := bool(_LEADS_TO_SCRIPT.fullmatch(word))):
            break
    return None


def folder_in(words: Sequence[str]) -> int | None:
    """Which word is the folder that uv changes to."""
    return words.index("--directory") + 1 if stem(words[0]) in ("uv", "uvx") and "--directory" in words[:-1] else None
