"""The timeline as a dense table, which follows the tail only while the user is at the bottom."""

from bisect import bisect_left
from collections.abc import Sequence

from PySide6.QtCore import QItemSelectionModel, QModelIndex, QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from mcp_desk.traffic.reader import Entry
from mcp_desk.traffic.timeline import Step
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.rows import by_whole_rows
from mcp_desk.ui.traffic.cells import PADDING, Column, Row, RowPainter
from mcp_desk.ui.traffic.model import TrafficModel

_WIDEST = {
    Column.TIME: "00:00:00.000",
    Column.HOST: "Claude Desktop",
    Column.SERVER: "everything-mcp",
    Column.METHOD: "resources/templates/list",
    Column.STATUS: "Unmatched",
    Column.LATENCY: "000.0 ms",
    Column.SIZE: "000 MB",
}
_FITTED = {Column.HOST: "Host ", Column.SERVER: "Server ", Column.METHOD: "tools/call"}
"""These start as narrow as this, and grow with what they have shown."""
_LEAST_DETAILS = 130
_ROOMY_DETAILS = 300
"""Pixels that the details get before long methods are given a column that fits them."""
_FIRST_TO_GO = (Column.SIZE, Column.TIME, Column.LATENCY, Column.SERVER, Column.HOST)
_OWN_HOST = "MCP Desk"
_CHOOSING = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Return, Qt.Key.Key_Enter)


