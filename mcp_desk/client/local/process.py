"""A stdio server's process: its pipes as lines of bytes, and how it ended.

Threads do the blocking work, the same on every system and under any event loop.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue

from mcp_desk.client.memory import Memory
from mcp_desk.launcher.child import start_thread
from mcp_desk.launcher.family import GRACE, MAX_MESSAGE, MAX_STDERR_LINE, describe_exit, start_family
from mcp_desk.launcher.pipes import LineTooLong, read_lines
from mcp_desk.servers.launch import Launch

SHORT_GRACE = 0.1
"""In place of the first `GRACE`, for a server that has said nothing yet or has lately sat it out."""

_QUEUED_LINE = 1024  # counted for each line that waits, so that a great many small ones meet the limit too
_REMEMBERED_FOR = 86400

OnLines = Callable[[list[bytes]], None]


@dataclass(frozen=True)
class KnownLaunch(Launch):
    """With the place where it is remembered that the server does not exit when its stdin closes."""

    memory: Memory


class Process:
    """The callbacks run in its threads. `ended` comes last, once, with words that follow the server's name."""

    def __init__(
        self, launch: Launch, stdout: OnLines, stderr: OnLines, ended: Callable[[str], None], behind: Callable[[], bool]
    ) -> None:
        """While `behind`, a flood waits in the pipe and not in our memory."""
        self._behind = behind
        self._family = start_family(launch)
        self._leader = self._family.leader
        self.pid = self._leader.pid
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()
        self._exited = threading.Event()
        self._stopping = threading.Lock()
        self._fault = ""
        self._memory = launch.memory if isinstance(launch, KnownLaunch) else None
        self._has_spoken = False
        self._queued = self._written = 0
        start_thread(self._write)
        readers = [start_thread(self._read_stdout, stdout), start_thread(self._read_stderr, stderr)]
        self._watcher = start_thread(self._watch, readers, ended)

    def write(self, line: bytes) -> None:
        """Never blocks, even if the server has stopped reading."""
        if self._queued - self._written <= MAX_MESSAGE:
            self._queued += len(line) + 1 + _QUEUED_LINE
            self._outbox.put(line + b"\n")
        elif not self._fault:
            self._fault = "no longer reads its stdin, and was stopped"
            start_thread(self._escalate)

    def stop(self) -> None:
        """Close stdin, then terminate, then kill. Blocks until `ended` has been called."""
        self._escalate()
        self._watcher.join()

    def _escalate(self) -> None:
        with self._stopping:
            if self._exited.is_set():
                return
            self._family.take_roll()
            self._outbox.put(None)
            if self._exits_by_itself():
                return
            self._family.end(force=False)
            if not self._exited.wait(GRACE):
                self._family.end(force=True)

    def _exits_by_itself(self) -> bool:
        if self._exited.wait(SHORT_GRACE):
            return True
        lingered = self._memory.recall("exit").get("lingered") if self._memory else None
        if not self._has_spoken or (isinstance(lingered, int) and 0 <= time.time() - lingered < _REMEMBERED_FOR):
            return False
        if not (exited := self._exited.wait(GRACE - SHORT_GRACE)) and self._memory:
            self._memory.keep("exit", {"lingered": int(time.time())})
        return exited

    def _write(self) -> None:
        assert self._leader.stdin
        with suppress(OSError), self._leader.stdin as pipe:  # a server that has gone is reported by `_watch`
            while (line := self._outbox.get()) is not None:
                pipe.write(line)
                pipe.flush()
                self._written += len(line) + _QUEUED_LINE

    def _read_stdout(self, deliver: OnLines) -> None:
        assert self._leader.stdout
        try:
            with self._leader.stdout as pipe:
                for lines in read_lines(pipe, MAX_MESSAGE, cut=False):
                    self._has_spoken = True
                    deliver(lines)
                    while self._behind() and not self._exited.wait(0.005):  # its last words must come before the end
                        pass
        except LineTooLong:
            self._fault = f"sent a message over the limit of {MAX_MESSAGE // 2**20} MiB, and was stopped"
        if not self._fault and not self._exited.wait(GRACE) and not self._stopping.locked():
            self._fault = "closed its stdout, and was stopped"
        if self._fault:
            self._escalate()

    def _read_stderr(self, deliver: OnLines) -> None:
        assert self._leader.stderr
        with self._leader.stderr as pipe:
            for lines in read_lines(pipe, MAX_STDERR_LINE, cut=True):
                deliver(lines)

    def _watch(self, readers: list[threading.Thread], ended: Callable[[str], None]) -> None:
        code = self._leader.wait()
        self._exited.set()
        self._outbox.put(None)
        # What it leaves behind may hold the pipes open. Its last words are read before anyone hears that it ended.
        self._family.clear_up(GRACE / 2)
        for reader in readers:
            reader.join(GRACE)
        ended(self._fault or describe_exit(code))
