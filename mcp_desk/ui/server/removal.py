"""Removing a server, with Undo in place of "Are you sure?". Hosts' files change only if the user says so."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from mcp_desk.base.errors import DeskError
from mcp_desk.base.wording import listing
from mcp_desk.desk import Desk
from mcp_desk.servers.server import Server
from mcp_desk.ui.hosts.buttons import HostButtons
from mcp_desk.ui.kit.bridge import attempt
from mcp_desk.ui.kit.controls import Do
from mcp_desk.ui.kit.notices import Banner, Choice
lazy from mcp_desk.client.kept_secrets import hold_for_undo


class Removal:
    def __init__(self, desk: Desk, server: Server, hosts: HostButtons, banner: Banner) -> None:
        self._desk, self._server, self._hosts, self._banner = desk, server, hosts, banner
        self._holders = listing([host.name for host in desk.hosts.registered_in(server.name)])
        self._place: int | None = None
        """In the library."""
        self._undo_in_hosts: Do | None = None
        self._cleared_log: int | None = None

    @property
    def summary(self) -> str:
        if self._undo_in_hosts:
            return f"Removed {self._server.name}, from {self._holders} too."
        still = f" It is still listed, because it is in {self._holders}." if self._holders else ""
        return f"Removed {self._server.name}.{still}"

    def begin(self, done: Callable[[Removal], object]) -> None:
        name = self._server.name
        try:
            own = list(self._desk.library.servers())
        except DeskError as error:
            self._banner.fail(error)
            return
        self._place = own.index(name) if name in own else None

        def finish(undo_in_hosts: Do | None = None) -> None:
            self._undo_in_hosts = undo_in_hosts
            attempt(self._remove(done), self._banner.fail)

        if not self._holders:
            finish()
            return
        choices: list[Choice] = [("Remove everywhere", lambda: self._hosts.unregister_everywhere(name, finish))]
        if self._place is not None:
            choices.append(("Remove only from the library", finish))
        self._banner.say("warning", f"Take {name} out of {self._holders} too?", *choices, ("Cancel", lambda: None))

    def undo(self) -> str:
        """Returns the server's name, which is a new one if its own has been taken since."""
        name, library = self._server.name, self._desk.library
        if self._place is not None:
            while name in library.servers():
                name += "-restored"
            library.put_back(replace(self._server, name=name), self._place)
        if self._cleared_log is not None:
            self._desk.traffic.undo_clear(self._cleared_log)
        if self._undo_in_hosts:
            self._undo_in_hosts()
        return name

    async def _remove(self, done: Callable[[Removal], object]) -> None:
        name = self._server.name
        await asyncio.to_thread(hold_for_undo, self._server, self._desk.dirs)
        if connection := self._desk.connections.known(name):
            await connection.stop()
        self._desk.library.remove(name)
        if self._undo_in_hosts or not self._holders:  # or the next server of this name would inherit its log
            self._cleared_log = self._desk.traffic.clear(name)
        self._banner.hide()
        done(self)
