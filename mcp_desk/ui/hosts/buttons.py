"""A button for each host, which shows how a server stands there and registers or unregisters it."""

from functools import partial

from PySide6.QtWidgets import QWidget

from mcp_desk.base.wording import listing
from mcp_desk.desk import Desk
from mcp_desk.hosts.cell import Cell, State
from mcp_desk.servers.server import Server
from mcp_desk.ui.hosts.changes import Changes, Then
from mcp_desk.ui.kit.bridge import watch
from mcp_desk.ui.kit.controls import button, tip
from mcp_desk.ui.kit.icons import icon
from mcp_desk.ui.kit.layout import row
from mcp_desk.ui.kit.notices import Banner, Choice

_LOOKS: dict[State, tuple[str, str, str]] = {
    "absent": ("plus", "muted", "Not registered. Click to register it."),
    "registered": ("check-circle", "ok", "Registered. Click to unregister it."),
    "off": ("ring", "muted", "Registered, but switched off. Click to switch it on."),
    "differs": ("half", "warning", "Differs: this host has other settings under the same name. Click to compare."),
    "invalid": ("warning", "error", "Invalid."),
}


class HostButtons(QWidget):
    def __init__(self, desk: Desk, banner: Banner) -> None:
        super().__init__()
        self._hosts, self._banner = desk.hosts, banner
        self._changes = Changes(desk.hosts, banner)
        self._server: Server | None = None
        self._clicked = ("", "")
        self._buttons = {host.id: button(host.name, partial(self._click, host.id)) for host in desk.hosts.files.table}
        row(*self._buttons.values(), on=self, spacing=6)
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
        places = [config.place for config in self._hosts.files.configs() if name in config.raw]
        self._changes.make(lambda: self._hosts.plan.unregister(name, places, adopt=False), then=then)

    def _cells(self) -> dict[str, Cell]:
        return {cell.place.host.id: cell for cell in self._hosts.cells(self._server)} if self._server else {}

    def _show_cells(self) -> None:
        for host_id, cell in self._cells().items():
            glyph, tone, words = _LOOKS[cell.state]
            widget = self._buttons[host_id]
            widget.setIcon(icon(glyph, tone))
            widget.setAccessibleDescription(f"{words} {cell.problem}".strip())
            widget.setToolTip(tip(f"{words}\n{cell.problem or cell.place.shown}"))

    def _click(self, host_id: str) -> None:
        if not (server := self._server) or (self._changes.busy and self._clicked == (server.name, host_id)):
            return  # a double click is one click
        self._clicked = (server.name, host_id)
        cell, hosts = self._cells()[host_id], self._hosts
        unregister = partial(self._changes.make, lambda: hosts.plan.unregister(server.name, [cell.place]))
        if cell.state == "registered":
            unregister()
        else:
            config = hosts.files.read(cell.place)
            held = server.name in config.raw and not config.fault
            others: list[Choice] = [("Unregister", unregister)] if held else []
            self._changes.make(lambda: hosts.plan.register([server], [cell.place]), *others)
