"""The thread that takes reports off a queue and writes them, so that no server ever waits for the disk."""

import threading
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
lazy import logging

from mcp_desk.base.errors import FileError
from mcp_desk.base.events import Event
from mcp_desk.traffic.batch import Batch, Job
from mcp_desk.traffic.database import BusyError, Database
from mcp_desk.traffic.gaps import Gaps
from mcp_desk.traffic.retention import Retention, tidy
from mcp_desk.traffic.run import Report

# Writing waits for a lull, so that it does not take turns with a call that is in flight.
_LULL = 0.015
_LONGEST_DELAY = 0.06
_RETRY = 0.5
_CLOSING_PATIENCE = 3.0

_LINE_WEIGHT = 300  # the memory that a line takes beside its bytes
BATCH_WEIGHT = 2**21
_SLOW_DOWN_WEIGHT = 2**24
_GIVE_UP_WEIGHT = 2**26
"""How much is held in memory for a store that is locked."""


class Recorder:
    def __init__(self, path: Path, limits: Callable[[], Retention], batch_weight: int) -> None:
        self.failure: FileError | None = None
        """Why nothing is being stored just now."""
        self.failure_changed: Event[()] = Event()
        self._database = Database(path)
        self._limits = limits
        self._batch_weight = batch_weight
        self._turn = threading.Condition(threading.Lock())
        self._queue: deque[tuple[Report | Job, int]] = deque()
        self._weight = 0
        self._thread: threading.Thread | None = None
        self._give_up_at: float | None = None
        """Set while closing."""
        self._last_try_made = False
        self._held: deque[Batch] = deque()
        self._gaps = Gaps(self._database)

    def report(self, report: Report) -> None:
        weight = sum(map(len, report.lines)) + _LINE_WEIGHT * len(report.lines)
        self._put(report, weight, may_wait=report.source in ("received", "stderr"))

    def do(self, job: Job) -> None:
        """Change the store after all that has been reported so far."""
        self._put(job, 0, may_wait=False)

    def close(self) -> None:
        """Write what is queued and end the thread. A later report starts another."""
        with self._turn:
            if thread := self._thread:
                self._give_up_at = time.monotonic() + _CLOSING_PATIENCE
                self._turn.notify_all()
        if thread:
            thread.join()

    def _put(self, item: Report | Job, weight: int, *, may_wait: bool) -> None:
        with self._turn:
            backlog = self._weight
            self._queue.append((item, weight))
            self._weight += weight
            if not self._thread:
                self._thread = threading.Thread(target=self._work, name="Traffic recorder", daemon=True)
                self._thread.start()
            if len(self._queue) == 1:
                self._turn.notify_all()
            # Only what was queued before counts, so that one long reply is not held back from its caller.
            if may_wait and backlog > _SLOW_DOWN_WEIGHT:
                self._turn.wait_for(lambda: self._weight - weight <= _SLOW_DOWN_WEIGHT or self.failure)

    def _work(self) -> None:
        untidy = False
        while self._wait(untidy):
            try:
                if batch := self._digest():
                    self._held.append(batch)
                untidy = self._write()
            except Exception as error:  # such as MemoryError: were this thread to die, servers would wait for it
                logging.getLogger(__name__).exception("Recording traffic failed")
                untidy = False
                self._fail(FileError(f"Recording failed: {error!r}."))
            self._last_try_made = self._give_up_at is not None
            if self._last_try_made:
                self._gaps.save()

    def _wait(self, untidy: bool) -> bool:
        """Wait until there is something to do. False when the thread is to end."""
        with self._turn:
            if not self._queue and (not untidy or self._out_of_time()):
                if self._give_up_at is None:
                    self._turn.wait(_RETRY if self._held or self._gaps else None)
                elif not self._held and self._last_try_made:
                    self._database.close()
                    self._thread = self._give_up_at = None
                    return False
            seen, latest = -1, time.monotonic() + _LONGEST_DELAY
            while seen < len(self._queue) and self._weight < self._batch_weight and self._give_up_at is None:
                seen = len(self._queue)
                self._turn.wait(min(_LULL, latest - time.monotonic()))
                if time.monotonic() >= latest:
                    break
            return True

    def _digest(self) -> Batch | None:
        batch = Batch()
        # While the store fails, each try may take seconds, so all that is queued is taken at once.
        for taken in range(len(self._queue)):
            if batch.jobs or (batch.weight > self._batch_weight and not self.failure):
                break
            with self._turn:
                item, weight = self._queue.popleft()
                self._weight -= weight
                self._turn.notify_all()
            batch.weight += weight
            if isinstance(item, Report):
                item.run.digest(item, batch)
            else:
                batch.jobs.append(item)
            if taken % 20 == 19:
                time.sleep(0)  # the window would otherwise wait 5 ms for each of its turns
        return batch if batch.runs or batch.jobs else None

    def _write(self) -> bool:
        """Store what is held, and say whether old traffic is still to be deleted."""
        try:
            self._gaps.mark()
            while self._held:
                with self._database.transaction(write=True) as connection:
                    connection.execute(f"PRAGMA cache_size = -{self._batch_weight // 1024}")
                    self._held[0].write(connection)
                self._held.popleft().release(stored=True)
            with self._database.transaction(write=True) as connection:
                untidy = tidy(connection, self._limits())
        except FileError as error:
            self._fail(error)
            return False
        self._announce(None)
        return untidy

    def _fail(self, error: FileError) -> None:
        patient = isinstance(error, BusyError) and not self._out_of_time()
        while self._held and not (patient and sum(batch.weight for batch in self._held) < _GIVE_UP_WEIGHT):
            self._gaps.add(self._held.popleft(), error.message)
        self._announce(error)

    def _out_of_time(self) -> bool:
        return self._give_up_at is not None and time.monotonic() > self._give_up_at

    def _announce(self, failure: FileError | None) -> None:
        changed = str(failure) != str(self.failure)
        with self._turn:
            self.failure = failure
            self._turn.notify_all()
        if changed:
            self.failure_changed.emit()
