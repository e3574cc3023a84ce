"""The SERVER that a command talks to, and the options that name it."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from mcp_desk.base.errors import UsageError
from mcp_desk.servers.server import LONGEST_LIMIT, Server
lazy from mcp_desk.desk import Desk
lazy from mcp_desk.servers.naming import suggest_name


def choice_arguments(parser: ArgumentParser) -> None:
    """The three ways to name a server."""
    parser.set_defaults(command=[])
    parser.add_argument("--server", metavar="NAME", help="a server that `mcp-desk list` shows")
    address_arguments(parser)


def server_arguments(parser: ArgumentParser) -> None:
    choice_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print what the server sent, as JSON")
    parser.add_argument("--timeout", metavar="S", type=_seconds, help="give up after this many seconds of silence")
    parser.epilog = (
        "In place of --server or --url, end with -- COMMAND ARG... to start any server in the current folder."
    )


def address_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--url", help="the address of a remote server")
    parser.add_argument("--header", metavar="'NAME: VALUE'", action="append", default=[], help="with --url; repeatable")
    parser.add_argument("--transport", choices=("http", "sse"), help="with --url; found out if it is not given")


def typed_server(options: Namespace) -> Server | None:
    """The server that --url or a trailing command describes."""
    if options.url is not None:
        name, headers = suggest_name(options.url, ()), dict(map(_header, options.header))
        server = Server(name, transport=options.transport or "http", url=options.url, headers=headers)
        server.check()
        return server
    if options.header or options.transport:
        raise UsageError("--header and --transport go with --url URL.")
    if not options.command:
        return None
    command, *args = options.command
    return Server(suggest_name(command, args), command, tuple(args), cwd=str(Path.cwd()))


def chosen_server(desk: Desk, options: Namespace) -> Server:
    if sum(map(bool, (options.server, options.url, options.command))) != 1:
        raise UsageError("Name one server: give --server NAME or --url URL, or end with -- COMMAND ARG...")
    return typed_server(options) or desk.server(options.server)


def _header(text: str) -> tuple[str, str]:
    if not (found := re.fullmatch(r"\s*([^\s:=]+)\s*[:=](.*)", text, re.DOTALL)):
        raise UsageError("Write a header as its name, a colon and its value: --header 'X-Api-Key: abc123'.")
    return found[1], found[2].strip()


def _seconds(text: str) -> float:
    try:
        if 0 < (seconds := float(text)) <= LONGEST_LIMIT:
            return seconds
    except ValueError:
        pass
    raise ArgumentTypeError(f"“{text}” is not a number of seconds above 0, such as 30 or 2.5")
