"""The viewer that panes use: selection, folding and search over the canvas."""

import re

from PySide6.QtCore import QEvent, QPointF, Qt, QTimer
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QKeySequence, QMouseEvent, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QMenu

from mcp_desk.base.exact_json import Json
from mcp_desk.base.json_values import heavier
from mcp_desk.ui.kit.clipboard import PIECE, copy_text
from mcp_desk.ui.kit.worker import Worker
from mcp_desk.ui.viewer.canvas import Canvas, Mark
from mcp_desk.ui.viewer.json_layout import QUICK, laid_out
from mcp_desk.ui.viewer.lines import Lines
from mcp_desk.ui.viewer.rows import Piece
from mcp_desk.ui.viewer.search import SearchBar
from mcp_desk.ui.viewer.syntax import Syntax, first_change

DESCRIBED = 4000
"""How many characters go into an accessible description."""

_Keys = QKeySequence.StandardKey
_MOVES = (
    "NextChar", "PreviousChar", "NextWord", "PreviousWord", "NextLine", "PreviousLine", "NextPage", "PreviousPage",
    "StartOfLine", "EndOfLine", "StartOfDocument", "EndOfDocument",
)  # fmt: skip
_OWN_KEYS = (_Keys.Copy, _Keys.SelectAll, _Keys.Find, _Keys.FindNext, _Keys.FindPrevious)
_WORD = re.compile(r"\w+|.")


