"""The menu that copies the current server as a snippet or an install link."""

from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtWidgets import QApplication, QMenu, QWidget

from mcp_desk.base.errors import DeskError
from mcp_desk.base.wording import one_line
from mcp_desk.desk import Desk
from mcp_desk.hosts.table import Host
from mcp_desk.importing.share_links import LINKS
from mcp_desk.servers.server import Server
from mcp_desk.ui.kit.controls import action
from mcp_desk.ui.kit.notices import Banner, Choice
lazy from mcp_desk.importing import sharing


class ShareMenu(QMenu):
    def __init__(self, parent: QWidget, desk: Desk, current: Callable[[], Server | None], banner: Banner) -> None:
        super().__init__("Copy for sharing", parent)
        self.setAccessibleName(self.title())
        self._desk, self._current, self._banner = desk, current, banner
        self.aboutToShow.connect(self._list)
        self._list()

    def commands(self) -> list[Choice]:
        """None while there is no server to copy."""
        offers = [*self._offers(link=False), *self._offers(link=True)] if self._current() else []
        return [(f"Copy {what}", copy) for what, copy in offers]

    def _offers(self, *, link: bool) -> Iterator[Choice]:
        """Asked each time, since the user adds and removes hosts of their own."""
        for host in self._desk.hosts.files.table:
            if not link or host.id in LINKS:
                what = f"{'install link' if link else 'snippet'} for {one_line(host.name, 60)}"
                yield what, partial(self._copy, what, host, link)

    def _list(self) -> None:
        self.clear()
        for link in (False, True):
            if link:
                self.addSeparator()
            for what, copy in self._offers(link=link):
                action(self, what[0].upper() + what[1:], copy).setEnabled(self._current() is not None)

    def _copy(self, what: str, host: Host, link: bool) -> None:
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
