"""Completion in the filter box: keys with what they mean, and values from the store."""

import asyncio
import time
from pathlib import Path

from PySide6.QtCore import QModelIndex, QRect, QSize, Qt, QTimer
from PySide6.QtGui import QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QCompleter, QLineEdit, QTreeView

from mcp_desk.traffic.completion import Values, stored_values, suggest
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.bridge import attempt
from mcp_desk.ui.kit.theme import L, S

_STALE_AFTER = 3.0


class Suggestions(QCompleter):
    def __init__(self, field: QLineEdit) -> None:
        super().__init__(field)
        self._field = field
        self._values: Values = {}
        self._read = (Path(), 0.0)
        self._start = 0
        self._items = QStandardItemModel(self)
        self._list = QTreeView(rootIsDecorated=False, headerHidden=True, uniformRowHeights=True)
        self._list.setAccessibleName("Filter suggestions")
        self._list.setProperty("role", "popup")
        self._list.setSelectionBehavior(QTreeView.SelectionBehavior.SelectRows)
        self.setModel(self._items)
        self.setPopup(self._list)
        self.setWidget(field)
        self.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self.setMaxVisibleItems(12)
        self.activated[QModelIndex].connect(self._accept)  # type: ignore[index]

    def offer(self, store: Path, *, asked: bool) -> None:
        """Unless `asked`, nothing is offered between words."""
        if store != self._read[0] or time.monotonic() > self._read[1] + _STALE_AFTER:
            self._read = store, time.monotonic()
            attempt(self._learn(store), lambda error: None)  # the table says why the store cannot be read
        self._show(asked=asked)

    async def _learn(self, store: Path) -> None:
        known, self._values = self._values, await asyncio.to_thread(stored_values, store)
        if known != self._values and ":" in self._field.text() and self._field.hasFocus():
            self._show(asked=self._list.isVisible())

    def _typed(self) -> tuple[str, str]:
        """The text before and after the cursor, whose place Qt counts in UTF-16."""
        units, at = self._field.text().encode("utf-16-le", "replace"), self._field.cursorPosition() * 2
        return units[:at].decode("utf-16-le", "replace"), units[at:].decode("utf-16-le", "replace")

    def _show(self, *, asked: bool) -> None:
        before, after = self._typed()
        self._start, found = suggest(before, self._values)
        if not found or after[:1].strip() or (self._start == len(before) and not asked):
            self._list.hide()
            return
        self._items.clear()
        metrics = self._list.fontMetrics()
        for text, meaning in found:
            cells = [QStandardItem(text), QStandardItem(meaning)]
            cells[0].setSizeHint(QSize(metrics.horizontalAdvance(text) + L + S, metrics.height() + S))
            cells[1].setForeground(theme.color("muted"))
            self._items.appendRow(cells)
        self._list.resizeColumnToContents(0)
        wanted = self._list.sizeHintForColumn(0) + self._list.sizeHintForColumn(1) + L
        width = min(max(self._field.width(), wanted), 600)
        self.complete(QRect(self._field.width() - width, 0, width, self._field.height() + 2))
        self._list.setCurrentIndex(QModelIndex())  # Enter keeps what was typed, until an arrow key has chosen

    def _accept(self, index: QModelIndex) -> None:
        text, (before, after) = index.siblingAtColumn(0).data(Qt.ItemDataRole.DisplayRole), self._typed()
        head = before[: self._start] + text + ("" if text.endswith(":") or after else " ")
        self._field.setText(head + after)
        self._field.setCursorPosition(len(head.encode("utf-16-le")) // 2)
        QTimer.singleShot(0, self, lambda: self._show(asked=False) if text.endswith(":") else None)
