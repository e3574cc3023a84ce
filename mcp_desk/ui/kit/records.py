"""A short table of texts that changes under the user's eyes, and keeps the chosen row chosen."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.controls import tip
from mcp_desk.ui.kit.icons import icon
from mcp_desk.ui.kit.rows import Index, by_whole_rows
from mcp_desk.ui.kit.theme import S

_ROOT = QModelIndex()
_Role = Qt.ItemDataRole


class Record(NamedTuple):
    key: Hashable
    cells: tuple[str, ...]
    glyph: str
    tone: str


class _Model(QAbstractTableModel):
    def __init__(self, headings: Sequence[str], numbers: range, parent: QObject) -> None:
        super().__init__(parent)
        self.headings, self._numbers, self.last = headings, numbers, len(headings) - 1
        self.records: Sequence[Record] = ()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.records)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> object:
        if orientation == Qt.Orientation.Horizontal and role == _Role.DisplayRole:
            return self._spaced(self.headings[section], section)
        return self._alignment(section) if role == _Role.TextAlignmentRole else None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> object:
        if not index.isValid():
            return None
        record, column = self.records[index.row()], index.column()
        if role == _Role.DisplayRole:
            return self._spaced(record.cells[column], column)
        if role == _Role.TextAlignmentRole:
            return self._alignment(column)
        if role == _Role.DecorationRole and column == 0:
            return icon(record.glyph, record.tone)
        if role == _Role.ForegroundRole and column == self.last:
            return theme.color("muted")
        return tip(record.cells[column]) if role == _Role.ToolTipRole else None

    def _spaced(self, text: str, column: int) -> str:
        """The last column's text would touch the numbers to its left."""
        return f"    {text}" if text and column == self.last else text

    def _alignment(self, column: int) -> int:
        side = Qt.AlignmentFlag.AlignRight if column in self._numbers else Qt.AlignmentFlag.AlignLeft
        return (side | Qt.AlignmentFlag.AlignVCenter).value


class RecordTable(QTableView):
    """The first column has each record's icon. The last is muted, and takes the room that is left."""

    chosen = Signal()
    entered = Signal()
    """Enter, or a double click."""

    def __init__(self, name: str, headings: Sequence[str], numbers: range) -> None:
        """`numbers` are the columns that are aligned to the right."""
        super().__init__()
        self.setAccessibleName(name)
        self._model = _Model(headings, numbers, self)
        self.setModel(self._model)
        by_whole_rows(self)
        self.setWordWrap(False)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + S + 2)
        header = self.horizontalHeader()
        header.setFont(theme.font("small"))
        header.setHighlightSections(False)
        header.setSectionsClickable(False)
        header.setSectionResizeMode(self._model.last, QHeaderView.ResizeMode.Stretch)
        self.selectionModel().selectionChanged.connect(self.chosen)
        self.doubleClicked.connect(self.entered)

    def current(self) -> Hashable:
        rows = self.selectionModel().selectedRows()
        return self._model.records[rows[0].row()].key if rows else None

    def select(self, key: Hashable) -> None:
        self.selectRow([record.key for record in self._model.records].index(key))

    def set_headings(self, headings: Sequence[str]) -> None:
        """As many as before."""
        self._model.headings = headings
        self._model.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, self._model.last)

    def show_records(self, records: Sequence[Record]) -> None:
        model, chosen, keys = self._model, self.current(), [record.key for record in records]
        if keys == [record.key for record in model.records]:
            before, model.records = model.records, records
            for number in (at for at, record in enumerate(records) if record != before[at]):
                model.dataChanged.emit(model.index(number, 0), model.index(number, model.last))
            return
        position = self.verticalScrollBar().value()
        model.beginResetModel()
        model.records = records
        model.endResetModel()
        if chosen in keys:
            self.selectRow(keys.index(chosen))
        self.updateGeometries()
        self.verticalScrollBar().setValue(position)
        self.chosen.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.entered.emit()
        else:
            super().keyPressEvent(event)
