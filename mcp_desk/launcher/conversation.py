"""What a new server must be told, and what the host still waits for.

The relay only notes lines. They are read later, on another thread, so that no message waits for a parser.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from mcp_desk.base.json_values import dig
from mcp_desk.launcher.messages import CANCELLED, SUBSCRIPTION, Message, as_id, line
from mcp_desk.traffic.envelope import pieces

LISTEN = "subscriptions/listen"
ACKNOWLEDGED = "notifications/subscriptions/acknowledged"
LISTS = ("tools", "prompts", "resources")

_BACKLOG = 200  # the memory that a burst takes is never given back
_KEPT_WHOLE = ("initialize", "server/discover", LISTEN, "logging/setLevel", "resources/subscribe")


@dataclass
class Request:
    method: str
    params: Any = None
    raw: bytes = b""
    """Empty unless it is safe to send again."""
    acknowledged: bool = False


@dataclass
class State:
    waiting: dict[Any, Request] = field(default_factory=dict)
    """The host's requests, by id."""
    asked: set[Any] = field(default_factory=set)
    """The ids of the server's requests."""
    handshake: Request | None = None
    initialized: bool = False
    capabilities: Any = None
    settings: dict[tuple[str, str], Request] = field(default_factory=dict)
    """The log level and the resource subscriptions that the server has accepted."""
    answers: int = 0

    def announcements(self, lists: tuple[str, ...]) -> bytes:
        """That these lists have changed, for as far as the host has asked to hear it."""
        methods = {each: f"notifications/{each}/list_changed" for each in lists}
        said = [
            line(method=method, params={"_meta": {SUBSCRIPTION: id_}})
            for id_, request in self.waiting.items()
            for each, method in methods.items()
            if request.acknowledged and dig(request.params, "notifications", f"{each}ListChanged")
        ]
        if self.initialized:
            said += [line(method=methods[each]) for each in lists if dig(self.capabilities, each) is not None]
        return b"".join(said)


class Conversation:
    def __init__(self, remind: Callable[[], None]) -> None:
        """`remind` asks the other thread to `catch_up` before its time."""
        self._remind = remind
        self._unread: deque[tuple[bool, list[bytes]]] = deque()
        self._lock = threading.Lock()
        self._state = State()

    def note(self, lines: list[bytes], *, from_host: bool) -> None:
        self._unread.append((from_host, lines))
        if len(self._unread) % _BACKLOG == 0:
            self._remind()

    @contextmanager
    def state(self) -> Iterator[State]:
        self.catch_up()
        with self._lock:
            yield self._state

    def method_of(self, id_: Any) -> str | None:
        with self.state() as state:
            request = state.waiting.get(as_id(id_))
        return request.method if request else None

    def catch_up(self) -> None:
        with self._lock:
            for _ in range(len(self._unread)):
                from_host, lines = self._unread.popleft()
                for raw in lines:
                    if from_host or b'"id"' in raw or b"acknowledged" in raw or b"cancelled" in raw:
                        for body, message, _mark in pieces(raw):
                            if message and from_host:
                                self._from_host(message, body)
                            elif message:
                                self._from_server(message)

    def _from_host(self, message: Message, body: bytes) -> None:
        state, method, id_, params = self._state, message.get("method"), as_id(message.get("id")), message.get("params")
        if not isinstance(method, str):
            state.asked.discard(id_)
        elif id_ is not None:
            state.waiting[id_] = Request(method, params, body + b"\n") if method in _KEPT_WHOLE else Request(method)
            if method == "resources/unsubscribe":
                state.settings.pop(("resources/subscribe", str(dig(params, "uri"))), None)
        elif method == CANCELLED:
            state.waiting.pop(as_id(dig(params, "requestId")), None)
        elif method == "notifications/initialized":
            state.initialized = True

    def _from_server(self, message: Message) -> None:
        state, method, id_, params = self._state, message.get("method"), as_id(message.get("id")), message.get("params")
        if method is None:
            if (request := state.waiting.pop(id_, None)) and "result" in message:
                state.answers += 1
                if request.method == "initialize":
                    state.handshake, state.capabilities = request, dig(message, "result", "capabilities")
                elif request.method in ("logging/setLevel", "resources/subscribe"):
                    state.settings[request.method, str(dig(request.params, "uri"))] = request
        elif id_ is not None:
            state.asked.add(id_)
        elif method == CANCELLED:
            state.asked.discard(id_ := as_id(dig(params, "requestId")))
            if (request := state.waiting.get(id_)) and request.method == LISTEN:
                del state.waiting[id_]
        elif method == ACKNOWLEDGED and (request := state.waiting.get(as_id(dig(params, "_meta", SUBSCRIPTION)))):
            request.acknowledged = True
