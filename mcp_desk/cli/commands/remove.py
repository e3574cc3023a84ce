"""`mcp-desk remove`. It leaves hosts' files alone, and says which still hold the server."""

from argparse import ArgumentParser, Namespace

lazy from mcp_desk.base.errors import UsageError
lazy from mcp_desk.base.wording import listing
lazy from mcp_desk.cli.output import say
lazy from mcp_desk.desk import Desk
lazy from mcp_desk.servers.commandline import join
lazy from mcp_desk.servers.concealing import references


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a server that `mcp-desk list` shows")


def run(desk: Desk, options: Namespace) -> int:
    server = desk.server(options.name)
    name = server.name
    hosts = desk.hosts.registered_in(name)
    lines = [join(["mcp-desk", "unregister", name, "--host", host.id], desk.dirs.system) for host in hosts]
    advice = "\n  ".join([f"in {listing([host.name for host in hosts])}. To take it out, run:", *lines])
    if name not in desk.library.servers():
        raise UsageError(f"{name} is not in the library, only {advice}")
    desk.library.remove(name)
    say(f"Removed {name} from the library." + (f" It is still registered {advice}" if hosts else ""))
    if references(server):
        say("Its secrets are still kept. `mcp-desk secrets --prune` deletes those that nothing needs.")
    return 0
