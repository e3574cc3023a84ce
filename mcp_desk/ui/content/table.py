"""An array of objects as a table that sorts, and as CSV."""

import csv
import heapq
import io
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QPainter
from PySide6.QtWidgets import QApplication, QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.json_values import heavier
from mcp_desk.base.wording import count, one_line
from mcp_desk.ui.content.reading import Table
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.controls import tip
from mcp_desk.ui.kit.rows import Index
from mcp_desk.ui.kit.worker import Pause, Worker

_Role = Qt.ItemDataRole
_ROOT = QModelIndex()
_SORTED_AT_ONCE = 10_000
_HEADING_INSET = 6
"""The padding that the style sheet gives a heading."""
_NUMBERS = (int, float, Decimal)


def _cell(row: JsonObject, column: str) -> str:
    value = row.get(column, "")
    return value if isinstance(value, str) else exact_json.dumps(value)


def _brief(row: JsonObject, column: str) -> str:
    value = row.get(column)
    if isinstance(value, dict | list) and heavier(value, 5000):
        return count(len(value), "member" if isinstance(value, dict) else "item")
    return _cell(row, column)


def _without_formula(text: str) -> str:
    return f"'{text}" if text[:1] in ("\t", "\r") or text.lstrip()[:1] in ("=", "+", "-", "@") else text


def as_csv(table: Table, pause: Pause) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe; numbers stay numbers."""
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(map(_without_formula, table.columns))
    for row in table.rows:
        pause()
        writer.writerow(
            _without_formula(value) if isinstance(value := row.get(column), str) else _cell(row, column)
            for column in table.columns
        )
    return out.getvalue()


def _in_order(rows: Sequence[JsonObject], column: str, descending: bool, pause: Pause) -> list[JsonObject]:
    def key(row: JsonObject) -> tuple[int, Json]:
        pause()
        if (value := row.get(column)) is None:
            return -1 if descending else 2, 0  # last in either order
        return (0, value) if type(value) in _NUMBERS else (1, _brief(row, column)[:1000].casefold())

    # One sort of everything would keep the window's thread waiting; short sorts and a merge do not.
    starts = range(0, len(rows), _SORTED_AT_ONCE)
    runs = [sorted(rows[start : start + _SORTED_AT_ONCE], key=key, reverse=descending) for start in starts]
    return list(heapq.merge(*runs, key=key, reverse=descending))


class TableModel(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self._sent = self.table = Table([], [])
        self._worker = Worker(self)

    def set_table(self, table: Table) -> None:
        self._worker.cancel()
        self.beginResetModel()
        self._sent = self.table = table
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.table.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.table.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if role in (_Role.DisplayRole, _Role.ToolTipRole) and orientation == Qt.Orientation.Horizontal:
            return (one_line if role == _Role.DisplayRole else tip)(self.table.columns[section])
        return None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if not index.isValid():
            return None
        row, column = self.table.rows[index.row()], self.table.columns[index.column()]
        if role == _Role.DisplayRole:
            return one_line(_brief(row, column))
        if role == _Role.ToolTipRole:
            return tip(_brief(row, column))
        if role == _Role.ForegroundRole and row.get(column) is None:
            return theme.color("faint")
        return None

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        """Column -1 is the order in which the rows were sent."""
        sent, descending = self._sent, order == Qt.SortOrder.DescendingOrder
        if 0 <= column < len(sent.columns):
            name, quick = sent.columns[column], len(sent.rows) <= _SORTED_AT_ONCE
            self._worker.run(lambda pause: _in_order(sent.rows, name, descending, pause), self._reorder, quick=quick)
        else:
            self._worker.cancel()
            self._reorder(sent.rows)

    def _reorder(self, rows: list[JsonObject]) -> None:
        self.table = Table(self._sent.columns, rows)
        if rows:
            self.dataChanged.emit(self.index(0, 0), self.index(len(rows) - 1, self.columnCount() - 1))


class _Cells(QStyledItemDelegate):
    """Starts a cell's text under that of its heading."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, theme.color("selected"))
        area = option.rect.adjusted(_HEADING_INSET, 0, -_HEADING_INSET, 0)
        painter.save()
        painter.setPen(index.data(_Role.ForegroundRole) or theme.color("text"))
        text = option.fontMetrics.elidedText(index.data(), Qt.TextElideMode.ElideRight, area.width())
        painter.drawText(area, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)
        painter.restore()


class TableView(QTableView):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Result table")
        self.rows = TableModel(self)
        self.setModel(self.rows)
        self.setItemDelegate(_Cells(self))
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.setShowGrid(False)
        self.setAlternatingRowColors(True)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setHighlightSections(False)
        header.setTextElideMode(Qt.TextElideMode.ElideRight)
        header.setStretchLastSection(True)
        header.setSortIndicatorClearable(True)
        self.setSortingEnabled(True)

    def set_table(self, table: Table) -> None:
        self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.rows.set_table(table)
        for number, column in enumerate(table.columns[:40]):
            widest = max([column, *(_brief(row, column)[:60] for row in table.rows[:30])], key=len)
            self.setColumnWidth(number, min(self.fontMetrics().horizontalAdvance(one_line(widest)) + 30, 240))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        index, table, header = self.currentIndex(), self.rows.table, self.horizontalHeader()
        if index.isValid() and event.matches(QKeySequence.StandardKey.Copy):
            QApplication.clipboard().setText(_cell(table.rows[index.row()], table.columns[index.column()]))
        elif index.isValid() and event.key() == Qt.Key.Key_Space:
            again = header.sortIndicatorSection() == index.column()
            descend = again and header.sortIndicatorOrder() == Qt.SortOrder.AscendingOrder
            self.sortByColumn(index.column(), Qt.SortOrder.DescendingOrder if descend else Qt.SortOrder.AscendingOrder)
        elif not event.text().strip() or not event.text().isprintable():  # Qt's search by typing reads every row
            super().keyPressEvent(event)
