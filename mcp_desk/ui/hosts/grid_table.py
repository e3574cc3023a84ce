"""The table of servers by hosts. Its headers hold the names, so they stay in sight as it scrolls."""

from PySide6.QtCore import QEvent, QItemSelectionModel, QModelIndex, QPoint, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from mcp_desk.base.wording import one_line
from mcp_desk.servers.server import Server
from mcp_desk.ui.hosts.grid_model import Column, GridModel
from mcp_desk.ui.hosts.grid_painting import paint_mark
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.rows import Index
from mcp_desk.ui.kit.theme import L, M, S

_NAMES_WIDTH = (170, 260)
_COLUMN_WIDTH = (92, 170)
"""The least and the most."""
_Key, _Align = Qt.Key, Qt.AlignmentFlag


class GridTable(QTableView):
    """What is selected is always some servers in some hosts: every one of `rows` in every one of `columns`."""

    pressed_cell = Signal()
    """A plain click or Space on the current cell."""
    selected = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Servers by hosts")
        self.grid = GridModel(self)
        self.rows: set[int] = set()
        self.columns: set[int] = set()
        self._pressed, self._pressed_at = QModelIndex(), QPoint()
        self.setHorizontalHeader(_Header(Qt.Orientation.Horizontal, self))
        self.setVerticalHeader(_Header(Qt.Orientation.Vertical, self))
        self.setModel(self.grid)
        self.setItemDelegate(_Cells(self))
        self.setProperty("role", "rows")
        self.setShowGrid(False)
        self.setMouseTracking(True)
        self.setTabKeyNavigation(False)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        line = QFontMetrics(theme.font()).height()
        self.verticalHeader().setDefaultSectionSize(line + L)
        self.horizontalHeader().setFixedHeight(2 * line + M)
        self.selectionModel().selectionChanged.connect(self._note_selection)

    def show_grid(self, servers: list[Server], columns: list[Column]) -> None:
        grid, at = self.grid, self.currentIndex()
        held = (grid.servers[at.row()].name, grid.columns[at.column()].name) if at.isValid() and self.rows else None
        bars = [(bar, bar.value()) for bar in (self.horizontalScrollBar(), self.verticalScrollBar())]
        if not grid.show(servers, columns):
            self.selected.emit()
            return
        self.rows, self.columns = set(), set()
        self._fit()
        names, hosts = [server.name for server in servers], [column.name for column in columns]
        if held and held[0] in names and held[1] in hosts:
            self.setCurrentIndex(grid.index(names.index(held[0]), hosts.index(held[1])))
        else:
            self.selected.emit()
        for bar, value in bars:
            bar.setValue(value)

    def focus_first(self) -> None:
        self.setFocus()
        if not self.rows:
            self.setCurrentIndex(self.grid.index(0, 0))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        plain = event.button() == Qt.MouseButton.LeftButton and not event.modifiers()
        index = self.indexAt(event.position().toPoint())
        self._pressed, self._pressed_at = index if plain else QModelIndex(), event.position().toPoint()
        inside = index.row() in self.rows and index.column() in self.columns
        if not (inside and event.button() == Qt.MouseButton.RightButton):
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """A double click is one click: the second would take back the first."""

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        pressed, self._pressed = self._pressed, QModelIndex()
        # Not by the cell under the pointer: the pane below may have changed its height, and so moved the rows.
        moved = (event.position().toPoint() - self._pressed_at).manhattanLength()
        if pressed.isValid() and moved < QApplication.startDragDistance():
            self.selectionModel().setCurrentIndex(pressed, QItemSelectionModel.SelectionFlag.ClearAndSelect)
            self.scrollTo(pressed)
            self.pressed_cell.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        at, held = self.currentIndex(), event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        flags, choose = QItemSelectionModel.SelectionFlag, self.selectionModel().select
        if event.key() not in (_Key.Key_Space, _Key.Key_Return, _Key.Key_Enter):
            if event.key() == _Key.Key_Escape:
                self.clearSelection()
            super().keyPressEvent(event)
        elif event.isAutoRepeat() or not at.isValid():
            return
        elif held == Qt.KeyboardModifier.ShiftModifier:
            choose(at, flags.ClearAndSelect | flags.Rows)
        elif held & Qt.KeyboardModifier.ShiftModifier:
            choose(at, flags.ClearAndSelect | flags.Columns)
        elif held:
            choose(at, flags.Toggle)
        elif self.rows:
            self.pressed_cell.emit()
        else:  # nothing shows which cell it would change
            choose(at, flags.Select)

    def keyboardSearch(self, search: str) -> None:
        """Qt would go by the cells' words, and work out every cell to do so."""
        names = (server.name.casefold() for server in self.grid.servers)
        if (row := next((at for at, name in enumerate(names) if name.startswith(search.casefold())), -1)) >= 0:
            self.setCurrentIndex(self.grid.index(row, max(self.currentIndex().column(), 0)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()
        shrunk = event.size().height() < event.oldSize().height()
        if shrunk and len(self.rows) == len(self.columns) == 1 and not self._pressed.isValid():
            self.scrollTo(self.currentIndex())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self.viewport()) as painter:  # the lines go on past the last column
            height, width = self.verticalHeader().defaultSectionSize(), self.viewport().width()
            end = min(self.viewport().height(), self.verticalHeader().length())
            for y in range(height - 1 - self.verticalOffset() % height, end, height):
                painter.fillRect(0, y, width, 1, theme.color("line", 0.7))

    def _fit(self) -> None:
        body, strong = QFontMetrics(theme.font()), QFontMetrics(theme.font("strong"))
        longest = sorted((server.name[:80] for server in self.grid.servers), key=lambda name: len(name.encode()))[-5:]
        names = _within(max(map(body.horizontalAdvance, longest), default=0) + 2 * L, _NAMES_WIDTH)
        self.verticalHeader().setFixedWidth(names)
        widths = [_within(strong.horizontalAdvance(each.name) + 2 * M, _COLUMN_WIDTH) for each in self.grid.columns]
        spare = max(self.width() - names - sum(widths) - M, 0) // max(len(widths), 1)
        for column, width in enumerate(widths):
            self.setColumnWidth(column, _within(width + spare, _COLUMN_WIDTH))
        self.updateGeometries()

    def _note_selection(self) -> None:
        model, height, width = self.selectionModel(), len(self.grid.servers), len(self.grid.columns)
        parts = (model.selection().at(at) for at in range(model.selection().count()))
        spans = [(range(part.top(), part.bottom() + 1), range(part.left(), part.right() + 1)) for part in parts]
        cells = {(row, column) for rows, columns in spans for row in rows for column in columns}
        self.rows, self.columns = {row for row, _ in cells}, {column for _, column in cells}
        whole_rows = {row for row in self.rows if all((row, column) in cells for column in range(width))}
        whole_columns = {column for column in self.columns if all((row, column) in cells for row in range(height))}
        if whole_rows and whole_columns:  # names were picked in both headers: where they cross is meant
            self.rows, self.columns = whole_rows, whole_columns
        for part in (self, self.horizontalHeader(), self.verticalHeader()):
            part.viewport().update()
        self.selected.emit()


def _within(value: int, limits: tuple[int, int]) -> int:
    return max(limits[0], min(value, limits[1]))


class _Cells(QStyledItemDelegate):
    def __init__(self, table: GridTable) -> None:
        super().__init__(table)
        self._table = table

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        table, row, column = self._table, index.row(), index.column()
        if row in table.rows and column in table.columns:
            painter.fillRect(option.rect, theme.color("selected", 0.75))
        hovered = bool(option.state & QStyle.StateFlag.State_MouseOver)
        cell = table.grid.cell(row, column)
        paint_mark(painter, option.rect, cell.state, hovered=hovered, watched=cell.watched)
        if option.state & QStyle.StateFlag.State_HasFocus:
            painter.save()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.color("accent", 0.7))
            painter.drawRoundedRect(QRectF(option.rect).adjusted(0.5, 0.5, -0.5, -1.5), 3, 3)
            painter.restore()


