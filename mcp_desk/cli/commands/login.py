"""`mcp-desk login`. It opens the browser even with no terminal, since that is what was asked for."""

import asyncio
from argparse import ArgumentParser, Namespace

lazy from mcp_desk.cli.common.questions import print_address
lazy from mcp_desk.cli.output import say
lazy from mcp_desk.client.oauth.sign_in import SignIn
lazy from mcp_desk.desk import Desk
lazy from mcp_desk.servers.naming import suggest_name
lazy from mcp_desk.servers.secrets import secrets_of
lazy from mcp_desk.servers.server import Server
lazy from mcp_desk.traffic.redact import Redactor

NAME_HELP = "a server that `mcp-desk list` shows, or a server's address"


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help=NAME_HELP)
    parser.add_argument("--scopes", default="", help="scopes to ask for on top of those granted, with spaces between")
    parser.add_argument("--verbose", action="store_true", help="show each request of the sign-in, and its status")


def run(desk: Desk, options: Namespace) -> int:
    sign_in = sign_in_of(desk, options.name)
    print_address(sign_in)
    if options.verbose:
        sign_in.requested.listen(lambda line, _: say(line))

    async def log_in() -> None:
        before = (await sign_in.standing()).scopes if sign_in.applies else ()
        await sign_in.sign_in(options.scopes)
        standing = await sign_in.standing()
        scopes = f" with the scopes {' '.join(standing.scopes)}" if standing.scopes else ""
        say(f"Signed in to {sign_in.server.name}{scopes}. The tokens are kept in {standing.kept_in}.")
        if lost := [scope for scope in before if scope not in standing.scopes]:
            say(f"This sign-in lacks scopes that the last one had: {' '.join(lost)}. Ask for them with --scopes.")

    asyncio.run(log_in())
    return 0


def sign_in_of(desk: Desk, name: str) -> SignIn:
    if name.lower().startswith(("http://", "https://", "${")) and name not in desk.servers():
        unsaved = Server(suggest_name(name, ()), transport="http", url=name)
        server = next((each for each in desk.servers().values() if each.url == name), unsaved)
    else:
        server = desk.server(name)
    return SignIn(server, desk.dirs, Redactor(secrets_of(server, desk.dirs.env)))
