"""The table's model. It holds the ids of all matching entries, and the entries only of rows near the screen."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt

from mcp_desk.traffic.timeline import Step
from mcp_desk.ui.kit.controls import tip
from mcp_desk.ui.kit.rows import Index
from mcp_desk.ui.traffic.cells import NUMBERS, Column, Row

_ROOT = QModelIndex()
_KEPT = 2_000
_AROUND = 100
_Role = Qt.ItemDataRole


class TrafficModel(QAbstractTableModel):
    def __init__(self, fetch: Callable[[Sequence[int]], object], parent: QObject) -> None:
        """`fetch` asks for entries, which are later handed to `take`."""
        super().__init__(parent)
        self.ids = array("q")
        """In order. It starts with a zero for each row that has been counted, and whose id is still to come."""
        self._fetch = fetch
        self._rows: dict[int, Row] = {}
        self._asked: set[int] = set()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.ids)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(Column)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> object:
        if orientation != Qt.Orientation.Horizontal:
            return None
        if role == _Role.TextAlignmentRole:
            side = Qt.AlignmentFlag.AlignRight if section in NUMBERS else Qt.AlignmentFlag.AlignLeft
            return (side | Qt.AlignmentFlag.AlignVCenter).value
        if role == _Role.AccessibleTextRole or (role == _Role.DisplayRole and section != Column.DIRECTION):
            return Column(section).name.capitalize()
        return None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> object:
        if role not in (_Role.DisplayRole, _Role.ToolTipRole) or not index.isValid():
            return None
        text = row.texts[index.column()] if (row := self.row(index.row())) else ""
        return tip(text) if role == _Role.ToolTipRole else text

    def row(self, number: int) -> Row | None:
        """None until it has been fetched, which this sets going."""
        entry_id = self.ids[number]
        if entry_id and entry_id not in self._rows and entry_id not in self._asked:
            near = self.ids[max(0, number - _AROUND) : number + _AROUND]
            wanted = [each for each in near if each and each not in self._rows and each not in self._asked]
            self._asked.update(wanted)
            self._fetch(wanted)
        return self._rows.get(entry_id)

    def number_of(self, entry_id: int) -> int | None:
        number = bisect_left(self.ids, entry_id)
        return number if number < len(self.ids) and self.ids[number] == entry_id else None

    def apply(self, step: Step) -> None:
        if step.afresh:
            self.beginResetModel()
            self.ids = array("q", [*step.older, *step.newer])
            self._rows.clear()
            self._asked.clear()
            self.endResetModel()
            return
        unlisted, end = bisect_right(self.ids, 0), bisect_left(self.ids, step.floor)
        for entry_id in reversed(step.spared):
            if (number := self.number_of(entry_id)) is not None:
                self._remove(number + 1, end)
                end = number
        self._remove(unlisted, end)
        for entry_id in step.left:
            if (number := self.number_of(entry_id)) is not None:
                self._remove(number, number + 1)
        for entry_id in step.changed:
            self._rows.pop(entry_id, None)
            self._asked.discard(entry_id)
            if self.number_of(entry_id) is None:
                self._insert(bisect_left(self.ids, entry_id), [entry_id])
        front = step.unlisted + len(step.older)
        self._remove(0, unlisted - front)
        self._insert(0, array("q", [0]) * (front - unlisted))
        if step.older:
            self.ids[step.unlisted : front] = array("q", step.older)
            self._announce(step.unlisted, front - 1)
        self._insert(len(self.ids), step.newer)

    def take(self, rows: Iterable[Row]) -> None:
        numbers = []
        for row in rows:
            self._asked.discard(row.entry.id)
            if (number := self.number_of(row.entry.id)) is not None:
                self._rows.pop(row.entry.id, None)
                self._rows[row.entry.id] = row
                numbers.append(number)
        for entry_id in list(self._rows)[:-_KEPT]:
            del self._rows[entry_id]
        if numbers:
            self._announce(min(numbers), max(numbers))

    def _announce(self, first: int, last: int) -> None:
        self.dataChanged.emit(self.index(first, 0), self.index(last, len(Column) - 1))

    def _insert(self, at: int, ids: Sequence[int]) -> None:
        if ids:
            self.beginInsertRows(_ROOT, at, at + len(ids) - 1)
            self.ids[at:at] = array("q", ids)
            self.endInsertRows()

    def _remove(self, start: int, end: int) -> None:
        if start < end:
            self.beginRemoveRows(_ROOT, start, end - 1)
            del self.ids[start:end]
            self.endRemoveRows()
