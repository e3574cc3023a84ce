"""Hiding a tool from hosts, which the launcher does where a server is watched."""

from dataclasses import replace

from mcp_desk.base.wording import listing
from mcp_desk.desk import Desk
from mcp_desk.hosts.cell import Cell
from mcp_desk.servers.server import Server


def toggle_hidden(desk: Desk, server: Server, tool: str) -> tuple[str, ...]:
    """Save the server with the tool hidden, or shown again. Returns those that are hidden now."""
    before = desk.library.servers().get(server.name, server)
    hidden = before.options.hidden_tools
    hidden = tuple(each for each in hidden if each != tool) if tool in hidden else (*hidden, tool)
    desk.save(replace(before, options=replace(before.options, hidden_tools=hidden)), before)
    return hidden


def reach(cells: list[Cell]) -> str:
    watched, others = (listing([c.place.host.name for c in cells if c.watched is state]) for state in (True, False))
    said = (
        watched and f"Hidden tools cannot be listed or called in {watched}.",
        others and f"This has no effect yet in {others}, where the server is not watched.",
    )
    return " ".join(filter(None, said)) or "This takes effect once the server is registered in a host and watched."
