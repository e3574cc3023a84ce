"""`mcp-desk watch`."""

from argparse import ArgumentParser, Namespace

lazy from mcp_desk.base.errors import UsageError
lazy from mcp_desk.cli.common import plans
lazy from mcp_desk.desk import Desk


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("names", metavar="NAME", nargs="*", help="a server that is registered in the host")
    plans.place_arguments(parser)
    parser.add_argument(
        "--move-secrets",
        action="store_true",
        help="move plain secrets to the keychain; with no NAME, all of the file's",
    )
    parser.set_defaults(launcher=True)  # it is what this command asks for


def run(desk: Desk, options: Namespace) -> int:
    if not options.names and not options.move_secrets:
        raise UsageError("Name the servers to watch, or give --move-secrets to move all of a file’s secrets.")
    places, names = plans.chosen_places(desk, options), list(dict.fromkeys(options.names))
    watching = desk.hosts.plan.watching
    plan = watching.watch(names, places, move=options.move_secrets) if names else watching.move_secrets([], places)
    return plans.carry_out(desk, plan, options)
