"""`mcp-desk unwatch`."""

from argparse import ArgumentParser, Namespace

from mcp_desk.cli.commands import register
from mcp_desk.desk import Desk


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("names", metavar="NAME", nargs="+", help="a server that is watched in the host")
    register.place_arguments(parser)
    register.plain_argument(parser)


def run(desk: Desk, options: Namespace) -> int:
    places, names = register.chosen_places(desk, options), list(dict.fromkeys(options.names))
    return register.carry_out(desk, desk.hosts.plan.watching.unwatch(names, places), options)
