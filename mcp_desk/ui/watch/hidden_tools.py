"""A checklist of the tools that hosts are given. Each tick is saved at once."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QFrame, QWidget

from mcp_desk.base.errors import DeskError
from mcp_desk.base.wording import count
from mcp_desk.desk import Desk
from mcp_desk.hosts.cell import Cell
from mcp_desk.servers.server import Server
from mcp_desk.ui.kit.bridge import watch
from mcp_desk.ui.kit.controls import action, button, label, search_field
from mcp_desk.ui.kit.layout import column, hairline, row
from mcp_desk.ui.kit.notices import Banner, EmptyState
from mcp_desk.ui.kit.rows import Row, RowList
from mcp_desk.ui.kit.search import matching
from mcp_desk.ui.kit.theme import M, S
from mcp_desk.ui.watch.choices import WatchChoices
from mcp_desk.ui.watch.hiding import reach, toggle_hidden


class HiddenTools(QFrame):
    def __init__(self, under: QWidget, desk: Desk, server: Server, cells: list[Cell], choices: WatchChoices) -> None:
        super().__init__(under, Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAccessibleName("Hide tools from hosts")
        self.setProperty("role", "popup")
        self._desk, self._server, self._choices = desk, server, choices
        self._connection = desk.connections.of(server)
        self._hidden = dict.fromkeys(server.options.hidden_tools)
        self._unwatched = [cell.place for cell in cells if not cell.watched]
        self._names: list[str] = []
        self._count = label(tone="muted", font="small")
        self._filter = search_field("Filter the checklist", "Filter")
        self._list: RowList[str] = RowList("Tools for hosts", self._row, two_lines=False)
        self._empty, self._banner = EmptyState(), Banner("Checklist problem")
        watch_there = button("Watch there", self._watch, glyph="eye")
        head = column(row(label("Hide tools from hosts", font="strong"), None, self._count), self._filter, margins=M)
        foot = row((label(reach(cells), "muted", "small", wrap=True), 1), watch_there, margins=(M, S))
        middle = ((self._list, 1), (self._empty, 1), self._banner)
        column(head, *middle, hairline(), foot, on=self, spacing=0, margins=1)
        watch_there.setVisible(bool(self._unwatched))
        self._list.steer_from(self._filter)
        self._list.clicked.connect(self._toggle)
        self._filter.returnPressed.connect(self._toggle)
        self._filter.textChanged.connect(self._narrow)
        for key in ("Space", "Return"):
            action(self._list, "Hide or show the tool", self._toggle, key, local=True)
        watch(self._connection.catalog.listed, self, lambda _: self._read())
        self._read()
        self.resize(400, 440)
        self.move(under.mapToGlobal(under.rect().bottomRight() + QPoint(-self.width(), S)))
        self.show()
        self._filter.setFocus()

    def _read(self) -> None:
        """A hidden tool that the server no longer lists stays, so that it can be shown again."""
        offered = (offer.name for offer in self._connection.catalog.listing("tools").offers)
        self._names = list(dict.fromkeys([*offered, *self._hidden]))
        self._narrow()

    def _narrow(self) -> None:
        names = matching(self._filter.text(), self._names, [(name.casefold(), "") for name in self._names])
        self._list.set_items(names, lambda _: True)
        self._list.setVisible(bool(names))
        self._empty.setVisible(not names)
        if self._names:
            self._empty.set("search", "No tool matches")
        else:
            start = ("Start the server", self._connection.start)
            self._empty.set("tool", "No tools are known yet", "They are listed here once the server has run.", start)
        self._show_count()

    def _row(self, name: str) -> Row:
        if name in self._hidden:
            return Row(name, note="Hidden", note_tone="warning", glyph="eye-off", glyph_tone="warning")
        return Row(name, glyph="check-circle", glyph_tone="ok")

    def _show_count(self) -> None:
        self._count.setText(f"{len(self._hidden):,} of {count(len(self._names), 'tool')} hidden" if self._names else "")

    def _toggle(self) -> None:
        if (name := self._list.current()) is None:
            return
        try:
            hidden = toggle_hidden(self._desk, self._server, name)
        except DeskError as error:
            self._banner.fail(error)
            return
        self._hidden = dict.fromkeys(hidden)
        self._list.repaint_rows()
        self._show_count()

    def _watch(self) -> None:
        self.close()
        self._choices.watch([self._server.name], self._unwatched)
