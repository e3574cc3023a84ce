"""What a running toolbox says of itself: where each thing is written, and what failed to load."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path

from mcp_desk.base.errors import ServerError
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.client.connection import Connection

_LIMIT = 60.0


@dataclass(frozen=True)
class Spot:
    file: Path
    line: int
    """From 1; 0 if there is none."""


@dataclass(frozen=True)
class Problem:
    spot: Spot
    message: str
    detail: str


@dataclass(frozen=True)
class Status:
    sources: dict[tuple[str, str], Spot] = field(default_factory=dict)
    """By kind and key."""
    problems: tuple[Problem, ...] = ()
    crashes: dict[tuple[str, str], Spot] = field(default_factory=dict)
    """Where a tool's last call raised an exception."""


async def ask(connection: Connection, *, rescan: bool = False) -> Status:
    name = connection.server.name
    try:
        async with asyncio.timeout(_LIMIT):
            reply = await (await connection.session()).request("mcp-desk/rescan" if rescan else "mcp-desk/status", {})
    except TimeoutError:
        raise ServerError(f"{name} did not answer within {_LIMIT:.0f} seconds. A file may hang on import.") from None
    text = connection.redactor.text
    try:
        return Status(
            {(each["kind"], each["key"]): _spot(each) for each in reply["sources"] if each["file"]},
            tuple(Problem(_spot(each), text(each["message"]), text(each["detail"])) for each in reply["problems"]),
            {("tool", each["key"]): _spot(each) for each in reply.get("crashes", ())},
        )
    except KeyError, TypeError, ValueError:
        raise ServerError(f"{name} did not answer as a toolbox does. Its reply is in the traffic.") from None


def _spot(sent: JsonObject) -> Spot:
    return Spot(Path(sent["file"]), int(sent["line"] or 0))
