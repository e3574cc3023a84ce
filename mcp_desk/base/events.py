"""How a part announces a change without knowing who listens."""

from collections.abc import Callable
lazy import logging


class Event[*Args]:
    """Calls its listeners in the thread that emits. One that fails is logged and the rest carry on."""

    def __init__(self) -> None:
        self._listeners: dict[object, Callable[[*Args], object]] = {}

    def listen(self, listener: Callable[[*Args], object]) -> Callable[[], object]:
        """Add a listener, and return the function that removes it."""
        key = object()
        self._listeners[key] = listener
        return lambda: self._listeners.pop(key, None)

    def emit(self, *args: *Args) -> None:
        for listener in list(self._listeners.values()):
            try:
                listener(*args)
            except Exception:
                logging.getLogger(__name__).exception("A listener failed")
