"""Every change that MCP Desk has made to hosts' files, the newest first, with its diff and a way back."""

import asyncio

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from mcp_desk.base.errors import DeskError
from mcp_desk.base.wording import printable
from mcp_desk.desk import Desk
from mcp_desk.hosts.changes.history import Change
from mcp_desk.ui.hosts.changes import Changes
from mcp_desk.ui.kit.bridge import attempt, watch
from mcp_desk.ui.kit.controls import button, label
from mcp_desk.ui.kit.layout import column, frame, hairline, row, splitter
from mcp_desk.ui.kit.notices import Banner, EmptyState
from mcp_desk.ui.kit.rows import Row, WrappingList
from mcp_desk.ui.kit.theme import XS, M, S
from mcp_desk.ui.viewer.text_view import TextView
from mcp_desk.ui.workbench.words import moment


class HistoryView(QWidget):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._hosts = desk.hosts
        self._undone: set[str] = set()
        self._turn = asyncio.Lock()
        banner = Banner("Undo notice")
        self._changes = Changes(desk.hosts, banner)
        self._rows: WrappingList[Change] = WrappingList("Changes", self._describe)
        self._rows.chosen.connect(self._show_change)
        self._summary = label(wrap=True)
        self._undo = button("Undo this change", self._undo_current)
        self._diff = TextView("Change diff")
        head = row((self._summary, 1), self._undo, margins=(M, S))
        detail = frame(column(head, hairline(), (self._diff, 1), spacing=0))
        self._split = splitter("host-history", (frame(column(self._rows, margins=(0, XS))), 320), (detail, 570))
        self._empty = EmptyState("clock", "Reading the history…")
        self._stack = QStackedWidget()
        self._stack.addWidget(self._empty)
        self._stack.addWidget(self._split)
        column(banner, (self._stack, 1), on=self, spacing=0)
        self.setFocusProxy(self._rows)
        watch(desk.hosts.changed, self, self._reload)

    def showEvent(self, event: QShowEvent) -> None:
        self._reload()

    def _reload(self) -> None:
        if self.isVisible():
            attempt(self._read(), self._fail, self)

    async def _read(self) -> None:
        async with self._turn:
            changes = await asyncio.to_thread(self._hosts.history.changes)
        self._undone = {change.undoes for change in changes}
        current = self._rows.current()
        wanted = current if current in changes else changes[-1] if changes else None
        self._rows.set_items(changes[::-1], lambda change: change == wanted)
        if wanted:
            self._show_change(wanted)
        else:
            self._empty.set(
                "clock", "No changes yet", "Each change to a host’s file is listed here, and can be undone."
            )
        self._stack.setCurrentWidget(self._split if wanted else self._empty)

    def _fail(self, error: DeskError) -> None:
        self._empty.set("warning", "The history cannot be read", error.message, ("Try again", self._reload))
        self._stack.setCurrentWidget(self._empty)

    def _show_change(self, change: Change) -> None:
        self._summary.setText(printable(change.summary[:600]))
        self._undo.setEnabled(not change.undoes and change.id not in self._undone)
        if (diff := change.diff or "No server’s entry was changed.") != self._diff.text():
            self._diff.set_text(diff, "diff")

    def _undo_current(self) -> None:
        if (change := self._rows.current()) and not self._changes.busy:
            self._changes.undo(change.id)

    def _describe(self, change: Change) -> Row:
        undone = change.id in self._undone
        glyph = "arrow-left" if change.undoes else "ring" if undone else "check-circle"
        standing = not (undone or change.undoes)
        return Row(
            change.summary, moment(change.time), "Undone" * undone, "muted", glyph, "ok" if standing else "muted"
        )
