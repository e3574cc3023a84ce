"""Servers by hosts. A cell is worked out when it is first looked at, and again only if its file or server changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt

from mcp_desk.base.wording import count
from mcp_desk.hosts.cell import Cell
from mcp_desk.hosts.config import Config
from mcp_desk.hosts.hosts import Hosts
from mcp_desk.servers.server import Server
from mcp_desk.ui.hosts.looks import LOOKS, word_of
from mcp_desk.ui.kit.controls import tip
from mcp_desk.ui.kit.rows import Index
from mcp_desk.ui.kit.theme import Tone

_TEXT = (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole)
_TIP = Qt.ItemDataRole.ToolTipRole


@dataclass(frozen=True)
class Column:
    config: Config
    installed: bool

    @property
    def name(self) -> str:
        return self.config.place.host.name

    @property
    def note(self) -> tuple[str, Tone]:
        """How the host's file stands, in a word or two."""
        if self.config.fault:
            return "File error", "error"
        if self.config.hazard:
            return "Needs repair", "warning"
        if self.config.entries:
            return count(len(self.config.entries), "server"), "muted"
        return "No servers" if self.installed else "Not installed", "muted"


def columns_of(hosts: Hosts, project: Path | None) -> list[Column]:
    """Installed hosts first."""
    configs, dirs = hosts.configs(project), hosts.files.dirs
    columns = (Column(each, each.content is not None or each.place.host.installed(dirs)) for each in configs)
    return sorted(columns, key=lambda each: not each.installed)


class GridModel(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.servers: Sequence[Server] = ()
        self.columns: Sequence[Column] = ()
        self._cells: dict[tuple[str, str], tuple[Server, Config, Cell]] = {}

    def show(self, servers: Sequence[Server], columns: Sequence[Column]) -> bool:
        """True if the rows or columns are others now, which ends the selection."""
        reshaped = _shape(servers, columns) != _shape(self.servers, self.columns)
        if reshaped:
            self.beginResetModel()
        self.servers, self.columns = servers, columns
        if reshaped:
            self._cells.clear()
            self.endResetModel()
        elif servers and columns:
            self.dataChanged.emit(self.index(0, 0), self.index(len(servers) - 1, len(columns) - 1))
            self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(columns) - 1)
        return reshaped

    def cell(self, row: int, column: int) -> Cell:
        server, config = self.servers[row], self.columns[column].config
        known = self._cells.get(key := (server.name, config.place.host.id))
        if not known or known[1] is not config or known[0] != server:
            known = self._cells[key] = server, config, Cell.of(server, config)
        return known[2]

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.servers)

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.columns)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if not index.isValid() or role not in (*_TEXT, _TIP):
            return None
        cell = self.cell(index.row(), index.column())
        look = LOOKS[cell.state]
        if role == Qt.ItemDataRole.DisplayRole:
            return word_of(cell)
        words = f"{self.servers[index.row()].name} in {cell.place.host.name}: {word_of(cell)}"
        return tip(f"{words}\n{cell.problem or look.click}") if role == _TIP else f"{words}. {cell.problem}".strip()

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> str | None:
        across = orientation == Qt.Orientation.Horizontal
        items = self.columns if across else self.servers
        if role not in (*_TEXT, _TIP) or not 0 <= section < len(items):
            return None
        if role != _TIP:
            return items[section].name
        more = f"{self.columns[section].config.place.shown}\nClick to select the column." if across else ""
        return tip(f"{items[section].name}\n{more or 'Click to select the row, twice to open the server.'}")


def _shape(servers: Sequence[Server], columns: Sequence[Column]) -> object:
    return [server.name for server in servers], [column.config.place for column in columns]
