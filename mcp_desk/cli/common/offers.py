"""Listing and using tools, resources and prompts, which differ only in their words."""

import asyncio
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from mcp_desk.base.errors import UsageError
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.wording import one_line
from mcp_desk.cli.common.running import with_server
from mcp_desk.cli.common.target import server_arguments
from mcp_desk.cli.output import say, show, show_json, show_table
lazy from mcp_desk.client.calls import Outcome, start_call
lazy from mcp_desk.client.connection import Connection
lazy from mcp_desk.client.content import as_text
lazy from mcp_desk.client.offers import SHELVES, Offer, Shelf
lazy from mcp_desk.desk import Desk
lazy from mcp_desk.forms.arguments import parse_arguments
lazy from mcp_desk.forms.validate import problems
lazy from mcp_desk.forms.values import read_json


def show_shelf(desk: Desk, options: Namespace, shelf: Shelf) -> int:
    async def work(connection: Connection) -> int:
        listing = await connection.catalog.load(shelf)
        if options.json:
            show_json([offer.sent for offer in listing.offers])
        else:
            show_table([(one_line(offer.key or offer.name), one_line(offer.summary, 100)) for offer in listing.offers])
        for offer in listing.offers:
            if offer.flaw:
                say(f"{one_line(offer.name)}: {offer.flaw}")
        if listing.problem or not listing.offers:
            say(listing.problem or f"{connection.server.name} has no {shelf}.")
        return 1 if listing.problem else 0

    return with_server(desk, options, work)


def value_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("pairs", metavar="key=value", nargs="*", help="typed by the schema; a.b=1 nests; key:=JSON")
    parser.add_argument("--args", metavar="JSON", help="all arguments as one JSON object; - reads it from stdin")
    parser.add_argument("--anyway", action="store_true", help="send even what the server's own listing rules out")
    server_arguments(parser)


def use_named(desk: Desk, options: Namespace, shelf: Shelf) -> int:
    """Call the tool, or get the prompt, of `options.name`."""
    given = _json_arguments(options.args)
    kind = SHELVES[shelf][0]

    async def work(connection: Connection) -> int:
        listing = await connection.catalog.load(shelf)
        unlisted = options.anyway and all(offer.key != options.name for offer in listing.offers)
        offer = Offer.unlisted(kind, options.name) if unlisted else listing.named(options.name, kind)
        try:
            arguments = parse_arguments(offer.schema, options.pairs, given)
        except UsageError as error:
            raise connection.masked(error) from None
        if not options.anyway and (wrong := problems(offer.schema, arguments)):
            message = f"The arguments do not fit the schema of {offer.name}, so nothing was sent. --anyway sends them."
            raise connection.masked(UsageError(message, "\n".join(f"  {problem}" for problem in wrong)))
        return await use(connection, offer, arguments, options)

    return with_server(desk, options, work)


async def use(
    connection: Connection,
    offer: Offer,
    arguments: JsonObject,
    options: Namespace,
    put_out: Callable[[JsonObject], None] | None = None,
) -> int:
    """`put_out` takes the result, which is otherwise printed."""
    call = start_call(connection, offer, arguments)
    if sys.stderr.isatty():
        call.changed.listen(lambda: say(one_line(call.status)) if call.outcome is Outcome.RUNNING else None)
    assert call.task
    await call.task
    if call.result is None:
        raise call.error or asyncio.CancelledError
    if options.json:
        show_json(call.result)
    elif put_out:
        put_out(call.result)
    elif text := as_text(call.masked_result or call.result):
        show(text.removesuffix("\n"))
        if call.masked_result:
            say("A secret in the result is masked. --json prints it as sent.")
    for warning in call.warnings:
        say(warning)
    return 0 if call.outcome is Outcome.OK else 1


def _json_arguments(text: str | None) -> JsonObject:
    if text is None:
        return {}
    try:
        value = read_json(sys.stdin.buffer.read() if text == "-" else text)
    except ValueError as error:
        by_shell = text != "-" and '"' not in text
        raise UsageError(f"--args {error}.{' Check how your shell treats its quotes.' * by_shell}") from None
    if not isinstance(value, dict):
        raise UsageError('--args must be a JSON object, such as {"path": "notes.txt"}.')
    return value
