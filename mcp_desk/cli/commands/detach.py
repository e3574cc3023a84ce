"""`mcp-desk detach`."""

from argparse import ArgumentParser, Namespace

lazy from mcp_desk.base.errors import FileError
lazy from mcp_desk.cli.common.plans import carry_out, plain_argument, plan_arguments
lazy from mcp_desk.cli.output import say
lazy from mcp_desk.desk import Desk
lazy from mcp_desk.hosts.changes.detaching import WRITE_SECRETS


def arguments(parser: ArgumentParser) -> None:
    plan_arguments(parser)
    plain_argument(parser)
    parser.epilog = "It covers each host's file for the user, and the projects that MCP Desk has opened or changed."


def run(desk: Desk, options: Namespace) -> int:
    detaching = desk.hosts.plan.detaching
    plan = detaching.detach(plain=options.plain_secrets)
    for ask in plan.asks:
        if ask.kind == "plain-secrets":
            say(f"Warning: {ask.message}")
    code = carry_out(desk, plan, options)
    if plan.edits and not options.dry_run:
        say("`mcp-desk undo` takes this back.")
    if left := WRITE_SECRETS in plan.offers:
        say(
            "`mcp-desk detach --plain-secrets` also detaches those with secrets, by writing them into the hosts’ files."
        )
    for line in detaching.remains():
        say(line)
    return FileError.exit_code if left and not options.dry_run else code
