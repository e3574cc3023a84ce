"""`mcp-desk open`."""

import os
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

lazy from mcp_desk.base.errors import DeskError, UsageError
lazy from mcp_desk.base.names import numbered
lazy from mcp_desk.base.one_window import Request, only_window
lazy from mcp_desk.cli.common.target import choice_arguments, typed_server
lazy from mcp_desk.cli.main import BUNDLES
lazy from mcp_desk.desk import Desk
lazy from mcp_desk.servers.server import Server


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "name", metavar="NAME", nargs="?", help="a server that `mcp-desk list` shows, or a file to import"
    )
    choice_arguments(parser)
    parser.epilog = "In place of NAME, give --url or end with -- COMMAND ARG... to add that server and open it."


def run(desk: Desk, options: Namespace) -> int:
    if sum(map(bool, (options.name, options.server, options.url, options.command))) > 1:
        raise UsageError("Name one server: give its NAME or --url URL, or end with -- COMMAND ARG...")
    request = _request(desk, options)
    with only_window(desk.dirs.data, request) as ours:
        return int(options.open_window(desk, request)) if ours else 0


def _request(desk: Desk, options: Namespace) -> Request:
    if typed := typed_server(options):
        return Request(server=_added(desk, typed).name)
    if not (name := options.name or options.server):
        return Request()
    try:
        return Request(server=desk.server(name).name)
    except DeskError:
        if options.name and os.path.isfile(name):
            return Request(file=str(Path(name).absolute()))
        if options.name and name.lower().endswith(BUNDLES):
            raise UsageError(f"There is no file {name}. Check the path.") from None
        raise


def _added(desk: Desk, wanted: Server) -> Server:
    known = desk.servers()
    candidates = (replace(wanted, name=name) for name in numbered(wanted.name))
    server = next(each for each in candidates if known.get(each.name, each) == each)
    if server.name not in known:
        desk.save(server)
    return server
