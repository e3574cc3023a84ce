"""One field on show: its name, description, control and error."""

from collections.abc import Iterator

from PySide6.QtCore import QPoint, QSignalBlocker, Qt
from PySide6.QtWidgets import QBoxLayout, QLabel, QLineEdit, QMenu, QToolButton, QWidget

from mcp_desk.base.wording import one_line
from mcp_desk.forms.entries import Entry
from mcp_desk.forms.formats import FORMATS
from mcp_desk.ui.forms.board import Board, discard
from mcp_desk.ui.forms.commands import path_commands, value_commands
from mcp_desk.ui.forms.editors import Picker, editor, suits_tick_boxes, tick_boxes, unset_hint
from mcp_desk.ui.forms.heading import Description, branch_picker, small_button, state_of, title_of
from mcp_desk.ui.forms.parts import Parts
from mcp_desk.ui.forms.text_box import TextBox
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.controls import Badge, ElidedLabel, keys, label, line_field, tip
from mcp_desk.ui.kit.icons import icon
from mcp_desk.ui.kit.layout import column, row
from mcp_desk.ui.kit.notices import Choice
from mcp_desk.ui.kit.theme import XL, XS

MENU_KEYS = "Alt+Return"

_MOST_ROWS_UNFOLDED = 120
_WIDEST_PICKER = 150
_SENT = {"null": "null is sent", "empty": "An empty string is sent"}


