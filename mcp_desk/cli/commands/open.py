from argparse import ArgumentParser, Namespace
from dataclasses import replace
from itertools import count
from pathlib import Path

from mcp_desk.base.errors import UsageError
from mcp_desk.desk import Desk
from mcp_desk.servers.server import Server


def arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(command=[])
    parser.add_argument("name", metavar="NAME", nargs="?", help="a server that `mcp-desk list` shows")
    parser.add_argument("--server", metavar="NAME", help="the same")
    parser.epilog = "In place of NAME, end with -- COMMAND ARG... to add that server to the library and open it."


def run(desk: Desk, options: Namespace) -> int:
    if sum(map(bool, (options.name, options.server, options.command))) > 1:
        raise UsageError("Name one server: give its NAME, or end with -- COMMAND ARG...")
    name = options.name or options.server
    server = desk.server(name) if name else _added(desk, *options.command) if options.command else None
    code: int = options.open_window(desk, server)
    return code


def _added(desk: Desk, command: str, *args: str) -> Server:
    from mcp_desk.servers.commandline import suggest_name

    known, stem = desk.servers(), suggest_name(command, args)
    wanted = Server(stem, command, args, cwd=str(Path.cwd()))
    candidates = (replace(wanted, name=f"{stem}-{number}" if number > 1 else stem) for number in count(1))
    server = next(each for each in candidates if known.get(each.name, each) == each)
    if server.name not in known:
        desk.save(server)
    return server
