"""The launchers that run now, and asking them to restart their server. Each has a file; a request is another file."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mcp_desk.base import exact_json
from mcp_desk.base.dirs import Dirs
from mcp_desk.base.document import Document
from mcp_desk.base.errors import FileError
from mcp_desk.base.files import private_folder, unwritable, write_whole
from mcp_desk.traffic.abandoned import still_running

_VERSION = 1
_PATIENCE = 6.0  # a launcher does not look for requests while it waits for a server to stop
_RENEWED_AFTER = 60
_ABANDONED_AFTER = 86_400


class Instance(NamedTuple):
    name: str
    host: str
    pid: int
    """The launcher's."""
    since: float


def instances(dirs: Dirs, name: str | None = None) -> list[Instance]:
    """Oldest first."""
    found = []
    for path in _folder(dirs).glob("*.json"):
        with suppress(FileError, OSError, KeyError, TypeError, ValueError):  # it has just ended, or is not ours to read
            content = Document(path, _VERSION).read()
            instance = Instance(*(content[field] for field in Instance._fields))
            if name in (None, instance.name) and still_running(instance.pid, instance.since):
                found.append(instance)
    return sorted(found, key=lambda instance: instance.since)


def request_restart(dirs: Dirs, name: str) -> int:
    """How many launchers took the request. Blocks until they have, which as a rule takes a tenth of a second."""
    requests = [_folder(dirs) / f"{instance.pid}.restart" for instance in instances(dirs, name)]
    for request in requests:
        try:
            request.touch()
        except OSError as error:
            raise unwritable(request, error) from error
    deadline = time.monotonic() + _PATIENCE
    while any(map(Path.exists, requests)) and time.monotonic() < deadline:
        time.sleep(0.01)
    return sum(not _remove(request) for request in requests)


class Presence:
    """This launcher's own file. Without one the server works all the same, so nothing here raises."""

    def __init__(self, dirs: Dirs, name: str, host: str) -> None:
        self._instance = Instance(name, host, os.getpid(), time.time())
        self._file = _folder(dirs) / f"{os.getpid()}.json"
        self._request = self._file.with_suffix(".restart")
        self._renewed = 0.0
        _remove(self._request)  # one to an earlier owner of this pid

    def take_request(self) -> bool:
        if abs(time.time() - self._renewed) > _RENEWED_AFTER:
            self._renew()
        return _remove(self._request)

    def withdraw(self) -> None:
        _remove(self._file)

    def _renew(self) -> None:
        """The age of a file tells later launchers, without psutil, that its own was killed."""
        self._renewed = time.time()
        with suppress(FileError, OSError):
            for path in private_folder(self._file.parent).iterdir():
                with suppress(OSError):
                    if time.time() - path.stat().st_mtime > _ABANDONED_AFTER:
                        path.unlink()
            write_whole(self._file, exact_json.dumps({"version": _VERSION, **self._instance._asdict()}).encode())


def _folder(dirs: Dirs) -> Path:
    return dirs.data / "running"


def _remove(path: Path) -> bool:
    try:
        path.unlink()
    except OSError:
        return False
    return True
