"""`mcp-desk unregister`."""

from argparse import ArgumentParser, Namespace

from mcp_desk.cli.commands import register
from mcp_desk.desk import Desk


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("names", metavar="NAME", nargs="+", help="a server that `list` shows")
    register.place_arguments(parser)


def run(desk: Desk, options: Namespace) -> int:
    places, names = register.chosen_places(desk, options), dict.fromkeys(options.names)
    for name in names:
        if not desk.hosts.plan.unregister(name, places).edits and options.project is None:
            desk.server(name)  # unregistering twice is harmless, but a misspelt name is a mistake
    return max([register.carry_out(desk, desk.hosts.plan.unregister(name, places), options) for name in names])
