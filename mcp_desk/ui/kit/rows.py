"""A list of any length, of any things. Only the rows in sight are described and painted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QFont,
    QFontMetrics,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QResizeEvent,
    QShortcut,
    QTextLayout,
    QTextOption,
)
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from mcp_desk.base.wording import one_line
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.controls import tip
from mcp_desk.ui.kit.icons import paint_icon
from mcp_desk.ui.kit.theme import XS, S, Tone

Index = QModelIndex | QPersistentModelIndex

_BESIDE_TITLE = 48
"""A row's margins and its icon."""
_MOST_WRAPPED = 300
"""Rows that are measured. Later ones keep to one line, so that a long list costs no more."""


@dataclass(frozen=True)
class Row:
    title: str
    subtitle: str = ""
    note: str = ""
    """At the right of the title."""
    note_tone: Tone = "muted"
    glyph: str = ""
    glyph_tone: Tone = "muted"


class _Model(QAbstractListModel):
    def __init__(self, describe: Callable[[Any], Row], parent: QWidget) -> None:
        super().__init__(parent)
        self.describe = describe
        self.items: Sequence[Any] = ()

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.items)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role == Qt.ItemDataRole.DisplayRole and index.isValid():
            return self.describe(self.items[index.row()]).title
        if role in (Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.AccessibleDescriptionRole) and index.isValid():
            row = self.describe(self.items[index.row()])
            about = f"{row.note}\n{one_line(row.subtitle, 400)}".strip()
            return tip(f"{row.title}\n{about}".strip()) if role == Qt.ItemDataRole.ToolTipRole else about
        return None


