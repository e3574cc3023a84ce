"""Background tasks that are named, kept alive, and never fail silently."""

import asyncio
from collections.abc import Coroutine
from typing import Any
lazy import logging

_running: set[asyncio.Task[Any]] = set()  # the loop itself holds tasks only weakly


def spawn[T](work: Coroutine[Any, Any, T], name: str) -> asyncio.Task[T]:
    task = asyncio.get_running_loop().create_task(work, name=name)
    _running.add(task)
    task.add_done_callback(_finished)
    return task


def _finished(task: asyncio.Task[Any]) -> None:
    _running.discard(task)
    if not task.cancelled() and (error := task.exception()):
        logging.getLogger(__name__).error("%s failed", task.get_name(), exc_info=error)
