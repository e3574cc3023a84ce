"""Long work in a thread shares the interpreter with the window, which waits for it at each call from Qt."""

import threading
import time
from collections.abc import Iterable, Iterator

_TURN = 0.001
_UNTIL_PAINTED = 0.04

_resume_at = 0.0


def make_way() -> None:
    """A form is being built and painted, with hundreds of such calls: that goes first."""
    global _resume_at
    _resume_at = time.perf_counter() + _UNTIL_PAINTED


def in_turns[T](items: Iterable[T]) -> Iterator[T]:
    due = time.perf_counter() + _TURN
    for item in items:
        yield item
        if (now := time.perf_counter()) > due and threading.current_thread() is not threading.main_thread():
            time.sleep(max(_resume_at - now, 0))
            due = time.perf_counter() + _TURN
