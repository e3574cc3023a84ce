"""The chosen exchange: its request and its reply, laid out or as they were sent."""

import asyncio
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

from PySide6.QtWidgets import QApplication, QStackedWidget, QWidget

from mcp_desk.base import exact_json
from mcp_desk.base.errors import DeskError
from mcp_desk.base.exact_json import Json
from mcp_desk.base.wording import duration, one_line, size
from mcp_desk.traffic.database import Database
from mcp_desk.traffic.entry import MESSAGES
from mcp_desk.traffic.preview import as_text, without_terminal_codes
from mcp_desk.traffic.reader import Entry, Reader
from mcp_desk.ui.kit.bridge import attempt
from mcp_desk.ui.kit.controls import Badge, Do, ElidedLabel, icon_button, tabs
from mcp_desk.ui.kit.layout import column, hairline, row
from mcp_desk.ui.kit.notices import EmptyState
from mcp_desk.ui.kit.theme import XS, S
from mcp_desk.ui.traffic.cells import status_words
from mcp_desk.ui.viewer.text_view import TextView

LAID_OUT = 2**22
"""A longer body is shown as it was sent: parsing it would hold up the window."""
SHOWN = 16_000_000
"""Of a longer body only the start is shown, for the same reason: decoding cannot be done in steps."""

_NO_REPLY = {
    "waiting": ("No reply yet", "It will appear here when it comes."),
    "no reply": ("No reply", "The connection ended before one came."),
    "cancelled": ("Cancelled", "A reply that came afterwards has a row of its own, marked Late."),
}
_NOT_STORED = ("Not in the log", "It was dropped, cleared or could not be recorded.")


class Detail(QWidget):
    def __init__(self, path: Path, close: Do) -> None:
        super().__init__()
        self.setAccessibleName("Chosen traffic")
        self._path = path
        self._entry: Entry | None = None
        self._turn = 0
        self._side = 1
        """The tab that the user last chose in an exchange."""
        self._sides = tabs("Request or reply", "Request", "Reply")
        self._sides.currentChanged.connect(self._side_chosen)
        self._status = Badge()
        self._raw = icon_button("raw", "Show as sent")
        self._raw.setCheckable(True)
        self._raw.toggled.connect(self._load)
        self._copy = icon_button("copy", "Copy message", lambda: QApplication.clipboard().setText(self._view.text()))
        self._facts = ElidedLabel(tone="muted", font="small")
        self._view = TextView("Message")
        self._empty = EmptyState()
        self._stack = QStackedWidget()
        self._stack.addWidget(self._view)
        self._stack.addWidget(self._empty)
        buttons = row(self._raw, self._copy, icon_button("close", "Close message", close), spacing=0)
        bar = row(self._sides, self._status, None, buttons, spacing=XS, margins=(XS, 0))
        column(bar, hairline(), (self._stack, 1), hairline(), row(self._facts, margins=(S, 3)), on=self, spacing=0)

    def show_entry(self, entry: Entry) -> None:
        if entry == self._entry:
            return
        same, self._entry = self._entry and self._entry.id == entry.id, entry
        exchange = entry.kind == "request"
        self._sides.blockSignals(True)
        self._sides.setTabText(0, entry.kind.capitalize())
        self._sides.setTabVisible(1, exchange)
        if not same:
            self._sides.setCurrentIndex(self._side if entry.reply else 0)
        self._sides.blockSignals(False)
        self._status.set(*status_words(entry))
        if not same or self._sides.currentIndex():  # a reply's coming leaves the request where the user has scrolled
            self._load()

    def _side_chosen(self, side: int) -> None:
        self._side = side
        self._load()

    def _load(self) -> None:
        if not (entry := self._entry):
            return
        self._turn += 1
        reply = self._sides.currentIndex() == 1
        when = datetime.fromtimestamp(entry.time + ((entry.latency or 0) if reply else 0))
        facts = (
            "" if entry.latency is None else duration(entry.latency),
            size(octets) if (octets := entry.reply_size if reply else entry.size) else "",
            one_line(entry.host),
            when.isoformat(" ", "milliseconds"),
        )
        cut = f"First {size(SHOWN)} of {size(octets)}. `mcp-desk logs --json` has all of it." if octets > SHOWN else ""
        self._facts.setText(cut or " · ".join(filter(None, facts)))
        self._copy.setEnabled(False)
        if reply and not entry.reply:
            self._say(*_NO_REPLY.get(entry.status, _NOT_STORED))
            return
        if octets > LAID_OUT:
            self._say("Loading…")
        attempt(self._show(entry, entry.reply if reply else entry.id, self._turn), self._fail)

    async def _show(self, entry: Entry, body_id: int, turn: int) -> None:
        body = await asyncio.to_thread(_read, self._path, entry, body_id, raw=self._raw.isChecked())
        if turn != self._turn:
            return
        if body is None:
            self._say(*_NOT_STORED)
            return
        if isinstance(body, str):
            self._view.set_text(body, "json" if entry.kind in MESSAGES else "plain")
        else:
            self._view.set_json(body)
        self._copy.setEnabled((entry.size if body_id == entry.id else entry.reply_size) <= SHOWN)
        self._stack.setCurrentWidget(self._view)

    def _fail(self, error: DeskError) -> None:
        self._say("This message cannot be read", error.message)

    def _say(self, title: str, text: str = "") -> None:
        self._view.set_text("")
        self._empty.set("", title, text)
        self._stack.setCurrentWidget(self._empty)


def _read(path: Path, entry: Entry, body_id: int, *, raw: bool) -> Json:
    """A message to lay out, or text to show as it is, or None if the body has gone."""
    with closing(Database(path)) as database:
        body = Reader(database).body(body_id, SHOWN)
    if body is None:
        return None
    if raw or len(body) > LAID_OUT:
        return as_text(body)
    if entry.kind in MESSAGES:
        with suppress(ValueError):
            return exact_json.loads(body)
    return without_terminal_codes(as_text(body))