class _Painter(QStyledItemDelegate):
    def __init__(self, view: RowList[Any], model: _Model, two_lines: bool) -> None:
        super().__init__(view)
        self._view, self._model, self._two_lines = view, model, two_lines

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row = self._model.describe(self._model.items[index.row()])
        area = option.rect.adjusted(6, 1, -6, -1)
        painter.save()
        paint_choice(painter, area, option, self._view)
        area.adjust(S, 3, -S, -3)
        line = QRect(area)
        if self._two_lines and row.subtitle:
            line.setHeight((self._view.row_height - S) // 2 + 1)
        if row.glyph:
            paint_icon(painter, QRect(area.left() - 2, line.top(), 16, line.height()), row.glyph, row.glyph_tone)
            line.setLeft(area.left() + 20)
        title = row.title
        if option.rect.height() > self._view.row_height:
            first, title = _broken(one_line(title), line.width())
            write(painter, line, first, theme.font(), "text")
            line.translate(0, option.rect.height() - self._view.row_height)
        below = QRect(line.left(), line.bottom(), line.width(), area.bottom() - line.bottom())
        if row.note:
            used = write(painter, line, row.note, theme.font("small"), row.note_tone, Qt.AlignmentFlag.AlignRight)
            line.setRight(line.right() - used - S)
        used = write(painter, line, title, theme.font(), "text")
        rest = below if self._two_lines else line.adjusted(used + S, 1, 0, 0)
        write(painter, rest, row.subtitle, theme.font("small"), "muted")
        painter.restore()


def _broken(text: str, width: int) -> tuple[str, str]:
    """What fits on one line, and the rest."""
    layout, option = QTextLayout(text, theme.font()), QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    layout.setTextOption(option)
    layout.beginLayout()
    (line := layout.createLine()).setLineWidth(width - 1)
    layout.endLayout()
    first = text.encode("utf-16-le")[: 2 * line.textLength()].decode("utf-16-le")  # Qt counts UTF-16 units
    return first, text[len(first) :]


def paint_choice(painter: QPainter, area: QRect, option: QStyleOptionViewItem, view: QWidget) -> None:
    """What is behind a row that is chosen or under the pointer."""
    selected = bool(option.state & QStyle.StateFlag.State_Selected)
    if selected or option.state & QStyle.StateFlag.State_MouseOver:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setBrush(theme.color("selected" if selected else "hover"))
        painter.setPen(theme.color("accent", 0.55 if selected and view.hasFocus() else 0))
        painter.drawRoundedRect(QRectF(area).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)


def write(
    painter: QPainter,
    area: QRect,
    text: str,
    font: QFont,
    tone: Tone,
    side: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft,
) -> int:
    metrics = QFontMetrics(font)
    shown = metrics.elidedText(one_line(text), Qt.TextElideMode.ElideRight, max(area.width(), 0))
    painter.setFont(font)
    painter.setPen(theme.color(tone))
    painter.drawText(area, side | Qt.AlignmentFlag.AlignVCenter, shown)
    return metrics.horizontalAdvance(shown)


def by_whole_rows(table: QTableView) -> None:
    """Make a table act as a list: one row is chosen at a time, and Tab leaves it."""
    table.setShowGrid(False)
    table.setTabKeyNavigation(False)
    table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    table.verticalHeader().hide()


class RowList[T](QTableView):
    """A one-column table, since a list view lays out every row."""

    chosen = Signal(object)
    """The user has moved to an item."""
    entered = Signal(object)
    """Enter, or a double click."""

    def __init__(self, name: str, describe: Callable[[T], Row], *, two_lines: bool = True) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self._model = _Model(describe, self)
        self.setModel(self._model)
        self.setItemDelegate(_Painter(self, self._model, two_lines))
        self.setProperty("role", "rows")
        by_whole_rows(self)
        self.setMouseTracking(True)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.horizontalHeader().hide()
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.row_height = QFontMetrics(theme.font()).height() * (2 if two_lines else 1) + S + XS
        self.verticalHeader().setDefaultSectionSize(self.row_height)
        self._by_user = True
        self.selectionModel().selectionChanged.connect(self._moved)
        self.doubleClicked.connect(lambda: self.entered.emit(self.current()))

    @property
    def items(self) -> Sequence[T]:
        return self._model.items

    def current(self) -> T | None:
        rows = self.selectionModel().selectedRows()
        return self.items[rows[0].row()] if rows else None

    def set_items(self, items: Sequence[T], current: Callable[[T], bool] = lambda _: False) -> None:
        """Select the first item that `current` picks out, without `chosen`."""
        position = self.verticalScrollBar().value()
        self._model.beginResetModel()
        self._model.items = items
        self._model.endResetModel()
        self.updateGeometries()
        self.verticalScrollBar().setValue(position)
        self.select(current)

    def select(self, current: Callable[[T], bool]) -> None:
        row = next((row for row, item in enumerate(self.items) if current(item)), -1)
        self._by_user = False
        self.setCurrentIndex(self._model.index(row))
        self._by_user = True

    def repaint_rows(self) -> None:
        self.viewport().update()

    def steer_from(self, field: QWidget) -> None:
        """Let the arrow keys move through the list while the user types in a field."""
        for name, step in (("Up", -1), ("Down", 1)):
            shortcut = QShortcut(QKeySequence(name), field, context=Qt.ShortcutContext.WidgetShortcut)
            shortcut.activated.connect(partial(self._step, step))

    def _step(self, step: int) -> None:
        self.selectRow(max(0, min(self.currentIndex().row() + step, len(self.items) - 1)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and (item := self.current()) is not None:
            self.entered.emit(item)
        elif event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End):
            self.selectRow(0 if event.key() == Qt.Key.Key_Home else len(self.items) - 1)
        else:
            super().keyPressEvent(event)

    def _moved(self) -> None:
        if self._by_user and (item := self.current()) is not None:
            self.chosen.emit(item)


class WrappingList[T](RowList[T]):
    """For titles that are sentences: one that does not fit gets a second line. Its rows have icons."""

    def __init__(self, name: str, describe: Callable[[T], Row]) -> None:
        super().__init__(name, describe)
        self._widths: list[int] = []
        self._model.modelReset.connect(self._measure)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _measure(self) -> None:
        metrics, rows = QFontMetrics(theme.font()), map(self._model.describe, self.items[:_MOST_WRAPPED])
        self._widths = [metrics.horizontalAdvance(one_line(row.title)) for row in rows]
        self._fit()

    def _fit(self) -> None:
        room, line = self.viewport().width() - _BESIDE_TITLE, QFontMetrics(theme.font()).height()
        for row, width in enumerate(self._widths):
            self.setRowHeight(row, self.row_height + line * (width >= room))
