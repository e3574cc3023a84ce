"""A link to a server that runs as our child, over its stdin and stdout."""

import asyncio
from collections import deque
from collections.abc import Callable, Mapping

from mcp_desk.base import exact_json
from mcp_desk.base.errors import ServerError
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.client.local.process import Process
from mcp_desk.client.protocol.link import Link, usable
from mcp_desk.servers.launch import Launch
from mcp_desk.traffic.preview import without_terminal_codes
from mcp_desk.traffic.redact import Redactor
from mcp_desk.traffic.run import Run

Overhear = Callable[[list[bytes]], None]
"""Is given the lines of stdout, in the thread that reads them."""


class StdioLink(Link):
    def __init__(self, launch: Launch, run: Run, redactor: Redactor, overhear: Overhear | None = None) -> None:
        super().__init__(run)
        self._redactor, self._overhear = redactor, overhear
        self._loop = asyncio.get_running_loop()
        self._stderr: deque[bytes] = deque(maxlen=40)
        self._ending = ""
        self._closing = False
        self._read = self._delivered = 0
        run.event(f"Starting {launch.program} in {launch.cwd}")
        self._process = Process(launch, self._received, self._noted, self._ended, self._behind)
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
        if not self._closing and (messages := usable(lines)):
            self._read += len(messages)
            self._loop.call_soon_threadsafe(self._deliver, messages)

    def _behind(self) -> bool:
        """It counts what the loop has been too busy to deliver, too."""
        return self._read - self._delivered + self.inbox.qsize() > 1000 and not self._closing

    def _deliver(self, messages: list[JsonObject]) -> None:
        for message in () if self.ended.is_set() else messages:  # nobody would take them out again
            self.inbox.put_nowait(message)
        self._delivered += len(messages)

    def _noted(self, lines: list[bytes]) -> None:
        self._run.stderr(lines)
        self._stderr.extend(lines)

    def _ended(self, how: str) -> None:
        self._ending = how
        self._run.event(f"Stopped; it {how}" if self._closing else f"The server {how}", failed=not self._closing)
        self._loop.call_soon_threadsafe(self._deliver_end)

    def _deliver_end(self) -> None:
        self.inbox.put_nowait(None)
        self.ended.set()
