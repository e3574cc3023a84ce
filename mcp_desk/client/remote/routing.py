"""The HTTP headers in which revision 2026-07-28 repeats parts of a message, for gateways to route by."""

from mcp.shared import inbound

from mcp_desk.base.errors import DeskError
from mcp_desk.base.exact_json import Json, JsonObject

_NAMED_BY = {**inbound.NAME_BEARING_METHODS, **dict.fromkeys(("tasks/get", "tasks/update", "tasks/cancel"), "taskId")}


class Routing:
    def __init__(self) -> None:
        self.version = ""
        """Of a stateless server over HTTP; no other needs these headers."""
        self._mirrored: dict[str, dict[tuple[str, ...], str]] = {}

    def learn(self, tool: str, schema: Json) -> None:
        """Which of a tool's arguments go in headers too."""
        if self.version:
            if flaw := inbound.find_invalid_x_mcp_header(schema):
                raise DeskError(f"{tool} cannot be called over HTTP, and hosts must hide it. In its schema, {flaw}.")
            self._mirrored[tool] = inbound.x_mcp_header_map(schema)

    def headers(self, message: JsonObject) -> dict[str, str]:
        if not self.version:
            return {}
        headers = {inbound.MCP_PROTOCOL_VERSION_HEADER: self.version}
        method, params = message.get("method"), message.get("params")
        if isinstance(method, str):
            headers[inbound.MCP_METHOD_HEADER] = _spelled(method)
            if isinstance(params, dict) and isinstance(name := params.get(_NAMED_BY.get(method)), str):
                headers[inbound.MCP_NAME_HEADER] = _spelled(name)
                if method == "tools/call" and isinstance(arguments := params.get("arguments"), dict):
                    headers |= inbound.mcp_param_headers(self._mirrored.get(name, {}), arguments)
        return headers


def _spelled(text: str) -> str:
    return inbound.encode_header_value(text.encode(errors="replace").decode())
