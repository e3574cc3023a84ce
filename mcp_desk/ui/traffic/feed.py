"""The panel's thread. It does every query, and watches the store while the panel shows."""

import threading
import time
from collections.abc import Sequence
from contextlib import closing
from itertools import count
from typing import NamedTuple

from mcp_desk.base.errors import FileError
from mcp_desk.base.events import Event
from mcp_desk.traffic.database import Database
from mcp_desk.traffic.filters import Filter
from mcp_desk.traffic.reader import Reader
from mcp_desk.traffic.store import TrafficStore
from mcp_desk.traffic.timeline import Step, Timeline
from mcp_desk.ui.traffic.cells import Row, row_of
lazy from mcp_desk.traffic.opened import OpenedFile

_TICKETS = count(1)
_POLL = 0.08
_POLL_AFTER_FAILURE = 1.0
_LOOK_AFTER = 3.0
_SCREEN = 60
"""How many of the newest rows come with their ids, so that the tail is never painted blank."""


class News(NamedTuple):
    ticket: int
    """That of the filter which it is about."""
    step: Step | None = None
    rows: Sequence[Row] = ()
    failure: FileError | None = None


class Feed:
    def __init__(self, store: TrafficStore, opened: OpenedFile | None = None) -> None:
        """Given `opened`, it reads that in place of the store, and closes it when it stops."""
        self.opened = opened
        self.path = (opened or store).path
        self.ceiling: int | None = None
        """While it is paused, the last id that it shows."""
        self._paused = False
        self.news: Event[News] = Event()
        self._store = store
        self._database = Database(self.path)
        self._turn = threading.Condition()
        self._chosen = (0, Filter())
        self._wanted: set[int] = set()
        self._showing = self._stopped = self._called = False
        self._thread = threading.Thread(target=self._work, name="Traffic feed", daemon=True)

    def choose(self, chosen: Filter) -> int:
        """Start over with another filter, and return the ticket that its news will carry."""
        with self._turn:
            self._chosen = next(_TICKETS), chosen
            self._database.interrupt()  # a search of long bodies may take seconds
            self._call()
            return self._chosen[0]

    def fetch(self, ids: Sequence[int]) -> None:
        with self._turn:
            self._wanted.update(ids)
            self._call()

    def set_showing(self, showing: bool) -> None:
        with self._turn:
            self._showing = showing
            self._call()
        if showing and not self._thread.ident:
            self._thread.start()

    def set_paused(self, paused: bool) -> None:
        with self._turn:
            self._paused = paused
            self._call()

    def stop(self) -> None:
        with self._turn:
            self._stopped = True
            self._call()

    def _call(self) -> None:
        self._called = True
        self._turn.notify()

    def _work(self) -> None:
        with closing(self._database) as database:
            reader = Reader(database)
            ticket, timeline, pause, looked_after = 0, None, 0.0, 0.0
            while orders := self._wait(pause):
                (newest, chosen), wanted = orders
                if not timeline or newest != ticket:
                    ticket, timeline, fresh = newest, Timeline(database, chosen, newest_first=True), _SCREEN
                try:
                    if self._paused != (self.ceiling is not None):
                        self.ceiling = reader.last_id() if self._paused else None
                    if step := timeline.step(self.ceiling):
                        fresh = _SCREEN if step.afresh else fresh
                        wanted.update(step.newer[-_SCREEN:], step.changed[-_SCREEN:], step.older[::-1][:fresh])
                        fresh = max(0, fresh - len(step.older))
                    if step or wanted:
                        entries = reader.entries(wanted) if wanted else []
                        self.news.emit(News(ticket, step, [row_of(entry, reader) for entry in entries]))
                    pause = 0 if step and step.more else _POLL
                    if pause and not self.opened and time.monotonic() > looked_after + _LOOK_AFTER:
                        looked_after = time.monotonic()
                        self._store.look_after(database)
                except FileError as error:
                    timeline, pause = None, _POLL_AFTER_FAILURE
                    self.news.emit(News(ticket, failure=error))
        if self.opened:
            self.opened.close()

    def _wait(self, pause: float) -> tuple[tuple[int, Filter], set[int]] | None:
        with self._turn:
            self._turn.wait_for(lambda: self._called, pause)
            self._turn.wait_for(lambda: self._showing or self._stopped)
            wanted, self._wanted, self._called = self._wanted, set(), False
            return None if self._stopped else (self._chosen, wanted)
