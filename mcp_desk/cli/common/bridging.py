"""The bridge on this process's stdin and stdout."""

import asyncio
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

from mcp_desk.cli.common.questions import print_address
from mcp_desk.cli.output import say
from mcp_desk.client.oauth.sign_in import SignIn
from mcp_desk.client.protocol import sdk
from mcp_desk.desk import Desk
from mcp_desk.launcher.family import MAX_MESSAGE
from mcp_desk.launcher.pipes import LineTooLong, read_lines
from mcp_desk.servers.secrets import secrets_of
from mcp_desk.servers.server import Server
from mcp_desk.traffic.redact import Redactor
from mcp_desk.traffic.run import Run
lazy from mcp_desk.client.bridge.bridge import Bridge

_LAST_REPLIES = 10
"""Seconds to wait for them once the host's input has ended."""


def serve(desk: Desk, server: Server, *, record: bool) -> None:
    sign_in = SignIn(server, desk.dirs, Redactor(secrets_of(server, desk.dirs.env)))
    print_address(sign_in)
    new_run = desk.traffic.open_run if record else partial(Run, queue=lambda _: None)
    asyncio.run(_serve(sign_in, lambda: new_run(server.name, "Bridge", sign_in.redactor), *_take_stdio()))


def _take_stdio() -> tuple[IO[bytes], IO[bytes]]:
    """For the protocol alone. Whatever a library or a child prints goes to stderr, and they read nothing."""
    ours = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return ours


async def _serve(sign_in: SignIn, open_run: Callable[[], Run], stdin: IO[bytes], stdout: IO[bytes]) -> None:
    await sdk.loaded(remote=True)

    def write(line: bytes) -> None:
        """It waits for the host, so that a flood stays with the server and not in our memory."""
        try:
            stdout.write(line)
            stdout.flush()
        except OSError:
            stop()

    def stop() -> None:
        if not serving.cancelling():
            serving.cancel()

    def read() -> None:
        with suppress(RuntimeError):  # the loop has closed
            try:
                for lines in read_lines(stdin, MAX_MESSAGE, cut=False):
                    for line in lines:
                        loop.call_soon_threadsafe(bridge.take, line)
            except LineTooLong:
                say(f"The host sent a message over the limit of {MAX_MESSAGE // 2**20} MiB.")
            finally:
                loop.call_soon_threadsafe(finish, loop.time() + _LAST_REPLIES)

    def finish(deadline: float) -> None:
        if bridge.busy and loop.time() < deadline:
            loop.call_later(0.02, finish, deadline)
        else:
            stop()

    loop, bridge = asyncio.get_running_loop(), Bridge(sign_in, open_run, write)
    bridge.troubled.listen(say)
    serving = asyncio.create_task(bridge.serve())
    if sys.platform != "win32":
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            loop.add_signal_handler(number, stop)
    threading.Thread(target=read, daemon=True).start()
    with suppress(asyncio.CancelledError):
        await serving
    with suppress(OSError):
        stdout.close()
