"""`mcp-desk export`. The snippet or link goes to stdout, and what it lacks to stderr."""

from argparse import ArgumentParser, Namespace

lazy from mcp_desk.base.wording import printable_json
lazy from mcp_desk.cli.output import say, show
lazy from mcp_desk.desk import Desk
lazy from mcp_desk.hosts.table import CLAUDE_DESKTOP, CURSOR, HOSTS
lazy from mcp_desk.importing import sharing
lazy from mcp_desk.importing.share_links import LINKS


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a server that `mcp-desk list` shows")
    parser.add_argument("--host", metavar="ID", help=f"in this host's format: {', '.join(host.id for host in HOSTS)}")
    parser.add_argument("--link", action="store_true", help=f"as an install link, for {', '.join(LINKS)}")


def run(desk: Desk, options: Namespace) -> int:
    server = desk.server(options.name)
    usual = CURSOR.id if options.link else "claude-code" if server.remote else CLAUDE_DESKTOP.id
    host = desk.hosts.files.host(usual if options.host is None else options.host)
    text = (sharing.link if options.link else sharing.snippet)(server, host, desk.dirs)
    show(printable_json(text))
    for note in sharing.notes(server, host, desk.dirs, link=options.link):
        say(note)
    return 0
