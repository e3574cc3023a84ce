"""Ends the servers if MCP Desk dies without stopping them, on macOS and Linux.

The guard is a shell that waits on a pipe, which costs next to nothing. Only if the pipe closes while servers are
listed does it become Python, to run kin.py.
"""

import atexit
import subprocess
import threading
import time
from contextlib import suppress

from mcp_desk.servers.installation import module_command

MARK = "MCP_DESK_FAMILY"
"""A variable that descendants inherit, and so the one tie to a daemon whose parents have gone."""

_SCRIPT = 'while read -r line; do all=$line; done; [ -z "$all" ] || exec "$@" $all'


class Guard:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._families: dict[str, tuple[int, float]] = {}
        self._shell: subprocess.Popen[bytes] | None = None
        atexit.register(self._release)

    def leaders(self) -> set[int]:
        with self._lock:
            return {pid for pid, _ in self._families.values()}

    def add(self, mark: str, pid: int = 0) -> None:
        """Once before the process starts and once after, so that there is no moment without cover."""
        with self._lock:
            self._families[mark] = pid, time.time()
            self._tell()

    def remove(self, mark: str) -> None:
        with self._lock, suppress(OSError):
            self._families.pop(mark, None)
            self._tell()

    def _tell(self) -> None:
        if self._shell is None or self._shell.poll() is not None:
            self._shell = subprocess.Popen(
                ["/bin/sh", "-c", _SCRIPT, "mcp-desk-guard", *module_command("mcp_desk.launcher.kin")],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                start_new_session=True,  # out of reach of a signal to our whole group
            )
        assert self._shell.stdin
        line = " ".join(f"{mark}:{pid}:{began:.1f}" for mark, (pid, began) in self._families.items())
        with suppress(BrokenPipeError):
            self._shell.stdin.write(f"{line}\n".encode())

    def _release(self) -> None:
        if self._shell and self._shell.stdin:
            self._shell.stdin.close()
            if not self._families:
                self._shell.wait()


GUARD = Guard()
"""One for the process, as it is this process's death that it waits for."""
