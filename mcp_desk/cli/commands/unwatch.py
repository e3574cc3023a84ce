"""`mcp-desk unwatch`."""

from argparse import ArgumentParser, Namespace

lazy from mcp_desk.cli.common import plans
lazy from mcp_desk.desk import Desk


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("names", metavar="NAME", nargs="+", help="a server that is watched in the host")
    plans.place_arguments(parser)
    plans.plain_argument(parser)


def run(desk: Desk, options: Namespace) -> int:
    places, names = plans.chosen_places(desk, options), list(dict.fromkeys(options.names))
    return plans.carry_out(desk, desk.hosts.plan.watching.unwatch(names, places), options)
