"""`mcp-desk undo`."""

from argparse import ArgumentParser, Namespace

lazy from mcp_desk.cli.common.plans import carry_out, plan_arguments
lazy from mcp_desk.desk import Desk


def arguments(parser: ArgumentParser) -> None:
    plan_arguments(parser)


def run(desk: Desk, options: Namespace) -> int:
    return carry_out(desk, desk.hosts.plan.undo(), options)
