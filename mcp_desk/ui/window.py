"""The window: a sidebar, and beside it one page at a time."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QPoint, QSize, QTimer, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QMainWindow, QWidget

from mcp_desk.base.errors import DeskError, FileError
from mcp_desk.client.connection import State
from mcp_desk.desk import Desk
from mcp_desk.hosts.cell import Cell
from mcp_desk.hosts.config import Place
from mcp_desk.servers.server import Server
from mcp_desk.ui.hosts.alerts import HostAlerts
from mcp_desk.ui.kit.bridge import attempt, watch
from mcp_desk.ui.kit.focus import move_focus
from mcp_desk.ui.kit.layout import column, frame, splitter
from mcp_desk.ui.kit.notices import Banner, Choice, EmptyState
from mcp_desk.ui.kit.pages import Pages
from mcp_desk.ui.layout_memory import LayoutMemory
from mcp_desk.ui.menus import Menus
from mcp_desk.ui.process.meter import Meter
from mcp_desk.ui.server.page import ServerPage
from mcp_desk.ui.sidebar import Sidebar

if TYPE_CHECKING:
    from mcp_desk.traffic.reader import Entry
    from mcp_desk.ui.doctor.checkup import Checkup
    from mcp_desk.ui.doctor.page import DoctorPage
    from mcp_desk.ui.hosts.page import HostsPage
    from mcp_desk.ui.replay.opener import Opener
    from mcp_desk.ui.server.removal import Removal

_FIRST_LOOK_MS = 3000
"""Doctor's first look keeps out of the way of the first paint and the first connection."""


