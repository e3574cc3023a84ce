"""The ways in which a request can fail."""

import os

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


class Undelivered(ServerError):
    """One request failed on the way, and the link goes on. It passes through the SDK as an error reply."""

    CODE = -(2**40) - int.from_bytes(os.urandom(4))
    """No server sends this."""

    def __init__(self, message: str, detail: str = "", passing: bool = False) -> None:
        super().__init__(message, detail)
        self.passing = passing
        """The same request may well get through later."""

    @classmethod
    def of_reply(cls, reply: JsonObject) -> Undelivered | None:
        """The reverse of `as_reply`. None for a reply that the server sent."""
        if isinstance(error := reply.get("error"), dict) and error.get("code") == cls.CODE:
            return cls(error["message"], *error["data"])
        return None

    def as_reply(self, id_: str | int) -> JsonObject:
        return {"id": id_, "error": {"code": self.CODE, "message": self.message, "data": [self.detail, self.passing]}}


class TimedOut(ServerError):
    pass
