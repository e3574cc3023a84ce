"""`mcp-desk unregister`."""

from argparse import ArgumentParser, Namespace

from mcp_desk.cli.commands import register
from mcp_desk.desk import Desk


def arguments(parser: ArgumentParser) -> None:
    register.arguments(parser)


def run(desk: Desk, options: Namespace) -> int:
    plan = desk.hosts.plan.unregister(options.name, [register.chosen_place(desk, options)])
    if not plan.edits and options.project is None:
        desk.server(options.name)  # unregistering twice is harmless, but a misspelt name is a mistake
    return register.carry_out(desk, plan, options)