class TextView(Canvas):
    def __init__(self, accessible_name: str) -> None:
        super().__init__()
        self.setAccessibleName(accessible_name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.viewport().setCursor(Qt.CursorShape.IBeamCursor)
        self._anchor = self._caret = 0
        self._column: float | None = None
        """Where the caret was before it passed through shorter rows."""
        self._opening = 0
        """A diff's first change. It is kept in sight until it is painted, since the view may not have its size yet."""
        self._search: SearchBar | None = None
        self._worker, self._copier = Worker(self), Worker(self)
        self._pointer = QPointF()
        self._dragging = QTimer(self, interval=40)
        self._dragging.timeout.connect(self._drag)

    def set_text(self, text: str, syntax: Syntax = "plain") -> None:
        self._worker.cancel()
        self._rows.lines, self._rows.syntax = Lines(text), syntax
        self._rows.forget()
        self._top = self._last_top = self._anchor = self._caret = 0
        self._placeholder = ""
        self.setAccessibleDescription(text[:DESCRIBED])
        self._opening = first_change(text) if syntax == "diff" else 0
        self._refit()
        self._show_opening()
        if self._search:
            self._search.retarget(text)

    def set_json(self, value: Json) -> None:
        """A large value is laid out in a thread; `text()` is empty until that is done."""
        if large := heavier(value, QUICK):
            self.set_text("")
            self._placeholder = "Laying out JSON…"
        self._worker.run(
            lambda pause: laid_out(value, pause), lambda text: self.set_text(text, "json"), quick=not large
        )

    def text(self) -> str:
        return self._rows.lines.text

    def selected_text(self) -> str:
        return self.text()[min(self._anchor, self._caret) : max(self._anchor, self._caret)]

    def scroll_to_end(self) -> None:
        self._scroll_to(self._last_top)

    def select(self, start: int, end: int) -> None:
        """Select a part, unfolding and scrolling to show where it starts."""
        self._anchor, self._caret = start, end
        self._rows.lines.reveal(start)
        self._refit()
        self._bring_into_sight(start, self._page() // 3)

    def select_all(self) -> None:
        self._anchor, self._caret = 0, len(self.text())
        self.viewport().update()

    def copy(self) -> None:
        if self._anchor != self._caret:
            text = self.selected_text()
            copy_text(self._copier, lambda _: text, quick=len(text) <= PIECE)

    def open_search(self) -> None:
        if not self._search:
            self._search = SearchBar(self)
            self._search.chosen.connect(self.select)
            self._search.changed.connect(self.viewport().update)
            self._search.closed.connect(self._search_closed)
        self.setViewportMargins(0, self._search.sizeHint().height(), 0, 0)
        self._place_search()
        words = self.selected_text() if abs(self._caret - self._anchor) < 200 else ""
        origin = min(self._anchor, self._caret) if words else self._top
        self._search.begin(self.text(), origin, "" if "\n" in words else words)

    def _search_closed(self) -> None:
        self.setViewportMargins(0, 0, 0, 0)
        self.setFocus()

    def _place_search(self) -> None:
        if self._search:
            self._search.setGeometry(0, 0, self.viewport().width(), self._search.sizeHint().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._show_opening()
        self._place_search()

    def paintEvent(self, event: QPaintEvent) -> None:
        self._opening = 0
        super().paintEvent(event)

    def _show_opening(self) -> None:
        if self._opening:
            self._scroll_to(self._rows.step(self._opening, -(self._page() // 2)).start)

    def _marks(self, piece: Piece) -> list[Mark]:
        matches = []
        if self._search:
            bottom = self._rows.step(self._top, self._page() + 1).start if len(piece.starts) > 9 else piece.end
            in_sight = piece.end if bottom >= piece.starts[-1] else bottom
            matches = self._search.within(max(piece.start, self._rows.at(self._top).start), in_sight)
        marks = [(start, end, "warning", 0.22) for start, end in matches]
        start, end = sorted((self._anchor, self._caret))
        return [*marks, (start, end, "accent", 0.2)] if start < min(end, piece.end) and end > piece.start else marks

    def _caret_in_sight(self) -> int | None:
        return self._caret if self.hasFocus() else None

    def _toggle_fold(self, offset: int) -> None:
        lines = self._rows.lines
        if self._rows.at(offset).piece.foldable:
            lines.toggle(offset)
            self._anchor, self._caret = lines.visible(self._anchor), lines.visible(self._caret)
            self._last_top = 0  # the fold stays in place, also when the view was at the end
            self._refit()

    def _move(self, offset: int, *, extend: bool) -> None:
        self._caret, self._column = offset, None
        if not extend:
            self._anchor = offset
        self._bring_into_sight(offset)

    def event(self, event: QEvent) -> bool:
        # While the viewer has the focus, its keys win over the window's shortcuts.
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            searching = self._search and not self._search.isHidden() and event.key() == Qt.Key.Key_Escape
            if searching or any(event.matches(key) for key in _OWN_KEYS):
                event.accept()
                return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        for move in _MOVES:
            if (extend := event.matches(getattr(_Keys, f"Select{move}"))) or event.matches(
                getattr(_Keys, f"MoveTo{move}")
            ):
                self._move_by_key(move, extend=extend)
                return
        plain = not event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        if event.matches(_Keys.Copy):
            self.copy()
        elif event.matches(_Keys.SelectAll):
            self.select_all()
        elif event.matches(_Keys.Find):
            self.open_search()
        elif self._search and (event.matches(_Keys.FindNext) or event.matches(_Keys.FindPrevious)):
            self._search.advance(1 if event.matches(_Keys.FindNext) else -1)
        elif self._search and not self._search.isHidden() and event.key() == Qt.Key.Key_Escape:
            self._search.dismiss()
        elif plain and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._toggle_fold(self._caret)
        else:
            event.ignore()

    def _move_by_key(self, move: str, *, extend: bool) -> None:
        rows, column = self._rows, None
        row, sign = rows.at(self._caret), 1 if move.startswith(("Next", "End")) else -1
        if move.endswith("Document"):
            offset = len(self.text()) if sign > 0 else 0
        elif move.endswith("OfLine"):
            offset = row.offset_at(1e6) if sign > 0 else row.start
        elif move.endswith(("Char", "Word")):
            offset = rows.beside(rows.lines.visible(self._caret), sign > 0, move.endswith("Word"))
        else:
            steps = sign * (self._page() if move.endswith("Page") else 1)
            column = row.x_of(self._caret) if self._column is None else self._column
            offset = rows.step(self._caret, steps).offset_at(column)
            if move.endswith("Page"):
                self._scroll_by(steps)
        self._move(offset, extend=extend)
        self._column = column

    def _offset_at(self, point: QPointF) -> int:
        return self._row_at(point.y()).offset_at(point.x() - self._left())

    def _fold_at(self, point: QPointF) -> int | None:
        """The line whose arrow or folded badge is at `point`."""
        row, x = self._row_at(point.y()), point.x() - self._left()
        on_badge = row.piece.end in self._rows.lines.folds and x > row.x_of(row.piece.end)
        return row.start if row.piece.foldable and (x < 0 or on_badge) else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        if (fold := self._fold_at(event.position())) is not None:
            self._toggle_fold(fold)
            return
        extend = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        self._move(self._offset_at(event.position()), extend=extend)
        self._pointer = event.position()
        self._dragging.start()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()
        if self._dragging.isActive() and 0 <= self._pointer.y() < self.viewport().height():
            self._drag()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragging.stop()

    def _drag(self) -> None:
        self._move(self._offset_at(self._pointer), extend=True)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._fold_at(event.position()) is not None:
            self.mousePressEvent(event)
            return
        offset = self._offset_at(event.position())
        for word in _WORD.finditer(self.text(), *self._rows.lines.span(offset)):
            self._anchor, self._caret = word.span()
            if word.end() > offset:
                break
        self.viewport().update()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Copy", QKeySequence(_Keys.Copy), self.copy).setEnabled(self._anchor != self._caret)
        menu.addAction("Select all", QKeySequence(_Keys.SelectAll), self.select_all)
        menu.addAction("Find…", QKeySequence(_Keys.Find), self.open_search)
        menu.popup(event.globalPos())
