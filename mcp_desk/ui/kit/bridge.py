"""The one bridge between the core's events and coroutines and Qt's widgets."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVarTuple
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, Signal
from shiboken6 import isValid

from mcp_desk.base.errors import DeskError
from mcp_desk.base.events import Event
from mcp_desk.base.tasks import spawn

Args = TypeVarTuple("Args")

_tasks_of: WeakKeyDictionary[QObject, set[asyncio.Task[None]]] = WeakKeyDictionary()


class _Relay(QObject):
    fired = Signal(object)  # not `tuple` or `dict`: Qt would convert those, and overflow on large integers

    def __init__(self, owner: QObject, slot: Callable[..., object]) -> None:
        super().__init__(owner)
        self._slot = slot
        self.fired.connect(self._deliver)

    def _deliver(self, args: tuple[Any, ...]) -> None:
        self._slot(*args)


def watch(event: Event[*Args], owner: QObject, slot: Callable[[*Args], object]) -> Callable[[], None]:
    """Call `slot` on the window's thread at each event, until `owner` is deleted or the result is called."""
    relay = _Relay(owner, slot)
    forget = event.listen(lambda *args: relay.fired.emit(args))
    relay.destroyed.connect(lambda: forget())

    def stop() -> None:
        forget()
        relay.blockSignals(True)
        relay.deleteLater()

    return stop


def attempt(
    work: Awaitable[object], failed: Callable[[DeskError], object], owner: QObject | None = None
) -> asyncio.Task[None]:
    """Run an operation in the background; hand a failure that the user can act on to `failed`.

    Wrap blocking work in `asyncio.to_thread`. With an `owner`, it ends as those of `spawn_for` do.
    """

    async def run() -> None:
        try:
            await work
        except DeskError as error:
            failed(error)

    name = getattr(work, "__qualname__", "An operation")
    return _closing(work, spawn_for(owner, run(), name) if owner else spawn(run(), name))


def spawn_for(owner: QObject, work: Coroutine[Any, Any, object], name: str) -> asyncio.Task[None]:
    """A task that may touch `owner` after any await, since deleting `owner` cancels it."""

    async def run() -> None:
        try:
            await work
        except RuntimeError:
            if isValid(owner):  # or else a `finally` has tried to tidy the widget that is gone
                raise

    if (tasks := _tasks_of.get(owner)) is None:
        _tasks_of[owner] = tasks = set()
        owner.destroyed.connect(lambda: [task.cancel() for task in tasks])
    tasks.add(task := spawn(run(), name))
    task.add_done_callback(tasks.discard)
    return _closing(work, task)


def _closing(work: Awaitable[object], task: asyncio.Task[None]) -> asyncio.Task[None]:
    """Python would warn of work whose task was cancelled before its first step."""
    if isinstance(work, Coroutine):
        task.add_done_callback(lambda _: work.close())
    return task
