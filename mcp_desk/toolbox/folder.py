"""One scanned folder: which files it has, which have changed, and what each offers. All of it blocks."""

import importlib
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from itertools import chain
from pathlib import Path

from mcp_desk.base.errors import DeskError
from mcp_desk.servers.sources import is_environment
from mcp_desk.toolbox.context import call_apart
from mcp_desk.toolbox.modules import Modules
from mcp_desk.toolbox.offers import Offer, Problem, offers_in, problem_of

MOST_ENTRIES = 20_000
PATIENCE = 3.0
"""Seconds that one file's import may hold up the others. It goes on, and counts when it is done."""
REQUIREMENTS = "requirements.txt"

_SETTLE = 0.05
_SKIPPED = {"__pycache__", "node_modules", "site-packages", "tests", "test", "conftest.py", "setup.py"}

Found = list[Offer | Problem]
Stamps = dict[str, tuple[int, int, int]]


class Folder:
    def __init__(self, path: Path, prepare: Callable[[Path], None] | None) -> None:
        self.path = path
        self._prepare = prepare
        self._modules = Modules(path)
        self._seen: Stamps | None = None
        self._files: dict[Path, Future[Found]] = {}
        self._slow: dict[Path, Problem] = {}
        self._unreadable: list[Problem] = []
        self._unprepared: list[Problem] = []

    def found(self) -> Found:
        """In an order that does not depend on what was saved last, so that every host gets the same tools."""
        files = sorted(self._files, key=lambda file: (len(file.parts), str(file)[:-3]))
        each = ([self._slow[file]] if file in self._slow else self._files[file].result() for file in files)
        return [*self._unreadable, *self._unprepared, *chain.from_iterable(each)]

    def refresh(self, *, everything: bool = False) -> bool:
        """Load what has changed. Says whether anything had."""
        unreadable, before = self._unreadable, self._seen or {}
        everything |= self._seen is None
        now = self._look()
        if now != before and not everything:  # editors save in several steps
            time.sleep(_SETTLE)
            again = self._look()
            unsettled = {name for name, _ in now.items() ^ again.items()}
            now = {name: stamp for name, stamp in now.items() if name not in unsettled}
            now |= {name: stamp for name, stamp in before.items() if name in unsettled}
        self._seen = now
        changed = {name for name, _ in now.items() ^ before.items()}
        if everything or str(self.path / REQUIREMENTS) in changed:
            self._install()
            changed = now.keys() | before.keys()
        for file in sorted(self._modules.forget(map(Path, changed))):
            self._files.pop(file, None)
            self._slow.pop(file, None)
            if str(file) in now and self._is_tool_file(file):
                self._load(file)
        finished = [self._slow.pop(file) for file in list(self._slow) if self._files[file].done()]
        return bool(everything or changed or finished or unreadable != self._unreadable)

    def close(self) -> None:
        self._modules.forget(map(Path, self._seen or ()))

    def _install(self) -> None:
        self._unprepared = []
        try:
            if self._prepare and os.path.isdir(self.path):
                self._prepare(self.path)
        except DeskError as error:
            self._unprepared = [Problem(str(self.path / REQUIREMENTS), 1, error.message, error.detail)]
        except Exception as error:
            self._unprepared = [problem_of(error, self.path, str(self.path / REQUIREMENTS))]
        importlib.invalidate_caches()

    def _is_tool_file(self, file: Path) -> bool:
        return file.suffix == ".py" and not any(part.startswith("_") for part in file.parts[len(self.path.parts) :])

    def _load(self, file: Path) -> None:
        thread = 0

        def load() -> Found:
            nonlocal thread
            thread = threading.get_ident()
            try:
                return list(offers_in(self._modules.load(file), self.path))
            except BaseException as error:
                return [problem_of(error, self.path, str(file))]

        self._files[file] = call_apart(load)
        if wait([self._files[file]], PATIENCE).not_done:
            frame = sys._current_frames().get(thread)
            while frame and frame.f_code.co_filename != str(file):
                frame = frame.f_back
            message = "The file is still being imported. Its tools appear when it ends; do slow work inside a tool."
            self._slow[file] = Problem(str(file), frame.f_lineno if frame else 1, message)

    def _look(self) -> Stamps:
        stamps: Stamps = {}
        self._unreadable = []
        folders, room = deque([str(self.path)]), MOST_ENTRIES
        while folders:
            folder = folders.popleft()
            try:
                with os.scandir(folder) as listing:
                    entries = list(listing)
            except OSError as error:
                self._unreadable.append(Problem(folder, 1, f"The folder cannot be read: {error.strerror}."))
                continue
            if (room := room - len(entries)) < 0:
                message = f"The folder holds more than {MOST_ENTRIES:,} files. Give the toolbox a folder of its own."
                self._unreadable = [Problem(str(self.path), 1, message)]
                return {}
            for entry in entries:
                name = entry.name
                if name in _SKIPPED or name.startswith((".", "test_")) or name.endswith("_test.py"):
                    continue
                with suppress(OSError):  # it went away meanwhile
                    if entry.is_dir(follow_symlinks=False):
                        folders += [] if is_environment(entry.path) else [entry.path]
                    elif (name.endswith(".py") or name == REQUIREMENTS) and entry.is_file():
                        status = entry.stat()
                        stamps[entry.path] = status.st_mtime_ns, status.st_ctime_ns, status.st_size
        return stamps
