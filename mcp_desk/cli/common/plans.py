"""Choosing hosts' files and carrying out a plan for them: what the commands that change those files share."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from mcp_desk.base.errors import FileError, UsageError
from mcp_desk.cli.output import say, show
lazy from mcp_desk.desk import Desk
lazy from mcp_desk.hosts.changes.plan import Plan
lazy from mcp_desk.hosts.changes.watching import MOVE_SECRETS
lazy from mcp_desk.hosts.config import Place
lazy from mcp_desk.hosts.table import HOSTS
lazy from mcp_desk.servers.commandline import join


def place_arguments(parser: ArgumentParser) -> None:
    ids = ", ".join(host.id for host in HOSTS)
    parser.add_argument("--host", metavar="ID", action="append", required=True, help=f"once for each host: {ids}")
    parser.add_argument("--project", metavar="DIR", help="use this project's file, not the user's")
    parser.add_argument("--private", action="store_true", help="for that project, but in the user's file (Claude Code)")
    plan_arguments(parser)


def plain_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--plain-secrets", action="store_true", help="write keychain secrets into the host's file")


def plan_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="print the diff and write nothing")
    parser.add_argument("--replace", action="store_true", help="overwrite a different entry of the same name")
    parser.add_argument("--repair", action="store_true", help="remove comments that the host cannot read")
    parser.add_argument("--restart-host", action="store_true", help="quit Claude Desktop, write, and open it again")


def chosen_places(desk: Desk, options: Namespace) -> list[Place]:
    project = None if options.project is None else Path(options.project)
    files, ids = desk.hosts.files, dict.fromkeys(options.host)
    if not options.private:
        return [files.place(host_id, project) for host_id in ids]
    if not project:
        raise UsageError("--private needs --project DIR.")
    return [files.private_place(host_id, project) for host_id in ids]


def _as_options(plan: Plan) -> list[str]:
    """The reverse of `chosen_places`."""
    places = [edit.place for edit in plan.edits]
    words = [word for host in dict.fromkeys(place.host for place in places) for word in ("--host", host.id)]
    if project := places[0].project:
        words += ["--project", str(project), *([] if places[0].shared else ["--private"])]
    return words


def carry_out(desk: Desk, plan: Plan, options: Namespace) -> int:
    unanswered = [ask for ask in plan.asks if ask.kind != "caveat" and not getattr(options, ask.kind.replace("-", "_"))]
    refusal = " ".join(f"{ask.message} Add --{ask.kind} to go ahead." for ask in unanswered)
    if refusal and not options.dry_run:
        raise FileError(f"{refusal} Nothing was changed.", plan.diff)
    for ask in plan.asks:
        if ask.kind in ("caveat", "launcher") and ask not in unanswered:
            say(f"Warning: {ask.message}")
    if not options.dry_run:
        say(desk.hosts.apply(plan, restart=options.restart_host).message)
        if MOVE_SECRETS in plan.offers:
            line = join(["mcp-desk", "watch", "--move-secrets", *_as_options(plan)], desk.dirs.system)
            say(f"The file holds secrets as plain text. `{line}` takes them out.")
        return FileError.exit_code if plan.refusals else 0
    for error in plan.refusals:
        say(f"Warning: {error.message}")
    if diff := plan.diff:
        show(diff)
    say(f"{refusal if plan.edits else plan.summary} This was a dry run: nothing was written.".strip())
    return 0
