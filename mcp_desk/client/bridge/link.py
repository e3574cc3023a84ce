"""The bridge's link to its remote server, which keeps each message's own bytes."""

from contextlib import suppress

import httpx2

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.client.protocol.link import messages_in
from mcp_desk.client.protocol.long_lines import parse
from mcp_desk.client.remote.http_client import Outgoing
from mcp_desk.client.remote.http_link import HttpLink


class Verbatim(dict[str, Json]):
    """A message as it was written. A changed copy is a plain dict, and is spelled anew."""

    def __init__(self, message: JsonObject, line: bytes) -> None:
        super().__init__(message)
        self.line = line


def read(line: bytes) -> list[JsonObject]:
    """A batch is taken apart."""
    with suppress(ValueError):
        if isinstance(message := parse(line), dict):
            # Over HTTP, JSON may be laid out on several lines. On stdio a line break ends it.
            return [Verbatim(message, line.translate(None, b"\r\n"))]
    return messages_in(line)


def line_of(message: JsonObject) -> bytes:
    return message.line if isinstance(message, Verbatim) else exact_json.dumps(message).encode()


class BridgeLink(HttpLink):
    expired = False
    """It ended because the server no longer knows the session."""
    turned_away: str | int | None = None
    """The request that was told so, and therefore had no effect."""

    def _spelled(self, message: JsonObject) -> bytes:
        return line_of(message)

    def _messages(self, lines: list[bytes]) -> list[JsonObject]:
        return [message for line in lines for message in read(line)]

    def _expired(self, response: httpx2.Response, body: str, outgoing: Outgoing | None) -> bool:
        if expired := super()._expired(response, body, outgoing):
            self.expired, self.turned_away = True, outgoing.id if outgoing else None
        return expired
