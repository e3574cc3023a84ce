"""One window for each data folder. A later start leaves its request in a file, which the window takes.

The lock is the system's, so it ends with its process. `filelock` is too slow to import before the first paint.
"""

import errno
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from mcp_desk.base import exact_json
from mcp_desk.base.document import Document
from mcp_desk.base.errors import FileError
from mcp_desk.base.files import private_folder, write_whole

PATIENCE = 20.0
"""Seconds that a start waits for a window that is itself starting, or stopping its servers."""
_VERSION = 1


class Request(NamedTuple):
    """With neither, the window only comes to the front."""

    server: str = ""
    file: str = ""


@contextmanager
def only_window(data: Path, request: Request) -> Iterator[bool]:
    """True while this process is to be the window. False once another has taken the request."""
    try:
        lock = os.open(private_folder(data) / "open-window.lock", os.O_RDWR | os.O_CREAT, 0o600)
    except OSError, FileError:  # the window is where a folder that cannot be written gets explained
        lock = None
    try:
        yield lock is None or _acquire(lock) or not _handed_over(data, request, lock)
    finally:
        if lock is not None:
            os.close(lock)


def take_requests(data: Path) -> list[Request]:
    """Oldest first. Deleting the file tells its sender that it has arrived."""
    requests = []
    with suppress(OSError):
        for path in sorted((data / "requests").glob("*.json")):
            with suppress(OSError, FileError):
                status, content = path.stat(), Document(path, _VERSION).read()
                path.unlink()
                ours = sys.platform == "win32" or status.st_uid == os.getuid()
                if ours and time.time() - status.st_mtime < 2 * PATIENCE:  # or its sender was killed long ago
                    requests.append(Request(*(str(content.get(key, "")) for key in Request._fields)))
    return requests


def _handed_over(data: Path, request: Request, lock: int) -> bool:
    """False if the other window has gone meanwhile, and the lock is now ours."""
    if sys.platform == "win32":
        from ctypes import windll

        windll.user32.AllowSetForegroundWindow(-1)  # only the program that the user just started may grant this
    path = private_folder(data / "requests") / f"{time.time_ns()}-{os.getpid()}.json"
    write_whole(path, exact_json.dumps({"version": _VERSION, **request._asdict()}).encode())
    deadline = time.monotonic() + PATIENCE
    try:
        while os.path.isfile(path):
            if _acquire(lock):
                return False
            if time.monotonic() > deadline:
                raise FileError(
                    f"MCP Desk is already open for {data}, and has not answered for {PATIENCE:g} seconds. "
                    "Quit it, by force if need be, and try again."
                )
            time.sleep(0.01)
        return True
    finally:
        with suppress(OSError):
            path.unlink()


def _acquire(lock: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(lock, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:  # on a disk that has no locks, two windows are better than none
        return sys.platform != "win32" and error.errno != errno.EAGAIN
    return True
