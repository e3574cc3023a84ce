"""The source files behind a command, and noticing that they have changed. Everything here blocks on the disk."""

import math
import os
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from mcp_desk.servers.launch import Launch

MOST_ENTRIES = 5000
"""Files and folders that one look goes through, nearest first."""
PAUSE = 0.5

# Only code counts. JSON, YAML and text are as likely to be what the server itself writes.
_CODE = (
    *(".py", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".go", ".rs", ".rb", ".php", ".java"),
    *(".kt", ".cs", ".swift", ".lua", ".ex", ".exs", ".sh", ".ps1", ".cmd", ".bat", ".jar", ".dll"),
)
_MANIFESTS = ("pyproject.toml", "package.json", "deno.json", "go.mod", "Cargo.toml", "Gemfile", "composer.json")
_INSTALLED = {"node_modules", "site-packages"}
_NOT_SOURCE = {*_INSTALLED, "__pycache__", "vendor", "dist", "build", "target", "obj", "bin", "logs", "tmp", "coverage"}
_FOLDER_FLAGS = ("--directory", "--project", "--prefix", "--cwd")
_CROWDED = ("Desktop", "Documents", "Downloads")


class Sources:
    """Call `changes` every `pause` seconds."""

    def __init__(self, launch: Launch, home: Path, *also: Path, since: float = math.inf) -> None:
        """What was written after `since` counts as changed, though that is before the first look."""
        self.pause = PAUSE
        self._home = home
        self._files, self._folders = list(also), list[Path]()
        self._find(launch)
        self._seen = self._look()
        self._unsettled = {path for path, (when, _) in self._seen.items() if since < when <= time.time()}

    @property
    def files(self) -> list[Path]:
        return [Path(path) for path in sorted(self._seen)]

    def changes(self) -> dict[Path, float]:
        """The files that were edited, added or removed, with when. A burst is reported once, when it is over."""
        now = self._look()
        changed = {path for path, _ in now.items() ^ self._seen.items()}
        self._seen = now
        self._unsettled |= changed
        if changed:
            self.pause = PAUSE / 4
            return {}
        settled, self._unsettled = self._unsettled, set()
        return {Path(path): now[path][0] if path in now else time.time() for path in sorted(settled)}

    def _find(self, launch: Launch) -> None:
        words = [part for arg in launch.args for part in (arg.split("=", 1) if arg.startswith("--") else [arg])]
        after = dict(zip(reversed(words[:-1]), reversed(words[1:]), strict=True))  # the first use of a flag counts
        base = launch.cwd / next((after[flag] for flag in _FOLDER_FLAGS if flag in after), "")
        # `fastmcp run` and `mcp run` take server.py:app.
        named = [word.rpartition(":")[0] if ".py:" in word else word for word in words]
        scripts = [folder / word for word in named if word.endswith(_CODE) for folder in (base, launch.cwd)]
        if module := after.get("-m", "").replace(".", "/"):
            folders = (
                base,
                base / "src",
                *(base / part for part in launch.env.get("PYTHONPATH", "").split(os.pathsep)),
            )
            scripts += [folder / (module + end) for folder in folders for end in (".py", "/__main__.py")]
        program = Path(launch.program)
        if str(program.parent) not in launch.env.get("PATH", "").split(os.pathsep) and not _is_installed(program):
            self._files.append(program)  # a compiled server is rebuilt in place
            scripts += [program] if program.name.endswith(_CODE) else []
        for script in scripts:
            if os.path.isfile(script) and not _is_installed(script := script.resolve()):
                self._files.append(script)
                self._add_folder(script.parent)
        if not self._folders and any(os.path.isfile(base / manifest) for manifest in _MANIFESTS):
            self._add_folder(base.resolve())

    def _add_folder(self, folder: Path) -> None:
        home = self._home.resolve()
        crowded = home.is_relative_to(folder) or (folder.parent == home and folder.name in _CROWDED)
        if not (crowded or folder.parent == Path(folder.anchor) or folder in self._folders):
            self._folders.append(folder)

    def _look(self) -> dict[str, tuple[float, int]]:
        began, seen = time.thread_time(), {}
        names = (entry.path for entry in islice(self._entries(), MOST_ENTRIES) if _is_source(entry.name))
        for path in (*map(str, self._files), *names):
            with suppress(OSError):
                status = os.stat(path)  # noqa: PTH116
                seen[path] = status.st_mtime, status.st_size
        self.pause = max(PAUSE, min(5.0, (time.thread_time() - began) * 200))  # half a percent of a core
        return seen

    def _entries(self) -> Iterator[os.DirEntry[str]]:
        folders = deque(map(str, self._folders))
        while folders:
            with suppress(OSError), os.scandir(folders.popleft()) as entries:
                for entry in entries:
                    yield entry
                    wanted = not entry.name.startswith(".") and entry.name not in _NOT_SOURCE
                    if wanted and entry.is_dir(follow_symlinks=False) and not is_environment(entry.path):
                        folders.append(entry.path)


def _is_source(name: str) -> bool:
    return not name.startswith(".") and (name.endswith(_CODE) or name in _MANIFESTS)


def is_environment(folder: str | Path) -> bool:
    return any(os.path.lexists(f"{folder}/{sign}") for sign in ("pyvenv.cfg", "conda-meta"))


def _is_installed(path: Path) -> bool:
    return bool(_INSTALLED.intersection(path.parts)) or any(map(is_environment, path.parents[:2]))
