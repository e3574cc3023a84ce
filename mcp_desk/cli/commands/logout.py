"""`mcp-desk logout`. A client secret is a setting, and stays."""

import asyncio
from argparse import ArgumentParser, Namespace

lazy from mcp_desk.cli.commands.login import NAME_HELP, sign_in_of
lazy from mcp_desk.cli.output import say
lazy from mcp_desk.desk import Desk


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help=NAME_HELP)


def run(desk: Desk, options: Namespace) -> int:
    say(asyncio.run(sign_in_of(desk, options.name).sign_out()))
    return 0
