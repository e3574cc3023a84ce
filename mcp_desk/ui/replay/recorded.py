"""A call as the traffic log has it, whoever made it."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from mcp_desk.base import exact_json
from mcp_desk.base.errors import DeskError, UsageError
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.client.calls import Call, Outcome
from mcp_desk.client.errors import ProtocolError
from mcp_desk.client.offers import Offer, Shelf
from mcp_desk.client.repeating import masked_fields
from mcp_desk.traffic.database import Database
from mcp_desk.traffic.reader import Entry, Reader
from mcp_desk.traffic.redact import MASK

SHELF_OF: dict[str, Shelf] = {"tools/call": "tools", "resources/read": "resources", "prompts/get": "prompts"}

_ABOUT = "From the traffic. Until the server lists it, this form goes by the recorded request."
_FIELDS: dict[type, JsonObject] = {str: {"type": "string"}, bool: {"type": "boolean"}, int: {"type": "number"}}
_NO_REPLY = {
    "waiting": "No reply had come when this call was opened. Open it again to see whether one has.",
    "cancelled": "The call was cancelled before its reply came. It may already have acted.",
}


@dataclass(eq=False, kw_only=True)
class RecordedCall(Call):
    """Its offer is made up from the request, for use where the server's own is not known."""

    host: str
    masked: bool
    """Whether a mask stands for a secret in its arguments."""
    size: int
    """Of the request, in bytes."""


class _Address(Offer):
    """A resource whose address is a field, so that a secret that was masked in it can be typed again."""

    @cached_property
    def schema(self) -> Json:
        return {"type": "object", "properties": {"uri": {"type": "string"}}, "required": ["uri"]}

    def params(self, arguments: JsonObject) -> JsonObject:
        return {"uri": arguments.get("uri", "")}


def is_call(entry: Entry) -> bool:
    return entry.kind == "request" and entry.direction == "sent" and entry.method in SHELF_OF


def read_call(store: Path, entry_id: int, pause: Callable[[], object]) -> RecordedCall:
    """For a thread, since a body can be huge. Raises `DeskError`."""
    with closing(Database(store)) as database:
        reader = Reader(database)
        entries, request = reader.entries([entry_id]), reader.body(entry_id)
        if not entries or request is None:
            raise UsageError("This call is no longer in the traffic log, so it cannot be opened.")
        entry = entries[0]
        reply = reader.body(entry.reply) if entry.reply else None
    offer, arguments = _asked(entry.method, _parsed(request, pause))
    masked = any(True for _ in masked_fields(arguments))
    call = RecordedCall(
        entry.server, offer, arguments, entry.time, seconds=entry.latency or 0, host=entry.host, masked=masked,
        size=entry.size,
    )  # fmt: skip
    match reply and _parsed(reply, pause):
        case {"result": dict(result)}:
            call.result, call.outcome = result, Outcome.TOOL_ERROR if result.get("isError") is True else Outcome.OK
            if result.get("resultType") in ("task", "input_required") or isinstance(result.get("task"), dict):
                call.warnings = ["This reply is a question or a task. The call's own result came in a later one."]
        case {"error": dict(error)}:
            call.error, call.outcome = ProtocolError(error), Outcome.PROTOCOL_ERROR
        case _ if reply:
            call.error = DeskError("The reply is not valid JSON-RPC. The traffic shows it as it was sent.")
            call.outcome = Outcome.PROTOCOL_ERROR
        case _:
            call.error = DeskError(_NO_REPLY.get(entry.status, "No reply was recorded. The call may still have acted."))
            call.outcome = Outcome.CANCELLED if entry.status == "cancelled" else Outcome.LOST
    return call


def _parsed(body: bytes, pause: Callable[[], object]) -> Json:
    try:
        return exact_json.loads(body, pause)
    except ValueError:
        return None


def _asked(method: str, request: Json) -> tuple[Offer, JsonObject]:
    match method, request:
        case "resources/read", {"params": {"uri": str(uri)}} if uri:
            sent = {"uri": uri, "description": _ABOUT}
            return (_Address("resource", sent), {"uri": uri}) if MASK in uri else (Offer("resource", sent), {})
        case "tools/call" | "prompts/get", {"params": {"name": str(name)} as params} if name:
            arguments = {} if params.get("arguments") is None else params["arguments"]
            if isinstance(arguments, dict):
                named = {"name": name, "description": _ABOUT}
                if method == "prompts/get":
                    return Offer("prompt", named | {"arguments": [{"name": key} for key in arguments]}), arguments
                properties = {key: _FIELDS.get(type(value), {}) for key, value in arguments.items()}
                schema = {"type": "object", "properties": properties, "additionalProperties": True}
                return Offer("tool", named | {"inputSchema": schema}), arguments
    raise UsageError(f"This is not a valid {method} request, so no form can hold it. The Console sends any text.")
