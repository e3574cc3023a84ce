"""`mcp-desk unregister`."""

from argparse import ArgumentParser, Namespace

lazy from mcp_desk.cli.common import plans
lazy from mcp_desk.desk import Desk


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("names", metavar="NAME", nargs="+", help="a server that `list` shows")
    plans.place_arguments(parser)


def run(desk: Desk, options: Namespace) -> int:
    places, names = plans.chosen_places(desk, options), list(dict.fromkeys(options.names))
    plan = desk.hosts.plan.unregister(names, places)
    for name in names:
        if not any(name in edit.names for edit in plan.edits) and options.project is None:
            desk.server(name)  # unregistering twice is harmless, but a misspelt name is a mistake
    return plans.carry_out(desk, plan, options)