class _Header(QHeaderView):
    def __init__(self, orientation: Qt.Orientation, table: GridTable) -> None:
        super().__init__(orientation, table)
        self._table = table
        self.setSectionsClickable(True)
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def sizeHint(self) -> QSize:
        """Qt would measure every name."""
        return self.minimumSize()

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.MouseButtonPress:
            self._table.setFocus()
        return super().viewportEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.orientation() == Qt.Orientation.Horizontal:
            with QPainter(self.viewport()) as painter:
                painter.fillRect(0, self.height() - 1, self.width(), 1, theme.color("line"))

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        table = self._table
        if self.orientation() == Qt.Orientation.Vertical:
            if section in table.rows and len(table.columns) == len(table.grid.columns):
                painter.fillRect(rect, theme.color("selected", 0.75))
            painter.fillRect(rect.left(), rect.bottom(), rect.width(), 1, theme.color("line", 0.7))
            name, tone = table.grid.servers[section].name, "accent" if section in table.rows else "text"
            _write(painter, rect.adjusted(L, 0, -S, -1), name, theme.font(), tone, _Align.AlignVCenter)
            return
        column, area = table.grid.columns[section], rect.adjusted(S, 0, -S, 0)
        tone = "accent" if section in table.columns else "text" if column.installed else "muted"
        half = area.height() // 2
        above, below = area.adjusted(0, 0, 0, -half), area.adjusted(0, half, 0, 0)
        _write(painter, above, column.name, theme.font("strong"), tone, _Align.AlignHCenter | _Align.AlignBottom)
        _write(painter, below, column.note[0], theme.font("small"), column.note[1], _Align.AlignHCenter)


def _write(painter: QPainter, area: QRect, text: str, font: QFont, tone: str, align: Qt.AlignmentFlag) -> None:
    """Long names tend to differ at their ends, so the middle is what goes."""
    painter.setFont(font)
    painter.setPen(theme.color(tone))
    shown = QFontMetrics(font).elidedText(one_line(text), Qt.TextElideMode.ElideMiddle, area.width())
    painter.drawText(area, align, shown)