class Row(QWidget):
    """`place` is the list of parts that it is in; the row for the whole form has none, and no heading."""

    def __init__(self, entry: Entry, board: Board, parent: QWidget) -> None:
        super().__init__(parent)
        self.entry = entry
        self.place = place = parent if isinstance(parent, Parts) else None
        self.parts: Parts | None = None
        self._board = board
        self._control: QWidget | None = None
        self._pieces: list[QWidget] = []
        self._note: QLabel | None = None
        self._fold: QToolButton | None = None
        self._picker: Picker | None = None
        self._key: QLineEdit | None = None
        self._state: Badge | None = None
        self._head = row(spacing=XS)
        self._beside = row(spacing=XS)
        self._below = row(spacing=XS)
        self._column = column(self._head, on=self, spacing=2)
        self._removable = bool(place and place.can_remove(entry))
        if place:
            self._build_heading(place)
        if entry.field.branches:
            self._add_picker()
        self._column.addLayout(self._below)
        self._fill()

    @property
    def name(self) -> str:
        """Its property path."""
        return self.place.name_of(self.entry) if self.place else ""

    def _build_heading(self, place: Parts) -> None:
        entry, field = self.entry, self.entry.field
        self._kind = ElidedLabel("", "muted", "small")
        if entry.extra:
            key = self._key = line_field(f"Key in {place.name}" if place.name else "Key", "Key")
            key.setText(entry.key)
            key.textChanged.connect(self._rename)
            self._head.addWidget(key, 2)
        elif place.entry.shape.kind == "array":
            self._head.addWidget(
                ElidedLabel(f"{self.name.rpartition('.')[2]} {one_line(field.title)}".strip(), "muted")
            )
        else:
            title = ElidedLabel(one_line(self._board.mask.text(title_of(entry))), font="strong")
            title.setToolTip(tip(self.name))
            self._head.addWidget(title)
            if entry.key in place.entry.shape.required:
                self._head.addWidget(label("*", "error"))
        self._head.addWidget(self._kind, 1)
        self._head.addLayout(self._beside, 3 if self._removable else 0)
        if self._removable:
            self._remove = small_button("close", "Remove", lambda: place.remove(entry))
            self._head.addWidget(self._remove)
        self._more = small_button("more", "Options", self.open_menu)
        self._more.setToolTip(tip(f"Unset, null, empty and more ({keys(MENU_KEYS)})"))
        self._head.addWidget(self._more)
        if field.description.strip() and not self._removable:
            indent = XL if field.kind in ("object", "array") else 0  # past the folding arrow
            self._column.addLayout(
                row(Description(self._board.mask.text(field.description)), margins=(indent, 0, 0, 0))
            )

    def _add_picker(self) -> None:
        """In the heading if its choices are short. Long ones would leave no room for the field's name."""
        self._picker, needed = branch_picker(self.entry)
        self._picker.currentIndexChanged.connect(self._pick_branch)
        self._picker.activated.connect(self._affirm_branch)
        if self.place and (self._removable or needed <= _WIDEST_PICKER):
            self._picker.setMaximumWidth(min(needed, _WIDEST_PICKER))
            self._picker.setMinimumWidth(min(needed, 96))  # in a narrow pane it gives way to the field's name
            self._head.insertWidget(self._head.indexOf(self._beside) + 1, self._picker, 3 if self._removable else 20)
        else:
            self._column.addWidget(self._picker)

    def _fill(self) -> None:
        """Build the control for what the entry now is."""
        entry = self.entry
        for piece in self._pieces:
            discard(piece)
        self._pieces, self.parts, self._control, self._fold = [], None, None, None
        inline = False
        self._control_kind = entry.shape.kind
        if entry.shape.kind in ("object", "array"):
            self._fill_container()
        else:
            inline = self._removable and not (entry.extra and self._picker)
            paths = self._path_commands()
            suggestions = self._board.suggestions if self.place and not self.place.name else None
            in_list = self.place and self.place.entry.shape.kind == "array"
            short = bool(paths or self._removable or in_list or entry.shape.schema.keys() & {"format", "pattern"})
            hint = unset_hint(entry.shape, entry.key, self._board.mask)
            self._control = editor(entry, self.name, hint, self.edited, one_line=short and entry.shape.kind == "string")
            self._control.setAccessibleDescription(self._board.mask.text(entry.field.description))
            self._put(self._beside if inline else self._below, self._control, stretch=1)
            if paths:
                browse = small_button("folder", f"Browse for {self.name}", lambda: self._offer(paths, browse))
                self._put(self._beside if inline else self._below, browse)
            if suggestions and isinstance(self._control, TextBox) and entry.shape.kind == "string":
                suggestions.serve(self._control)
        if self.place:
            self._kind.setText("JSON" if entry.as_json else "" if self._picker or entry.extra else entry.field.summary)
            self._kind.setVisible(not inline)
            self._more.setAccessibleName(f"Options for {self.name}")
            if self._removable:
                self._remove.setAccessibleName(f"Remove {self.name}")
            self._head.setStretchFactor(self._beside, 3 if inline else 0)
        if self._picker:
            self._picker.setAccessibleName(f"Type of {self.name or 'arguments'}")
            with QSignalBlocker(self._picker):
                self._picker.setCurrentIndex(entry.branch)
        self._show_state()

    def _fill_container(self) -> None:
        entry = self.entry
        if self.place:
            if entry.expanded is None:
                entry.expanded = _starts_unfolded(entry) and self._board.rows_built < _MOST_ROWS_UNFOLDED
            self._fold = small_button("chevron-down", self.name, lambda: self.unfold(not entry.expanded))
            self._fold.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            self._fold.setToolTip("")
            self._fold.setIcon(icon("chevron-down" if entry.expanded else "chevron-right"))
            self._put(self._head, self._fold, at=0)
            if not entry.expanded:
                return
        if suits_tick_boxes(entry):
            self._put(self._below, tick_boxes(entry, self.name, self.edited))
        else:
            self.parts = Parts(entry, self._board, self, lambda part, place: Row(part, self._board, place))
            self._put(self._below, self.parts)

    def _put(self, layout: QBoxLayout, piece: QWidget, *, at: int = -1, stretch: int = 0) -> None:
        layout.insertWidget(at, piece, stretch)
        self._pieces.append(piece)
        if self.isVisible():
            piece.show()  # now, so that it can take the focus

    def _show_state(self) -> None:
        if not (self.place or self._control):
            return
        entry = self.entry
        word, tone = state_of(entry)
        hint = _SENT.get(word) or unset_hint(entry.own_shape, entry.key, self._board.mask)
        if isinstance(self._control, TextBox):
            self._control.set_hint(hint)
        elif isinstance(self._control, QLineEdit):
            self._control.setPlaceholderText(hint)
        if self._removable and self._control:
            word = ""  # beside the control there is room only for its hint
        if word and not self._state and self.place:
            self._state = Badge(word, tone)
            self._head.insertWidget(self._head.indexOf(self._kind) + 1, self._state)
        elif self._state:
            self._state.set(word, tone)

    def show_problem(self, message: str) -> None:
        """With no message, show a doubt about its format, if there is one."""
        entry, tone = self.entry, "error"
        schema = entry.shape.schema
        known = None if "pattern" in schema else FORMATS.get(schema.get("format", ""))  # a pattern has the last word
        if not message and known and entry.shape.kind == "string" and entry.text:
            message, tone = known.warning(entry.text).replace("does", "Does", 1), "warning"
        if message and not self._note:
            self._note = label(font="small", wrap=True)
            self._note.setAccessibleName(f"Problem with {self.name or 'arguments'}")
            self._column.insertWidget(self._column.count() - bool(self.parts), self._note)
        if self._note:
            self._note.setText(message)
            theme.set_role(self._note, tone)
            self._note.setVisible(bool(message))
        if self._control:
            theme.set_role(self._control, "invalid" if message and tone == "error" else "")

    def rows(self) -> Iterator[Row]:
        """This row and those built inside it."""
        yield self
        for inner in self.parts.rows.values() if self.parts else ():
            yield from inner.rows()

    def first_control(self) -> QWidget | None:
        own = self._fold or self._key or self._picker or self._control
        return own or (self.parts.first_control() if self.parts else None)

    def focus(self) -> None:
        """Go to where the user would type next."""
        key = None if self.entry.key else self._key
        inputs = (each for each in self.rows() if each is self or each.entry.state != "implied")
        inner = next((each._control for each in inputs if each._control), None)
        self._board.focus(self, key or inner or self.first_control())

    def unfold(self, expanded: bool = True) -> None:
        if self._fold and self.entry.expanded != expanded:
            had_focus = self._fold.hasFocus()
            self.entry.expanded = expanded
            self._refill()
            if had_focus:
                self._fold.setFocus()

    def edited(self) -> None:
        """The user changed this entry, and so each one above it."""
        self._board.touched.add(self.entry)
        if self._control and self.entry.shape.kind != self._control_kind:  # pasted text that only JSON can show
            self._refill()
            self.focus()
        self.follow_rules()
        self._show_state()
        if self.place:
            self.place.owner.edited()
        else:
            self._board.edited.emit()

    def follow_rules(self) -> None:
        if self.parts and self.entry.has_rules and self.entry.follow_rules():
            self.parts.rebuild()

    def open_menu(self) -> None:
        if self.place:
            commands = [*self._path_commands(), *value_commands(self.entry, self._board.mask, self._replaced)]
            self._offer([*commands, *self.place.commands(self.entry)], self._more, always_ask=True)

    def _offer(self, commands: list[Choice], under: QWidget, *, always_ask: bool = False) -> None:
        if len(commands) == 1 and not always_ask:
            commands[0][1]()
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for text, do in commands or [("Nothing is set", lambda: None)]:
            item = menu.addAction(text)
            item.setEnabled(bool(commands))
            item.triggered.connect(lambda _=False, do=do: do())
        menu.popup(under.mapToGlobal(QPoint(under.width() - menu.sizeHint().width(), under.height())))

    def _path_commands(self) -> list[Choice]:
        if self.entry.shape.kind != "string" or not self.place:
            return []
        kind = self.entry.shape.path_kind(self.entry.key or self.place.entry.key)
        return path_commands(kind, self, self._use_path)

    def _use_path(self, path: str) -> None:
        self.entry.load(path)
        self._replaced()

    def _refill(self) -> None:
        self._board.refill()
        self._fill()
        self._board.built.emit()

    def _replaced(self) -> None:
        self._refill()
        self.focus()
        self.edited()

    def _pick_branch(self, index: int) -> None:
        self.entry.pick_branch(index)
        self._refill()
        self.edited()

    def _affirm_branch(self, index: int) -> None:
        """The first branch shows before anything is chosen, so choosing it changes no index."""
        if not self.entry.present and self.entry.shape.kind == "object":
            self._pick_branch(index)

    def _rename(self, key: str) -> None:
        assert self.place
        self.entry.key = key
        self.entry.become(self.place.entry.shape.child(key))
        self._refill()
        self.edited()


def _starts_unfolded(entry: Entry) -> bool:
    size = len(entry.shape.keys) + entry.shape.positions
    return entry.present or entry.state == "implied" or not size or (entry.field.depth == 1 and size <= 6)
