"""An entry: one row of the timeline. A request and its reply are one entry."""

from typing import Literal

Kind = Literal["request", "notification", "reply", "stdout", "stderr", "event", "gap"]
"""A "reply" stands alone only if no request waits for it. "stdout" is a line that is no message."""

MESSAGES: tuple[Kind, ...] = ("request", "notification", "reply")

Direction = Literal["sent", "received", ""]
"""As the host sees it. Events and gaps have none."""

OPPOSITE: dict[Direction, Direction] = {"sent": "received", "received": "sent"}

Status = Literal["", "waiting", "ok", "error", "no reply", "cancelled", "late", "unmatched", "malformed"]

Mark = Literal["", "batch", "invalid UTF-8", "repeated id", "malformed"]
"""Something odd about an entry, whatever its status."""


class NewEntry:
    """A line on its way into the store. It is a plain class because a flood makes millions."""

    __slots__ = (
        "answers", "body", "direction", "id", "kind", "latency", "mark", "method", "run", "status", "time", "tool",
    )  # fmt: skip

    def __init__(self, run: int, time: float, kind: Kind, direction: Direction, body: bytes, mark: Mark = "") -> None:
        self.id = 0
        """Zero until it is stored."""
        self.run = run
        self.time = time
        self.kind = kind
        self.direction = direction
        self.body = body
        self.mark = mark
        self.method = ""
        self.tool = ""
        self.status: Status = ""
        self.latency = -1.0
        """In seconds; negative where there is none."""
        self.answers: NewEntry | None = None
        """The request whose entry this reply joins."""
