"""Blocking work that must begin before there is an event loop, or that a quit must not wait for."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context


def in_thread[T](work: Callable[[], T]) -> Future[T]:
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()  # one waiter that gives up does not cancel it for the rest

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
    return outcome
