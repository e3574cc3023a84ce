"""The Hosts page: the grid, each host's file, and the history of changes."""

import os
from collections.abc import Callable
from typing import cast

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from mcp_desk.base.files import stamp
from mcp_desk.desk import Desk
from mcp_desk.hosts.config import Place
from mcp_desk.ui.hosts.grid import Grid
from mcp_desk.ui.hosts.scope import Scope
from mcp_desk.ui.kit.bridge import watch
from mcp_desk.ui.kit.controls import ElidedLabel, tabs
from mcp_desk.ui.kit.heading import heading
from mcp_desk.ui.kit.layout import column
from mcp_desk.ui.kit.layout_memory import LayoutMemory
from mcp_desk.ui.kit.notices import Banner
from mcp_desk.ui.kit.pages import Pages
lazy from mcp_desk.ui.hosts.files_tab import FilesTab
lazy from mcp_desk.ui.hosts.history_view import HistoryView
lazy from mcp_desk.ui.window import Window

_TABS = ("Grid", "Files", "History")


class HostsPage(QWidget):
    def __init__(self, desk: Desk, memory: LayoutMemory, open_server: Callable[[str], object]) -> None:
        super().__init__()
        self._desk, self._memory = desk, memory
        self._banner = Banner()
        self._scope = Scope(desk.hosts.files, memory, self._banner)
        self._grid = Grid(
            desk, memory, self._banner, open_file=self.show_file, open_server=open_server, add_server=self._add
        )
        self._about = ElidedLabel(tone="muted")
        self._tabs = tabs("Hosts tabs", *_TABS)
        self._panes = Pages()
        self._stamps: object = None
        top = heading("Hosts", self._about, self._scope, tabs=self._tabs)
        # The banner is at the foot, since above the grid it would move another cell under the pointer.
        column(top, (self._panes, 1), self._banner, on=self, spacing=0)
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._update)
        for event in (desk.library.changed, desk.hosts.changed):
            watch(event, self, lambda: self._soon.start() if self.isVisible() else None)
        self._polling = QTimer(self, interval=400)
        self._polling.timeout.connect(self._poll_project)
        self._polling.start()
        self._tabs.currentChanged.connect(self._update)
        self._scope.changed.connect(self._update)

    def show_tab(self, title: str) -> None:
        self._tabs.setCurrentIndex(_TABS.index(title))
        self._panes.focus_page()

    def show_file(self, place: Place) -> None:
        if place.project != self._scope.project:
            self._scope.choose(place.project)
        self.show_tab("Files")
        self._files().choose(place.host.id)

    def showEvent(self, event: QShowEvent) -> None:
        self._update()

    def _update(self) -> None:
        title, project = _TABS[self._tabs.currentIndex()], self._scope.project
        if project and not os.path.isdir(project):
            self._scope.choose(project)
            return
        self._about.setText(
            f"The servers that AI apps start in {self._desk.dirs.short(project)}"
            if project
            else "The servers that each of your AI apps starts"
        )
        self._scope.setEnabled(title != "History")
        if title == "Grid":
            self._panes.turn_to(title, lambda: self._grid).show_scope(project)
        elif title == "Files":
            self._files().show_scope(project)
        else:
            self._panes.turn_to(title, lambda: self._memory.arrange(HistoryView(self._desk)))

    def _add(self) -> None:
        cast("Window", self.window()).add_server()

    def _files(self) -> FilesTab:
        return self._panes.turn_to("Files", lambda: self._memory.arrange(FilesTab(self._desk, self._banner)))

    def _poll_project(self) -> None:
        """`changed` tells only of the user's files."""
        if (project := self._scope.project) and self.isVisible():
            places = self._desk.hosts.files.places(project)
            paths = [project, *(place.path for place in places), *(each.path for p in places for each in p.switches)]
            now = list(map(stamp, paths))
            if now != self._stamps:
                self._stamps = now
                self._update()
