"""`mcp-desk unregister`."""

from argparse import ArgumentParser, Namespace

from mcp_desk.cli.commands import register
from mcp_desk.desk import Desk


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("names", metavar="NAME", nargs="+", help="a server that `list` shows")
    register.place_arguments(parser)


def run(desk: Desk, options: Namespace) -> int:
    places, names = register.chosen_places(desk, options), list(dict.fromkeys(options.names))
    plan = desk.hosts.plan.unregister(names, places)
    for name in names:
        if not any(name in edit.names for edit in plan.edits) and options.project is None:
            desk.server(name)  # unregistering twice is harmless, but a misspelt name is a mistake
    return register.carry_out(desk, plan, options)