class TrafficTable(QTableView):
    chosen = Signal()
    """The selection has changed."""
    entered_row = Signal()
    following_changed = Signal(bool)

    def __init__(self, rows: TrafficModel) -> None:
        super().__init__()
        self.setAccessibleName("Traffic")
        self._rows = rows
        self._all_servers = True
        self._other_hosts = False
        self._following = True
        self._held = False
        """The user has turned following off, so being at the bottom does not turn it on."""
        self._moving = False
        by_whole_rows(self)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerItem)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setMinimumWidth(340)
        metrics = self.fontMetrics()
        side = self.verticalHeader()
        side.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        side.setMinimumSectionSize(1)
        side.setDefaultSectionSize(metrics.height() + 6)
        self.setModel(rows)
        header = self.horizontalHeader()
        header.setFont(theme.font("small"))
        header.setHighlightSections(False)
        header.setSectionsClickable(False)
        header.setMinimumSectionSize(16)
        header.setSectionResizeMode(Column.DETAILS, QHeaderView.ResizeMode.Stretch)
        self._widths = {column: self._width_of(text) for column, text in (_WIDEST | _FITTED).items()}
        self._widths[Column.DIRECTION] = 16
        for column, width in self._widths.items():
            header.resizeSection(column, width)
        self.doubleClicked.connect(self.entered_row)
        self.verticalScrollBar().valueChanged.connect(self._scrolled)
        self.verticalScrollBar().rangeChanged.connect(self._keep_up)
        self.selectionModel().selectionChanged.connect(lambda: None if self._moving else self.chosen.emit())

    def show_servers(self, all_servers: bool) -> None:
        self._all_servers = all_servers
        self._other_hosts = False
        self._fit_columns()

    def take(self, rows: Sequence[Row]) -> None:
        self._rows.take(rows)
        before = self._other_hosts, dict(self._widths)
        self._other_hosts |= any(row.entry.host not in ("", _OWN_HOST) for row in rows)
        for column in _FITTED:
            needed = max(map(self._width_of, {row.texts[column][:40] for row in rows}), default=0)
            if (width := min(needed, self._width_of(_WIDEST[column]))) > self._widths[column]:
                self._widths[column] = width
        if before != (self._other_hosts, self._widths):
            self._fit_columns()

    def follow(self, following: bool) -> None:
        self._held = not following
        self._set_following(following)
        self._keep_up(0, self.verticalScrollBar().maximum())

    def chosen_number(self) -> int | None:
        ranges = self.selectionModel().selection()
        return None if ranges.isEmpty() else ranges.first().top()

    def show_chosen(self) -> None:
        if (number := self.chosen_number()) is not None:
            self.scrollTo(self._rows.index(number, Column.METHOD))

    def choose_marked(self) -> None:
        """The row with the focus mark if that is in sight, or else the newest that is."""
        marked, in_sight = self.currentIndex().row(), self._in_sight()
        if in_sight:
            self._choose(marked if marked in in_sight else in_sight[-1])

    def chosen_entry(self) -> Entry | None:
        number = self.chosen_number()
        row = None if number is None else self._rows.row(number)
        return row.entry if row else None

    def apply(self, step: Step) -> None:
        """Change the rows, and leave the same entries chosen and in sight."""
        rows, bar, number = self._rows, self.verticalScrollBar(), self.chosen_number()
        chosen = None if number is None else rows.ids[number]
        top = rows.ids[bar.value()] if bar.value() < len(rows.ids) else 0
        self._moving = True
        self.setAutoScroll(False)
        rows.apply(step)
        # A row whose id was still to come is known only by its place, which Qt keeps.
        number = rows.number_of(chosen) if chosen else self.chosen_number()
        if number is None:
            self.clearSelection()  # Qt would choose a neighbour of a row that has gone
        elif number != self.chosen_number():
            self._choose(number)
        self.updateGeometries()
        self._set_following(self._following or (step.afresh and not self._held))
        if self._following or step.afresh:
            bar.setValue(bar.maximum())
        elif top:
            bar.setValue(bisect_left(rows.ids, top))
        self.setAutoScroll(True)
        self._moving = False
        if step.afresh:
            self.show_chosen()
        self.viewport().update()

    def _choose(self, number: int) -> None:
        flags, index = QItemSelectionModel.SelectionFlag, self._rows.index(number, Column.METHOD)
        self.selectionModel().setCurrentIndex(index, flags.ClearAndSelect | flags.Rows)

    def _in_sight(self) -> range:
        first = self.verticalScrollBar().value()
        whole = max(1, self.viewport().height() // self.verticalHeader().defaultSectionSize())
        return range(first, min(first + whole, len(self._rows.ids)))

    def _scrolled(self, value: int) -> None:
        if not self._moving:
            self._set_following(value == self.verticalScrollBar().maximum() and not self._held)

    def _set_following(self, following: bool) -> None:
        if following != self._following:
            self._following = following
            self.following_changed.emit(following)

    def _keep_up(self, _: int, maximum: int) -> None:
        if self._following:
            self.verticalScrollBar().setValue(maximum)

    def _width_of(self, text: str) -> int:
        return self.fontMetrics().horizontalAdvance(text) + 2 * PADDING + 2

    def _fit_columns(self) -> None:
        """In a narrow table the lesser columns give way, as the chosen exchange beside it says the same."""
        hidden = set() if self._all_servers else {Column.SERVER}
        if not self._other_hosts:
            hidden.add(Column.HOST)
        widths = dict(self._widths)

        def left_for_details() -> int:
            return self.width() - sum(width for each, width in widths.items() if each not in hidden)

        if left_for_details() < _ROOMY_DETAILS:
            widths[Column.METHOD] = min(widths[Column.METHOD], self._width_of("resources/read"))
        for column in _FITTED:
            self.setColumnWidth(column, widths[column])
        for column in _FIRST_TO_GO:
            if left_for_details() < _LEAST_DETAILS:
                hidden.add(column)
        for column in Column:
            self.setColumnHidden(column, column in hidden)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_columns()
        super().resizeEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        ends = {Qt.Key.Key_Home.value: 0, Qt.Key.Key_End.value: len(self._rows.ids) - 1}
        if event.key() in ends and self._rows.ids:  # Qt's own would only change the column
            self.setCurrentIndex(self._rows.index(ends[event.key()], Column.METHOD))
            self.scrollTo(self.currentIndex())
            if event.key() == Qt.Key.Key_End:
                self.follow(True)
        elif event.key() in _CHOOSING and self.chosen_number() is None:
            self.choose_marked()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.entered_row.emit()
        else:
            super().keyPressEvent(event)

    def moveCursor(self, action: QTableView.CursorAction, modifiers: Qt.KeyboardModifier) -> QModelIndex:
        if not self.currentIndex().isValid() and (in_sight := self._in_sight()):  # Qt would start at the oldest
            return self._rows.index(in_sight[-1], Column.METHOD)
        return super().moveCursor(action, modifiers)

    def keyboardSearch(self, search: str) -> None:
        """Qt's would ask for every one of a million rows. The filter box is the way to search."""

    def paintEvent(self, event: QPaintEvent) -> None:
        first, height = self.rowAt(event.rect().top()), self.verticalHeader().defaultSectionSize()
        if first < 0:
            return
        shown = [column for column in Column if not self.isColumnHidden(column)]
        columns = {each: QRect(self.columnViewportPosition(each), 0, self.columnWidth(each), height) for each in shown}
        chosen, top, width = self.chosen_number(), self.rowViewportPosition(first), self.viewport().width()
        with QPainter(self.viewport()) as painter:
            cells = RowPainter(painter, columns)
            for number in range(first, min(len(self._rows.ids), first + event.rect().height() // height + 2)):
                area = QRect(0, top + (number - first) * height, width, height)
                if number == chosen:
                    painter.fillRect(area, theme.color("selected"))
                if number == self.currentIndex().row() and self.hasFocus():
                    painter.fillRect(QRect(0, area.top(), 2, height), theme.color("accent"))
                if row := self._rows.row(number):
                    cells.paint(row, area.top())
