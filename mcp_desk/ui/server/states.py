"""A state is a shape and a word as well as a colour."""

from mcp_desk.client.connection import State
from mcp_desk.ui.kit.theme import Tone

LOOKS: dict[State, tuple[str, Tone]] = {
    State.STOPPED: ("ring", "muted"),
    State.STARTING: ("half", "warning"),
    State.RUNNING: ("dot", "ok"),
    State.RECONNECTING: ("half", "error"),
    State.STOPPING: ("half", "muted"),
    State.FAILED: ("error", "error"),
}
