"""Watching and cancelling the downloads that some blocking work makes, however deep inside it they begin."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from mcp_desk.base.events import Event
from mcp_desk.base.threads import in_thread

_TELL_EVERY = 0.1
_TIDYING = 1.0
"""Seconds for which a cancel waits for the files to go. Looking up a host's name cannot be cut short."""


class Transfer:
    def __init__(self) -> None:
        self.progress: tuple[int, int] | None = None
        """Bytes that have come, and bytes in all or 0 if that is unknown. None while nothing is being downloaded."""
        self.fetched: list[Path] = []
        self._cancelled = False
        self._cancelling: Event[()] = Event()

    @contextmanager
    def under_way(self) -> Iterator[None]:
        """Around a download, in its own task, which a cancel then ends even while the server is silent."""
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task

        def stop() -> None:
            with suppress(RuntimeError):  # its loop has just closed
                loop.call_soon_threadsafe(task.cancel)

        forget = self._cancelling.listen(stop)
        try:
            if self._cancelled:
                raise asyncio.CancelledError
            self.progress = (0, 0)
            yield
        finally:
            self.progress = None
            forget()

    def cancel(self) -> None:
        self._cancelled = True
        self._cancelling.emit()

    def delete_fetched(self) -> None:
        for path in self.fetched:
            with suppress(OSError):  # the sweep will come to it
                path.unlink()


current: ContextVar[Transfer] = ContextVar("transfer")


async def followed[T](work: Callable[[], T], tell: Callable[[int, int], object]) -> T:
    """Do `work` in a thread, and `tell` the progress of its downloads. Cancelling this stops and deletes them."""
    transfer = Transfer()

    def run() -> T:
        current.set(transfer)
        return work()

    thread = in_thread(run)  # a quit must not wait for it
    outcome = asyncio.wrap_future(thread)
    try:
        while not (await asyncio.wait([outcome], timeout=_TELL_EVERY))[0]:
            if progress := transfer.progress:
                tell(*progress)
    except asyncio.CancelledError:
        transfer.cancel()
        thread.add_done_callback(lambda _: transfer.delete_fetched())
        with suppress(Exception):  # nobody wants its outcome now
            await asyncio.wait_for(outcome, _TIDYING)
        raise
    return outcome.result()
