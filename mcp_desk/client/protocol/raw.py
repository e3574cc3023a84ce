"""Lines that the user types, sent as they are, and their replies, kept apart from those to the SDK's requests."""

import asyncio
from collections.abc import Callable, Mapping

from mcp_desk.base import exact_json
from mcp_desk.base.errors import UsageError
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.client.errors import Disconnected, Undelivered
from mcp_desk.client.protocol.link import Link, request_id
from mcp_desk.launcher.messages import CANCELLED


class RawLines:
    def __init__(self, link: Link, headers_for: Callable[[JsonObject], Mapping[str, str]]) -> None:
        self._link, self._headers_for = link, headers_for
        self._typed: dict[str | int, asyncio.Future[JsonObject | None]] = {}
        """A cancelled request stays until its late reply."""
        self._sdk_waits: set[str | int] = set()
        self._renamed: dict[str | int, str | int] = {}
        """The SDK's own id, by the one that went out in its place."""

    async def send(self, text: str) -> JsonObject | None:
        if "\n" in (text := text.rstrip("\r\n")):
            raise UsageError("A message is one line. Remove its line breaks.")
        line = text.encode(errors="backslashreplace")
        try:
            message = exact_json.loads(line)
        except ValueError:
            message = None
        id_ = request_id(message)
        if id_ in self._sdk_waits or (id_ in self._typed and not self._typed[id_].done()):
            raise UsageError(f"A request with the id {exact_json.dumps(id_)} is still waiting. Choose another id.")
        self._link.send_line(line, id_, self._headers_for(message if isinstance(message, dict) else {}))
        if id_ is None:
            return None
        self._typed[id_] = asyncio.get_running_loop().create_future()
        try:
            reply = await self._typed[id_]
        except asyncio.CancelledError:
            self._link.send({"jsonrpc": "2.0", "method": CANCELLED, "params": {"requestId": id_}})
            raise
        if reply is None:
            raise Disconnected("The connection closed.")
        if undelivered := Undelivered.of_reply(reply):
            raise undelivered
        return reply

    def end(self) -> None:
        for reply in self._typed.values():
            if not reply.done():
                reply.set_result(None)

    def outgoing(self, message: JsonObject) -> None:
        """Give one of the SDK's requests another id, if the user has taken its own."""
        if (id_ := request_id(message)) is not None:
            if id_ in self._typed:
                message["id"] = f"mcp-desk-{id_}"
                self._renamed[message["id"]] = id_
            self._sdk_waits.add(message["id"])
        elif message.get("method") == CANCELLED:
            params = message["params"]
            if (other := f"mcp-desk-{params['requestId']}") in self._renamed:
                params["requestId"] = other
            self._sdk_waits.discard(params["requestId"])

    def take(self, message: JsonObject) -> bool:
        """Whether this answers a typed line. Any other reply gets back the id that the SDK knows."""
        if "method" in message or type(id_ := message.get("id")) not in (str, int):
            return False
        assert id_ is not None
        if reply := self._typed.pop(id_, None):
            if not reply.done():
                reply.set_result(message)
            return True
        self._sdk_waits.discard(id_)
        message["id"] = self._renamed.pop(id_, id_)
        return False
