"""`mcp-desk check`: findings, what the tools cost, and what has changed. It calls no tool."""

import time
from argparse import ArgumentParser, Namespace
from dataclasses import replace

lazy from mcp_desk.base.errors import UsageError
lazy from mcp_desk.base.wording import count, moment, one_line
lazy from mcp_desk.check import cost
lazy from mcp_desk.check.definitions import Change, Definitions
lazy from mcp_desk.check.documentation import markdown
lazy from mcp_desk.check.invisible import spelled_out
lazy from mcp_desk.check.report import check
lazy from mcp_desk.cli.common import findings
lazy from mcp_desk.cli.common.running import with_server
lazy from mcp_desk.cli.common.target import server_arguments
lazy from mcp_desk.cli.output import say, show, show_json, show_table
lazy from mcp_desk.client.connection import Connection
lazy from mcp_desk.client.memory import launch_of
lazy from mcp_desk.client.offers import Listing
lazy from mcp_desk.desk import Desk
lazy from mcp_desk.servers.server import Server

_COSTLIEST, _MOST_CHANGES = 5, 30


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="SERVER", nargs="?", help="the same as --server")
    parser.add_argument("--docs", action="store_true", help="print the tools as Markdown instead")
    parser.add_argument("--accept", action="store_true", help="compare with today's tools from now on")
    server_arguments(parser)


def run(desk: Desk, options: Namespace) -> int:
    if options.name and options.server:
        raise UsageError("Name one server: give SERVER or --server NAME, not both.")
    if options.docs and (options.json or options.accept):
        raise UsageError("--docs prints Markdown only. Run it without --json and --accept.")
    options.server = options.server or options.name
    listed: list[tuple[Server, Listing]] = []

    async def work(connection: Connection) -> int:
        listing = await connection.catalog.load("tools")
        connection.catalog.remember(listing)
        listed.append((connection.server, listing))
        return 0

    began = time.time()
    if stopped := with_server(desk, options, work):
        return stopped
    return _document(desk, options, *listed[0]) if options.docs else _report(desk, options, *listed[0], began)


def _document(desk: Desk, options: Namespace, server: Server, listing: Listing) -> int:
    if listing.problem:
        say(listing.problem)
        return 1
    show(markdown(server, listing.masked(), desk.suites.examples(server.name) if options.server else {}).rstrip("\n"))
    return 0


def _report(desk: Desk, options: Namespace, server: Server, listing: Listing, began: float) -> int:
    tools = listing.masked()
    hosts = desk.hosts.registered_in(server.name) if options.server else ()
    found = check(server, tools, desk.traffic, hosts, listing.problem)
    costs = dict(sorted(cost.of_tools(tools).items(), key=lambda pair: -pair[1]))
    # A typed command's name is a guess, and may be that of another server.
    definitions = desk.definitions if options.server else Definitions(desk.dirs.data / "remembered")
    subject = server if options.server else replace(server, name=launch_of(server))
    changes: list[Change] = []
    if not listing.problem:
        definitions.meet(subject, tools)
        changes = definitions.changes(subject, tools)
    since = definitions.since(subject)
    if accepted := options.accept and not listing.problem:
        definitions.accept(subject, tools)
    if options.json:
        show_json(
            {
                "findings": [finding.to_json() for finding in found],
                "tokens": {"total": sum(costs.values()), "tools": costs},
                "since": since,
                "changes": [change.to_json() for change in changes],
            }
        )
        return int(any(finding.severity == "error" for finding in found))
    code = findings.show(found, False)
    _show_costs(costs)
    if since and since >= began:
        show("\nIts tools are now remembered, and later checks show what has changed.")
    elif since and not listing.problem:
        _show_changes(changes, since, accepted)
    return code


def _show_costs(costs: dict[str, int]) -> None:
    if not costs:
        show("\nIt lists no tools, so none were checked.")
        return
    show(f"\nAbout {count(sum(costs.values()), 'token')} of context for {count(len(costs), 'tool')}.")
    costliest = list(costs.items())[:_COSTLIEST]
    show_table([(f"{tokens:>8,}", spelled_out(one_line(name))) for name, tokens in costliest])


def _show_changes(changes: list[Change], since: float, accepted: bool) -> None:
    show(f"\n{count(len(changes), 'tool') if changes else 'No tool'} changed since {moment(since)}.")
    for change in changes[:_MOST_CHANGES]:
        show(f"  {spelled_out(one_line(change.tool))}: {change.kind}{', breaking' * change.breaking}")
        if change.kind == "changed":
            lines = [*change.summary, *(change.diff.split("\n")[2:] if change.description_changed else ())]
            show("\n".join(f"    {line}" for line in lines))
    if len(changes) > _MOST_CHANGES:
        show(f"  And {len(changes) - _MOST_CHANGES:,} more. --json has them all.")
    if changes:
        show("These changes are now accepted." if accepted else "They are shown until you run this with --accept.")
