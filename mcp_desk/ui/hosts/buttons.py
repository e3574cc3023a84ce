"""On a server's page: how it stands in each host, and a click to register or unregister it."""

from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QMenu, QWidget

from mcp_desk.base.wording import listing, one_line
from mcp_desk.desk import Desk
from mcp_desk.hosts.cell import Cell
from mcp_desk.servers.server import Server
from mcp_desk.ui.hosts.changes import Changes, Then
from mcp_desk.ui.hosts.looks import LOOKS, MAIN_HOSTS
from mcp_desk.ui.kit.bridge import watch
from mcp_desk.ui.kit.controls import action, button, tip
from mcp_desk.ui.kit.icons import icon
from mcp_desk.ui.kit.layout import row
from mcp_desk.ui.kit.notices import Banner, Choice


class HostButtons(QWidget):
    test_wanted = Signal(object)
    """Carries the `Place` whose entry is to be tested."""

    def __init__(self, desk: Desk, banner: Banner) -> None:
        super().__init__()
        self._hosts, self._banner = desk.hosts, banner
        self._changes = Changes(desk.hosts, banner)
        self._server: Server | None = None
        self._clicked = ("", "")
        main = (host for host in desk.hosts.files.table if host.id in MAIN_HOSTS)
        self._buttons = {host.id: button(host.name, partial(self.click, host.id)) for host in main}
        for host_id, widget in self._buttons.items():
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            widget.customContextMenuRequested.connect(partial(self._show_menu, host_id))
        self._more = button("Other hosts", lambda: None, glyph="hosts")
        self._menu = QMenu(self._more)
        self._menu.aboutToShow.connect(self._list_others)
        self._more.setMenu(self._menu)
        row(*self._buttons.values(), self._more, on=self, spacing=6)
        watch(desk.hosts.changed, self, self._show_cells)

    def show_server(self, server: Server) -> None:
        self._server = server
        self._show_cells()

    def offer_update(self, before: Server, after: Server) -> bool:
        """Offer to carry an edit over to the hosts that hold the old settings. False if none does."""
        names = [place.host.name for place in self._hosts.files.outdated(before, after)]
        if names:
            verb, what = ("Update", "the old settings of") if before.name == after.name else ("Rename", "the old name,")
            message = f"Saved. {listing(names)} still {'has' if len(names) == 1 else 'have'} {what} “{before.name}”."
            update = partial(self._changes.make, lambda: self._hosts.plan.update(before, after))
            self._banner.say("accent", message, (f"{verb} there", update))
        return bool(names)

    def unregister_everywhere(self, name: str, then: Then) -> None:
        """Take a server out of every host in one step, without saving it to the library."""
        places = [config.place for config in self._hosts.configs() if name in config.entries]
        self._changes.make(lambda: self._hosts.plan.unregister([name], places, adopt=False), then=then)

    def cells(self) -> dict[str, Cell]:
        """By host, installed ones first."""
        cells = self._hosts.cells(self._server) if self._server else []
        cells.sort(key=lambda cell: not self._installed(cell))
        return {cell.place.host.id: cell for cell in cells}

    def tests(self) -> list[Choice]:
        """One for each host that has the server."""
        return [self._test(cell) for cell in self.cells().values() if cell.entry and cell.entry.server]

    def _test(self, cell: Cell) -> Choice:
        return f"Test as {one_line(cell.place.host.name, 60)}", partial(self.test_wanted.emit, cell.place)

    def _show_menu(self, host_id: str, point: QPoint) -> None:
        cell, menu = self.cells()[host_id], QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        action(menu, f"{LOOKS[cell.state].verb} {cell.place.host.name}", partial(self.click, host_id))
        action(menu, *self._test(cell)).setEnabled(bool(cell.entry and cell.entry.server))
        menu.popup(self._buttons[host_id].mapToGlobal(point))

    def _installed(self, cell: Cell) -> bool:
        return cell.state != "absent" or cell.place.host.installed(cell.place.dirs)

    def _show_cells(self) -> None:
        cells = {cell.place.host.id: cell for cell in self._hosts.cells(self._server)} if self._server else {}
        for host_id in self._buttons.keys() & cells.keys():
            cell, widget = cells.pop(host_id), self._buttons[host_id]
            look = LOOKS[cell.state]
            widget.setIcon(icon(look.glyph, look.tone))
            if cell.entry and cell.entry.repairable:
                look = look._replace(click="Click to repair it.")
            widget.setAccessibleDescription(f"{look.word}. {cell.problem or look.click}")
            widget.setToolTip(tip(f"{look.word}. {look.click}\n{cell.problem or cell.place.shown}"))
        held = [cell for cell in cells.values() if cell.entry]
        tones = {LOOKS[cell.state].tone for cell in held}
        self._more.setIcon(icon("hosts", next((tone for tone in ("error", "warning", "ok") if tone in tones), "muted")))
        self._more.setText(str(len(held)) if held else "")
        states = "\n".join(f"{cell.place.host.name}: {LOOKS[cell.state].word}" for cell in held)
        self._more.setAccessibleDescription(states)
        self._more.setToolTip(tip(f"Other hosts\n{states}".strip()))

    def _list_others(self) -> None:
        self._menu.clear()
        for words, do in self.tests():
            action(self._menu, words, do).setIcon(icon("doctor"))
        self._menu.addSeparator()
        above = False
        for host_id, cell in self.cells().items():
            if host_id in self._buttons:
                continue
            look, installed = LOOKS[cell.state], self._installed(cell)
            if above and not installed:
                self._menu.addSeparator()
            above = installed
            text = f"{one_line(cell.place.host.name, 60)}\t{look.word if installed else 'Not installed'}"
            action(self._menu, text, partial(self.click, host_id)).setIcon(icon(look.glyph, look.tone))

    def click(self, host_id: str) -> None:
        if not (server := self._server) or (self._changes.busy and self._clicked == (server.name, host_id)):
            return  # a double click is one click
        self._clicked = (server.name, host_id)
        hosts = self._hosts
        config = next(each for each in hosts.configs() if each.place.host.id == host_id)
        cell = Cell.of(server, config)
        unregister = partial(self._changes.make, lambda: hosts.plan.unregister([server.name], [cell.place]))
        if cell.state == "registered":
            unregister()
        elif cell.entry and cell.entry.repairable:
            self._changes.make(lambda: hosts.plan.watching.repair([server.name], [cell.place]))
        elif cell.state == "off":
            self._changes.make(lambda: hosts.plan.switch(server.name, cell.place, True))
        else:
            held = server.name in config.raw and not config.fault
            others: list[Choice] = [("Unregister", unregister)] if held else []
            self._changes.make(lambda: hosts.plan.register([server], [cell.place]), *others)
