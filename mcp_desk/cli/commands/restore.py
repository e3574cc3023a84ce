"""`mcp-desk restore`."""

from argparse import ArgumentParser, Namespace

lazy from mcp_desk.cli.common.plans import carry_out, plan_arguments
lazy from mcp_desk.cli.output import say
lazy from mcp_desk.desk import Desk


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--host", metavar="ID", help="only this host")
    plan_arguments(parser)


def run(desk: Desk, options: Namespace) -> int:
    files = desk.hosts.files
    places = [files.place(options.host)] if options.host else files.places()
    faults = [fault for config in map(files.read, places) if (fault := config.fault)]
    plan = desk.hosts.mend.restore(places)
    code = carry_out(desk, plan, options) if plan.edits or not faults else 0
    for fault in faults:  # what it has lost cannot be told until it is mended
        say(fault.message)
    return faults[0].exit_code if faults else code
