"""The ways in which a request can fail."""

from mcp_desk.base import exact_json
from mcp_desk.base.errors import DeskError, ServerError
from mcp_desk.base.exact_json import JsonObject


class ProtocolError(DeskError):
    """The server answered with a JSON-RPC error."""

    def __init__(self, error: JsonObject) -> None:
        detail = exact_json.dumps(error["data"], indent=2) if error.get("data") not in (None, "") else ""
        super().__init__(f"The server answered with error {error.get('code')}: {error.get('message')}", detail)
        self.error = error


class Disconnected(ServerError):
    """The link ended before the answer came."""


class TimedOut(ServerError):
    pass
