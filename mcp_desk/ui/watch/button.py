"""On a server's page: the hosts in which it is watched, and what the launcher can do for it there."""

import asyncio
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from PySide6.QtWidgets import QMenu, QWidget

from mcp_desk.base.wording import listing, one_line
from mcp_desk.desk import Desk
from mcp_desk.hosts.cell import Cell
from mcp_desk.hosts.config import Place
from mcp_desk.hosts.entries.references import exposed
from mcp_desk.servers.server import Server
from mcp_desk.ui.hosts.changes import Changes
from mcp_desk.ui.kit.bridge import attempt, watch
from mcp_desk.ui.kit.controls import Do, action, button, tip
from mcp_desk.ui.kit.icons import icon
from mcp_desk.ui.kit.layout import row
from mcp_desk.ui.kit.notices import Banner, Choice
from mcp_desk.ui.watch.choices import WatchChoices
lazy from mcp_desk.launcher.running import instances, request_restart
lazy from mcp_desk.ui.watch.hidden_tools import HiddenTools


class Command(NamedTuple):
    title: str
    glyph: str
    do: Do
    note: str = ""


class WatchButton(QWidget):
    def __init__(self, desk: Desk, banner: Banner, show_traffic: Do) -> None:
        super().__init__()
        self._desk, self._banner, self._show_traffic = desk, banner, show_traffic
        self.choices = WatchChoices(desk.hosts, Changes(desk.hosts, banner, show_traffic=lambda _: show_traffic()))
        self._server = Server("")
        self._button = button("Watch", lambda: None, glyph="eye")
        self._menu = QMenu(self._button)
        self._menu.aboutToShow.connect(self._list)
        self._button.setMenu(self._menu)
        row(self._button, on=self)
        watch(desk.hosts.changed, self, self._show_state)

    def show_server(self, server: Server) -> None:
        self._server = server
        self._show_state()

    def open_menu(self) -> None:
        self._menu.popup(self.mapToGlobal(self.rect().bottomLeft()))
        self._menu.setActiveAction(self._menu.actions()[0])

    def cells(self) -> list[Cell]:
        """Of the hosts that have an entry which the launcher is or could be in."""
        cells = self._desk.hosts.cells(self._server)
        return [cell for cell in cells if cell.entry and (cell.state != "invalid" or cell.entry.repairable)]

    def commands(self) -> Iterator[Command]:
        """Those for single hosts."""
        names, running = [self._server.name], self._running()
        for cell in self.cells():
            host, places = one_line(cell.place.host.name, 60), [cell.place]
            runs = cell.place.host.name in running
            if cell.state == "invalid":
                yield Command(f"Repair in {host}", "warning", partial(self.choices.repair, names, places), "Invalid")
            if cell.watched:
                note = "Running now" if runs else "Not running"
                yield Command(f"Unwatch in {host}", "eye-off", partial(self.choices.unwatch, names, places), note)
            elif cell.state != "invalid":
                note = "Still running watched" if runs else ""
                yield Command(f"Watch in {host}", "eye", partial(self.choices.watch, names, places), note)

    def restart(self) -> None:
        attempt(self._restart(self._server.name), self._banner.fail)

    def move_secrets(self) -> None:
        if places := self._with_plain_secrets():
            self.choices.move_secrets([self._server.name], places)
        else:
            self._banner.say("muted", f"No host’s file has anything of “{self._server.name}” that looks secret.")

    def hide_tools(self) -> None:
        HiddenTools(self, self._desk, self._server, self.cells(), self.choices)

    async def _restart(self, name: str) -> None:
        running, cells = self._running(), self.cells()
        if await asyncio.to_thread(request_restart, self._desk.dirs, name):
            self._banner.say("ok", f"Restarting “{name}” in {listing(running)}.", ("Show traffic", self._show_traffic))
        elif running:
            self._banner.say("warning", f"The launcher of “{name}” did not answer. Restart it in {listing(running)}.")
        elif any(cell.watched for cell in cells):
            self._banner.say("muted", f"No host is running “{name}” through the launcher now.")
        else:
            offer: list[Choice] = [("Watch it", partial(self.choices.watch, [name], [cell.place for cell in cells]))]
            self._banner.say("accent", "Only a watched server can be restarted in a host.", *(offer if cells else ()))

    def _with_plain_secrets(self) -> list[Place]:
        return [cell.place for cell in self.cells() if exposed(cell.entry, cell.place.host.dialect)]

    def _running(self) -> list[str]:
        """The hosts' names."""
        return list(dict.fromkeys(each.host for each in instances(self._desk.dirs, self._server.name)))

    def _show_state(self) -> None:
        hosts = listing([cell.place.host.name for cell in self.cells() if cell.watched])
        about = f"Watched in {hosts}." if hosts else "See what a host really sends to this server."
        self._button.setText("Watched" if hosts else "Watch")
        self._button.setIcon(icon("eye", "accent" if hosts else "muted"))
        self._button.setAccessibleDescription(about)
        self._button.setToolTip(tip(about))

    def _list(self) -> None:
        menu = self._menu
        menu.clear()
        for command in self.commands():
            action(menu, f"{command.title}\t{command.note}".rstrip(), command.do).setIcon(icon(command.glyph))
        if menu.isEmpty():
            menu.addAction("Register it in a host first").setEnabled(False)
        menu.addSeparator()
        action(menu, "Restart in hosts", self.restart).setIcon(icon("restart"))
        action(menu, "Hide tools from hosts…", self.hide_tools).setIcon(icon("tool"))
        if self._with_plain_secrets():
            action(menu, "Move secrets to the keychain", self.move_secrets).setIcon(icon("warning", "warning"))
        action(menu, "Show traffic", self._show_traffic).setIcon(icon("traffic"))
