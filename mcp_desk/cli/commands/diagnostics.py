"""`mcp-desk diagnostics`."""

from argparse import ArgumentParser, Namespace

lazy from mcp_desk.cli.output import show
lazy from mcp_desk.desk import Desk
lazy from mcp_desk.diagnostics import diagnostics


def arguments(parser: ArgumentParser) -> None:
    parser.epilog = "It gives versions, counts and the latest faults, and no name, command, address or message."


def run(desk: Desk, options: Namespace) -> int:
    show(diagnostics(desk))
    return 0
