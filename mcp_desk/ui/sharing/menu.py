"""The menu that copies the current server as a snippet or an install link."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QApplication, QMenu, QWidget

from mcp_desk.base.errors import DeskError
from mcp_desk.desk import Desk
from mcp_desk.hosts.table import HOSTS, Host
from mcp_desk.importing.share_links import LINKS
from mcp_desk.servers.server import Server
from mcp_desk.ui.kit.controls import action
from mcp_desk.ui.kit.notices import Banner


class ShareMenu(QMenu):
    def __init__(self, parent: QWidget, desk: Desk, current: Callable[[], Server | None], banner: Banner) -> None:
        super().__init__("Copy for sharing", parent)
        self.setAccessibleName(self.title())
        self._desk, self._current, self._banner = desk, current, banner
        self._commands: list[tuple[str, Callable[[], None]]] = []
        for host in HOSTS:
            self._add(f"Snippet for {host.name}", host, link=False)
        self.addSeparator()
        for host in HOSTS:
            if host.id in LINKS:
                self._add(f"Install link for {host.name}", host, link=True)
        self.aboutToShow.connect(self._enable)

    def commands(self) -> list[tuple[str, Callable[[], None]]]:
        """None while there is no server to copy."""
        return list(self._commands) if self._current() else []

    def _add(self, title: str, host: Host, *, link: bool) -> None:
        what = title[0].lower() + title[1:]
        action(self, title, copy := partial(self._copy, what, host, link))
        self._commands.append((f"Copy {what}", copy))

    def _enable(self) -> None:
        for each in self.actions():
            each.setEnabled(self._current() is not None)

    def _copy(self, what: str, host: Host, link: bool) -> None:
        from mcp_desk.importing import sharing

        if not (server := self._current()):
            return
        try:
            text = (sharing.link if link else sharing.snippet)(server, host, self._desk.dirs)
        except DeskError as error:
            self._banner.fail(error)
            return
        QApplication.clipboard().setText(text)
        notes = sharing.notes(server, host, self._desk.dirs, link=link)
        self._banner.say("ok", " ".join([f"Copied the {what}.", *notes]))
