"""A state is a shape and a word as well as a colour."""

from mcp_desk.client.connection import Connection, State
from mcp_desk.ui.kit.theme import Tone

LOOKS: dict[State, tuple[str, Tone]] = {
    State.STOPPED: ("ring", "muted"),
    State.STARTING: ("half", "warning"),
    State.RUNNING: ("dot", "ok"),
    State.RECONNECTING: ("half", "error"),
    State.STOPPING: ("half", "muted"),
    State.FAILED: ("error", "error"),
}
_REMOTE_STATES = {
    State.STOPPED: "Disconnected",
    State.STARTING: "Connecting",
    State.RUNNING: "Connected",
    State.STOPPING: "Disconnecting",
}
REMOTE_VERBS = {"Start": "Connect", "Restart": "Reconnect", "Stop": "Disconnect"}


def state_word(connection: Connection) -> str:
    return (_REMOTE_STATES if connection.server.remote else {}).get(connection.state, connection.state.value)
