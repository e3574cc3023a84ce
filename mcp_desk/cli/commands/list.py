"""`mcp-desk list`. Its output gets pasted into chats and bug reports, so it holds no secret."""

from argparse import ArgumentParser, Namespace

lazy from mcp_desk.base.exact_json import JsonObject
lazy from mcp_desk.base.wording import one_line
lazy from mcp_desk.cli.output import say, show_json, show_table
lazy from mcp_desk.desk import Desk
lazy from mcp_desk.hosts.cell import Cell
lazy from mcp_desk.hosts.config import Config
lazy from mcp_desk.servers.commandline import join
lazy from mcp_desk.servers.secrets import secrets_of
lazy from mcp_desk.servers.server import Server
lazy from mcp_desk.traffic.redact import Redactor


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print an array with an object for each server")


def run(desk: Desk, options: Namespace) -> int:
    inherited = secrets_of(Server(""), desk.dirs.env)  # a shell may have put one of these in an argument
    configs = desk.hosts.files.configs()
    servers = [_described(server, desk, configs, inherited) for server in desk.servers().values()]
    if options.json:
        show_json(servers)
    elif servers:
        show_table([("NAME", "SOURCE", "HOSTS", "COMMAND"), *(_row(server, desk) for server in servers)])
    else:
        say("There are no servers yet. Add one, as in: mcp-desk add time -- uvx mcp-server-time")
    for fault in desk.hosts.faults():
        say(f"Warning: {fault.message}")
    return 0


def _described(server: Server, desk: Desk, configs: list[Config], inherited: frozenset[str]) -> JsonObject:
    masked = Redactor(secrets_of(server, {}) | inherited).text
    states = {each.place.host.id: Cell.of(server, each).state for each in configs if server.name in each.entries}
    return {
        "name": server.name,
        "source": "library" if server.name in desk.library.servers() else "host",
        "hosts": list(states),
        "states": states,
        "watched": [each.place.host.id for each in configs if (entry := each.entry(server.name)) and entry.watched],
        "transport": server.transport,
        "command": masked(server.command),
        "args": [masked(arg) for arg in server.args],
        "cwd": masked(server.cwd),
        "env": list(server.env),
        "url": masked(server.url),
        "headers": list(server.headers),
    }


def _row(server: JsonObject, desk: Desk) -> list[str]:
    target = server["url"] or join([server["command"], *server["args"]], desk.dirs.system)
    usual = dict.fromkeys(server["watched"], " (watched)")
    hosts = [
        host + (usual.get(host, "") if state == "registered" else f" ({state})")
        for host, state in server["states"].items()
    ]
    cells = (server["name"], server["source"], ", ".join(hosts) or "-", target)
    return [one_line(cell, most=1000) for cell in cells]
