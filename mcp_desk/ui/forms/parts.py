"""The rows inside an object or a list, a page at a time, and adding, moving and removing them."""

from collections.abc import Callable, Iterator

from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from mcp_desk.forms.entries import Entry
from mcp_desk.ui.forms.board import Board, discard
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.controls import button, icon_button, label
from mcp_desk.ui.kit.focus import holds_focus
from mcp_desk.ui.kit.layout import column, frame, row
from mcp_desk.ui.kit.notices import Choice
from mcp_desk.ui.kit.theme import XS, S
lazy from mcp_desk.ui.forms.row import Row

_INDENT = 24
_DEEPEST_INDENT = 4


class Parts(QWidget):
    def __init__(self, entry: Entry, board: Board, owner: Row, make_row: Callable[[Entry, Parts], Row]) -> None:
        super().__init__(owner)
        self.entry, self.owner, self.name = entry, owner, owner.name
        self.rows: dict[Entry, Row] = {}
        self._board, self._make_row = board, make_row
        self._is_list = entry.shape.kind == "array"
        self._page_size = 20 if self._is_list else 60
        self._looks: dict[Entry, object] = {}
        self._pager: QWidget | None = None
        self._adder: QWidget | None = None
        self._indent = _INDENT if 0 < entry.field.depth <= _DEEPEST_INDENT else 0
        self._rows = column(spacing=XS if self._is_list else S)
        self._column = column(self._rows, on=self, spacing=2, margins=(self._indent, 0, 0, 0))
        shape = entry.shape
        closed = shape.schema.get("maxItems") == shape.positions
        if not (closed or shape.child(shape.positions).forbidden) if self._is_list else shape.takes_extra_keys:
            add = button("Add item" if self._is_list else "Add key", self._add, "link", "plus")
            add.setAccessibleName(f"Add to {self.name or 'arguments'}")
            self._column.addLayout(row(add, None))
            self._adder = add
        self._sync()

    def name_of(self, part: Entry) -> str:
        key = str(self.entry.parts.index(part, self._first)) if self._is_list else part.key
        return f"{self.name}.{key}" if self.name else key

    def first_control(self) -> QWidget | None:
        return next(filter(None, (each.first_control() for each in self.rows.values())), self._adder)

    def can_remove(self, part: Entry) -> bool:
        return self.entry.parts.index(part, self._first) >= self.entry.shape.positions if self._is_list else part.extra

    def commands(self, part: Entry) -> Iterator[Choice]:
        if self.can_remove(part):
            at = self.entry.parts.index(part)
            if self._is_list and at > self.entry.shape.positions:
                yield "Move up", lambda: self.move_part(part, -1)
            if self._is_list and at < len(self.entry.parts) - 1:
                yield "Move down", lambda: self.move_part(part, 1)
            yield "Remove", lambda: self.remove(part)

    def move_part(self, part: Entry, by: int) -> None:
        parts = self.entry.parts
        at = parts.index(part)
        if self._is_list and min(at, at + by) >= self.entry.shape.positions and at + by < len(parts):
            parts.insert(at + by, parts.pop(at))
            self.reveal(part).focus()
            self.owner.edited()

    def remove(self, part: Entry) -> None:
        parts = self.entry.parts
        at = parts.index(part)
        del parts[at]
        self.entry.release()
        (self.reveal(parts[min(at, len(parts) - 1)]) if parts else self.owner).focus()
        self.rebuild()
        self.owner.edited()

    def reveal(self, part: Entry) -> Row:
        """The row of a part, turning to its page and building it now."""
        self.entry.page = self.entry.parts.index(part) // self._page_size
        self._board.refill()
        self._sync(needed=part)
        self._board.built.emit()
        return self.rows[part]

    def rebuild(self) -> None:
        """After parts came or went. Rows that would look the same are kept."""
        focused = next((part for part, each in self.rows.items() if holds_focus(each)), None)
        before = self.rows.get(focused) if focused else None
        self._board.refill()
        self._sync(needed=focused)
        if focused in self.rows and self.rows[focused] is not before:
            self.rows[focused].focus()
        self._board.built.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._indent:
            with QPainter(self) as painter:
                painter.fillRect(9, 0, 1, self.height(), theme.color("line"))

    @property
    def _first(self) -> int:
        return self.entry.page * self._page_size

    def _add(self) -> None:
        part = self.entry.add()
        self.reveal(part).focus()
        self.owner.edited()

    def _look(self, part: Entry, index: int) -> object:
        """What a row shows that it cannot change by itself."""
        if self._is_list or part.extra:
            return index if self._is_list else None
        return part.field, part.key in self.entry.shape.required

    def _sync(self, needed: Entry | None = None) -> None:
        parts = self.entry.parts
        self.entry.page = min(self.entry.page, max(len(parts) - 1, 0) // self._page_size)
        page = parts[self._first : self._first + self._page_size]
        looks = {part: self._look(part, index) for index, part in enumerate(page, self._first)}
        kept = {}
        for part, each in self.rows.items():
            if part in looks and looks[part] == self._looks[part]:
                kept[part] = each
            else:
                self._rows.removeWidget(each)
                discard(each)
        self.rows, self._looks = {}, looks
        in_time = True
        for part in page:
            if part not in kept and part is not needed:
                in_time = in_time and self._board.may_build(self, self._sync)
                if not in_time:
                    continue
            each = self.rows[part] = kept.get(part) or self._make_row(part, self)
            if self._rows.indexOf(each) != len(self.rows) - 1:
                self._rows.removeWidget(each)
                self._rows.insertWidget(len(self.rows) - 1, each)
                if self.isVisible():
                    each.show()
        self._show_pager(len(page))

    def _show_pager(self, shown: int) -> None:
        total = len(self.entry.parts)
        if total > self._page_size and not self._pager:
            self._range = label(tone="muted", font="small")
            where = self.name or "arguments"
            back = icon_button("chevron-up", f"Previous page of {where}", lambda: self._turn(-1))
            forward = icon_button("chevron-down", f"Next page of {where}", lambda: self._turn(1))
            self._pager = frame(row(self._range, None, back, forward, spacing=0))
            self._column.insertWidget(0, self._pager)
        if self._pager:
            self._pager.setVisible(total > self._page_size)
            self._range.setText(f"{self._first + 1:,} to {self._first + shown:,} of {total:,}")

    def _turn(self, by: int) -> None:
        self.entry.page = (self.entry.page + by) % ((len(self.entry.parts) - 1) // self._page_size + 1)
        self.rebuild()
