"""Finds and ends all that servers have started, on macOS and Linux. The guard runs this once MCP Desk has died."""

import os
import signal
import sys
import time
from collections.abc import Collection
from contextlib import suppress

import psutil

from mcp_desk.launcher.guard import MARK

_GUARD_PATIENCE = 1.0


class Kin:
    """Signals go to single processes through psutil, which checks that a pid has not passed to another."""

    def __init__(self, marks: Collection[str], sessions: set[int], since: float = 0) -> None:
        """No process from before `since` is looked into."""
        self.sessions = sessions
        self._marks, self._since = marks, since
        self._known: set[psutil.Process] = set()

    def find(self, foreign: Collection[int] = ()) -> bool:
        """Note who belongs now, and say whether anyone does. `foreign` are the sessions of other servers."""
        if sys.platform == "win32":
            raise NotImplementedError
        found, in_use = set(filter(_alive, self._known)), set()
        children: dict[int, list[int]] = {}
        for each in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if (session := os.getsid(each.pid)) in self.sessions:
                    in_use.add(session)
                    found.add(psutil.Process(each.pid))
                elif session not in foreign and each.create_time() >= self._since:
                    children.setdefault(each.ppid(), []).append(each.pid)
                    # What a server opens on macOS, such as the browser for signing in, inherits the mark too.
                    if each.environ().get(MARK) in self._marks and not each.exe().startswith("/Applications/"):
                        found.add(psutil.Process(each.pid))
        parents = [each.pid for each in found]
        while parents:
            for pid in children.pop(parents.pop(), ()):
                parents.append(pid)
                with suppress(psutil.Error):
                    found.add(psutil.Process(pid))
        self.sessions = in_use  # the number of an empty session is free for the next process
        self._known = set(filter(_alive, found))
        return bool(self._known)

    def send(self, number: int) -> None:
        for each in self._known:
            with suppress(psutil.Error):
                each.send_signal(number)

    def wait(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while any(map(_alive, self._known)) and time.monotonic() < deadline:
            time.sleep(0.01)

    def end(self, patience: float, foreign: Collection[int] = ()) -> None:
        """Terminate, then kill: more than once, since a process may fork between a look and a signal."""
        if sys.platform != "win32":
            for number in (signal.SIGTERM, *[signal.SIGKILL] * 3):
                if not self.find(foreign):
                    return
                self.send(number)
                self.wait(patience)


def _alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _end_orphans(families: list[str]) -> None:
    """Each is MARK:PID:TIME, with a time just after that process began."""
    marks, sessions = set(), set()
    for family in families:
        mark, pid, began = family.split(":")
        marks.add(mark)
        with suppress(psutil.Error):
            if psutil.Process(int(pid)).create_time() > float(began) + 1:
                continue
        sessions.add(int(pid))
    kin = Kin(marks, sessions - {0})
    kin.find()
    kin.wait(_GUARD_PATIENCE)  # their stdin has just closed
    kin.end(_GUARD_PATIENCE)


if __name__ == "__main__":
    _end_orphans(sys.argv[1:])
