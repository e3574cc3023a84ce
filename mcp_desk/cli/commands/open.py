from argparse import ArgumentParser, Namespace
from dataclasses import replace
from itertools import count

from mcp_desk.base.errors import UsageError
from mcp_desk.cli.target import address_arguments, typed_server
from mcp_desk.desk import Desk
from mcp_desk.servers.server import Server


def arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(command=[])
    parser.add_argument("name", metavar="NAME", nargs="?", help="a server that `mcp-desk list` shows")
    parser.add_argument("--server", metavar="NAME", help="the same")
    address_arguments(parser)
    parser.epilog = "In place of NAME, give --url or end with -- COMMAND ARG... to add that server and open it."


def run(desk: Desk, options: Namespace) -> int:
    if sum(map(bool, (options.name, options.server, options.url, options.command))) > 1:
        raise UsageError("Name one server: give its NAME or --url URL, or end with -- COMMAND ARG...")
    name, typed = options.name or options.server, typed_server(options)
    server = desk.server(name) if name else _added(desk, typed) if typed else None
    code: int = options.open_window(desk, server)
    return code


def _added(desk: Desk, wanted: Server) -> Server:
    known, stem = desk.servers(), wanted.name
    candidates = (replace(wanted, name=f"{stem}-{number}" if number > 1 else stem) for number in count(1))
    server = next(each for each in candidates if known.get(each.name, each) == each)
    if server.name not in known:
        desk.save(server)
    return server
