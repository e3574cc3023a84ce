"""Reads the command line, runs one command, and turns its failure into a message and an exit code."""

import argparse
import io
import os
import sys
from collections.abc import Callable
from importlib import import_module

from mcp_desk import __version__
from mcp_desk.cli.commands import COMMANDS


def run(argv: list[str], open_window: Callable[..., int]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    name, *rest = argv or ["open"]
    if name not in COMMANDS:
        _overview().parse_args([name])  # prints the help, the version or the mistake, and exits
    command = import_module(f"mcp_desk.cli.commands.{name}")
    parser = argparse.ArgumentParser(prog=f"mcp-desk {name}", description=f"{COMMANDS[name]}.", allow_abbrev=False)
    command.arguments(parser)
    # What follows "--" is a server's own command line, and none of ours. A command that takes one says so with
    # `parser.set_defaults(command=[])`.
    cut = rest.index("--") if "--" in rest and parser.get_default("command") is not None else len(rest)
    given = argparse.Namespace(command=rest[cut + 1 :], open_window=open_window)
    options = parser.parse_intermixed_args(rest[:cut], given)

    from mcp_desk.base.dirs import Dirs
    from mcp_desk.base.errors import DeskError, FileError
    from mcp_desk.cli.output import say
    from mcp_desk.desk import Desk

    try:
        with Desk(Dirs.of_this_machine()) as desk:
            code: int = command.run(desk, options)
            sys.stdout.flush()
            return code
    except DeskError as error:
        say(f"{error.message}\n{error.detail}".rstrip())
        return error.exit_code
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as in `mcp-desk logs | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:  # such as a full disk behind stdout, or a current folder that was deleted
        say(f"The system refused: {error}. Check the current folder, its permissions and the free disk space.")
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FileError.exit_code


def _overview() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mcp-desk",
        description="Try, watch and register MCP servers. With no command, open the window.",
        epilog="Exit codes: 0 done; 1 the tool, check or test reported a failure; 2 wrong usage or arguments; "
        "3 the server did not start, died or timed out; 4 a file was left unwritten.",
    )
    parser.add_argument("--version", action="version", version=f"MCP Desk {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser
