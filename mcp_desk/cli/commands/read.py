"""`mcp-desk read`. A file or a pipe gets the resource's own bytes; a terminal gets what is safe to show."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

lazy from mcp_desk.base.errors import DeskError, UsageError
lazy from mcp_desk.base.exact_json import Json
lazy from mcp_desk.base.files import write_whole
lazy from mcp_desk.base.wording import size
lazy from mcp_desk.cli.common.anchoring import exists
lazy from mcp_desk.cli.common.offers import use
lazy from mcp_desk.cli.common.running import with_server
lazy from mcp_desk.cli.common.target import server_arguments
lazy from mcp_desk.cli.output import say
lazy from mcp_desk.client.content import blocks
lazy from mcp_desk.client.offers import Offer
lazy from mcp_desk.desk import Desk
lazy from mcp_desk.forms.arguments import parse_arguments
lazy from mcp_desk.forms.validate import problems


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("uri", metavar="URI", help="a resource or a template, as `resources` lists it")
    parser.add_argument("pairs", metavar="key=value", nargs="*", help="the values of a template's variables")
    parser.add_argument("--output", "-o", metavar="FILE", type=Path, help="save its text or bytes in this file")
    server_arguments(parser)


def run(desk: Desk, options: Namespace) -> int:
    if options.output and options.json:
        raise UsageError("--output saves the resource itself. To save the JSON, use --json > FILE.")
    if options.output and exists(options.output) and not options.output.is_file():
        raise UsageError(f"{options.output} is not a file. Give --output the name of the file to write.")
    offer = Offer.unlisted("resource", _filled(options.uri, options.pairs) if options.pairs else options.uri)

    def write(result: Json) -> None:
        content = _bytes_of(result)
        if options.output:
            write_whole(options.output, content)
            say(f"Saved {size(len(content))} as {options.output}.")
        else:
            sys.stdout.buffer.write(content)

    put_out = write if options.output or not sys.stdout.isatty() else None
    return with_server(desk, options, lambda connection: use(connection, offer, {}, options, put_out))


def _filled(template: str, pairs: list[str]) -> str:
    offer = Offer.unlisted("template", template)
    if not offer.schema["properties"]:
        raise UsageError("That URI has no variables, such as {name}, so it takes no key=value.")
    values = parse_arguments(offer.schema, pairs)
    if wrong := problems(offer.schema, values):
        raise UsageError(
            "The values do not fit the template, so nothing was sent.", "\n".join(f"  {each}" for each in wrong)
        )
    return str(offer.params(values)["uri"])


def _bytes_of(result: Json) -> bytes:
    parts = blocks(result)
    if all(part.kind == "text" for part in parts) and "contents" in result:
        return "\n".join(part.body for part in parts).encode("utf-8", "backslashreplace")
    if len(parts) == 1 and parts[0].binary:
        return parts[0].decoded()
    flaw = next((part.flaw for part in parts if part.flaw), "")
    why = f"It has {len(parts)} parts, and not all are text." if len(parts) > 1 else "It has no contents."
    raise DeskError(f"The resource cannot be written as one file. {flaw or why} --json prints it as sent.")
