"""`mcp-desk restart`."""

from argparse import ArgumentParser, Namespace

lazy from mcp_desk.base.errors import ServerError
lazy from mcp_desk.base.wording import count
lazy from mcp_desk.cli.output import say
lazy from mcp_desk.desk import Desk
lazy from mcp_desk.launcher.running import instances, request_restart


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a watched server that a host is running")


def run(desk: Desk, options: Namespace) -> int:
    running = instances(desk.dirs)
    if not (chosen := [each for each in running if each.name == options.name]):
        others = ", ".join(sorted({each.name for each in running}))
        raise ServerError(
            f"No host is running “{options.name}” through the launcher. Watch it, then start the host again."
            + (f" Running now: {others}." if others else "")
        )
    if missed := max(0, len(chosen) - request_restart(desk.dirs, options.name)):
        raise ServerError(f"{count(missed, 'launcher')} of {len(chosen)} did not take the request. Try again.")
    say(f"Restarting {options.name} under {', '.join(sorted({each.host for each in chosen}))}.")
    return 0
