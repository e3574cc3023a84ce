"""The Grid tab: which server is in which host, and changing that."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QCheckBox, QMenu, QWidget

from mcp_desk.base.errors import FileError
from mcp_desk.base.wording import count, one_line
from mcp_desk.desk import Desk
from mcp_desk.hosts.config import Config, Place
from mcp_desk.hosts.entries.references import exposed
from mcp_desk.servers.server import Server
from mcp_desk.ui.hosts.grid_detail import GridDetail
from mcp_desk.ui.hosts.grid_model import Column, columns_of
from mcp_desk.ui.hosts.grid_table import GridTable
from mcp_desk.ui.hosts.looks import LOOKS, MAIN_HOSTS, word_of
from mcp_desk.ui.hosts.registrar import Registrar
from mcp_desk.ui.kit.controls import Do, action, button, caption, search_field
from mcp_desk.ui.kit.layout import column, frame, hairline, row
from mcp_desk.ui.kit.layout_memory import LayoutMemory
from mcp_desk.ui.kit.notices import Banner, Choice, EmptyState
from mcp_desk.ui.kit.search import matching
from mcp_desk.ui.kit.theme import L, M, S

_MOST_SEARCHED = 200
"""Entries that are searched for secrets at each move of a selection."""


class Grid(QWidget):
    def __init__(
        self,
        desk: Desk,
        memory: LayoutMemory,
        banner: Banner,
        *,
        open_file: Callable[[Place], object],
        open_server: Callable[[str], object],
        add_server: Do,
    ) -> None:
        super().__init__()
        self._desk, self._memory, self._open_server, self._add_server = desk, memory, open_server, add_server
        self._registrar = Registrar(desk, banner, open_file, open_server)
        self._servers: list[Server] = []
        self._columns: list[Column] = []
        self._project: Path | None = None
        self._failure = ""
        self._pressed: object = None
        self._filter = search_field("Filter servers")
        self._filter.setFixedWidth(230)
        self._all = QCheckBox("Show all hosts")
        self._all.setAccessibleName("Show all hosts")
        self._all.setChecked(bool(memory.recall("all hosts")))
        self._copy = button("Copy servers", lambda: None, glyph="copy")
        self._copy_menu = QMenu(self._copy)
        self._copy.setMenu(self._copy_menu)
        self._table, self._empty, self._detail = GridTable(), EmptyState(), GridDetail()
        bar = row(self._filter, None, self._all, self._copy, margins=(M, S), spacing=L)
        self._foot = frame(column(hairline(), self._detail, spacing=0))
        column(bar, (self._table, 1), (self._empty, 1), self._foot, on=self, spacing=0)
        self.setFocusProxy(self._filter)
        self._filter.textChanged.connect(self._narrow)
        self._filter.returnPressed.connect(self._table.focus_first)
        action(self._filter, "Go to the grid", self._table.focus_first, "Down", local=True)
        self._all.toggled.connect(self._toggle_hosts)
        self._copy_menu.aboutToShow.connect(self._list_copies)
        self._table.selected.connect(self._describe)
        self._table.pressed_cell.connect(self._press)
        self._table.verticalHeader().sectionDoubleClicked.connect(self._open_row)
        self._table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self._table.customContextMenuRequested.connect(self._show_menu)

    def show_scope(self, project: Path | None) -> None:
        if project != self._project:
            self._project, self._servers, self._columns = project, [], []
        self._columns = _as_before(columns_of(self._desk.hosts, project), self._columns)
        try:
            self._servers, self._failure = _as_before(_rows(self._desk.servers(), self._columns), self._servers), ""
        except FileError as error:
            self._servers, self._failure = [], error.message
        self._narrow()

    def hideEvent(self, event: QHideEvent) -> None:
        """The page shows the scope again when it comes back, and then in a fresh order."""
        if not event.spontaneous():
            self._servers, self._columns = [], []

    def _narrow(self) -> None:
        words = [(server.name.casefold(), "") for server in self._servers]
        servers = list(matching(self._filter.text(), self._servers, words))
        usual = [each for each in self._columns if each.installed or each.config.place.host.id in MAIN_HOSTS]
        self._all.setText(f"Show all {len(self._columns)} hosts")
        self._all.setVisible(len(usual) < len(self._columns))
        self._table.show_grid(servers, self._columns if self._all.isChecked() else usual)
        self._copy.setEnabled(any(each.config.entries for each in self._columns))
        self._table.setVisible(bool(servers))
        self._foot.setVisible(bool(servers))
        self._empty.setVisible(not servers)
        if self._failure:
            self._empty.set("error", "The library cannot be read", self._failure)
        elif not self._servers:
            text = "Once you have one, a click here registers it in a host."
            self._empty.set("hosts", "No servers yet", text, ("Add a server", self._add_server))
        elif not servers:
            self._empty.set("search", "No server matches", "", ("Clear the filter", self._filter.clear))

    def _toggle_hosts(self, shown: bool) -> None:
        self._memory.keep("all hosts", "yes" if shown else "")
        self._narrow()

    def _describe(self) -> None:
        table = self._table
        rows, columns = sorted(table.rows), sorted(table.columns)
        if len(rows) == len(columns) == 1:
            self._describe_cell(rows[0], columns[0])
        elif rows:
            self._describe_many([table.grid.servers[at] for at in rows], [table.grid.columns[at] for at in columns])
        else:
            self._detail.describe()

    def _describe_cell(self, row: int, column: int) -> None:
        grid = self._table.grid
        server, config, cell = grid.servers[row], grid.columns[column].config, grid.cell(row, column)
        look, host, about, diff = LOOKS[cell.state], cell.place.host.name, cell.problem, ""
        choices = self._registrar.for_cell(server, config, cell) if _usable(server) or cell.state != "absent" else []
        if cell.state == "differs":
            about = f"Lines with − are {host}’s, and lines with + are {self._registrar.source(server)}’s."
            diff = cell.diff
        elif not choices:
            about = "Its only entry is invalid. Mend that one first."
        self._detail.describe(
            f"{one_line(server.name, 60)} in {host}", (word_of(cell), look.tone), choices, about, diff
        )

    def _describe_many(self, servers: list[Server], columns: list[Column]) -> None:
        """It goes by names alone: comparing thousands of cells at each move of a selection would take too long."""
        what = one_line(servers[0].name, 60) if len(servers) == 1 else count(len(servers), "server")
        where = columns[0].name if len(columns) == 1 else count(len(columns), "host")
        configs = [each.config for each in columns if not each.config.fault]
        held = sum(server.name in config.entries for server in servers for config in configs)
        choices: list[Choice] = []
        if configs and (usable := list(filter(_usable, servers))):
            choices.append(
                ("Register all", partial(self._registrar.register, usable, [each.config.place for each in columns]))
            )
        if held:
            names = [server.name for server in servers]
            choices.append(("Unregister all", partial(self._registrar.unregister, names, [c.place for c in configs])))
            choices += self._watch_many(names, configs)
        faults = (f"{each.name}’s file has an error, and is left out." for each in columns if each.config.fault)
        state = f"{held:,} of {len(servers) * len(columns):,} registered"
        self._detail.describe(f"{what} in {where}", (state, "muted"), choices, " ".join(faults))

    def _watch_many(self, names: list[str], configs: list[Config]) -> list[Choice]:
        watching, chosen = self._registrar.watching, set(names)
        held = [(name, each, entry) for each in configs for name, entry in each.entries.items() if name in chosen]
        names, places = list(dict.fromkeys(name for name, _, _ in held)), [each.place for each in configs]
        offers = {
            "Watch all": (watching.watch, any(not entry.watched for _, _, entry in held)),
            "Unwatch all": (watching.unwatch, any(entry.watched for _, _, entry in held)),
            "Move secrets": (
                watching.move_secrets,
                len(held) > _MOST_SEARCHED or any(exposed(entry, each.place.host.dialect) for _, each, entry in held),
            ),
        }
        return [(text, partial(do, names, places)) for text, (do, applies) in offers.items() if applies]

    def _press(self) -> None:
        table, choices = self._table, self._detail.choices
        many = len(table.rows) * len(table.columns) > 1
        pressed = (table.rows, table.columns)
        if not choices or (self._registrar.changes.busy and pressed == self._pressed):
            return
        self._pressed = pressed
        cell = table.grid.cell(min(table.rows), min(table.columns))
        if many or not (cell.state == "differs" or cell.problem):
            choices[0][1]()

    def _open_row(self, row: int) -> None:
        self._open_server(self._table.grid.servers[row].name)

    def _show_menu(self, point: QPoint) -> None:
        if not self._table.rows:
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for text, do in self._detail.choices:
            action(menu, text, do)
        if len(self._table.rows) == 1:
            name = self._table.grid.servers[min(self._table.rows)].name
            action(menu, "Open server", partial(self._open_server, name))
        menu.popup(self._table.viewport().mapToGlobal(point))

    def _list_copies(self) -> None:
        for old in self._copy_menu.findChildren(QMenu):
            old.deleteLater()
        self._copy_menu.clear()
        shown = self._table.grid.columns
        for source in (each for each in shown if each.config.entries):
            menu = self._copy_menu.addMenu(caption(f"From {source.name}"))
            for target in (each for each in shown if each is not source):
                action(
                    menu, f"To {target.name}", partial(self._registrar.copy, source.config.place, target.config.place)
                )


def _as_before[Named: (Server, Column)](items: list[Named], before: list[Named]) -> list[Named]:
    """A click can change the usual order, and must not move another cell under the pointer."""
    places = {item.name: at for at, item in enumerate(before)}
    return sorted(items, key=lambda item: places.get(item.name, len(places)))


def _rows(known: dict[str, Server], columns: list[Column]) -> list[Server]:
    """The known servers, those that only these files have, and then the entries that make no sense as a server."""
    entries = [(name, entry.server) for each in columns for name, entry in each.config.entries.items()]
    servers = dict(known)
    for name, server in sorted(entries, key=lambda pair: pair[1] is None):
        if name not in servers:
            servers[name] = server or Server(name)
    return list(servers.values())


def _usable(server: Server) -> bool:
    return bool(server.command or server.url)
