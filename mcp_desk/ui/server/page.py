"""One server: its header, its tabs, and its traffic below."""

from functools import cached_property, partial
from typing import cast

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QWidget

from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.wording import one_line
from mcp_desk.client.connection import Connection
from mcp_desk.client.offers import SHELVES, Offer, Shelf
from mcp_desk.desk import Desk
from mcp_desk.servers.commandline import join
from mcp_desk.servers.server import Server
from mcp_desk.toolbox.command import folders_of
from mcp_desk.ui.hosts.buttons import HostButtons
from mcp_desk.ui.kit.bridge import attempt, watch
from mcp_desk.ui.kit.controls import tabs
from mcp_desk.ui.kit.layout import column, hairline, row, splitter
from mcp_desk.ui.kit.layout_memory import LayoutMemory
from mcp_desk.ui.kit.notices import Banner
from mcp_desk.ui.kit.pages import Pages
from mcp_desk.ui.kit.theme import S
from mcp_desk.ui.process.meter import Meter
from mcp_desk.ui.server.header import Header
from mcp_desk.ui.server.panes import PANES
from mcp_desk.ui.server.question_tab import QuestionTab
from mcp_desk.ui.server.trouble import Trouble
from mcp_desk.ui.traffic.panel import TrafficPanel
from mcp_desk.ui.watch.button import WatchButton
from mcp_desk.ui.workbench.workbench import Workbench
lazy from mcp_desk.doctor.finding import Finding
lazy from mcp_desk.ui.check.documentation import copy_documentation
lazy from mcp_desk.ui.check.mark import CheckMark
lazy from mcp_desk.ui.check.tab import CheckTab
lazy from mcp_desk.ui.discover.update_link import UpdateLink
lazy from mcp_desk.ui.discover.update_pane import UpdatePane
lazy from mcp_desk.ui.replay.recorded import RecordedCall
lazy from mcp_desk.ui.server.edits import Edits
lazy from mcp_desk.ui.server.removal import Removal
lazy from mcp_desk.ui.sign_in.bar import SignInBar
lazy from mcp_desk.ui.suites.tab import TestsTab
lazy from mcp_desk.ui.toolbox.bar import ToolboxBar

_SHELF_OF: dict[str, Shelf] = {shelf.capitalize(): shelf for shelf in SHELVES}
TABS = (*_SHELF_OF, *PANES, "Setup")
_QUIET_MS = 400
"""Before a check that only the tab's title shows. Each tool adds a millisecond: a long check waits for a long lull."""


