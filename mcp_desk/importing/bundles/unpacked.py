"""The folder that holds bundles, and deleting those that nothing has used for a while."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
lazy import shutil
lazy import tempfile

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import FileError, UsageError
from mcp_desk.base.files import private_folder
lazy from mcp_desk.hosts.hosts import Hosts

LARGEST = 2 * 2**30
GRACE = 30 * 86400
"""Seconds for which an unused bundle stays, so that a removal can be undone."""
_ABANDONED = 86400
_DRAFT, _UNUSED = ".draft-", ".unused"


def home(dirs: Dirs) -> Path:
    return dirs.data / "bundles"


def check_size(octets: int) -> None:
    if octets > LARGEST:
        raise UsageError("The bundle is over the limit of 2 GiB. Unpack it yourself, and add its command.")


@contextmanager
def draft(parent: Path) -> Iterator[Path]:
    """A folder to work in. What is not moved out of it is deleted."""
    private_folder(parent.parent)
    folder = any_length(Path(tempfile.mkdtemp(prefix=_DRAFT, dir=private_folder(parent))))
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def any_length(path: Path) -> Path:
    """Windows stops at 260 characters without this prefix, and node_modules goes deeper."""
    return Path(f"\\\\?\\{os.path.normpath(path)}") if path.drive.endswith(":") and len(path.drive) == 2 else path


def wanted(path: Path) -> None:
    with suppress(OSError):
        _mark(path).unlink()


def sweep(hosts: Hosts) -> None:
    """Mark the bundles that neither the library nor a host's file names, and delete those marked long ago."""
    reader = hosts.files
    with suppress(OSError, FileError):  # what cannot be read may name any of them
        paths = [path for path in home(reader.dirs).iterdir() if path.suffix != _UNUSED]
        places = [place for project in (None, *reader.settings.projects()) for place in reader.places(project)]
        files = [reader.dirs.data / "servers.json", *(file for place in places for file in (place.path, *place.others))]
        used = _named_in(files, paths)
        for path in paths:
            if path.name.startswith(_DRAFT):
                if _age(path) > _ABANDONED:
                    shutil.rmtree(any_length(path), ignore_errors=True)
            elif path in used:
                wanted(path)
            elif not _mark(path).exists():
                _mark(path).touch()
            elif _age(_mark(path)) > GRACE:
                if not _named_in(hosts.history.backups.glob("*"), [path]):  # Undo can bring a backup back at any time
                    with draft(path.parent) as folder:  # in one step, so that half a bundle is never left
                        path.rename(folder / "old")
                wanted(path)


def _named_in(files: Iterable[Path], paths: list[Path]) -> set[Path]:
    """By their bytes, so that a file which does not parse, and an entry in a comment, count too."""
    named: set[Path] = set()
    for file in files:
        if len(named) < len(paths) and file.is_file():
            content = file.read_bytes()
            named.update(path for path in paths if os.fsencode(path.name) in content)
    return named


def _age(path: Path) -> float:
    return time.time() - path.stat().st_mtime


def _mark(path: Path) -> Path:
    return path.with_name(path.name + _UNUSED)
