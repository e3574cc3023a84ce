"""Time limits that do not run while the user signs in."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

lazy from mcp_desk.client.oauth.sign_in import SignIn

LONGEST_TIMER = 24 * 86400
"""Qt counts a timer's milliseconds in 32 bits."""


class Limit:
    def __init__(self, timeout: asyncio.Timeout, seconds: float | None, sign_in: SignIn | None) -> None:
        self._timeout, self._seconds, self._sign_in = timeout, seconds, sign_in

    def restart(self) -> None:
        if not self._timeout.expired():
            seconds = None if self._sign_in and self._sign_in.waiting else self._seconds
            self._timeout.reschedule(None if seconds is None else asyncio.get_running_loop().time() + seconds)

    def lift(self) -> None:
        self._seconds = None
        self.restart()

    def end(self) -> None:
        self._seconds = 0
        self.restart()


@asynccontextmanager
async def time_limit(seconds: float, sign_in: SignIn | None) -> AsyncIterator[Limit]:
    """As `asyncio.timeout`, starting afresh when the user is back from the browser."""
    async with asyncio.timeout(None) as timeout:
        limit = Limit(timeout, min(seconds, LONGEST_TIMER), sign_in)
        limit.restart()
        stop_listening = sign_in.changed.listen(limit.restart) if sign_in else lambda: None
        try:
            yield limit
        finally:
            stop_listening()
