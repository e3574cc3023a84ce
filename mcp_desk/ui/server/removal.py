"""Removing a server, with Undo in place of "Are you sure?". Hosts' files change only if the user says so."""

from mcp_desk.base.errors import DeskError
from mcp_desk.base.wording import listing
from mcp_desk.desk import Desk
from mcp_desk.servers.server import Server
from mcp_desk.ui.hosts.buttons import HostButtons
from mcp_desk.ui.kit.bridge import attempt
from mcp_desk.ui.kit.controls import Do
from mcp_desk.ui.kit.notices import Banner, Choice


class Removal:
    def __init__(self, desk: Desk, server: Server, hosts: HostButtons, ask_in: Banner, report_in: Banner) -> None:
        """`report_in` outlives the server's page."""
        self._desk, self._server, self._hosts = desk, server, hosts
        self._ask_in, self._report_in = ask_in, report_in
        self._holders = listing([host.name for host in desk.hosts.registered_in(server.name)])
        self._in_library = False

    def begin(self) -> None:
        try:
            self._in_library = self._server.name in self._desk.library.servers()
        except DeskError as error:
            self._ask_in.fail(error)
            return
        if not self._holders:
            self._finish()
            return
        choices: list[Choice] = [("Remove everywhere", self._everywhere)]
        if self._in_library:
            choices.append(("Remove only from the library", self._finish))
        self._ask_in.say("warning", f"{self._server.name} is registered in {self._holders}.", *choices)

    def _everywhere(self) -> None:
        self._hosts.unregister_everywhere(self._server.name, self._finish)

    def _finish(self, undo_in_hosts: Do | None = None) -> None:
        attempt(self._remove(undo_in_hosts), self._ask_in.fail)

    async def _remove(self, undo_in_hosts: Do | None) -> None:
        name = self._server.name
        if connection := self._desk.connections.known(name):
            await connection.stop()
        self._desk.library.remove(name)
        self._ask_in.hide()
        rest = f" It was taken out of {self._holders} too." if undo_in_hosts else ""
        if self._holders and not undo_in_hosts:
            rest = f" It is still listed, because it is in {self._holders}."
        self._report_in.say("ok", f"Removed {name}.{rest}", ("Undo", lambda: self._undo(undo_in_hosts)))

    def _undo(self, undo_in_hosts: Do | None) -> None:
        try:
            if self._in_library:
                self._desk.library.save(self._server)
        except DeskError as error:
            self._report_in.fail(error)
        if undo_in_hosts:
            undo_in_hosts()
