"""`mcp-desk bridge`, which a host runs as it would a local server."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

lazy from mcp_desk.base.errors import UsageError
lazy from mcp_desk.cli.common.bridging import serve
lazy from mcp_desk.desk import Desk


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", nargs="?", help="a remote server in the library")
    parser.add_argument("--data", metavar="DIR", type=Path, help="MCP Desk's data folder, if it is not the usual one")
    parser.add_argument("--record", action="store_true", help="keep the messages and HTTP statuses in the traffic log")
    parser.set_defaults(command=[])  # a name that starts with a dash follows "--"


def run(desk: Desk, options: Namespace) -> int:
    if not (name := options.name or "".join(options.command)):
        raise UsageError("Name a remote server, as in: mcp-desk bridge notes")
    with Desk(replace(desk.dirs, data=(options.data or desk.dirs.data).absolute())) as desk:
        # Not `desk.server`: what a host has under this name may be the bridge itself.
        if (server := desk.library.servers().get(name)) is None:
            raise UsageError(
                f"There is no server named “{name}” in the library in {desk.dirs.data}. "
                "If it was renamed, register it in this host again."
            )
        if not server.remote:
            raise UsageError(f"{server.name} runs on this computer, so it needs no bridge. Register it as it is.")
        serve(desk, server, record=options.record)
    return 0
