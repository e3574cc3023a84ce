"""The servers that the window lists, which of them is current, and those that were removed."""

from PySide6.QtCore import QObject, QTimer, Signal

from mcp_desk.base.errors import DeskError, FileError
from mcp_desk.desk import Desk
from mcp_desk.servers.server import Server
from mcp_desk.ui.kit.bridge import watch
from mcp_desk.ui.kit.notices import Banner
lazy from mcp_desk.ui.server.removal import Removal


class ServerList(QObject):
    changed = Signal()

    def __init__(self, desk: Desk, banner: Banner, current: str, parent: QObject) -> None:
        super().__init__(parent)
        self._desk, self._banner = desk, banner
        self.servers: dict[str, Server] = {}
        self.current = current
        self._faults: list[str] = []
        self._removals: list[Removal] = []
        self._soon = QTimer(self, singleShot=True, interval=0)  # after the operation under way, which may be half done
        self._soon.timeout.connect(self.refresh)
        for event in (desk.library.changed, desk.hosts.changed):
            watch(event, self, self._soon.start)

    def refresh(self) -> None:
        self._soon.stop()
        desk = self._desk
        faults, before = [desk.hosts.files.settings.fault], list(self.servers)
        try:
            self.servers = desk.servers()
        except FileError as error:
            self.servers, faults = desk.hosts.found(), [error, *faults]
        # One that was removed elsewhere stays in sight while it runs, so that it can be stopped.
        running = {each.server.name: each.server for each in desk.connections if each.active}
        self.servers = self.servers | {name: server for name, server in running.items() if name not in self.servers}
        if self.servers and self.current in before and self.current not in self.servers:  # go to its neighbour
            self.current = list(self.servers)[min(before.index(self.current), len(self.servers) - 1)]
        self._report([fault.message for fault in faults if fault])
        self.changed.emit()

    def follow(self, name: str) -> None:
        """The current server goes by this name now."""
        self.current = name
        self.refresh()

    def note_removal(self, removal: Removal) -> None:
        self._removals.append(removal)
        self._banner.say("ok", removal.summary, ("Undo", self.restore_removed))

    def restore_removed(self) -> None:
        """The last one, then the one before that, back to when the window opened."""
        if not self._removals:
            self._banner.say("muted", "No server has been removed since the window opened.")
            return
        try:
            name = self._removals[-1].undo()
        except DeskError as error:
            self._banner.fail(error)
            return
        self._removals.pop()
        self._banner.say("ok", f"Restored {name}.")
        self.follow(name)

    def _report(self, faults: list[str]) -> None:
        if faults and faults != self._faults:
            self._banner.say("warning", "\n".join(faults))
        elif not faults and self._faults and self._banner.text() == "\n".join(self._faults):
            self._banner.hide()
        self._faults = faults
