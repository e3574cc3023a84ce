"""The servers with their states, and the way to the other pages."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QSizePolicy

from mcp_desk.base.wording import count, listing
from mcp_desk.client.connection import State
from mcp_desk.desk import Desk
from mcp_desk.servers.server import Server
from mcp_desk.ui.kit.bridge import watch
from mcp_desk.ui.kit.controls import Do, button, icon_button, keys, label, tip
from mcp_desk.ui.kit.layout import column, hairline, row
from mcp_desk.ui.kit.rows import Row, RowList
from mcp_desk.ui.kit.theme import XS, L, M, S
from mcp_desk.ui.server.states import LOOKS

PAGES = {"Traffic": "traffic"}
"""Each page's title and icon."""


class Sidebar(QFrame):
    server_chosen = Signal(str)
    page_chosen = Signal(object)

    def __init__(self, desk: Desk, *, jump: Do, add: Do) -> None:
        super().__init__()
        self._desk = desk
        self.setProperty("role", "panel")
        self.setMinimumWidth(170)
        search = button("Search", jump, glyph="search")
        search.setProperty("role", "search")
        search.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        row(None, label(keys("Ctrl+K"), "muted", "small"), on=search, margins=(S, 0))
        plus = icon_button("plus", "Add server", add)
        plus.setToolTip(tip(f"Add server ({keys('Ctrl+N')})"))
        self.servers: RowList[Server] = RowList("Servers", self._describe)
        self.servers.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.servers.chosen.connect(lambda server: self.server_chosen.emit(server.name))
        self._pages: RowList[str] = RowList("Pages", lambda title: Row(title, glyph=PAGES[title]), two_lines=False)
        self._pages.set_items(list(PAGES))
        self._pages.setFixedHeight(self._pages.row_height * len(PAGES))
        self._pages.chosen.connect(self.page_chosen)
        column(
            row(search, margins=(S, M, S, S)),
            row(label("SERVERS", "muted", "small"), None, plus, margins=(L - 2, 0, S, 0)),
            (self.servers, 1),
            hairline(),
            row(self._pages, margins=(0, XS, 0, S)),
            on=self,
            spacing=2,
        )
        watch(desk.connections.changed, self, lambda _: self.servers.repaint_rows())

    def mark(self, *, server: str = "", page: str = "") -> None:
        """Show where the user is."""
        self.servers.select(lambda each: each.name == server)
        self._pages.select(lambda title: title == page)

    def _describe(self, server: Server) -> Row:
        connection = self._desk.connections.known(server.name)
        state = connection.state if connection else State.STOPPED
        glyph, tone = LOOKS[state]
        hosts = listing([host.name for host in self._desk.hosts.registered_in(server.name)])
        note = "" if state is State.STOPPED else state.value
        if connection and connection.questions.open:
            note, tone = "Asks you", "warning"
        elif connection and state is State.RUNNING and (tools := connection.catalog.listing("tools")).live:
            note = count(len(tools.offers), "tool")
        return Row(server.name, hosts or "In no host", note, "muted" if tone == "ok" else tone, glyph, tone)
