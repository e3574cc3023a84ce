"""Bytes through file descriptors, with no buffer in between."""

import os
import select
from collections.abc import Callable, Iterable, Iterator

STDIN, STDOUT, STDERR = 0, 1, 2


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
    parts: list[bytes] = []
    held = 0
    for chunk in source:
        if cut := chunk.rfind(b"\n") + 1:
            block = b"".join((*parts, chunk[:cut]))
            parts, held = [], 0
            yield block
            del block  # or a long line would stay in memory until the next
        if cut < len(chunk) and (parts or not early(chunk[cut:])):
            parts.append(chunk[cut:])
            held += len(chunk) - cut
        if held > longest:
            yield b"".join(parts)
            parts, held = [], 0
    if parts:
        yield b"".join(parts)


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
