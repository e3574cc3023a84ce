"""Bytes through file descriptors, with no buffer in between."""

import os
import select
from collections.abc import Callable, Iterable, Iterator
from typing import IO

STDIN, STDOUT, STDERR = 0, 1, 2


class LineTooLong(Exception):
    pass


def chunks(descriptor: int) -> Iterator[bytes]:
    while True:
        try:
            chunk = os.read(descriptor, 2**16)
        except BlockingIOError:  # the host made it so, and may share it
            select.select([descriptor], [], [])
            continue
        except OSError:
            return
        if not chunk:
            return
        yield chunk


def blocks(source: Iterable[bytes], longest: int, early: Callable[[bytes], bool] = lambda _: False) -> Iterator[bytes]:
    """The same bytes, cut after line ends. Only the last block, and pieces of a longer line, end otherwise.

    `early` is offered the pieces of a line whose end has not come, until it refuses one. What it takes is left out.
    """
    return _gathered(source, longest, early, b"".join)


def read_lines(pipe: IO[bytes], longest: int, *, cut: bool) -> Iterator[list[bytes]]:
    """Batches of lines, without their line ends. A longer line is cut into pieces, or raises `LineTooLong`."""

    def as_lines(parts: list[bytes]) -> list[bytes]:
        """Not `lines_of` a block, which would copy a long line a second time while every other thread waits."""
        lines = lines_of(parts.pop())
        if not cut and sum(map(len, parts)) + len(lines[0]) > longest:
            raise LineTooLong
        lines[0] = b"".join((*parts, lines[0]))
        return lines

    return _gathered(chunks(pipe.fileno()), longest, lambda _: False, as_lines)


def _gathered[T](
    source: Iterable[bytes], longest: int, early: Callable[[bytes], bool], join: Callable[[list[bytes]], T]
) -> Iterator[T]:
    parts: list[bytes] = []
    held = 0

    def taken() -> T:
        nonlocal parts, held
        whole, parts, held = join(parts), [], 0
        return whole

    for chunk in source:
        if cut := chunk.rfind(b"\n") + 1:
            parts.append(chunk[:cut])
            yield taken()
        if cut < len(chunk) and (parts or not early(chunk[cut:])):
            parts.append(chunk[cut:])
            held += len(chunk) - cut
        if held > longest:
            yield taken()
    if parts:
        yield taken()


def lines_of(block: bytes) -> list[bytes]:
    lines = block.split(b"\n")
    return lines if lines[-1] else lines[:-1]


def write_all(descriptor: int, data: bytes) -> bool:
    """False if nobody reads any more."""
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:
            select.select([], [descriptor], [])
        except OSError:
            return False
    return True