class ServerPage(QWidget):
    saved = Signal(str)
    """Its settings were saved, under this name."""
    removed = Signal(object)
    """Carries the `Removal`."""
    changed = Signal()

    toolbox: ToolboxBar | None = None
    """While the server is one."""
    server: Server
    connection: Connection

    def __init__(self, desk: Desk, memory: LayoutMemory, meter: Meter) -> None:
        super().__init__()
        self._desk, self._memory, self._meter = desk, memory, meter
        self._sign_in: SignInBar | None = None
        self._toolbox: ToolboxBar | None = None
        self._updates: UpdateLink | None = None
        self._workbenches: dict[Shelf, Workbench] = {}
        self._updating = False
        """The review of an update shows in place of the tab."""
        self._name = ""
        self._sizes_before: list[int] = []
        """Of the tab and the traffic, while the traffic has been given room for a message."""
        self.banner = Banner()
        self._trouble = Trouble(start=self.start, restart=self.restart, edit=partial(self.show_tab, "Setup"))
        self.hosts = HostButtons(desk, self.banner)
        self.watching = WatchButton(desk, self.banner, self.show_traffic)
        self.header = Header(self.hosts, self.watching, lambda: self.stop() if self.stoppable else self.start(), meter)
        self._tabs = tabs("Server tabs", *TABS)
        self._tabs.setElideMode(Qt.TextElideMode.ElideRight)  # or a toolbox's buttons could widen the window
        self._tabs.currentChanged.connect(self._end_review)
        self._tabs.tabBarClicked.connect(lambda _: self._end_review() if self._updating else None)
        self._panes = Pages()
        self._questions = QuestionTab(self._tabs, self._panes, self.banner)
        self.traffic = TrafficPanel(desk.traffic)
        self.traffic.reading.connect(self._make_room)
        self._body = body = splitter("traffic", (self._panes, 460), (self.traffic, 220), vertical=True)
        self._tab_row = row(self._tabs, None, margins=(S + 1, 2, S, 0))
        self._bars = column(spacing=0)
        top = (self.header, self._tab_row, hairline(), self._trouble, self.banner)
        column(*top, self._bars, (body, 1), on=self, spacing=0)
        self._quiet = QTimer(self, singleShot=True)
        self._quiet.timeout.connect(self._check_quietly)
        watch(desk.connections.changed, self, lambda each: self._update() if each is self.connection else None)

    @property
    def stoppable(self) -> bool:
        """It runs, or is about to be restarted."""
        return self.connection.active or self._desk.connections.supervision(self.server.name).waiting

    @cached_property
    def check(self) -> CheckMark:
        mark = CheckMark(self._desk, self.connection, self._tabs, TABS.index("Check"), self._review_changes)
        mark.errors_found.connect(self._show_errors)
        self._bars.addWidget(mark.notice)
        return mark

    @cached_property
    def _edits(self) -> Edits:
        return Edits(self._desk, self, self._panes)

    def show_server(self, server: Server) -> None:
        if server.name != self._name:
            self._updating = False
            self.banner.hide()
            self.traffic.show_server(server.name)
            if "_edits" in vars(self):
                self._edits.offer_again(server)
        self._name, self.server = server.name, server
        self.hosts.show_server(server)
        self.watching.show_server(server)
        self._show_updates()
        self._update()

    def show_tab(self, title: str) -> None:
        self._tabs.setCurrentIndex(TABS.index(title))
        if self._updating:
            self._end_review()
        self._panes.focus_page()

    def review_update(self) -> None:
        self.banner.hide()
        self._updating = True
        self.traffic.hide()
        pane = self._panes.turn_to("Update", lambda: UpdatePane(self._desk, self._edits.save_update, self.focus_filter))
        pane.review(self.server)

    def show_offer(self, shelf: Shelf, offer: Offer) -> None:
        self.show_tab(shelf.capitalize())
        self._workbench(shelf).choose(offer)

    def open_tool(self, name: str) -> None:
        if offer := next((each for each in self.connection.catalog.listing("tools").offers if each.name == name), None):
            self.show_offer("tools", offer)
        else:
            self.banner.say("muted", f"The server does not list a tool named “{one_line(name, 80)}” now.")

    def open_call(self, tool: str, arguments: JsonObject) -> None:
        self.show_tab("Tools")
        self._workbench("tools").open_call(tool, arguments)

    def open_recorded(self, shelf: Shelf, call: RecordedCall, *, replay: bool) -> None:
        self.traffic.close_message()
        if self.banner.property("role") == "banner-ok":  # old news, in the room that the form needs
            self.banner.hide()
        self.show_tab(shelf.capitalize())
        self._workbench(shelf).open_recorded(call, replay=replay)

    def show_traffic(self) -> None:
        self.focus_traffic()
        self._share_evenly()

    def focus_traffic(self) -> None:
        if self.traffic.isHidden():
            self.show_tab("Tools")
        self.traffic.setFocus()

    def focus_filter(self) -> None:
        if self._updating:
            self._end_review()
        if self._title() not in _SHELF_OF and not self._questions.showing:
            self.show_tab("Tools")
        self._panes.focus_page()

    def start(self) -> None:
        if self._title() == "Setup":
            self._tabs.setCurrentIndex(0)
        self.connection.start()

    def stop(self) -> None:
        attempt(self._desk.connections.stop(self.server.name), self.banner.fail)

    def restart(self) -> None:
        attempt(self._restart(self.server), self.banner.fail)

    def copy_command(self) -> None:
        QApplication.clipboard().setText(self._command())
        self.banner.say("ok", "Copied the command line, without its environment and with any secret masked.")

    def copy_documentation(self) -> None:
        attempt(copy_documentation(self._desk, self.connection, self.banner), self.banner.fail)

    def run_tests(self) -> None:
        self.show_tab("Tests")
        cast("TestsTab", self._panes.currentWidget()).run_everything()

    def remove(self) -> None:
        Removal(self._desk, self.server, self.hosts, self.banner).begin(self.removed.emit)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        self._questions.key_released(event)
        if self._quiet.isActive():
            self._quiet.start()
        super().keyReleaseEvent(event)

    def _share_evenly(self) -> None:
        above, below = self._body.sizes()
        if below < above:
            self._body.setSizes([(above + below) // 2] * 2)

    def _make_room(self, reading: bool) -> None:
        if reading:
            self._sizes_before = self._body.sizes()
            self._share_evenly()
        else:
            self._body.setSizes(self._sizes_before)

    def _title(self) -> str:
        return "Questions" if self._questions.showing else TABS[self._tabs.currentIndex()]

    async def _restart(self, server: Server) -> None:
        await self._desk.connections.of(server).stop()
        self._desk.connections.of(server).start()  # with any settings that were saved meanwhile

    def _command(self) -> str:
        server = self.connection.server
        words = [self.connection.redactor.text(word) for word in (server.url or server.command, *server.args)]
        return words[0] if server.remote else join(words, self._desk.dirs.system)

    def _update(self) -> None:
        self.connection = connection = self._desk.connections.of(self.server)
        self._show_toolbox()
        about = self.toolbox.describe() if self.toolbox else self._command()
        self.header.describe(connection, about, stoppable=self.stoppable)
        for title, shelf in _SHELF_OF.items():
            number = len(connection.catalog.listing(shelf).offers)
            self._tabs.setTabText(TABS.index(title), f"{title}  {number:,}" if number else title)
        self._trouble.follow(self.server, connection)
        self._show_sign_in()
        if "check" in vars(self):
            self.check.checker.follow(connection)
        self._quiet.start(_QUIET_MS + len(connection.catalog.listing("tools").offers))
        self._questions.follow(connection)
        self._turn()
        self.changed.emit()

    def _check_quietly(self) -> None:
        listing = self.connection.catalog.listing("tools")
        if listing.live or (listing.offers and not self.connection.active):  # never beside a start
            self.check.checker.refresh()

    def _show_errors(self, errors: list[Finding]) -> None:
        if tools := self._workbenches.get("tools"):
            tools.show_errors(errors, partial(self._tabs.setCurrentIndex, TABS.index("Check")))

    def _review_changes(self) -> None:
        self.show_tab("Check")
        cast("CheckTab", self._panes.currentWidget()).show_view("Changes")

    def _show_sign_in(self) -> None:
        if not self.connection.server.remote:
            if self._sign_in:
                self._sign_in.deleteLater()
                self._sign_in.hide()
            self._sign_in = None
            return
        if not self._sign_in:
            self._sign_in = SignInBar()
            self._bars.addWidget(self._sign_in)
        self._sign_in.follow(self.connection)

    def _show_updates(self) -> None:
        if self.server.options.origin and not self._updates:
            self._updates = UpdateLink(self._desk, self.banner, self.review_update)
            self._tab_row.addWidget(self._updates)
        if self._updates:
            self._updates.show_server(self.server)

    def _end_review(self) -> None:
        self._updating = False
        self._turn()

    def _show_toolbox(self) -> None:
        self.toolbox = (self._toolbox or self._build_toolbox()) if folders_of(self.server, self._desk.dirs) else None
        if self._toolbox:
            self._toolbox.notices.setVisible(self.toolbox is not None)
            self._toolbox.setVisible(self.toolbox is not None and not self.connection.questions.open)  # its tab's room
        if self.toolbox:
            self.toolbox.follow(self.server, self.connection)

    def _build_toolbox(self) -> ToolboxBar:
        save, settings = self._edits.save_folders, partial(self.show_tab, "Setup")
        bar = ToolboxBar(self._desk.dirs, self.banner, save=save, start=self.start, settings=settings)
        bar.changed.connect(self._update)
        self._tab_row.addWidget(bar)
        self._bars.addWidget(bar.notices)
        self._toolbox = bar
        return bar

    def _turn(self) -> None:
        if self._updating and not self._questions.showing:
            return
        self._updating = False
        title = self._title()
        self.traffic.setVisible(title not in ("Check", "Setup") and (title != "Process" or self.server.remote))
        if shelf := _SHELF_OF.get(title):
            self._workbench(shelf).show_connection(self.connection, self._command())
        elif self._questions.showing:
            self._questions.show_pane()
        elif title in PANES:
            build = partial(PANES[title], self, self._desk, self._memory, self._meter)
            self._panes.turn_to(title, lambda: self._memory.arrange(build())).show_connection(self.connection)
        else:
            self._edits.show_form()

    def _workbench(self, shelf: Shelf) -> Workbench:
        def build() -> Workbench:
            built = Workbench(self._desk, shelf, self._memory, self._meter, start=self.start, stop=self.stop)
            built.test_saved.connect(partial(self.show_tab, "Tests"))
            return built

        workbench = self._workbenches[shelf] = self._panes.turn_to(shelf, build)
        workbench.toolbox = self.toolbox
        return workbench
