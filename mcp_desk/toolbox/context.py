"""Running an author's function, and what it can do while it runs."""

import asyncio
import inspect
import threading
from collections.abc import Callable, Generator
from concurrent.futures import Future
from typing import Any

from mcp.server import mcpserver
from pydantic import PrivateAttr

from mcp_desk.base import threads


class _Sent:
    """What `report_progress` gives a plain function, which has nothing left to wait for."""

    def __await__(self) -> Generator[None]:
        yield from ()


class Context(mcpserver.Context[Any, Any]):
    """The SDK's context, which here also serves a function that is not async."""

    _loop: asyncio.AbstractEventLoop = PrivateAttr(default_factory=asyncio.get_running_loop)
    _thread: int = PrivateAttr(default_factory=threading.get_ident)
    _cancelled: bool = False

    @property
    def cancelled(self) -> bool:
        """Whether the client has given up on this call. A thread cannot be stopped, so a long loop should ask."""
        return self._cancelled

    def report_progress(self, progress: float, total: float | None = None, message: str | None = None) -> Any:
        """Await it in an async function; just call it in a plain one."""
        send = super().report_progress
        if threading.get_ident() == self._thread:
            return send(progress, total, message)
        if not self._cancelled:
            asyncio.run_coroutine_threadsafe(send(progress, total, message), self._loop).result()
        return _Sent()


def call_apart(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
    """In a thread of its own: a pool would fill up with calls that never return, and hold up the exit."""

    def work() -> Any:
        try:
            return function(*args, **kwargs)
        except (SystemExit, StopIteration) as error:  # asyncio cannot carry these
            raise _ended(error) from error

    return threads.in_thread(work)


async def run(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a plain or an async function, in such a way that it holds up no other and cannot end the server."""
    try:
        if inspect.iscoroutinefunction(function):
            return await function(*args, **kwargs)
        result = await asyncio.wrap_future(call_apart(function, *args, **kwargs))
        return await result if inspect.isawaitable(result) else result
    except SystemExit as error:
        raise _ended(error) from error


def _ended(error: BaseException) -> RuntimeError:
    ended = RuntimeError(f"the function ended with {error!r}")
    ended.__cause__ = error
    return ended
