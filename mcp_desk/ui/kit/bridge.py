"""The one bridge between the core's events and coroutines and Qt's widgets."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVarTuple

from PySide6.QtCore import QObject, Signal

from mcp_desk.base.errors import DeskError
from mcp_desk.base.events import Event
from mcp_desk.base.tasks import spawn

Args = TypeVarTuple("Args")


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


def attempt(work: Awaitable[object], failed: Callable[[DeskError], object]) -> None:
    """Run an operation in the background; hand a failure that the user can act on to `failed`.

    Wrap blocking work in `asyncio.to_thread`.
    """

    async def run() -> None:
        try:
            await work
        except DeskError as error:
            failed(error)

    spawn(run(), getattr(work, "__qualname__", "An operation"))
