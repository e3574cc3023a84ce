"""A link carries JSON-RPC messages to and from one run of a server, and records each before anything parses it."""

import asyncio
import re
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from mcp_desk.base import exact_json
from mcp_desk.base.errors import ServerError
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.client.long_lines import parse
from mcp_desk.client.process import Process
from mcp_desk.servers.launch import Launch
from mcp_desk.traffic.preview import without_terminal_codes
from mcp_desk.traffic.redact import Redactor
from mcp_desk.traffic.run import Run

if TYPE_CHECKING:
    from mcp_desk.client.oauth.sign_in import SignIn

Overhear = Callable[[list[bytes]], None]
"""Is given the lines of stdout, in the thread that reads them."""

# Log notifications need only the store, and a server can send a great many.
_LOG_NOTE = re.compile(rb'\{\s*(?:"jsonrpc"\s*:\s*"2\.0"\s*,\s*)?"method"\s*:\s*"notifications/message"')


def messages_in(line: bytes) -> list[JsonObject]:
    """What can be used of a line. The traffic log flags whatever is wrong with it."""
    # Text printed without a newline ends up in front of the next message.
    for start in dict.fromkeys((0, line.find(b'{"jsonrpc"', 0, 2**16), line.find(b'{"', 0, 2**16))):
        with suppress(ValueError):
            if start >= 0:
                parsed = parse(line[start:])
                return [each for each in (parsed if isinstance(parsed, list) else [parsed]) if isinstance(each, dict)]
    return []


def usable(lines: list[bytes]) -> list[JsonObject]:
    return [message for line in lines if not _LOG_NOTE.match(line) for message in messages_in(line)]


def request_id(message: Json) -> str | int | None:
    """None unless this is a request that can be answered."""
    is_request = isinstance(message, dict) and "method" in message and type(message.get("id")) in (str, int)
    return message["id"] if is_request else None


class Link(ABC):
    pid: int | None = None
    sign_in: "SignIn | None" = None
    """Every remote server has one."""

    def __init__(self, run: Run) -> None:
        self.inbox: asyncio.Queue[JsonObject | None] = asyncio.Queue()
        """None marks the end."""
        self.ended = asyncio.Event()
        self.spoken_to = False
        self._run = run

    @abstractmethod
    def send(self, message: JsonObject, headers: Mapping[str, str] | None = None) -> None:
        """Never waits. The headers are for HTTP."""

    @abstractmethod
    def send_line(self, line: bytes, asks: str | int | None, headers: Mapping[str, str]) -> None:
        """Any text at all. `asks` is its id, if it is a request."""

    @abstractmethod
    async def close(self) -> None: ...

    @abstractmethod
    def failure(self, name: str, what: str = "") -> ServerError:
        """An error that says how the link ended, or `what` the server did."""


class StdioLink(Link):
    def __init__(self, launch: Launch, run: Run, redactor: Redactor, overhear: Overhear | None = None) -> None:
        super().__init__(run)
        self._redactor, self._overhear = redactor, overhear
        self._loop = asyncio.get_running_loop()
        self._stderr: deque[bytes] = deque(maxlen=40)
        self._ending = ""
        self._closing = False
        run.event(f"Starting {launch.program} in {launch.cwd}")
        self._process = Process(launch, self._received, self._noted, self._ended)
        self.pid = self._process.pid

    def send(self, message: JsonObject, headers: Mapping[str, str] | None = None) -> None:
        self.send_line(exact_json.dumps(message).encode(), None, {})

    def send_line(self, line: bytes, asks: str | int | None, headers: Mapping[str, str]) -> None:
        self.spoken_to = True
        self._run.sent(line)
        self._process.write(line)

    async def close(self) -> None:
        self._closing = True
        await asyncio.to_thread(self._process.stop)

    def failure(self, name: str, what: str = "") -> ServerError:
        tail = self._redactor.bytes(b"\n".join(list(self._stderr))).decode(errors="replace")
        tail = without_terminal_codes(tail)[-(2**14) :]
        return ServerError(self._redactor.text(f"{name} {what or self._ending}."), tail)

    def _received(self, lines: list[bytes]) -> None:
        self._run.received(lines)
        if self._overhear:
            self._overhear(lines)
        if messages := usable(lines):
            self._loop.call_soon_threadsafe(self._deliver, messages)
        while self.inbox.qsize() > 1000 and not self._closing:  # a flood waits in the pipe, not in our memory
            time.sleep(0.005)

    def _deliver(self, messages: list[JsonObject]) -> None:
        for message in messages:
            self.inbox.put_nowait(message)

    def _noted(self, lines: list[bytes]) -> None:
        self._run.stderr(lines)
        self._stderr.extend(lines)

    def _ended(self, how: str) -> None:
        self._ending = how
        self._run.event(f"Stopped; it {how}" if self._closing else f"The server {how}", failed=not self._closing)
        self._loop.call_soon_threadsafe(self.inbox.put_nowait, None)
        self._loop.call_soon_threadsafe(self.ended.set)
