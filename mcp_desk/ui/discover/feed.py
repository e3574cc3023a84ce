"""Keeps the window's list of a registry current, while that list is in sight."""

import asyncio
import threading
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal

from mcp_desk.base.errors import DeskError
from mcp_desk.base.threads import in_thread
from mcp_desk.registry.registry import Registry
from mcp_desk.ui.kit.bridge import spawn_for, watch


class Feed(QObject):
    changed = Signal()

    def __init__(self, registry: Registry, owner: QObject) -> None:
        super().__init__(owner)
        self.registry = registry
        self.failure: DeskError | None = None
        """Why the list is not current."""
        self._stops: dict[str, threading.Event] = {}
        self._failed_job = ""
        watch(registry.changed, self, self.changed.emit)
        self.destroyed.connect(partial(_stop_all, self._stops))

    @property
    def reading(self) -> bool:
        return "list" in self._stops

    @property
    def busy(self) -> bool:
        return bool(self._stops)

    def read(self, *, even_if_fresh: bool = False) -> None:
        def work(stop: threading.Event) -> None:
            self.registry.load()
            if even_if_fresh or self.registry.stale:
                self.registry.read_list(stop)

        if not self.reading:
            self.failure = None
            self._start("list", work)

    def search(self, typed: str) -> None:
        if typed.strip():
            self._start("search", partial(self.registry.search, typed))

    def stop(self) -> None:
        _stop_all(self._stops)

    def _start(self, job: str, work: Callable[[threading.Event], None]) -> None:
        if earlier := self._stops.get(job):
            earlier.set()
        self._stops[job] = stop = threading.Event()

        async def run() -> None:
            failure = None
            try:
                await asyncio.wrap_future(in_thread(partial(work, stop)))
            except DeskError as error:
                failure = error
            if stop.is_set():
                return
            del self._stops[job]
            if job == self._failed_job or not self.failure:  # a search that works does not mend the list
                self.failure, self._failed_job = failure, job
            self.changed.emit()

        spawn_for(self, run(), "Asking the registry")
        self.changed.emit()


def _stop_all(stops: dict[str, threading.Event], *_: object) -> None:
    while stops:
        stops.popitem()[1].set()
