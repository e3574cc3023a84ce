"""One life of the server's process, and the threads that read it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO

from mcp_desk.launcher.family import GRACE, MAX_MESSAGE, MAX_STDERR_LINE, Family
from mcp_desk.launcher.pipes import STDERR, blocks, chunks, lines_of, write_all

_GRACE_AT_END_OF_INPUT = 0.5  # the host is waiting, and many servers never exit by themselves


def start_thread(work: Callable[..., object], *args: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=args, daemon=True)
    thread.start()
    return thread


class Child:
    def __init__(self, family: Family) -> None:
        self._family = family
        self.process = family.leader
        self.ended = threading.Event()
        """Set when it has exited, all that it started has gone, and its last words are passed on."""
        self.stdout_closed = False
        self.rest = b""
        """What it wrote after its last line end, unless that was taken early."""
        self._exited = threading.Event()
        self._writing = threading.Lock()
        self._steps: dict[IO[bytes], int] = {}
        """For each pipe, a count that is odd while its thread passes something on."""

    def read(
        self,
        stdout: Callable[[bytes], bool],
        early: Callable[[bytes], bool],
        stderr: Callable[[list[bytes]], None],
        ended: Callable[[], None],
    ) -> None:
        """`stdout` takes whole lines, and says whether the host still reads. `early` is as for `blocks`."""
        readers = [start_thread(self._read_stdout, stdout, early), start_thread(self._read_stderr, stderr)]
        start_thread(self._watch, readers, ended)

    def write(self, block: bytes) -> None:
        """Blocks while the server does not read, which holds up the host just as the server itself would."""
        assert self.process.stdin
        with self._writing:
            if not self.process.stdin.closed:
                write_all(self.process.stdin.fileno(), block)

    def close_input(self, patience: float = -1) -> None:
        assert self.process.stdin
        if self._writing.acquire(timeout=patience):
            with suppress(OSError):
                self.process.stdin.close()
            self._writing.release()

    def stop(self) -> None:
        """Close stdin, then terminate, then kill. Blocks until it has ended."""
        self._family.take_roll()
        self.close_input(0.1)
        for patience, force in ((_GRACE_AT_END_OF_INPUT, False), (GRACE, True)):
            if not self._exited.wait(patience):
                self._family.end(force=force)
        self.ended.wait()

    def _chunks(self, pipe: IO[bytes]) -> Iterator[bytes]:
        self._steps[pipe] = 0
        for chunk in chunks(pipe.fileno()):
            self._steps[pipe] += 1
            yield chunk
            self._steps[pipe] += 1

    def _read_stdout(self, deliver: Callable[[bytes], bool], early: Callable[[bytes], bool]) -> None:
        assert self.process.stdout
        with self.process.stdout as pipe:  # closing it tells the server that the host has stopped reading
            for block in blocks(self._chunks(pipe), MAX_MESSAGE, early):
                if not block.endswith(b"\n") and len(block) <= MAX_MESSAGE:
                    self.rest = block
                elif not deliver(block):
                    break
                del block
        self._steps[pipe] = 0
        self.stdout_closed = True

    def _read_stderr(self, record: Callable[[list[bytes]], None]) -> None:
        def passed_on(pipe: IO[bytes]) -> Iterator[bytes]:
            for chunk in self._chunks(pipe):
                write_all(STDERR, chunk)
                yield chunk

        assert self.process.stderr
        with self.process.stderr as pipe:
            for block in blocks(passed_on(pipe), MAX_STDERR_LINE):
                record(lines_of(block))

    def _watch(self, readers: list[threading.Thread], ended: Callable[[], None]) -> None:
        self.process.wait()
        self._exited.set()
        try:
            self._family.clear_up(GRACE / 2)
            for reader in readers:
                # A slow host is waited for. A silent pipe, which a process out of our reach holds open, is not.
                before = None
                while reader.is_alive() and ((now := list(self._steps.values())) != before or any(n % 2 for n in now)):
                    before = now
                    reader.join(GRACE)
            self.close_input(0.1)
        finally:
            self.ended.set()
            ended()
