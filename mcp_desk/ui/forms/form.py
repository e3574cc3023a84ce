"""A form for any JSON Schema, with the same value as JSON behind a switch."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QSignalBlocker, QTimer, Signal
from PySide6.QtWidgets import QScrollArea, QWidget

from mcp_desk.base.errors import UsageError
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.forms.entries import Entry, Faults, json_text
from mcp_desk.forms.fields import Field
from mcp_desk.forms.validate import Problem, problems
from mcp_desk.forms.values import read_json
from mcp_desk.ui.forms.board import Board, discard
from mcp_desk.ui.forms.complaints import Placed, by_row, placed, told
from mcp_desk.ui.forms.mask import Mask
from mcp_desk.ui.forms.row import MENU_KEYS, Row
from mcp_desk.ui.forms.suggestions import Complete, Suggestions
from mcp_desk.ui.forms.text_box import TextBox
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.controls import action, button, label, tabs
from mcp_desk.ui.kit.focus import holds_focus
from mcp_desk.ui.kit.layout import column, frame, hairline, row, scrolled
from mcp_desk.ui.kit.theme import XS, M, S
lazy from mcp_desk.forms.example import example

_PAUSE_MS = 250
# Checking happens on the window's thread. Only a value of many thousands of parts needs longer.
_SECONDS_WHILE_TYPING = 0.04
_SECONDS_ON_REQUEST = 0.08


@dataclass(frozen=True)
class Draft:
    """All that was entered in a form, valid or not."""

    _entry: Entry
    _json: str | None
    _json_edited: bool


class SchemaForm(QWidget):
    changed = Signal()

    def __init__(
        self,
        schema: Json,
        draft: Draft | None = None,
        *,
        complete: Complete | None = None,
        mask: Callable[[str], str] = str,
        parent: QWidget | None = None,
    ) -> None:
        # The form and its rows are built in their places: each change of parent would style all that is inside again.
        super().__init__(parent)
        self._schema = schema
        self._field = Field.of_arguments(schema)
        self._entry = Entry(self._field)
        self._root: Row | None = None
        self._editor: TextBox | None = None
        self._in_json = self._json_edited = self._checked = False
        self._undo: Draft | None = None
        self._found: Placed = []

        self._modes = tabs("Edit as", "Form", "JSON")
        self._modes.setTabVisible(0, self._field.kind != "json")
        self._modes.currentChanged.connect(self._switch)
        self._fill = button("Fill example", self._fill_example, "link")
        self._clear = button("Clear", self._clear_or_undo, "link")
        self._nothing = label("This takes no arguments.", "muted")
        self._page = column(self._nothing, None, margins=(M, S), spacing=S)
        self._sheet = frame(self._page)
        self._area: QScrollArea = scrolled(self._sheet)
        bar = row(self._modes, None, self._fill, self._clear, margins=(5, 0, 6, 0), spacing=0)
        self._column = column(bar, hairline(), (self._area, 1), on=self, spacing=0)

        suggestions = Suggestions(self, complete) if complete else None
        if suggestions:
            self._area.verticalScrollBar().valueChanged.connect(suggestions.hide)
        self._board = Board(self._area, suggestions, Mask(mask))
        self._board.edited.connect(self._edited)
        self._board.built.connect(self._dress_rows)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._check_quietly)
        action(self, "Field options", self._open_menu, MENU_KEYS, local=True)
        action(self, "Move up", lambda: self._move(-1), "Alt+Shift+Up", local=True)
        action(self, "Move down", lambda: self._move(1), "Alt+Shift+Down", local=True)
        self._restore(draft or Draft(self._entry, None, False))

    def value(self) -> JsonObject:
        """What would be sent, valid or not. Raises `UsageError` where something typed is no value at all."""
        value, faults = self._read()
        if faults:
            problem = faults[0][1]
            raise UsageError(str(problem) if problem.path else f"The text {problem.message}")
        return value

    def set_value(self, value: JsonObject) -> None:
        """What it replaces can be had back with Undo."""
        before = self.draft() if self._entry.present or self._json_edited else None
        entry = Entry(self._field).load(value)
        self._restore(Draft(entry, json_text(value) if self._in_json else None, False))
        self._edited()
        self._offer_undo(before)

    def check(self) -> list[Problem]:
        """Show every problem under its field, missing values included, and go to the first."""
        self._checked = True
        self._validate(_SECONDS_ON_REQUEST)
        if self._found:
            self._go_to(self._found[0][0])
        return [problem for _, problem in self._found]

    def draft(self) -> Draft:
        text = self._editor.text() if self._editor and self._in_json else None
        return Draft(self._entry.copy(), text, self._json_edited)

    def focus_first(self) -> None:
        """The first input, or with none the switch."""
        if self._root and self._root.first_control():
            self._root.focus()
        else:
            (self._editor if self._editor and self._in_json else self._modes).setFocus()

    def _restore(self, draft: Draft) -> None:
        self._entry = draft._entry.copy()
        if self._entry.field.root == self._schema:
            self._field = self._entry.field
        else:  # the server has changed the schema since
            self._entry = Entry(self._field).load(self._entry.read([]) if self._entry.present else {})
        self._checked = False
        self._found = []
        if draft._json is None and self._field.kind != "json":
            self._show_form()
        else:
            self._show_json(json_text(self._entered()[0]) if draft._json is None else draft._json)
        self._json_edited = draft._json_edited
        if self._entry.present or self._entry.has_rules or self._json_edited:
            self._pause.start()

    def _show_form(self) -> None:
        self._drop_rows()
        self._board.refill()
        self._root = Row(self._entry, self._board, self._sheet)
        self._page.insertWidget(1, self._root)
        if self.isVisible():
            self._root.show()
        self._set_mode(in_json=False)

    def _show_json(self, text: str) -> None:
        if not self._editor:
            self._editor = TextBox("Arguments as JSON", json=True, most_lines=0)
            self._editor.set_hint("{}")
            self._editor.edited.connect(self._json_typed)
            self._json_note = label(tone="error", font="small", wrap=True)
            self._json_note.setAccessibleName("Problems")
            self._json_page = frame(column((self._editor, 1), self._json_note, margins=(M, S), spacing=XS))
            self._column.addWidget(self._json_page, 1)
        self._drop_rows()
        self._editor.set_text(text)
        self._set_mode(in_json=True)

    def _drop_rows(self) -> None:
        if self._root:
            discard(self._root)
            self._root = None

    def _set_mode(self, *, in_json: bool) -> None:
        self._in_json, self._json_edited = in_json, False
        with QSignalBlocker(self._modes):
            self._modes.setCurrentIndex(in_json)
        self._area.setHidden(in_json)
        if self._editor:
            self._json_page.setVisible(in_json)
        self._dress_rows()

    def _switch(self, index: int) -> None:
        if index:
            self._show_json(json_text(self._entered()[0]))
        else:
            value, faults = self._read()
            if faults and self._json_edited:  # the form could not show it, so stay with the text
                with QSignalBlocker(self._modes):
                    self._modes.setCurrentIndex(1)
                self._validate(0)
                return
            if self._json_edited:
                self._entry = Entry(self._field).load(value)
            self._show_form()
        self._pause.start()
        self.changed.emit()

    def _entered(self) -> tuple[JsonObject, Faults]:
        faults: Faults = []
        return {} if self._entry.shape.kind == "json" and not self._entry.present else self._entry.read(faults), faults

    def _read(self) -> tuple[JsonObject, Faults]:
        if not (self._editor and self._in_json and self._json_edited):
            return self._entered()
        try:
            value = read_json(self._editor.text().strip("\ufeff").rstrip() or "{}")
            if not isinstance(value, dict):
                raise ValueError('must be a JSON object, such as {"name": "value"}')
        except ValueError as error:
            return {}, [(self._entry, Problem((), str(error)))]
        return value, []

    def _json_typed(self) -> None:
        self._json_edited = True
        self._edited()

    def _edited(self) -> None:
        self._offer_undo(None)
        self._pause.start()
        self.changed.emit()

    def _offer_undo(self, draft: Draft | None) -> None:
        self._undo = draft
        self._clear.setText("Undo" if draft else "Clear")
        self._clear.setAccessibleName(self._clear.text())
        self._clear.show()

    def _fill_example(self) -> None:
        self.set_value(example(self._schema, self._board.mask.withholds))

    def _clear_or_undo(self) -> None:
        before, undo = self.draft(), self._undo
        self._restore(undo or Draft(Entry(self._field), "" if self._in_json else None, self._in_json))
        self._edited()
        self._offer_undo(None if undo else before)

    def _check_quietly(self) -> None:
        self._validate(_SECONDS_WHILE_TYPING)

    def _validate(self, seconds: float) -> None:
        self._pause.stop()
        for each in list(self._root.rows()) if self._root else ():
            each.follow_rules()
        value, faults = self._read()
        unreadable = any(not problem.path for _, problem in faults)
        judged = [] if unreadable else problems(self._schema, value, seconds=seconds)
        if self._in_json:
            self._found = [([], each) for each in (*(problem for _, problem in faults), *judged)]
        else:
            self._found = placed(self._entry, faults, judged)
        self._show_problems()

    def _dress_rows(self) -> None:
        """After rows came or went."""
        field = self._field
        bare = field.kind == "object" and not (field.keys or field.takes_extra_keys or field.has_rules)
        self._nothing.setVisible(bare and not self._entry.sent_parts())
        self._fill.setVisible(not bare and field.kind != "json")
        self._clear.setVisible(self._nothing.isHidden() or self._in_json or self._undo is not None)
        self._show_problems()

    def _show_problems(self) -> None:
        if self._editor and self._in_json:
            self._json_note.setText(told([problem for _, problem in self._found]))
            self._json_note.setVisible(bool(self._found))
            theme.set_role(self._editor, "invalid" if self._found else "")
        rows = {each.entry: each for each in self._root.rows()} if self._root else {}
        messages = by_row(self._found, rows, self._board.touched, checked=self._checked)
        for entry, each in rows.items():
            each.show_problem(messages.get(entry, ""))

    def _go_to(self, trail: list[Entry]) -> None:
        if self._editor and self._in_json:
            self._editor.setFocus()
        elif at := self._root:
            for entry in trail[1:]:
                at.unfold()
                if not at.parts:
                    break
                at = at.parts.reveal(entry)
            at.focus()

    def _focused_rows(self) -> list[Row]:
        """The rows around the focus, innermost first."""
        return list(filter(holds_focus, self._root.rows()))[::-1] if self._root else []

    def _open_menu(self) -> None:
        for each in self._focused_rows()[:1]:
            each.open_menu()

    def _move(self, by: int) -> None:
        for each in self._focused_rows():
            if each.place and each.place.entry.shape.kind == "array":
                each.place.move_part(each.entry, by)
                return
