"""`mcp-desk logs`: the recorded traffic, or that of an exported file, oldest first."""

import argparse
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from datetime import datetime
from pathlib import Path

lazy from mcp_desk.base.errors import UsageError
lazy from mcp_desk.base.wording import duration, one_line, printable
lazy from mcp_desk.cli.output import say
lazy from mcp_desk.desk import Desk
lazy from mcp_desk.traffic import export, filters
lazy from mcp_desk.traffic.database import Database
lazy from mcp_desk.traffic.opened import OpenedFile
lazy from mcp_desk.traffic.preview import preview
lazy from mcp_desk.traffic.reader import Entry, Reader

_POLL = 0.1


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--filter", default="", metavar="QUERY", help="show only what matches; see below")
    parser.add_argument("--server", metavar="NAME", help="show only this server's traffic")
    source, form = parser.add_mutually_exclusive_group(), parser.add_mutually_exclusive_group()
    source.add_argument("--follow", "-f", action="store_true", help="keep printing new traffic until interrupted")
    source.add_argument("--file", type=Path, help="read an exported file, JSON Lines or HAR, in place of the log")
    form.add_argument("--json", action="store_true", help="print JSON Lines: a whole message on each line")
    form.add_argument("--har", action="store_true", help="print HAR 1.2")
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "\n".join(("filters:", *(f"  {example:<18}{meaning}" for example, meaning in filters.HELP)))


def run(desk: Desk, options: argparse.Namespace) -> int:
    if options.har and options.follow:
        raise UsageError("A HAR file needs an end, so --har cannot follow. Use --json with --follow.")
    chosen = filters.all_of(filters.of_server(options.server), filters.parse(options.filter))
    found = False

    def pages() -> Iterator[list[Entry]]:
        nonlocal found
        # Without an end, a flood would keep the command going for ever.
        for page in export.pages(database, chosen, None if options.follow else reader.last_id()):
            found = found or bool(page)
            yield page
            if not page:
                sys.stdout.flush()
                time.sleep(_POLL)

    with ExitStack() as stack:
        opened = options.file and stack.enter_context(closing(OpenedFile(options.file)))
        database = stack.enter_context(closing(Database(opened.path if opened else desk.traffic.path)))
        if not opened:
            desk.traffic.look_after(database)
            desk.traffic.close()  # waits for that to be written
        reader = Reader(database)
        form = export.json_lines if options.json else export.har if options.har else _lines
        sys.stdout.writelines(form(pages(), reader))
    if not found:
        nothing = f"{options.file} holds no traffic." if opened else "No traffic has been recorded yet."
        say("No recorded traffic matches." if chosen != filters.Filter() else nothing)
    return 0


def _lines(entries: export.Pages, reader: Reader) -> Iterator[str]:
    return (f"{printable(_line(entry))}\n" for page in entries for entry in page)


def _line(entry: Entry) -> str:
    when = datetime.fromtimestamp(entry.time).isoformat(" ", "milliseconds")
    arrow = {"sent": "->", "received": "<-", "": "--"}[entry.direction]
    what = one_line(f"{entry.method or entry.kind} {entry.tool}")
    took = "" if entry.latency is None else duration(entry.latency)
    ending = ", ".join(filter(None, (entry.status, took, entry.mark)))
    between = one_line(f"{entry.host} {arrow} {entry.server}")
    return "  ".join(filter(None, (when, between, what, ending and f"[{ending}]", preview(entry))))
