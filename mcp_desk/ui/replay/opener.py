"""The way from a row of traffic to its form."""

from collections.abc import Sequence
from functools import partial

from mcp_desk.base.errors import DeskError
from mcp_desk.base.wording import one_line, size
from mcp_desk.traffic.reader import Entry
from mcp_desk.ui.kit.notices import Choice
from mcp_desk.ui.kit.worker import Pause, Worker
from mcp_desk.ui.replay.recorded import SHELF_OF, RecordedCall, is_call, read_call
lazy from mcp_desk.ui.window import Window

_SLOW = 5_000_000
"""Bytes that take a noticeable time to read."""


class Opener:
    def __init__(self, window: Window) -> None:
        self._window = window
        self._worker = Worker(window)
        self._said = ""

    def choices(self, entry: Entry) -> Sequence[Choice]:
        if not is_call(entry):
            return ()
        return ("Open in form", partial(self._open, entry, False)), ("Replay", partial(self._open, entry, True))

    def cancel(self) -> None:
        """Give up a call that is still being read, and take back what was said of the last."""
        self._worker.cancel()
        if self._said and self._window.banner.text() == self._said:
            self._window.banner.hide()

    def _open(self, entry: Entry, replay: bool) -> None:
        path = self._window.desk.traffic.path

        def read(pause: Pause) -> RecordedCall | DeskError:
            try:
                return read_call(path, entry.id, pause)
            except DeskError as error:
                return error

        self.cancel()
        if (octets := entry.size + entry.reply_size) > _SLOW:
            self._said = f"Reading the call ({size(octets)})…"
            self._window.banner.say("muted", self._said, ("Cancel", self.cancel))
        self._worker.run(read, partial(self._show, replay=replay))

    def _show(self, call: RecordedCall | DeskError, *, replay: bool) -> None:
        window = self._window
        self.cancel()
        if isinstance(call, DeskError):
            window.banner.fail(call)
        elif call.server not in window.servers:
            gone = f"“{one_line(call.server, 60)}” is no longer in your library or in a host's file."
            advice = "Add a server of that name to open or replay its calls."
            window.banner.say("warning", f"{gone} {advice}", ("Add a server", window.add_server))
        else:
            window.show_server(call.server).open_recorded(SHELF_OF[call.offer.method], call, replay=replay)
            return
        self._said = window.banner.text()
