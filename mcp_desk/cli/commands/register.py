"""`mcp-desk register`, and what the commands that change hosts' files share."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from mcp_desk.base.errors import FileError
from mcp_desk.cli.output import say, show
from mcp_desk.desk import Desk
from mcp_desk.hosts.config import Place
from mcp_desk.hosts.plan import Plan
from mcp_desk.hosts.table import HOSTS
from mcp_desk.servers.launch import at_home


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a server that `list` shows")
    parser.add_argument("--host", metavar="ID", required=True, help=", ".join(host.id for host in HOSTS))
    parser.add_argument("--project", metavar="DIR", help="use this project's file, not the user's")
    plan_arguments(parser)


def run(desk: Desk, options: Namespace) -> int:
    place = chosen_place(desk, options)
    # A broken file is the likelier reason for a name that is not found, and the one to report.
    if fault := desk.hosts.files.read(place).fault:
        raise fault
    return carry_out(desk, desk.hosts.plan.register([desk.server(options.name)], [place]), options)


def plan_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="print the diff and write nothing")
    parser.add_argument("--replace", action="store_true", help="overwrite a different entry of the same name")
    parser.add_argument("--repair", action="store_true", help="remove comments that the host cannot read")


def chosen_place(desk: Desk, options: Namespace) -> Place:
    project = None
    if options.project is not None:
        project = Path(os.path.normpath(Path(at_home(options.project, desk.dirs)).absolute()))
    return desk.hosts.files.place(options.host, project)


def carry_out(desk: Desk, plan: Plan, options: Namespace) -> int:
    unanswered = [ask for ask in plan.asks if ask.kind != "caveat" and not getattr(options, ask.kind)]
    refusal = " ".join(f"{ask.message} Add --{ask.kind} to go ahead." for ask in unanswered)
    if refusal and not options.dry_run:
        raise FileError(f"{refusal} Nothing was changed.", plan.diff)
    for ask in plan.asks:
        if ask.kind == "caveat":
            say(f"Warning: {ask.message}")
    if not options.dry_run:
        say(desk.hosts.apply(plan).message)
        return 0
    if diff := plan.diff:
        show(diff)
    say(f"{refusal if plan.edits else plan.summary} This was a dry run: nothing was written.".strip())
    return 0
