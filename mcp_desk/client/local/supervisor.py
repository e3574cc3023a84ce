"""Starts a local server again after a crash, or when its source changes, if its options ask for that."""

import asyncio
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.events import Event
from mcp_desk.base.tasks import spawn
from mcp_desk.client.connection import Connection, State
from mcp_desk.launcher.edits import Edits
from mcp_desk.servers.launch import Launch, env_file_of
lazy from mcp_desk.servers.sources import Sources

BACK_OFF = (1.0, 2.0, 4.0, 8.0)
"""Seconds before each restart in a row. One more crash is a loop."""
STEADY = 60.0
"""A server that has run this long starts with a clean record."""


@dataclass(frozen=True)
class Supervision:
    restarts: int = 0
    """Those that the user did not ask for."""
    note: str = ""
    waiting: bool = False
    """It is down, and will start again by itself unless `Connections.stop` is called."""


class Supervisor:
    """It lasts as long as the server's name, while an edit replaces the connection."""

    def __init__(self, connection: Connection, dirs: Dirs, saved: Callable[[str], Connection | None]) -> None:
        """`saved` gives the connection with a server's latest settings, unless the server has been removed."""
        self.connection = connection
        self.status = Supervision()
        self.changed: Event[()] = Event()
        self._dirs, self._saved = dirs, saved
        self._state = connection.state
        self._launch: Launch | None = None
        """Of the latest start, if that got as far as a process and the user has not stopped it."""
        self._crashes = 0
        self._up_at = math.inf
        self._edits = Edits()
        self._restart: asyncio.Task[None] | None = None
        self._watch: asyncio.Task[None] | None = None
        self._ours = False
        """Whether the stop or start that is being announced is our own."""
        self._dismissed = False

    def notice(self) -> None:
        """Call when the connection's state or options have changed."""
        connection, before = self.connection, self._state
        self._state = state = connection.state
        if state is not before:
            self._enter(state, before)
        if state is State.STARTING and connection.pid and not self._dismissed:
            self._launch = connection.launch
        options = connection.server.options
        if self.status.waiting and not options.restart_on_crash:
            self._call_off()
        if not (options.restart_on_change and self._launch):
            self._stop_watching()
        elif not self._watch:
            watching = self._watch_sources(self._launch, time.time())
            self._watch = spawn(watching, f"Watching the source of {connection.server.name}")

    def dismiss(self) -> None:
        """Do nothing more until the user starts the server."""
        self._dismissed, self._launch = True, None
        self._stop_watching()
        self._call_off()

    def _enter(self, state: State, before: State) -> None:
        if state is State.STARTING:
            self._dismissed, self._launch, self._up_at = False, None, math.inf
            self._stop_watching()
            if not self._ours:
                self._crashes = 0
                self._call_off()
        elif state is State.STOPPING and not self._ours:
            self.dismiss()
        elif state in (State.RUNNING, State.FAILED):
            if before is State.STARTING:
                self._up_at = time.time()
            if state is State.FAILED and self._launch and not self._restart:
                self._crashed()

    def _crashed(self) -> None:
        options = self.connection.server.options
        self._crashes = 1 if time.time() - self._up_at > STEADY else self._crashes + 1
        if not options.restart_on_crash:
            self._say("Starts again when its source changes" if options.restart_on_change else "")
        elif self._crashes > len(BACK_OFF):
            self._say(f"Crashed {self._crashes} times in a row, so it stays stopped")
        else:
            delay = BACK_OFF[self._crashes - 1]
            self._restart = spawn(self._restart_after(delay), "Restarting after a crash")
            self._say(f"Restarting in {math.ceil(delay)} s", waiting=True)

    async def _restart_after(self, delay: float) -> None:
        while (delay := delay - 1) > 0:
            await asyncio.sleep(1)
            self._say(f"Restarting in {math.ceil(delay)} s", waiting=True)
        await asyncio.sleep(delay + 1)
        self._start("Restarted after a crash")

    async def _restart_for(self, changed: list[Path]) -> None:
        self._crashes, self._ours = 0, True
        try:
            await self.connection.stop()
        finally:
            self._ours = False
        others = f" and {len(changed) - 1:,} more" if len(changed) > 1 else ""
        self._start(f"Restarted because {changed[0].name}{others} changed")

    def _start(self, note: str) -> None:
        self._restart, self.status = None, replace(self.status, waiting=False)
        if not (connection := self._saved(self.connection.server.name)):
            self.dismiss()
            self.changed.emit()
            return
        self.status, self._ours = Supervision(self.status.restarts + 1, note), True
        connection.start()
        self._ours = False

    async def _watch_sources(self, launch: Launch, since: float) -> None:
        env_file = env_file_of(self.connection.server, self._dirs)
        sources = await asyncio.to_thread(Sources, launch, self._dirs.home, *filter(None, [env_file]), since=since)
        if not sources.files:
            self._say("Its command names no source files to watch")
            return
        while True:
            await asyncio.sleep(sources.pause)
            if changed := self._edits.among(await asyncio.to_thread(sources.changes), self._up_at):
                self._call_off()
                self._restart = spawn(self._restart_for(changed), "Restarting after an edit")
                return

    def _stop_watching(self) -> None:
        if self._watch:
            self._watch.cancel()
            self._watch = None

    def _call_off(self) -> None:
        if self._restart:
            self._restart.cancel()
            self._restart = None
        self._say("")

    def _say(self, note: str, *, waiting: bool = False) -> None:
        if (status := Supervision(self.status.restarts, note, waiting)) != self.status:
            self.status = status
            self.changed.emit()