class Window(QMainWindow):
    closed = Signal()

    _checkup: "Checkup | None" = None

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk = desk
        self.setWindowTitle("MCP Desk")
        self.resize(QSize(1240, 780).boundedTo(self.screen().availableSize() - QSize(0, 32)))  # less a title bar
        self._memory = LayoutMemory(desk.dirs.data)
        self.servers: dict[str, Server] = {}
        self._current = self._memory.recall("server")
        self._faults: list[str] = []
        self._removals: list[Removal] = []
        self._opener: Opener | None = None
        self.banner = Banner("Window notice")
        self._pages = Pages()
        self._meter = Meter(desk.connections, self)
        self.menus = Menus(self)
        self._sidebar = Sidebar(desk, jump=self.menus.jump, add=self.add_server)
        self._sidebar.server_chosen.connect(self.show_server)
        self._sidebar.page_chosen.connect(self.show_page)
        self._sidebar.servers.entered.connect(lambda server: self.open_server(server.name))
        self._sidebar.servers.customContextMenuRequested.connect(self._show_server_menu)
        self._alerts = HostAlerts(desk, self.show_file)
        right = frame(column((self._pages, 1), self._alerts, self.banner, spacing=0))
        self.setCentralWidget(splitter("sidebar", (self._sidebar, 210), (right, 1030), fixed_first=True))
        self._memory.arrange(self)
        for event in (desk.library.changed, desk.hosts.changed):
            watch(event, self, self._relist_soon)
        self._relisting = QTimer(self, singleShot=True, interval=0)
        self._relisting.timeout.connect(self._relist)
        self._polling = QTimer(self, interval=500)
        self._polling.timeout.connect(desk.refresh)
        self._polling.start()
        self._first_look = QTimer(self, interval=_FIRST_LOOK_MS)
        self._first_look.timeout.connect(self._look_when_idle)
        self._first_look.start()
        self._relist()
        self._sidebar.servers.setFocus()

    @property
    def server_page(self) -> ServerPage | None:
        """The server's page, if that is what shows."""
        page = self._pages.currentWidget()
        return page if isinstance(page, ServerPage) else None

    def show_server(self, name: str) -> ServerPage:
        if name not in self.servers:
            self._relist()
        self._current = name
        page = self._pages.turn_to("server", self._build_server_page)
        page.show_server(self.servers[name])
        self._arrived(server=name)
        return page

    def open_server(self, name: str) -> None:
        page = self.show_server(name)
        page.start()
        page.focus_filter()

    def show_page(self, title: str) -> None:
        if show := {"Hosts": self.show_hosts, "Doctor": self.show_doctor}.get(title):
            show()
            return
        if title == "Processes":
            page = self._pages.turn_to(title, self._build_overview)
            if page.isAncestorOf(self.focusWidget() or self):
                page.setFocus()  # Qt would choose Start all, where a stray Enter starts everything
        else:
            self._pages.turn_to(title, self._build_traffic_page)
        self._arrived(page=title)

    def show_hosts(self) -> "HostsPage":
        from mcp_desk.ui.hosts.page import HostsPage

        page = self._pages.turn_to("Hosts", lambda: HostsPage(self.desk, self._memory, self._show_listed))
        self._arrived(page="Hosts")
        return page

    def show_doctor(self) -> "DoctorPage":
        page = self._pages.turn_to("Doctor", self._build_doctor_page)
        self._look()
        self._arrived(page="Doctor")
        return page

    def test_as(self, place: Place, name: str) -> None:
        """It starts at once only if its command is the one in the header that the user is looking at."""
        page, config = self.server_page, next(each for each in self.desk.hosts.configs() if each.place == place)
        seen = page is not None and page.server.name == name and Cell.of(page.server, config).state != "differs"
        self.show_doctor().show_test((place, name), start=seen)

    def show_file(self, place: Place) -> None:
        self.show_hosts().show_file(place)

    def focus_filter(self) -> None:
        if self._pages.showing == "Hosts":
            self.show_hosts().show_tab("Grid")
        elif self._pages.showing == "Doctor":
            self.show_doctor().focus_filter()
        elif self.server_page:
            self.server_page.focus_filter()

    def add_server(self) -> None:
        from mcp_desk.ui.settings.add_page import AddPage

        build = partial(AddPage, self.desk, added=self._added, new_toolbox=self.new_toolbox, add_folder=self.add_folder)
        self._pages.turn_to("add", partial(build, cancelled=self._go_back)).begin()
        self._arrived()

    def new_toolbox(self) -> None:
        from mcp_desk.ui.toolbox.new_page import NewToolboxPage

        build = partial(NewToolboxPage, self.desk, added=self._toolbox_added, add_folder=self.add_folder)
        self._pages.turn_to("new toolbox", partial(build, cancelled=self._go_back)).begin()
        self._arrived()

    def add_folder(self) -> None:
        from mcp_desk.ui.toolbox.adding import choose_folder, toolbox_for

        desk = self.desk
        choose_folder(self, desk.dirs, lambda folder: self._toolbox_added(toolbox_for(folder, desk)), self.banner.fail)

    def start_example(self) -> None:
        try:
            example = self.desk.example()
            if example.name not in self.servers:
                self.desk.save(example)
        except DeskError as error:
            self.banner.fail(error)
        else:
            self.open_server(example.name)

    def start_all(self) -> None:
        """Only the library's: a command that was found in a host's file never runs unasked."""
        try:
            servers = self.desk.library.servers().values()
        except FileError as error:
            self.banner.fail(error)
            return
        if not servers:
            self.banner.say("muted", "Your library is empty. A server found in a host starts from its own page.")
        self.desk.connections.start_all(servers)

    def stop_all(self) -> None:
        attempt(self.desk.connections.stop_all(), self.banner.fail)

    def restore_removed(self) -> None:
        """The last one, then the one before that, back to when the window opened."""
        if not self._removals:
            self.banner.say("muted", "No server has been removed since the window opened.")
            return
        try:
            self._current = self._removals[-1].undo()
        except DeskError as error:
            self.banner.fail(error)
            return
        self._removals.pop()
        self.banner.say("ok", f"Restored {self._current}.")
        self._relist()

    def focusNextPrevChild(self, forward: bool) -> bool:
        return move_focus(self, forward)

    def changeEvent(self, event: QEvent) -> None:
        if self._checkup and event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self._checkup.look_soon()  # a program may have been installed or moved meanwhile
        super().changeEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._polling.stop()
        self._first_look.stop()
        if self._checkup:
            self._checkup.stop()
        self._memory.keep("server", self._current)
        self._memory.save(self)
        event.accept()
        self.closed.emit()

    def _build_server_page(self) -> ServerPage:
        page = ServerPage(self.desk, self._memory, self._meter)
        page.saved.connect(self._saved)
        page.removed.connect(self._removed)
        page.changed.connect(self.menus.update)
        page.hosts.test_wanted.connect(lambda place: self.test_as(place, page.server.name))
        page.traffic.set_call_actions(self._call_actions)
        return self._memory.arrange(page)

    def _build_doctor_page(self) -> "DoctorPage":
        from mcp_desk.ui.doctor.page import DoctorPage

        return DoctorPage(self.desk, self._memory, self._look(), self.show_file, self._show_listed, self.show_hosts)

    def _look_when_idle(self) -> None:
        if not any(each.state is State.STARTING for each in self.desk.connections):
            self._look()

    def _look(self) -> "Checkup":
        from mcp_desk.ui.doctor.checkup import Checkup

        if not self._checkup:
            self._first_look.stop()
            self._checkup = Checkup(self.desk, self)
            self._checkup.counted.connect(self._sidebar.count_findings)
        self._checkup.look_soon()  # a look that is under way would slow the page's first paint
        return self._checkup

    def _build_traffic_page(self) -> QWidget:
        from mcp_desk.ui.statistics.page import TrafficPage

        page = TrafficPage(self.desk.traffic, self._memory)
        page.panel.set_call_actions(self._call_actions)
        return page

    def _call_actions(self, entry: "Entry") -> Sequence[Choice]:
        from mcp_desk.ui.replay.opener import Opener

        self._opener = self._opener or Opener(self)
        return self._opener.choices(entry)

    def _build_overview(self) -> QWidget:
        from mcp_desk.ui.process.overview import Overview

        return self._memory.arrange(Overview(self.desk, self._meter, self._show_process, self.start_all, self.stop_all))

    def _show_process(self, name: str) -> None:
        self._show_listed(name)
        if page := self.server_page:
            page.show_tab("Process")

    def _show_listed(self, name: str) -> None:
        if name in self.servers:
            self.show_server(name)
        else:
            self.banner.say("muted", f"“{name}” has no page: only servers in your library or your own files do.")

    def _arrived(self, *, server: str = "", page: str = "") -> None:
        self._sidebar.mark(server=server, page=page)
        self._alerts.leave_to_doctor(page == "Doctor")
        self.menus.update()

    def _added(self, server: Server, start: bool) -> None:
        self._sidebar.servers.setFocus()
        (self.open_server if start else self.show_server)(server.name)

    def _toolbox_added(self, server: Server) -> None:
        self._added(server, start=True)
        self.show_server(server.name).show_tab("Tools")

    def _removed(self, removal: "Removal") -> None:
        self._removals.append(removal)
        self.banner.say("ok", removal.summary, ("Undo", self.restore_removed))

    def _saved(self, name: str) -> None:
        self._current = name
        self._relist()

    def _go_back(self) -> None:
        if self._pages.showing in ("add", "new toolbox"):
            self._sidebar.servers.setFocus()
        if self.servers:
            self.show_server(self._current if self._current in self.servers else next(iter(self.servers)))
            return
        welcome = partial(
            EmptyState,
            "server",
            "No servers yet",
            "Add the command that starts an MCP server, or try the example, which needs nothing installed.\n"
            "For tools of your own, make a toolbox: a folder of Python files.",
            ("Start the example", self.start_example),
            ("Add a server", self.add_server),
            ("New toolbox", self.new_toolbox),
            ("Add folder", self.add_folder),
        )
        self._pages.turn_to("welcome", welcome)
        self._arrived()

    def _relist_soon(self) -> None:
        """After the operation that is under way, which may be half done."""
        self._relisting.start()

    def _relist(self) -> None:
        self._relisting.stop()
        faults, before = [self.desk.hosts.files.settings.fault], list(self.servers)
        try:
            self.servers = self.desk.servers()
        except FileError as error:
            self.servers, faults = self.desk.hosts.found(), [error, *faults]
        # One that was removed elsewhere stays in sight while it runs, so that it can be stopped.
        running = {each.server.name: each.server for each in self.desk.connections if each.active}
        self.servers = self.servers | {name: server for name, server in running.items() if name not in self.servers}
        if self.servers and self._current in before and self._current not in self.servers:  # go to its neighbour
            self._current = list(self.servers)[min(before.index(self._current), len(self.servers) - 1)]
        self._sidebar.show_servers(list(self.servers.values()))
        self._report([fault.message for fault in faults if fault])
        if self._pages.showing in ("", "welcome", "server"):
            self._go_back()

    def _report(self, faults: list[str]) -> None:
        if faults and faults != self._faults:
            self.banner.say("warning", "\n".join(faults))
        elif not faults and self._faults and self.banner.text() == "\n".join(self._faults):
            self.banner.hide()
        self._faults = faults

    def _show_server_menu(self, point: QPoint) -> None:
        if self._sidebar.servers.indexAt(point).isValid():
            self.menus.server.popup(self._sidebar.servers.viewport().mapToGlobal(point))
