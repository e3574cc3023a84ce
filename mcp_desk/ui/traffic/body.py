"""One message of an exchange: laid out, as a tree, or as the bytes that were sent."""

import asyncio
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from PySide6.QtWidgets import QApplication, QStackedWidget, QWidget

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json
from mcp_desk.base.wording import size
from mcp_desk.traffic.database import Database
from mcp_desk.traffic.entry import MESSAGES
from mcp_desk.traffic.preview import as_text, without_terminal_codes
from mcp_desk.traffic.reader import Entry, Reader
from mcp_desk.traffic.scanning import is_utf8
from mcp_desk.ui.kit.bridge import attempt
from mcp_desk.ui.kit.controls import ElidedLabel, icon_button, label
from mcp_desk.ui.kit.layout import column, frame, row
from mcp_desk.ui.kit.notices import EmptyState
from mcp_desk.ui.kit.theme import XS, M, S
from mcp_desk.ui.traffic.tree import JsonTree
from mcp_desk.ui.viewer.text_view import TextView

MODES = ("Pretty", "Tree", "Raw")

LAID_OUT = 2**22
"""A longer body is shown as it was sent: parsing it would hold up the window."""
SHOWN = 16_000_000
"""Of a longer body only the start is shown, for the same reason: decoding cannot be done in steps."""
IN_HEX = 1_000_000

_NO_REPLY = {
    "waiting": ("No reply yet", "It will appear here when it comes."),
    "no reply": ("No reply", "The connection ended before one came. The rows after it, under All, may say why."),
    "cancelled": ("Cancelled", "A reply that came afterwards has a row of its own, marked Late."),
}
_NOT_STORED = ("Not in the log", "It was dropped, cleared or could not be recorded.")
_VISIBLE = bytes(octet if 32 <= octet < 127 else ord(".") for octet in range(256))


class _Shown(NamedTuple):
    content: Json
    """Text to show as it is, or an object or array to lay out."""
    octets: int
    is_hex: bool = False


class Body(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name
        self._turn = 0
        self._asked: object = None
        self._content: Json = ""
        self._title = label(font="strong")
        self._size = ElidedLabel(tone="muted", font="small")
        self.copy = icon_button("copy", f"Copy {name.lower()}", self._copy)
        self._heading = frame(row(self._title, (self._size, 1), self.copy, margins=(M, 2, XS, 0)))
        self._cut = label(tone="warning", font="small", wrap=True)
        self._cut.setContentsMargins(S, XS, S, XS)
        self._view = TextView(name)
        self._tree = JsonTree(f"{name} tree")
        self._empty = EmptyState()
        self._stack = QStackedWidget()
        for page in (self._view, self._tree, self._empty):
            self._stack.addWidget(page)
        column(self._heading, self._cut, (self._stack, 1), on=self, spacing=0)

    def drop_heading(self) -> None:
        """For an owner that shows the title and `copy` itself."""
        self._heading.hide()

    def focus_text(self) -> None:
        if (page := self._stack.currentWidget()) and page is not self._empty:
            page.setFocus()

    def show_side(self, store: Path, entry: Entry, mode: str, *, reply: bool) -> None:
        body_id, octets = (entry.reply, entry.reply_size) if reply else (entry.id, entry.size)
        asked = store, entry.id, entry.time, body_id or entry.status, mode
        if asked == self._asked:  # a reply's coming leaves the request where the user has scrolled
            return
        self._asked = asked
        self._turn += 1
        self._title.setText("Reply" if reply else entry.kind.capitalize())
        self._size.setText(size(octets) if body_id else "")
        self._cut.hide()
        self.copy.setEnabled(False)
        if not body_id:
            self._say(*_NO_REPLY.get(entry.status, _NOT_STORED))
            return
        if octets > LAID_OUT:
            self._say("Loading…")
        attempt(
            self._show(store, entry, body_id, mode, self._turn),
            lambda error: self._say("This message cannot be read", error.message),
        )

    async def _show(self, store: Path, entry: Entry, body_id: int, mode: str, turn: int) -> None:
        shown = await asyncio.to_thread(_read, store, entry, body_id, raw=mode == "Raw")
        if turn != self._turn:
            return
        if not shown:
            self._say(*_NOT_STORED)
            return
        self._content = content = shown.content
        as_tree = mode == "Tree" and not isinstance(content, str)
        if as_tree:
            self._tree.set_json(content)
        elif isinstance(content, str):
            self._view.set_text(content, "json" if entry.kind in MESSAGES and not shown.is_hex else "plain")
        else:
            self._view.set_json(content)
        octets = entry.size if body_id == entry.id else entry.reply_size
        self._cut.setText(f"First {size(shown.octets)} of {size(octets)}. An export has all of it.")
        self._cut.setVisible(shown.octets < octets)
        self.copy.setEnabled(shown.octets == octets)
        self._stack.setCurrentWidget(self._tree if as_tree else self._view)

    def _copy(self) -> None:
        as_tree = self._stack.currentWidget() is self._tree
        QApplication.clipboard().setText(exact_json.dumps(self._content, indent=2) if as_tree else self._view.text())

    def _say(self, title: str, text: str = "") -> None:
        self._view.set_text("")
        self._empty.set("", title, text)
        self._stack.setCurrentWidget(self._empty)


def _read(store: Path, entry: Entry, body_id: int, *, raw: bool) -> _Shown | None:
    with closing(Database(store)) as database:
        body = Reader(database).body(body_id, SHOWN)
    if body is None:
        return None
    # A body that was cut may end in half a letter. Its mark tells whether the whole is valid.
    if raw and not is_utf8(body) and (len(body) < SHOWN or entry.mark == "invalid UTF-8"):
        return _Shown(_hex(body[:IN_HEX]), min(len(body), IN_HEX), is_hex=True)
    if raw or len(body) > LAID_OUT:
        return _Shown(as_text(body), len(body))
    if entry.kind in MESSAGES:
        with suppress(ValueError):
            if isinstance(value := exact_json.loads(body), dict | list):
                return _Shown(value, len(body))
    return _Shown(without_terminal_codes(as_text(body)), len(body))


def _hex(body: bytes) -> str:
    lines = ((at, body[at : at + 8]) for at in range(0, len(body), 8))  # eight bytes fit the narrowest pane
    return "\n".join(f"{at:06x}  {part.hex(' '):<23}  {part.translate(_VISIBLE).decode()}" for at, part in lines)
