"""A link carries JSON-RPC messages to and from one run of a server, and records each before anything parses it."""

import asyncio
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress

from mcp_desk.base.errors import ServerError
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.client.protocol.long_lines import parse
from mcp_desk.traffic.run import Run
lazy from mcp_desk.client.oauth.sign_in import SignIn

# Log notifications need only the store, and a server can send a great many.
_LOG_NOTE = re.compile(rb'\{\s*(?:"jsonrpc"\s*:\s*"2\.0"\s*,\s*)?"method"\s*:\s*"notifications/message"')


def messages_in(line: bytes) -> list[JsonObject]:
    """What can be used of a line. The traffic log flags whatever is wrong with it."""
    # Text printed without a newline ends up in front of the next message.
    for start in dict.fromkeys((0, line.find(b'{"jsonrpc"', 0, 2**16), line.find(b'{"', 0, 2**16))):
        with suppress(ValueError):
            if start >= 0:
                parsed = parse(line[start:])
                return [each for each in (parsed if isinstance(parsed, list) else [parsed]) if isinstance(each, dict)]
    return []


def usable(lines: list[bytes]) -> list[JsonObject]:
    return [message for line in lines if not _LOG_NOTE.match(line) for message in messages_in(line)]


def request_id(message: Json) -> str | int | None:
    """None unless this is a request that can be answered."""
    is_request = isinstance(message, dict) and "method" in message and type(message.get("id")) in (str, int)
    return message["id"] if is_request else None


class Link(ABC):
    pid: int | None = None
    sign_in: SignIn | None = None
    """Every remote server has one."""

    def __init__(self, run: Run) -> None:
        self.inbox: asyncio.Queue[JsonObject | None] = asyncio.Queue()
        """None marks the end."""
        self.ended = asyncio.Event()
        self.spoken_to = False
        self._run = run

    @abstractmethod
    def send(self, message: JsonObject, headers: Mapping[str, str] | None = None) -> None:
        """Never waits. The headers are for HTTP."""

    @abstractmethod
    def send_line(self, line: bytes, asks: str | int | None, headers: Mapping[str, str]) -> None:
        """Any text at all. `asks` is its id, if it is a request."""

    @abstractmethod
    async def close(self) -> None: ...

    @abstractmethod
    def failure(self, name: str, what: str = "") -> ServerError:
        """An error that says how the link ended, or `what` the server did."""
