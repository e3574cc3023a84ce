"""Opening a call from the traffic in a workbench and sending it again, with the server started first if need be."""

from contextlib import suppress
from functools import partial

from mcp_desk.base.errors import FileError
from mcp_desk.client.connection import Connection
from mcp_desk.client.offers import Shelf
from mcp_desk.desk import Desk
from mcp_desk.ui.kit.controls import Do
from mcp_desk.ui.workbench.request_pane import RequestPane
from mcp_desk.ui.workbench.results import Results
lazy from mcp_desk.ui.replay.recorded import RecordedCall

_LARGEST_FORM = 1_000_000
"""Bytes of a recorded request."""


class Replays:
    _connection: Connection

    def __init__(self, desk: Desk, shelf: Shelf, request: RequestPane, results: Results, start: Do) -> None:
        self._desk, self._shelf, self._request, self._results, self._start = desk, shelf, request, results, start
        self._command = ""
        self.due: RecordedCall | None = None
        """One that waits for the server's list."""

    def follow(self, connection: Connection, command: str) -> None:
        self._connection, self._command = connection, command

    def fill(self, call: RecordedCall) -> bool:
        """False if its arguments are too large for the form."""
        fits = call.size <= _LARGEST_FORM
        self._request.fill(call.arguments if fits else {}, masked=call.masked)
        if not fits:
            rest = "A secret is masked in them, so they cannot be replayed." if call.masked else "Replay sends them."
            self._request.banner.say("warning", f"The arguments are over 1 MB, so the form is empty. {rest}")
        return fits

    def replay(self, call: RecordedCall) -> None:
        """The server's own list comes first, since only that says whether a tool is destructive."""
        if call.masked:
            self.fill(call)
        elif self._listed():
            self._request.confirmed(partial(self._results.send, call.arguments, replay=True))
        elif warning := self.first_start():
            choice = ("Start and replay", partial(self._start_for, call))
            self._request.banner.say("warning", warning, choice, detail=self._command)
            self._request.banner.focus_choice()
        else:
            self._start_for(call)

    def send_due(self) -> None:
        if (due := self.due) and (self._listed() or not self._connection.active):
            self.due = None
            self._request.banner.hide()
            if self._listed() and due is self._results.runs.recorded:
                self.replay(due)

    def leave(self) -> None:
        """Or the one that is due would be sent whenever the user came back."""
        if self.due:
            self.due = None
            self._request.banner.say("muted", "You left while the server started, so the call was not replayed.")

    def first_start(self) -> str:
        """The warning for a server that is only in a host's file, and has never been started here."""
        connection = self._connection
        if connection.active or connection.launch:
            return ""
        with suppress(FileError):
            if connection.server.name in self._desk.library.servers():
                return ""
        return f"This server was found in a host. MCP Desk will {'connect to' if connection.server.remote else 'run'}:"

    def _listed(self) -> bool:
        return self._connection.catalog.listing(self._shelf).live

    def _start_for(self, call: RecordedCall) -> None:
        self._start()
        self.due = call
        self._request.banner.say("muted", "The replay follows once the server has started.")
