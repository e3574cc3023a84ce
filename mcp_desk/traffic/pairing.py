"""Turns one run's lines into entries, and pairs each reply with its request by direction and typed id."""

from functools import lru_cache
from typing import Any, NamedTuple

from mcp_desk.base.wording import encodable
from mcp_desk.traffic.entry import OPPOSITE, Direction, NewEntry, Status
from mcp_desk.traffic.envelope import Envelope, pieces

_REMEMBERED = 2_000  # requests that are over, kept to tell a late or repeated reply from one to no request
_LONGEST_NAME = 300

_shared = lru_cache(64)(encodable)  # so that the requests that are remembered share their names

Key = tuple[Direction, str | int | float]


class Moment(NamedTuple):
    time: float
    clock: float
    """Steady and fine enough for latencies, which the time of day is not."""


class _Asked(NamedTuple):
    entry: NewEntry
    clock: float


class _Over(NamedTuple):
    """Far smaller than the request's entry."""

    method: str
    tool: str
    status: Status
    clock: float


class Pairing:
    def __init__(self, run: int) -> None:
        self._run = run
        self._waiting: dict[Key, list[_Asked]] = {}
        self._over: dict[Key, _Over] = {}

    def read(
        self, line: bytes, direction: Direction, moment: Moment, new: list[NewEntry], changed: list[NewEntry]
    ) -> None:
        """Add the line's entries to `new`, and earlier ones whose status it changes to `changed`."""
        for body, message, mark in pieces(line):
            entry = NewEntry(self._run, moment.time, "stdout", direction, body, mark)
            new.append(entry)
            if message is None:
                entry.status = "malformed" if direction == "sent" else ""
            elif "method" in message:
                self._call(entry, message, moment, changed)
            elif "id" in message or "result" in message or "error" in message:
                self._reply(entry, message, moment)
            else:
                entry.status = "malformed"

    def end(self) -> list[NewEntry]:
        """The requests that will now never be answered."""
        unanswered = [asked.entry for same_id in self._waiting.values() for asked in same_id]
        for entry in unanswered:
            entry.status = "no reply"
        self._waiting.clear()
        return unanswered

    def give_up(self, id_: str | int, status: Status) -> list[NewEntry]:
        """The request that we sent under this id, if it still waited."""
        key: Key = ("sent", id_)
        return [self._finish(key, status)] if key in self._waiting else []

    def _call(self, entry: NewEntry, message: Envelope, moment: Moment, changed: list[NewEntry]) -> None:
        entry.kind = "request" if "id" in message else "notification"
        entry.method = _name(message["method"])
        params = message.get("params")
        if not entry.method or message.get("jsonrpc") != "2.0":
            entry.status = "malformed"
        if entry.kind == "request":
            if entry.method == "tools/call" and isinstance(params, dict):
                entry.tool = _name(params.get("name"))
            if not (key := _key(entry.direction, message["id"])):
                entry.status = "malformed"
                return
            if entry.status:  # it may be answered all the same
                entry.mark = "malformed"
            entry.status = "waiting"
            if key in self._waiting:
                entry.mark = "repeated id"
            self._waiting.setdefault(key, []).append(_Asked(entry, moment.clock))
        elif entry.method == "notifications/cancelled" and isinstance(params, dict):
            key = _key(entry.direction, params.get("requestId"))
            if key in self._waiting:
                changed.append(self._finish(key, "cancelled"))

    def _reply(self, entry: NewEntry, message: Envelope, moment: Moment) -> None:
        entry.kind = "reply"
        entry.status = _outcome(message)
        key = _key(OPPOSITE[entry.direction], message.get("id"))
        if key in self._waiting:
            entry.answers = self._finish(key, entry.status)
        elif key in self._over:
            if self._over[key].status == "cancelled":
                entry.status = "late"
            else:
                entry.status, entry.mark = "unmatched", "repeated id"
        else:
            # An error without an id is how a server says that it could not read a request.
            if entry.status == "ok" or (key and entry.status == "error"):
                entry.status = "unmatched"
            return
        entry.method, entry.tool, _, asked_at = self._over[key]
        entry.latency = max(0.0, moment.clock - asked_at)

    def _finish(self, key: Key, status: Status) -> NewEntry:
        entry, clock = self._waiting[key].pop(0)
        if not self._waiting[key]:
            del self._waiting[key]
        entry.status = status
        self._over[key] = _Over(entry.method, entry.tool, status, clock)
        if len(self._over) > _REMEMBERED:
            del self._over[next(iter(self._over))]
        return entry


def _key(direction: Direction, id_: Any) -> Key | None:
    """1 and "1" differ, and `true`, which Python takes for 1, is no id."""
    return (direction, id_) if type(id_) in (str, int, float) else None


def _name(value: Any) -> str:
    return _shared(value[:_LONGEST_NAME]) if isinstance(value, str) else ""


def _outcome(message: Envelope) -> Status:
    result, error = message.get("result"), message.get("error")
    if message.get("jsonrpc") != "2.0" or (result is None) == (error is None):
        return "malformed"
    if isinstance(result, dict):
        return "error" if result.get("isError") is True else "ok"
    return "error" if isinstance(error, dict) else "malformed"
