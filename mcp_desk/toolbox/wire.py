"""Keeps stdin and stdout for the protocol, out of reach of `print`, `input`, C libraries and child processes.

The SDK's own transport does this only while it serves, and cannot be stopped while it waits for a line.
"""

import asyncio
import io
import os
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager

from mcp.os.win32.utilities import rebind_std_handle_to_fd

from mcp_desk.toolbox.context import call_apart


def take() -> tuple[int, int]:
    """The real stdin and stdout. From now on, others read nothing and write to stderr."""
    taken = os.dup(0), os.dup(1)
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        _point(nothing.fileno(), 2)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")
    return taken


@contextmanager
def kept_clean() -> Iterator[None]:
    """For files that are imported before serving starts."""
    sys.stdout.flush()
    taken = take()
    try:
        yield
    finally:
        sys.stdout.flush()
        _point(*taken)
        for descriptor in taken:
            os.close(descriptor)


async def lines(descriptor: int) -> AsyncIterator[str]:
    stream = open(descriptor, "rb", closefd=False)  # noqa: SIM115 (closing would wait for the thread that reads)
    while line := await asyncio.wrap_future(call_apart(stream.readline)):
        yield line.decode(errors="replace")


def _point(stdin: int, stdout: int) -> None:
    for descriptor, target in enumerate((stdin, stdout)):
        os.dup2(target, descriptor)
        if sys.platform == "win32":
            rebind_std_handle_to_fd(descriptor)
