"""Reads the command line, runs one command, and turns its failure into a message and an exit code."""

import argparse
import atexit
import gc
import io
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import NoReturn
lazy import logging
lazy from difflib import get_close_matches

from mcp_desk import __version__
from mcp_desk.cli.commands import COMMANDS, GROUPS
lazy from mcp_desk.base.dirs import Dirs
lazy from mcp_desk.base.errors import DeskError, FileError
lazy from mcp_desk.cli.output import discard_output, finish_output, say
lazy from mcp_desk.desk import Desk

BUNDLES = (".mcpb", ".dxt")
"""The system starts us with only the path of a file of these kinds."""
OWN_FAULT = 70
_EXIT_CODES = """exit codes:
  0   done
  1   the tool, check or test reported a failure
  2   wrong usage or arguments
  3   the server did not start, died or timed out
  4   a file was left unwritten
  70  a fault of MCP Desk's own"""
_WIDTH = 78
# Colours and the terminal's width would add a quarter to the time of a short command.
_Parser = partial(argparse.ArgumentParser, color=False, formatter_class=partial(argparse.HelpFormatter, width=_WIDTH))


def run(argv: list[str], open_window: Callable[..., int]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    name, *rest = argv or ["open"]
    if name.lower().endswith(BUNDLES):
        name, rest = "open", argv
    if name not in COMMANDS:
        _not_a_command(name)
    brief = name not in ("open", "serve")
    if brief:
        _collect_less()
    parser = parser_of(name)
    # What follows "--" is a server's own command line, and none of ours. A command that takes one says so with
    # `parser.set_defaults(command=[])`.
    cut = rest.index("--") if "--" in rest and parser.get_default("command") is not None else len(rest)
    given = argparse.Namespace(command=rest[cut + 1 :], open_window=open_window)
    options = parser.parse_intermixed_args(rest[:cut], given)

    desk = Desk(Dirs.of_this_machine())
    if brief:  # the window has its banner, and a toolbox's errors are for its author to read
        _report_faults(desk)
        _keep_warnings()
        desk.faults.catch()
    try:
        with desk:
            code: int = import_module(f"mcp_desk.cli.commands.{name}").run(desk, options)
            finish_output()
            return code
    except DeskError as error:
        say(f"{error.message}\n{error.detail}".rstrip())
        return error.exit_code
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as in `mcp-desk logs | head`
        discard_output()
        return 0
    except OSError as error:  # such as a full disk behind stdout, or a current folder that was deleted
        say(f"The system refused: {error}. Check the current folder, its permissions and the free disk space.")
        discard_output()
        return FileError.exit_code
    except Exception as error:
        if not brief:
            _report_faults(desk)
        desk.faults.note(f"mcp-desk {name}", error)
        return OWN_FAULT


def parser_of(name: str) -> argparse.ArgumentParser:
    parser = _Parser(prog=f"mcp-desk {name}", description=f"{COMMANDS[name]}.", allow_abbrev=False)
    import_module(f"mcp_desk.cli.commands.{name}").arguments(parser)
    return parser


def _collect_less() -> None:
    """Most of a command is imports, which make many objects and no garbage."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # or Python goes through them all several times on its way out


def _report_faults(desk: Desk) -> None:
    def tell(kind: str) -> None:
        log = desk.faults
        where = f"It could not be logged:{log.unwritten}" if log.unwritten else f"It is logged in {log.path}. "
        say(f"MCP Desk met an unexpected error ({kind}). {where}`mcp-desk diagnostics` prints what a report needs.")

    desk.faults.happened.listen(tell)


def _keep_warnings() -> None:
    """Python prints them only while no handler is installed."""
    handler = logging.StreamHandler()
    handler.addFilter(lambda record: record.levelno == logging.WARNING)
    logging.getLogger().addHandler(handler)


def overview() -> argparse.ArgumentParser:
    groups = [
        "\n".join([f"{title}:", *(f"  {name:<13}{summary}" for name, summary in commands.items())])
        for title, commands in GROUPS.items()
    ]
    about = "Try, watch and register MCP servers. With no command, open the window.\nEach command has its own --help."
    parser = _Parser(
        prog="mcp-desk",
        usage="%(prog)s [COMMAND] [options]",
        description="\n\n".join([about, *groups]),
        epilog=_EXIT_CODES,
        formatter_class=partial(argparse.RawDescriptionHelpFormatter, width=_WIDTH),
    )
    parser.add_argument("--version", action="version", version=f"MCP Desk {__version__}")
    return parser


def _not_a_command(word: str) -> NoReturn:
    parser = overview()
    parser.parse_known_args([word])  # prints the help or the version, and exits
    close = get_close_matches(word, COMMANDS, 1)
    parser.error(f"There is no command {word!r}. " + (f"Did you mean {close[0]}?" if close else "--help lists them."))
