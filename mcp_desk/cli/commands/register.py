"""`mcp-desk register`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

lazy from mcp_desk.base.errors import UsageError
lazy from mcp_desk.cli.common.plans import carry_out, chosen_places, place_arguments, plain_argument
lazy from mcp_desk.cli.output import say
lazy from mcp_desk.desk import Desk
lazy from mcp_desk.hosts.cell import invalid_entry
lazy from mcp_desk.hosts.entries.commands import anchored
lazy from mcp_desk.servers.server import Server


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("names", metavar="NAME", nargs="*", help="a server that `list` shows")
    parser.add_argument("--from", dest="source", metavar="ID", help="copy this host's servers: all, or those named")
    place_arguments(parser)
    plain_argument(parser)
    parser.add_argument(
        "--launcher", action="store_true", help="let a project's file name MCP Desk's launcher or bridge"
    )


def run(desk: Desk, options: Namespace) -> int:
    if not options.names and options.source is None:
        raise UsageError("Name the servers to register, or give --from ID to copy all of a host’s.")
    places, names = chosen_places(desk, options), list(dict.fromkeys(options.names))
    try:
        if options.source is None:
            servers = [_named(desk, name, places[0].project) for name in names]
        else:
            servers = _copied(desk, options.source, names)
    except UsageError:
        # A broken file is the likelier reason for a name that is not found, and the one to report.
        if fault := next(filter(None, (desk.hosts.files.read(place).fault for place in places)), None):
            raise fault from None
        raise
    return carry_out(desk, desk.hosts.plan.register(servers, places, plain=options.plain_secrets), options)


def _named(desk: Desk, name: str, project: Path | None) -> Server:
    """As in the grid, a project's own servers come after the user's."""
    for config in desk.hosts.files.configs(project) if project and name not in desk.servers() else ():
        if (entry := config.entry(name)) and entry.server:
            return anchored(entry.server, config.place)
    return desk.server(name)


def _copied(desk: Desk, host_id: str, names: list[str]) -> list[Server]:
    config, servers = desk.hosts.files.read(desk.hosts.files.place(host_id)), []
    if config.fault:
        raise config.fault
    where = f"{config.place.host.name} ({config.place.shown})"
    for name in names or config.entries:
        if not (entry := config.entries.get(name)):
            raise UsageError(f"{where} has no server named “{name}”. `mcp-desk hosts` shows the names.")
        if not entry.server:
            say(f"Warning: {invalid_entry(config.place, name, entry)} It is not copied.")
        elif entry.off and not names:
            say(f"Warning: “{name}” is switched off in {where}, so it is copied only if you name it.")
        else:
            servers.append(entry.server)
    if not servers:
        raise UsageError(f"{where} has no servers to copy.")
    return servers
