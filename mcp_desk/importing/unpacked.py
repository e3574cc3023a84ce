"""The folder that holds bundles, and deleting those that nothing has used for a while."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import FileError, UsageError
from mcp_desk.base.files import private_folder

if TYPE_CHECKING:
    from mcp_desk.hosts.hosts import Hosts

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


def sweep(hosts: "Hosts") -> None:
    """Mark the bundles that no file names, and delete those marked long ago. A backup counts: Undo may need it."""
    dirs = hosts.files.dirs
    with suppress(OSError, FileError):  # what cannot be read may name any of them
        if not (paths := [path for path in home(dirs).iterdir() if path.suffix != _UNUSED]):
            return
        unused = {path.name.encode() for path in paths}
        for content in _contents(hosts):
            if not (unused := {name for name in unused if name not in content}):
                break
        for path in paths:
            if path.name.startswith(_DRAFT):
                if time.time() - path.stat().st_mtime > _ABANDONED:
                    shutil.rmtree(any_length(path), ignore_errors=True)
            elif path.name.encode() not in unused:
                wanted(path)
            elif not _mark(path).exists():
                _mark(path).touch()
            elif time.time() - _mark(path).stat().st_mtime > GRACE:
                with draft(path.parent) as folder:  # in one step, so that half a bundle is never taken for a whole
                    path.rename(folder / "old")
                wanted(path)


def _contents(hosts: "Hosts") -> Iterator[bytes]:
    reader = hosts.files
    places = [place for project in (None, *reader.settings.projects()) for place in reader.places(project)]
    files = chain(
        [reader.dirs.data / "servers.json"],
        (file for place in places for file in (place.path, *place.others)),
        hosts.history.backups.glob("*"),
    )
    for file in files:
        with suppress(FileNotFoundError, NotADirectoryError):
            yield file.read_bytes()


def _mark(path: Path) -> Path:
    return path.with_name(path.name + _UNUSED)
