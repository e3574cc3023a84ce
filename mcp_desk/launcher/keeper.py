"""The launcher's main loop: signals, the server's options, restarts, and the end."""

import math
import os
import signal
import sys
import time
from contextlib import suppress
from queue import Empty, SimpleQueue

from mcp_desk.base.errors import DeskError, ServerError
from mcp_desk.launcher.child import Child, start_thread
from mcp_desk.launcher.edits import Edits
from mcp_desk.launcher.family import GRACE, Family, describe_exit
from mcp_desk.launcher.pipes import STDOUT
from mcp_desk.launcher.recording import Recording
from mcp_desk.launcher.relay import Relay
from mcp_desk.launcher.running import Presence
from mcp_desk.launcher.starter import Starter
from mcp_desk.servers.library import Library
from mcp_desk.servers.server import Options
lazy from mcp_desk.servers.sources import Sources

_TICK = 0.1


class Keeper:
    def __init__(self, starter: Starter, family: Family, wakings: SimpleQueue[int]) -> None:
        """`wakings` brings the numbers of signals, and 0 for any other reason to look again."""
        self._starter, self._wakings, self._name = starter, wakings, starter.wrapped.name
        self._recording = Recording(starter)
        self._run = self._recording.run
        self._child = Child(family)
        self._relay = Relay(self._child, self._run, self._wake, self._recording.redactor if starter.bridging else None)
        self._presence = Presence(starter.dirs, self._name, starter.wrapped.host)
        self._library = Library(starter.dirs.data)
        self._options = Options()
        self._sources: Sources | None = None
        self._edits = Edits()
        self._watched_since = starter.began
        self._up_at = math.inf
        """When the latest restart was over."""
        self._next_look = 0.0
        self._restarted_at = 0.0
        self._answers_before: int | None = None
        """How many results the host had had at the last restart."""
        self._down = self._told_to_end = self._stdout_closed = False

    def run(self) -> int:
        """The exit code, which is negative for a signal."""
        self._read_options()
        self._library.changed.listen(self._read_options)
        self._read_child()
        start_thread(self._relay.read_host)
        while (code := self._step()) is None:
            pass
        self._presence.withdraw()
        self._recording.close(f"The server {describe_exit(code)}", failed=code != 0 and not self._told_to_end)
        return code

    def _step(self) -> int | None:
        try:
            number = self._wakings.get(timeout=_TICK)
        except Empty:
            number = 0
        if number and (code := self._pass_on(number)) is not None:
            return code
        self._relay.conversation.catch_up()
        child = self._child
        if self._down:
            if self._relay.input_ended:
                return ServerError.exit_code
        elif child.ended.is_set():
            if not self._on_trial():
                self._relay.from_server(child.rest)
                return child.process.returncode
            self._give_up(describe_exit(child.process.returncode))
        elif self._relay.refusal:
            self._give_up(self._relay.refusal)
        elif self._relay.shaking_hands and time.monotonic() - self._restarted_at > self._patience():
            self._give_up(f"did not answer the handshake within {self._patience():g} s")
        elif child.stdout_closed and not self._stdout_closed and not self._on_trial() and not child.ended.wait(_TICK):
            self._close_stdout()
        if self._restarted_at and self._up_at == math.inf and not self._relay.shaking_hands:
            self._up_at = time.time()
        self._library.refresh()
        if self._relay.input_ended or self._stdout_closed:
            self._presence.withdraw()
        elif self._presence.take_request():
            self._restart("on request")
        elif changed := self._changed_source():
            self._restart(f"because {changed} changed")
        return None

    def _pass_on(self, number: int) -> int | None:
        """An exit code, if there is no server left to decide what the signal means."""
        ends = not signal.Signals(number).name.startswith("SIGUSR")
        self._told_to_end |= ends
        process = self._child.process
        if process.returncode is None:
            with suppress(OSError):
                process.terminate() if sys.platform == "win32" else process.send_signal(number)
        elif ends and (self._down or not self._child.ended.wait(GRACE)):
            return 1 if sys.platform == "win32" else -number
        return None

    def _on_trial(self) -> bool:
        """Whether this is a restarted server that has yet to give the host a result, and that the host still wants."""
        if self._told_to_end or (self._relay.input_ended and not self._relay.holding):
            return False
        with self._relay.conversation.state() as state:
            return state.answers == self._answers_before

    def _patience(self) -> float:
        return GRACE if self._relay.input_ended else self._options.start_limit

    def _restart(self, why: str) -> None:
        self._run.event(f"Restarting {why}")
        self._stop(f"{self._name} was restarted before it answered. Try again.")
        with self._relay.conversation.state() as state:
            self._answers_before = state.answers
            self._up_at = math.inf if state.handshake else time.time() + GRACE  # only a handshake tells when it is up
        self._down, self._told_to_end, self._restarted_at = False, False, time.monotonic()
        try:
            self._child = Child(self._starter.start())
        except DeskError as error:
            self._go_down(f"{self._name} could not be restarted. {error.message}")
            return
        self._recording.learn_secrets()
        self._read_child()
        self._relay.take_up(self._child)

    def _stop(self, why: str) -> None:
        self._relay.hold()
        if not self._child.ended.is_set():
            self._child.stop()
        self._relay.settle(why)

    def _give_up(self, what: str) -> None:
        why = f"{self._name} {what} after a restart. Mend it, then restart it from MCP Desk."
        self._stop(why)
        self._go_down(why)

    def _go_down(self, why: str) -> None:
        self._down = True
        self._run.event(why, failed=True)
        self._relay.go_down(self._recording.redactor.text(why))

    def _read_child(self) -> None:
        self._run.event(f"Starting {self._starter.launch.program} in {self._starter.launch.cwd}")
        self._child.read(self._relay.from_server, self._relay.early_from_server, self._run.stderr, self._wake)

    def _close_stdout(self) -> None:
        """As the server has, although it runs on."""
        self._relay.from_server(self._child.rest)
        self._child.rest, self._stdout_closed = b"", True
        os.dup2(os.open(os.devnull, os.O_WRONLY), STDOUT)

    def _read_options(self) -> None:
        try:
            server = self._library.servers().get(self._name)
        except DeskError as error:  # what was hidden stays so
            self._run.event(f"The server's options could not be read. {error.message}", failed=True)
            return
        self._options = server.options if server else Options()
        if (hidden := frozenset(self._options.hidden_tools)) != self._relay.hidden:
            self._relay.hidden = hidden
            self._relay.announce("tools")

    def _changed_source(self) -> str | None:
        if not self._options.restart_on_change:
            self._sources, self._watched_since = None, time.time()
        elif not self._sources:
            self._sources = Sources(self._starter.launch, self._starter.dirs.home, since=self._watched_since)
        elif time.monotonic() >= self._next_look:
            changes = self._sources.changes()
            self._next_look = time.monotonic() + self._sources.pause
            return next((path.name for path in self._edits.among(changes, self._up_at)), None)
        return None

    def _wake(self) -> None:
        self._wakings.put(0)
