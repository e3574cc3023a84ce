"""`mcp-desk import`."""

from argparse import ArgumentParser, Namespace

lazy from mcp_desk.cli.common import pasted, proposals
lazy from mcp_desk.cli.common.adding_options import adding_arguments
lazy from mcp_desk.desk import Desk


def arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [FILE | TEXT | - | -- COMMAND [ARG...]] [options]"
    parser.epilog = "Example: mcp-desk import snippet.json --set API_KEY=abc123"
    parser.add_argument("what", nargs="?", default="-", metavar="FILE", help="or a folder, the text, or - for stdin")
    adding_arguments(parser)
    parser.set_defaults(command=[])


def run(desk: Desk, options: Namespace) -> int:
    return proposals.add(desk, pasted.proposals_in(options, desk.dirs), options)
