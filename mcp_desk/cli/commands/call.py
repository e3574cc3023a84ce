from argparse import ArgumentParser, Namespace

lazy from mcp_desk.cli.common.offers import use_named, value_arguments
lazy from mcp_desk.desk import Desk


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="TOOL")
    value_arguments(parser)


def run(desk: Desk, options: Namespace) -> int:
    return use_named(desk, options, "tools")
