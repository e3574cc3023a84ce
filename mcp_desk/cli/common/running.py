"""Running a command's server for the length of the command, and stopping it."""

import asyncio
import signal
import sys
from argparse import Namespace
from collections.abc import Awaitable, Callable
from dataclasses import replace

from mcp_desk.cli.common.target import chosen_server
lazy from mcp_desk.cli.common.questions import answer_on_terminal
lazy from mcp_desk.client.connection import Connection
lazy from mcp_desk.client.errors import Disconnected
lazy from mcp_desk.desk import Desk


def with_server(desk: Desk, options: Namespace, work: Callable[[Connection], Awaitable[int]]) -> int:
    server = chosen_server(desk, options)
    if limit := options.timeout:
        server = replace(server, options=replace(server.options, start_limit=limit, call_limit=limit))
    connection = desk.connect(server)
    # Some servers ask for the roots a moment after connecting, and would wait for the answer instead of exiting.
    connection.declares_roots = bool(connection.server.options.roots)
    try:
        return asyncio.run(_run(connection, work))
    except asyncio.CancelledError:
        return 128 + signal.SIGTERM


def cancel_on_signals() -> None:
    """So that the current task stops its server when CI cancels a job, or the terminal closes."""
    if sys.platform != "win32" and (task := asyncio.current_task()):
        for number in (signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)


async def _run(connection: Connection, work: Callable[[Connection], Awaitable[int]]) -> int:
    cancel_on_signals()
    answer_on_terminal(connection)
    connection.start()
    try:
        await connection.session()
        return await work(connection)
    except Disconnected:
        raise await connection.why_lost() from None
    finally:
        await connection.stop()
