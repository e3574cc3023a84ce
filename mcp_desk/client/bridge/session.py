"""What the bridge notes of the messages that pass: enough to give each its headers, and to set a session up again."""

from collections.abc import Iterator
from contextlib import suppress

from mcp_desk.base.errors import DeskError
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.json_values import dig
from mcp_desk.client.remote.routing import Routing

_VERSION = "io.modelcontextprotocol/protocolVersion"


class SessionNotes:
    def __init__(self) -> None:
        self.handshake: JsonObject | None = None
        """The host's `initialize`, once the server has accepted it."""
        self.version = ""
        """That the handshake agreed on."""
        self.settings: dict[str, JsonObject] = {}
        """The requests whose effect lasts for the session."""
        self._capabilities: Json = None
        self._routing = Routing()

    def headers(self, message: JsonObject) -> dict[str, str]:
        if message.get("method") == "initialize":
            self._routing.version = ""
            return {}
        if not self.handshake and isinstance(version := dig(message, "params", "_meta", _VERSION), str):
            self._routing.version = version
        return {"mcp-protocol-version": self.version} if self.version else self._routing.headers(message)

    def answered(self, request: JsonObject, reply: JsonObject) -> None:
        if not isinstance(result := reply.get("result"), dict):
            return
        match request["method"]:
            case "initialize":
                self.handshake, self._capabilities = request, result.get("capabilities")
                self.version = str(result.get("protocolVersion", ""))
            case "logging/setLevel":
                self.settings["level"] = request
            case "resources/subscribe":
                self.settings[repr(dig(request, "params", "uri"))] = request
            case "resources/unsubscribe":
                self.settings.pop(repr(dig(request, "params", "uri")), None)
            case "tools/list" if isinstance(tools := result.get("tools"), list):
                for tool in tools:
                    with suppress(DeskError):  # judging a flawed tool is the host's part
                        self._routing.learn(str(dig(tool, "name")), dig(tool, "inputSchema"))

    def changes(self) -> Iterator[JsonObject]:
        """For the host, after a new session has begun: the server may have been updated meanwhile."""
        for kind in ("tools", "resources", "prompts"):
            if dig(self._capabilities, kind, "listChanged"):
                yield {"jsonrpc": "2.0", "method": f"notifications/{kind}/list_changed"}
