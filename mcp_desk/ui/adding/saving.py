"""Putting drafts into the library."""

import asyncio
from collections.abc import Sequence

from mcp_desk.base.errors import DeskError
from mcp_desk.desk import Desk
from mcp_desk.importing.adding import answered, finished
from mcp_desk.servers.concealing import forget, references
from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.server import Server
from mcp_desk.ui.adding.draft import Draft


async def save(desk: Desk, drafts: Sequence[Draft], *, plain: bool) -> list[Server]:
    """All of them or none. For one that is there already, the result has the server that is."""
    chosen = [(draft, draft.proposal, dict(draft.answers), draft.name) for draft in drafts]
    servers: dict[str, Server] = {}
    made: set[str] = set()
    try:
        there = desk.servers()
        for draft, proposal, answers, name in chosen:
            if twin := await asyncio.to_thread(draft.find_twin, there, desk.dirs):
                servers[twin] = there[twin]
                continue
            server = await asyncio.to_thread(finished, proposal, answers, desk.dirs, name=name, plain=plain)
            made |= references(server) - references(answered(proposal, answers))
            servers[server.name] = server
        desk.save_all([server for name, server in servers.items() if server is not there.get(name)])
    except DeskError:
        await asyncio.to_thread(forget, made, Keychain(desk.dirs))
        raise
    return list(servers.values())
