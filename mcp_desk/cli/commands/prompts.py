from argparse import Namespace

from mcp_desk.cli.common.target import server_arguments
lazy from mcp_desk.cli.common.offers import show_shelf
lazy from mcp_desk.desk import Desk

arguments = server_arguments


def run(desk: Desk, options: Namespace) -> int:
    return show_shelf(desk, options, "prompts")
