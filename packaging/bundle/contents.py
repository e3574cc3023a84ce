"""What the bundle must hold that no import statement shows. A toolbox may import any of it."""

import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib import metadata
from importlib.machinery import all_suffixes
from importlib.util import find_spec
from pathlib import Path, PurePath

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

LEFT_OUT = [
    *("tkinter", "_tkinter", "turtle", "turtledemo", "idlelib"),  # Tk is a second toolkit
    *("readline", "_gdbm"),  # their libraries are under the GPL
    *("test", "ensurepip", "antigravity"),
    "mcp.cli",  # it exits when it is imported without its extra, which would end the build
    *("pip", "setuptools", "pkg_resources", "_distutils_hack", "PyInstaller"),  # pip goes in as plain files
]
_IN_PART = {"pyside6-essentials", "shiboken6", "pywin32"}
_NOT_MODULES = {"test", "tests", "idle_test", "__pyinstaller", "_pyinstaller", "starters"}


def distributions() -> list[str]:
    """MCP Desk and all that it needs. These go in whole, as a toolbox's requirement is met by their metadata."""
    seen: set[tuple[str, str]] = set()
    waiting = [("mcp-desk", "")]
    while waiting:
        name, extra = each = waiting.pop()
        if each not in seen and name not in _IN_PART:
            seen.add(each)
            for needed in map(Requirement, metadata.requires(name) or ()):
                if not needed.marker or needed.marker.evaluate({"extra": extra}):
                    waiting += ((canonicalize_name(needed.name), more) for more in ("", *needed.extras))
    return sorted({name for name, _ in seen})


def modules_of(distribution: str) -> list[str]:
    return sorted(each for each in _modules(metadata.files(distribution) or ()) if not each.startswith("mcp.cli"))


def files_of(distribution: str, *, code: bool = False) -> Iterator[tuple[str, str]]:
    """Its data and metadata, as PyInstaller's pairs of a file and its folder. With `code`, its modules too."""
    for file in metadata.files(distribution) or ():
        is_code = file.name.endswith(tuple(all_suffixes())) and "starters" not in file.parts
        # The last says where the build machine had the project.
        unwanted = {"..", "__pycache__", "direct_url.json"}.intersection(file.parts) or file.suffix == ".pyi"
        if not unwanted and (code or not is_code):
            yield str(file.locate()), str(file.parent)


def standard_library() -> list[str]:
    root, names = Path(sysconfig.get_path("stdlib")), sys.stdlib_module_names - set(LEFT_OUT)
    names = frozenset(filter(find_spec, names))  # the list has those of every system
    inside = _modules(file.relative_to(root) for name in names for file in (root / name).rglob("*.py"))
    return sorted({*names, *inside})


def _modules(files: Iterable[PurePath]) -> Iterator[str]:
    for file in files:
        parts = [*file.parts[:-1], file.name.partition(".")[0]]
        is_module = file.name.endswith(tuple(all_suffixes())) and file.suffix != ".pyc"
        if is_module and not _NOT_MODULES.intersection(file.parts) and ".." not in parts:
            yield ".".join(parts).removesuffix(".__init__")
