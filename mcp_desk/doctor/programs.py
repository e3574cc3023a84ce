"""Finding the programs that entries name. It only looks at the disk."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import ServerError, UsageError
from mcp_desk.hosts.config import Place
from mcp_desk.hosts.entries.locating import lasting
from mcp_desk.servers.commandline import split
from mcp_desk.servers.launch import find_program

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
