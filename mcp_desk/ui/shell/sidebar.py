"""The servers with their states, and the way to the other pages."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QSizePolicy

from mcp_desk.base.wording import count
from mcp_desk.client.connection import State
from mcp_desk.desk import Desk
from mcp_desk.hosts.cell import Cell
from mcp_desk.servers.server import Server
from mcp_desk.ui.kit.bridge import watch
from mcp_desk.ui.kit.controls import Do, button, icon_button, keys, label, tip
from mcp_desk.ui.kit.layout import column, hairline, row
from mcp_desk.ui.kit.rows import Row, RowList
from mcp_desk.ui.kit.theme import XS, L, M, S
from mcp_desk.ui.server.states import LOOKS, state_word
from mcp_desk.ui.shell.health import Health
from mcp_desk.ui.shell.page_table import PAGES


class Sidebar(QFrame):
    server_chosen = Signal(str)
    page_chosen = Signal(object)

    def __init__(self, desk: Desk, health: Health, *, jump: Do, add: Do) -> None:
        super().__init__()
        self._desk, self._health = desk, health
        self._standings: dict[str, tuple[str, str]] = {}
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
        self._pages: RowList[str] = RowList("Pages", self._describe_page, two_lines=False)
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
        for rows in (self.servers, self._pages):
            health.changed.connect(rows.repaint_rows)

    def show_servers(self, servers: list[Server]) -> None:
        self._standings.clear()
        self.servers.set_items(servers)

    def mark(self, *, server: str = "", page: str = "") -> None:
        """Show where the user is."""
        self.servers.select(lambda each: each.name == server)
        self._pages.select(lambda title: title == page)

    def _describe_page(self, title: str) -> Row:
        glyph, errors, advice = PAGES[title].glyph, self._health.errors, self._health.advice
        if title == "Doctor" and errors:
            return Row(title, "", count(errors, "error"), "error", glyph, "error")
        return Row(title, note=f"{advice:,}" if title == "Doctor" and advice else "", glyph=glyph)

    def _describe(self, server: Server) -> Row:
        connection = self._desk.connections.known(server.name)
        state = connection.state if connection else State.STOPPED
        glyph, tone = LOOKS[state]
        if server.name not in self._standings:
            self._standings[server.name] = self._standing(server)
        hosts, differs = self._standings[server.name]
        note = state_word(connection) if connection and state is not State.STOPPED else ""
        if connection and connection.questions.open:
            note, tone = "Asks you", "warning"
        elif connection and state is State.RUNNING and (tools := connection.catalog.listing("tools")).live:
            if tools.problem:
                note = f"{len(tools.offers):,}+ tools" if tools.offers else "List failed"
                return Row(server.name, differs or hosts, note, "warning", glyph, tone)
            note = count(len(tools.offers), "tool")
        if not note and (errors := self._health.errors_of(server.name)):
            return Row(server.name, differs or hosts, count(len(errors), "error"), "error", glyph, tone)
        if differs and not note:
            return Row(server.name, hosts, "Differs", "warning", glyph, tone)
        return Row(server.name, differs or hosts, note, "muted" if tone == "ok" else tone, glyph, tone)

    def _standing(self, server: Server) -> tuple[str, str]:
        """In a few words each: its hosts, and those whose entry differs."""
        configs = [config for config in self._desk.hosts.configs() if server.name in config.entries]
        names = [config.place.host.name for config in configs]
        differing = [config.place.host.name for config in configs if Cell.of(server, config).state == "differs"]
        return _few(names) or "In no host", f"Differs in {_few(differing)}" if differing else ""


def _few(names: list[str]) -> str:
    whole = ", ".join(names)
    return f"{names[0]} +{len(names) - 1}" if len(names) > 1 and len(whole) > 22 else whole
