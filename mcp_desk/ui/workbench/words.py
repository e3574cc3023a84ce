"""The words that tell the three workbenches apart."""

from dataclasses import dataclass
from datetime import date, datetime

from mcp_desk.client.calls import Outcome
from mcp_desk.client.connection import Connection
from mcp_desk.client.offers import Shelf
from mcp_desk.ui.kit.controls import keys
from mcp_desk.ui.kit.theme import Tone


@dataclass(frozen=True)
class Words:
    noun: str
    verb: str
    glyph: str


WORDS: dict[Shelf, Words] = {
    "tools": Words("tool", "Call", "tool"),
    "resources": Words("resource", "Read", "file"),
    "prompts": Words("prompt", "Get", "prompt"),
}

OUTCOME_LOOKS: dict[Outcome, tuple[str, Tone]] = {
    Outcome.RUNNING: ("half", "accent"),
    Outcome.OK: ("check-circle", "ok"),
    Outcome.TOOL_ERROR: ("warning", "warning"),
    Outcome.PROTOCOL_ERROR: ("error", "error"),
    Outcome.LOST: ("server", "error"),
    Outcome.TIMED_OUT: ("clock", "error"),
    Outcome.CANCELLED: ("stop", "muted"),
}

CANCEL_KEYS = "Ctrl+Shift+X"


def send_hint(connection: Connection) -> str:
    """Beside the button that calls a tool or runs a test."""
    return keys("Ctrl+Return") + ("" if connection.active else "  ·  starts the server")


def moment(seconds: float) -> str:
    then = datetime.fromtimestamp(seconds)
    return f"{then:%H:%M:%S}" if then.date() == date.today() else f"{then.day} {then:%b %H:%M}"
