"""Importing a toolbox's files.

Python's own import has one namespace, so two folders' `_util.py` would clash, and it trusts bytecode whose source has
the same size and second. These files get an `__import__` that goes by path, reads the source, and notes who uses what.
"""

import builtins
import os
import sys
import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from itertools import count
from pathlib import Path
from types import ModuleType
from typing import Any

from mcp_desk.toolbox.declarations import DECLARED

_numbers = count(1)


class Modules:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._name = f"_toolbox{next(_numbers)}"
        self._modules: dict[Path, ModuleType] = {}
        self._locks: dict[Path, threading.RLock] = {}
        self._users: defaultdict[Path, set[Path]] = defaultdict(set)
        self._builtins = {**vars(builtins), "__import__": self._import}
        # Pickle and tracebacks look for a module's top package.
        sys.modules[self._name] = module_from_spec(ModuleSpec(self._name, None, is_package=True))

    def load(self, file: Path) -> ModuleType:
        """A folder without `__init__.py` is an empty module."""
        with self._locks.setdefault(file, threading.RLock()):
            if file in self._modules:
                return self._modules[file]
            module = ModuleType(".".join((self._name, *file.relative_to(self._folder).with_suffix("").parts)))
            vars(module).update({"__file__": str(file), "__builtins__": self._builtins, DECLARED: []})
            # Tracebacks ask for its loader.
            module.__spec__ = ModuleSpec(module.__name__, SourceFileLoader(module.__name__, str(file)))
            self._modules[file] = sys.modules[module.__name__] = module
            try:
                if file.name != "__init__.py" or os.path.isfile(file):
                    exec(compile(file.read_bytes(), str(file), "exec", dont_inherit=True), vars(module))
            except BaseException:
                if self._modules.get(file) is module:
                    del self._modules[file]
                raise
            return module

    def forget(self, files: Iterable[Path]) -> set[Path]:
        """Forget these files and all that import them, however indirectly. Returns them all."""
        waiting, forgotten = list(files), set[Path]()
        while waiting:
            if (file := waiting.pop()) not in forgotten:
                forgotten.add(file)
                waiting += self._users.pop(file, ())
                self._locks.pop(file, None)  # an import that hangs holds it
                if module := self._modules.pop(file, None):
                    sys.modules.pop(module.__name__, None)
        return forgotten

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        if not (level or name.startswith("_")) or not globals or "__file__" not in globals:
            return builtins.__import__(name, globals, locals, fromlist, level)
        user, parts = Path(globals["__file__"]), name.split(".") if name else []
        folders = [folder for folder in user.parents if folder.is_relative_to(self._folder)]
        if parts[:1] == [self._name]:  # a lazy import has made a relative name absolute
            parts, level = parts[1:], len(folders)
        if level > len(folders):
            raise ImportError("This relative import reaches outside the toolbox's folder.")
        folder = folders[level - 1] if level else next((at for at in folders if self._find(at, parts[0], user)), None)
        if folder is None:
            return builtins.__import__(name, globals, locals, fromlist, level)
        chain = [self._package(folder, user, run=level > 0)]
        for part in parts:
            chain.append(self._child(chain[-1], part, user))
        for part in fromlist or ():
            if (package := _package_folder(chain[-1])) and self._find(package, part, user):
                self._child(chain[-1], part, user)
        return chain[-1] if fromlist else chain[1]

    def _package(self, folder: Path, user: Path, *, run: bool) -> ModuleType:
        file = folder / "__init__.py"
        if run and os.path.isfile(file):
            self._users[file].add(user)
            return self.load(file)
        package = ModuleType(self._name)  # a new one each time, so that one helper's change reloads only its users
        package.__file__ = str(file)
        return package

    def _child(self, parent: ModuleType, name: str, user: Path) -> ModuleType:
        folder = _package_folder(parent)
        if not (file := folder and self._find(folder, name, user)):
            raise ModuleNotFoundError(f"No module named {name!r}")
        module = self.load(file)
        vars(parent).setdefault(name, module)
        self._users[file].add(Path(str(parent.__file__)))
        return module

    def _find(self, folder: Path, name: str, user: Path) -> Path | None:
        file, package = folder / f"{name}.py", folder / name / "__init__.py"
        for path in (file, package):  # also if it is not there, since it may be written next
            self._users[path].add(user)
        return file if os.path.isfile(file) else package if os.path.isdir(package.parent) else None


def _package_folder(module: ModuleType) -> Path | None:
    file = Path(str(module.__file__))
    return file.parent if file.name == "__init__.py" else None
