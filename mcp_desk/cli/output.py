"""Data goes to stdout and messages to stderr. Nothing that a server or a file said can steer the terminal."""

import os
import sys
from collections.abc import Sequence
from unicodedata import east_asian_width
lazy from getpass import getpass

from mcp_desk.base import exact_json
from mcp_desk.base.errors import UsageError
from mcp_desk.base.exact_json import Json
from mcp_desk.base.wording import printable, printable_json

_unwritten: list[OSError] = []
"""What `say` met when it flushed. Python may drop that data, so a later flush would succeed."""


def say(message: str) -> None:
    if sys.stdout:  # in a log that takes both streams, a message must not overtake the data that it is about
        try:
            sys.stdout.flush()
        except OSError as error:
            _unwritten[:] = [error]
    print(printable(message), file=sys.stderr, flush=True)


def show(text: str) -> None:
    print(printable(text))


def show_json(value: Json) -> None:
    print(printable_json(exact_json.dumps(value, indent=2)))


def finish_output() -> None:
    """Raises `OSError` if any of the data could not be written."""
    sys.stdout.flush()
    if _unwritten:
        raise _unwritten.pop()


def discard_output() -> None:
    """After a write has failed, or Python would fail at it again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def show_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(_columns, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        show("  ".join(cell + " " * (width - _columns(cell)) for cell, width in zip(row, widths, strict=True)).rstrip())


def _columns(text: str) -> int:
    return len(text) + (0 if text.isascii() else sum(east_asian_width(letter) in "WF" for letter in text))


def read_secret(name: str) -> str:
    """From a prompt that does not echo, or else from stdin: an argument would end up in the shell's history."""
    try:  # as bytes, since Windows would read a pipe in its code page
        secret = (
            getpass(f"{name}: ")
            if sys.stdin.isatty()
            else sys.stdin.buffer.readline().decode("utf-8-sig").rstrip("\r\n")
        )
    except EOFError:  # Ctrl+D at the prompt
        secret = ""
    except UnicodeError:
        raise UsageError("What was piped in is not UTF-8 text. Pipe it as UTF-8, or type it at the prompt.") from None
    if not secret:
        raise UsageError(f"{name} is empty. Type it at the prompt, or pipe it in.")
    return secret
