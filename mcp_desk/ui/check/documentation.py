"""Copying a server's documentation."""

import asyncio

from PySide6.QtWidgets import QApplication

from mcp_desk.base.errors import UsageError
from mcp_desk.base.wording import count
from mcp_desk.check.documentation import markdown
from mcp_desk.client.connection import Connection
from mcp_desk.desk import Desk
from mcp_desk.ui.kit.notices import Banner


async def copy_documentation(desk: Desk, connection: Connection, banner: Banner) -> None:
    server, listing = connection.server, connection.catalog.listing("tools")
    if not listing.offers:
        raise UsageError(f"No tools of {server.name} are known.{'' if listing.live else ' Start it first.'}")
    text = await asyncio.to_thread(lambda: markdown(server, listing.masked(), desk.suites.examples(server.name)))
    QApplication.clipboard().setText(text)
    said = f"Copied the documentation of {count(len(listing.offers), 'tool')} as Markdown."
    if listing.problem:
        banner.say("warning", f"{said} The list may be incomplete. {listing.problem}")
    else:
        banner.say("ok", said if listing.live else f"{said} They are those that the server listed last time.")
