"""The window: a sidebar, and beside it one page at a time."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import cast

from PySide6.QtCore import QEvent, QMimeData, QPoint, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QMainWindow, QWidget

from mcp_desk.base.errors import DeskError, FileError
from mcp_desk.desk import Desk
from mcp_desk.hosts.cell import Cell
from mcp_desk.hosts.config import Place
from mcp_desk.servers.server import Server
from mcp_desk.ui.hosts.alerts import HostAlerts
from mcp_desk.ui.kit.bridge import attempt
from mcp_desk.ui.kit.focus import holds_focus, move_focus
from mcp_desk.ui.kit.layout import column, frame, splitter
from mcp_desk.ui.kit.layout_memory import LayoutMemory
from mcp_desk.ui.kit.notices import WINDOW_NOTICE, Banner, Choice
from mcp_desk.ui.kit.pages import Pages
from mcp_desk.ui.process.meter import Meter
from mcp_desk.ui.server.page import ServerPage
from mcp_desk.ui.shell.health import Health
from mcp_desk.ui.shell.menus import Menus
from mcp_desk.ui.shell.page_table import PAGES
from mcp_desk.ui.shell.server_list import ServerList
from mcp_desk.ui.shell.sidebar import Sidebar
lazy from mcp_desk.traffic.reader import Entry
lazy from mcp_desk.ui.adding.page import AddPage
lazy from mcp_desk.ui.adding.paste_box import files_in, text_in
lazy from mcp_desk.ui.discover.page import DiscoverPage
lazy from mcp_desk.ui.doctor.page import DoctorPage
lazy from mcp_desk.ui.hosts.page import HostsPage
lazy from mcp_desk.ui.replay.opener import Opener
lazy from mcp_desk.ui.shell.welcome import welcome
lazy from mcp_desk.ui.toolbox.adding import choose_folder, toolbox_for
lazy from mcp_desk.ui.toolbox.new_page import NewToolboxPage
lazy from mcp_desk.ui.traffic.page import TrafficPage


class Window(QMainWindow):
    closed = Signal()

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk = desk
        self.setWindowTitle("MCP Desk")
        self.resize(QSize(1240, 780).boundedTo(self.screen().availableSize() - QSize(0, 32)))  # less a title bar
        self.memory = LayoutMemory(desk.dirs.data)
        self.banner = Banner(WINDOW_NOTICE)
        self.listed = ServerList(desk, self.banner, self.memory.recall("server"), self)
        self.listed.changed.connect(self._relisted)
        self._pages = Pages()
        self.meter = Meter(desk.connections, self)
        self.health = Health(desk, self)
        self.health.changed.connect(self._show_health)
        self.menus = Menus(self)
        self._sidebar = Sidebar(desk, self.health, jump=self.menus.jump, add=self.add_server)
        self._sidebar.server_chosen.connect(self.show_server)
        self._sidebar.page_chosen.connect(self.show_page)
        self._sidebar.servers.entered.connect(lambda server: self.open_server(server.name))
        self._sidebar.servers.customContextMenuRequested.connect(self._show_server_menu)
        self._alerts = HostAlerts(desk, self.show_file)
        right = frame(column((self._pages, 1), self._alerts, self.banner, spacing=0))
        self.setCentralWidget(splitter("sidebar", (self._sidebar, 210), (right, 1030), fixed_first=True))
        self.memory.arrange(self)
        self.setAcceptDrops(True)
        self._polling = QTimer(self, interval=500)
        self._polling.timeout.connect(desk.refresh)
        self._polling.start()
        self.listed.refresh()
        self._sidebar.servers.setFocus()

    @property
    def servers(self) -> dict[str, Server]:
        return self.listed.servers

    @property
    def server_page(self) -> ServerPage | None:
        """The server's page, if that is what shows."""
        page = self._pages.currentWidget()
        return page if isinstance(page, ServerPage) else None

    @cached_property
    def _opener(self) -> Opener:
        return Opener(self)

    def call_actions(self, entry: Entry) -> Sequence[Choice]:
        return self._opener.choices(entry)

    def show_server(self, name: str) -> ServerPage:
        if name not in self.servers:
            self.listed.refresh()
        self.listed.current = name
        page = self._pages.turn_to("server", self._build_server_page)
        page.show_server(self.servers[name])
        self._show_health()
        self._arrived(server=name)
        return page

    def open_server(self, name: str) -> None:
        page = self.show_server(name)
        page.start()
        page.focus_filter()

    def show_listed(self, name: str) -> None:
        if name in self.servers:
            self.show_server(name)
        else:
            self.banner.say("muted", f"“{name}” has no page: only servers in your library or your own files do.")

    def show_added(self, servers: Sequence[Server], start: bool) -> None:
        self.listed.refresh()
        self._sidebar.servers.setFocus()
        (self.open_server if start else self.show_server)(servers[0].name)
        if start:
            self.desk.connections.start_all(servers[1:])

    def show_page(self, title: str) -> QWidget:
        page = self._pages.turn_to(title, partial(PAGES[title].build, self))
        if title == "Doctor":
            self.health.checkup.look_soon()  # a look that is under way would slow the page's first paint
        elif title == "Processes" and holds_focus(page):
            page.setFocus()  # Qt would choose Start all, where a stray Enter starts everything
        self._arrived(page=title)
        return page

    def show_hosts(self) -> HostsPage:
        return cast("HostsPage", self.show_page("Hosts"))

    def show_doctor(self) -> DoctorPage:
        return cast("DoctorPage", self.show_page("Doctor"))

    def show_traffic(self) -> TrafficPage:
        page = cast("TrafficPage", self.show_page("Traffic"))
        page.setFocus()
        return page

    def discover(self) -> None:
        cast("DiscoverPage", self.show_page("Discover")).focus_filter()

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
        elif self._pages.showing == "Discover":
            self.discover()
        elif self._pages.showing == "Traffic":
            self.show_traffic().focus_filter()
        elif self.server_page:
            self.server_page.focus_filter()

    def add_server(self) -> AddPage:
        build = partial(AddPage, self.desk, added=self.show_added, discover=self.discover, cancelled=self._go_back)
        page = self._pages.turn_to("add", partial(build, new_toolbox=self.new_toolbox, add_folder=self.add_folder))
        page.begin()
        self._arrived()
        return page

    def import_text(self, text: str) -> None:
        """Show what it describes. Nothing is added or started until the user says so."""
        self.add_server().take_text(text)

    def import_file(self, path: Path) -> None:
        self.add_server().take_files([path])

    def import_clipboard(self) -> None:
        if not self._import(QApplication.clipboard().mimeData()):
            self.banner.say("muted", "The clipboard holds no text and no file.")

    def new_toolbox(self) -> None:
        build = partial(NewToolboxPage, self.desk, added=self._toolbox_added, add_folder=self.add_folder)
        self._pages.turn_to("new toolbox", partial(build, cancelled=self._go_back)).begin()
        self._arrived()

    def add_folder(self) -> None:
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
        attempt(self.desk.connections.stop_all(), self.banner.fail, self)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Not a shortcut, so that it only gets a paste that no field wanted."""
        if event.matches(QKeySequence.StandardKey.Paste):
            self.import_clipboard()
        else:
            super().keyPressEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.source() is None and (event.mimeData().hasUrls() or event.mimeData().hasText()):
            event.setDropAction(Qt.DropAction.CopyAction)  # a move would take it out of where it came from
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.setAccepted(self._import(event.mimeData()))

    def focusNextPrevChild(self, forward: bool) -> bool:
        return move_focus(self, forward)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.health.look_again()  # a program may have been installed or moved meanwhile
        super().changeEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._polling.stop()
        self.health.stop()
        if self.server_page:
            self.server_page.traffic.close_message()  # the room that it was lent is not to be remembered
        self.memory.keep("server", self.listed.current)
        self.memory.save(self)
        event.accept()
        self.closed.emit()

    def _build_server_page(self) -> ServerPage:
        page = ServerPage(self.desk, self.memory, self.meter)
        page.saved.connect(self.listed.follow)
        page.removed.connect(self.listed.note_removal)
        page.changed.connect(self.menus.update)
        page.hosts.test_wanted.connect(lambda place: self.test_as(place, page.server.name))
        page.header.doctor_wanted.connect(lambda: self._show_error_of(page.server.name))
        page.traffic.set_call_actions(self.call_actions)
        return self.memory.arrange(page)

    def _import(self, data: QMimeData | None) -> bool:
        files, text = (files_in(data), text_in(data)) if data else ([], "")
        if files:
            self.add_server().take_files(files)
        elif text.strip():
            self.import_text(text)
        return bool(files or text.strip())

    def _show_health(self) -> None:
        if page := self.server_page:
            page.header.show_errors([finding.problem for finding in self.health.errors_of(page.server.name)])

    def _show_error_of(self, server: str) -> None:
        self.show_doctor().show_first_of(self.health.errors_of(server))

    def _arrived(self, *, server: str = "", page: str = "") -> None:
        self._sidebar.mark(server=server, page=page)
        self._alerts.leave_to_doctor(page == "Doctor")
        self.menus.update()

    def _toolbox_added(self, server: Server) -> None:
        self.show_added([server], start=True)
        self.show_server(server.name).show_tab("Tools")

    def _go_back(self) -> None:
        if self._pages.showing in ("add", "new toolbox"):
            self._sidebar.servers.setFocus()
        if self.servers:
            self.show_server(current if (current := self.listed.current) in self.servers else next(iter(self.servers)))
            return
        self._pages.turn_to("welcome", partial(welcome, self))
        self._arrived()

    def _relisted(self) -> None:
        self._sidebar.show_servers(list(self.servers.values()))
        if self._pages.showing in ("", "welcome", "server"):
            self._go_back()

    def _show_server_menu(self, point: QPoint) -> None:
        if self._sidebar.servers.indexAt(point).isValid():
            self.menus.server.popup(self._sidebar.servers.viewport().mapToGlobal(point))
