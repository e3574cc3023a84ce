"""Adding a server field by field."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent

from mcp_desk.desk import Desk
from mcp_desk.servers.server import Server
from mcp_desk.ui.adding.host_ticks import HostTicks
from mcp_desk.ui.kit.controls import Do
from mcp_desk.ui.server_editor.editor import Editor


class ByHand(Editor):
    added = Signal(object)
    """As that of `ProposalForm`."""

    def __init__(self, desk: Desk, back: Do) -> None:
        super().__init__(desk.dirs, lambda server: self._add(server, start=True))
        self._desk = desk
        self._hosts = HostTicks(desk, self.problem)
        self.footer.insertWidget(0, self._hosts)
        self.add_button("Add and start", lambda: self.submit(partial(self._add, start=True)), "accent")
        self.add_button("Add", lambda: self.submit(partial(self._add, start=False)))
        self.add_button("Back", back)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._hosts.refresh()

    def _add(self, server: Server, *, start: bool) -> None:
        self._desk.save(server)
        self._hosts.register([server], self._hosts.places())
        self.prefill(Server(""))
        self.added.emit(([server], start))
