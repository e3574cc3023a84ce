"""Work that is too long for the window's thread, of which only the latest matters."""

import asyncio
from collections.abc import Callable

from PySide6.QtCore import QObject

from mcp_desk.base.tasks import spawn

Pause = Callable[[], None]
"""Long work calls this between its steps; it raises once the work is no longer wanted."""


class _Unwanted(Exception):
    pass


class Worker:
    def __init__(self, owner: QObject) -> None:
        self._wanted: object = None
        owner.destroyed.connect(lambda: self.cancel())

    @property
    def busy(self) -> bool:
        return self._wanted is not None

    def cancel(self) -> None:
        self._wanted = None

    def run[T](self, work: Callable[[Pause], T], done: Callable[[T], object], *, quick: bool = False) -> None:
        """Replace any earlier work. `quick` work is done before this returns, which spares a blank frame."""
        if quick:
            self.cancel()
            done(work(lambda: None))
            return
        self._wanted = ticket = object()

        def pause() -> None:
            if self._wanted is not ticket:
                raise _Unwanted

        async def finish() -> None:
            try:
                outcome = await asyncio.to_thread(work, pause)
                pause()
            except _Unwanted:
                return
            finally:
                if self._wanted is ticket:
                    self.cancel()
            done(outcome)

        spawn(finish(), "Preparing a view")
