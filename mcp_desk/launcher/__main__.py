"""The `mcp-desk-run` program. The server is started first, and the rest is imported while it gets ready."""

import os
import signal
import sys
from contextlib import redirect_stderr, suppress
from queue import SimpleQueue
from typing import NoReturn

from mcp_desk.base.errors import DeskError
from mcp_desk.launcher.command import PROGRAM, USAGE, parse
from mcp_desk.launcher.pipes import STDERR, write_all
from mcp_desk.launcher.starter import Starter
lazy from mcp_desk.launcher.keeper import Keeper
lazy from mcp_desk.launcher.recording import Recording

_PASSED_ON = ("SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2")


def main() -> None:
    if sys.argv[1:] in (["-h"], ["--help"]):
        print(f"{USAGE}\n\nRuns an MCP server for a host, and records their traffic for MCP Desk.")
        return
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # any signal ends a launcher that waits for the keychain
    try:
        starter = Starter(parse(sys.argv[1:]))
        try:
            family = starter.start()
        except DeskError as error:
            Recording(starter).close(error.message, failed=True)
            raise
    except DeskError as error:
        write_all(STDERR, f"{PROGRAM}: {error.message}\n{error.detail}".strip().encode(errors="replace") + b"\n")
        _exit(error.exit_code)
    wakings: SimpleQueue[int] = SimpleQueue()
    for name in _PASSED_ON:
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda number, _: wakings.put(number))
    with redirect_stderr(None):  # it is the server's, and `logging` would write there
        code = Keeper(starter, family, wakings).run()
    _exit(code)


def _exit(code: int) -> NoReturn:
    """End as the server did, and at once: a thread may still be waiting for the host's input."""
    if sys.platform != "win32" and code < 0:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # the crash was the server's
        with suppress(OSError):  # SIGKILL has no handler to take off
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
        code = 128 - code
    os._exit(code - 2**32 if code >= 2**31 else code)  # Windows reports it unsigned, and takes it signed


if __name__ == "__main__":
    main()
