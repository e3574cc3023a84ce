"""A run: one life of one server under one host, as its transport reports it."""

import json
import os
import time
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from mcp_desk.base.wording import encodable
from mcp_desk.traffic.batch import Batch, RunRow
from mcp_desk.traffic.entry import NewEntry
from mcp_desk.traffic.pairing import Moment, Pairing
from mcp_desk.traffic.redact import Redactor
from mcp_desk.traffic.scanning import is_utf8

Source = Literal["sent", "received", "stderr", "event", "failure", "open", "close", "cancelled", "no reply"]

_LINES_AT_ONCE = 100


class Report(NamedTuple):
    run: "Run"
    source: Source
    moment: Moment
    lines: Sequence[bytes]


class Run:
    """Any thread may report. A report is only stamped and queued, and never raises.

    Lines are raw, without their line end. In a flood, `received` and `stderr` wait for the store to catch up.
    """

    def __init__(self, server: str, host: str, redactor: Redactor, queue: Callable[[Report], None]) -> None:
        # The id is not the store's to give out, since a run must start whether or not the store can be written.
        self.id = int.from_bytes(os.urandom(6)) or 1
        self._row = RunRow(self.id, encodable(server), encodable(host), os.getpid(), time.time())
        self._redactor = redactor
        self._queue = queue
        self._pairing = Pairing(self.id)
        self._report("open", ())

    def sent(self, line: bytes) -> None:
        self._report("sent", (line,))

    def received(self, lines: Sequence[bytes]) -> None:
        self._report("received", tuple(lines))

    def stderr(self, lines: Sequence[bytes]) -> None:
        self._report("stderr", tuple(lines))

    def event(self, text: str, *, failed: bool = False) -> None:
        """Something that happened to the run, such as its start, its exit or an HTTP status."""
        self._report("failure" if failed else "event", (text.encode(errors="surrogatepass"),))

    def cancelled(self, request_id: str | int) -> None:
        """A request that we sent was cancelled without a message, by closing its HTTP stream."""
        self._report("cancelled", (json.dumps(request_id).encode(),))

    def unanswered(self, request_id: str | int) -> None:
        """The HTTP response to a request that we sent held no reply to it."""
        self._report("no reply", (json.dumps(request_id).encode(),))

    def close(self) -> None:
        """Requests that still wait become "no reply"."""
        self._report("close", ())

    def digest(self, report: Report, batch: Batch) -> None:
        """Mask, read and pair a report's lines. Only the recorder's thread calls this."""
        _, source, moment, lines = report
        batch.runs[self.id] = self._row
        if source == "close":
            batch.changed += self._pairing.end()
        elif source == "cancelled" or source == "no reply":
            batch.changed += self._pairing.give_up(json.loads(lines[0]), source)
            return
        for start in range(0, len(lines), _LINES_AT_ONCE):
            if start:
                time.sleep(0)  # the window would otherwise wait 5 ms for each of its turns
            for line in self._redactor.lines(lines[start : start + _LINES_AT_ONCE]):
                if source == "sent" or source == "received":
                    self._pairing.read(line, source, moment, batch.new, batch.changed)
                elif source == "stderr":
                    valid = (len(line) < 2**16 and line.isascii()) or is_utf8(line)
                    batch.new.append(
                        NewEntry(self.id, moment.time, "stderr", "received", line, "" if valid else "invalid UTF-8")
                    )
                else:
                    batch.new.append(event := NewEntry(self.id, moment.time, "event", "", line))
                    event.status = "error" if source == "failure" else ""

    def _report(self, source: Source, lines: Sequence[bytes]) -> None:
        self._queue(Report(self, source, Moment(time.time(), time.perf_counter()), lines))
