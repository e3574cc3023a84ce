"""The one bridge between the core's events and coroutines and Qt's widgets."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from functools import cache, partial
from typing import Any
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, Signal
from shiboken6 import delete, isValid

from mcp_desk.base.errors import DeskError
from mcp_desk.base.events import Event
from mcp_desk.base.tasks import spawn

_tasks_of: WeakKeyDictionary[QObject, set[asyncio.Task[None]]] = WeakKeyDictionary()


class _Relay(QObject):
    """Runs a function on the window's thread: at once from there, and through Qt's queue from any other."""

    wanted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.wanted.connect(self._run)

    def _run(self, function: Callable[[], object]) -> None:
        function()


_relay = cache(_Relay)  # never deleted: Qt crashes if an object is, while another thread emits its signal


def watch[*Args](event: Event[*Args], owner: QObject, slot: Callable[[*Args], object]) -> Callable[[], None]:
    """Call `slot` on the window's thread at each event, until `owner` is deleted or the result is called."""
    relay, token = _relay(), QObject(owner)

    def deliver(*args: *Args) -> None:
        if isValid(token):
            slot(*args)

    forget = event.listen(lambda *args: relay.wanted.emit(partial(deliver, *args)))
    token.destroyed.connect(lambda: forget())
    return lambda: delete(token) if isValid(token) else None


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
