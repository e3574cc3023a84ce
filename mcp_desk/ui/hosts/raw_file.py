"""A host's file as text, to read, and to edit and save through the same safe path as any other change."""

import asyncio
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from PySide6.QtCore import QEvent, QObject, QTimer, QUrl
from PySide6.QtGui import QDesktopServices, QHideEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from mcp_desk.base.errors import DeskError
from mcp_desk.base.wording import listing, printable, size
from mcp_desk.desk import Desk
from mcp_desk.hosts.changes.mending import Collision, objection_to
from mcp_desk.hosts.changes.typed_text import for_typing, with_line_ends
from mcp_desk.hosts.config import Config, Place
from mcp_desk.ui.forms.code_box import CodeBox
from mcp_desk.ui.hosts.changes import Changes
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.bridge import attempt, watch
from mcp_desk.ui.kit.controls import Badge, ElidedLabel, action, button, label, tip
from mcp_desk.ui.kit.layout import column, frame, hairline, row
from mcp_desk.ui.kit.notices import Banner, EmptyState
from mcp_desk.ui.kit.theme import M, S
from mcp_desk.ui.viewer.text_view import TextView


@dataclass
class _Sheet:
    """A file as it was read, and as the user has it."""

    base: Config
    clean: str = field(repr=False)
    typed: str = field(repr=False)

    @property
    def unsaved(self) -> bool:
        return self.typed != self.clean


@runtime_checkable
class _ShowsFiles(Protocol):
    def show_file(self, place: Place) -> None: ...


class RawFile(QWidget):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._hosts = desk.hosts
        self._place: Place | None = None
        self._sheets: dict[Place, _Sheet] = {}
        self._shown: _Sheet | None = None
        self._reading = False
        self._warned = False
        """That closing the window would lose the text as it is now."""
        self._banner = Banner("File notice")
        self._changes = Changes(desk.hosts, self._banner, self._failed)
        self._path = ElidedLabel(font="mono")
        self._path.setAccessibleName("File path")
        self._state = Badge()
        self._revert = button("Revert", self._set_aside)
        self._save = button("Save", self._save_text, "accent")
        self._box = CodeBox("File text")
        self._box.edited.connect(self._edited)
        self._viewer = TextView("File text")
        self._empty = EmptyState("file", "No file is chosen")
        self._stack = QStackedWidget()
        for page in (self._empty, self._box, self._viewer):
            self._stack.addWidget(page)
        self._status = label(wrap=True, font="small")
        self._status.setAccessibleName("File status")
        self._go = button("Go to error", self._go_to_error, "link")
        self._spot: tuple[int, int] | None = None
        elsewhere = button("Open elsewhere", self._open_elsewhere, "link")
        head = row((self._path, 1), self._state, elsewhere, self._revert, self._save, margins=(M, 6, S, 6))
        self._secrets = label("Secrets are shown as they are.", "muted", "small")
        foot = frame(row((self._status, 1), self._go, self._secrets, margins=(M, 0)), "panel")
        foot.setMinimumHeight(30)
        column(head, hairline(), self._banner, (self._stack, 1), hairline(), foot, on=self, spacing=0)
        action(self, "Save file", self._save_text, "Ctrl+S", local=True)
        self._checking = QTimer(self, singleShot=True, interval=150)
        self._checking.timeout.connect(lambda: attempt(self._check(), self._banner.fail, self))
        polling = QTimer(self, interval=500)  # `changed` is silent about the text around the servers
        polling.timeout.connect(self._reload)
        polling.start()
        watch(desk.hosts.changed, self, self._reload)
        self._show_state()
        self._show_status("", "muted")

    def show_place(self, place: Place) -> None:
        if place != self._place:
            self._sheets = {each: sheet for each, sheet in self._sheets.items() if sheet.unsaved}
            self._place, self._shown = place, None
            self._banner.hide()
            self._path.setText(printable(place.shown))
            self._path.setToolTip(tip(str(place.path)))
            self._empty.set("file", "Reading the file…")
            self._stack.setCurrentWidget(self._empty)
            self._show_state()
            self._show_status("", "muted")
        attempt(self._read(place), self._banner.fail, self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Keep the window open once over unsaved text. Whoever closes it again means it."""
        if event.type() != QEvent.Type.Close or self._warned:
            return False
        if not (places := [place for place, sheet in self._sheets.items() if sheet.unsaved]):
            return False
        if isinstance(watched, _ShowsFiles):
            watched.show_file(places[0])
        self._warned = True
        message = f"Your edits to {listing([place.shown for place in places])} are not saved, and closing loses them."
        self._banner.say("warning", message, ("Keep editing", self._stay), ("Close anyway", self.window().close))
        event.ignore()
        return True

    def hideEvent(self, event: QHideEvent) -> None:
        self._warned = False

    def _stay(self) -> None:
        self._warned = False
        self._box.setFocus()

    def _reload(self) -> None:
        if self._place and self.isVisible() and not self._reading:
            attempt(self._read(self._place), self._banner.fail, self)

    async def _read(self, place: Place) -> None:
        self._reading = True
        try:
            config = await asyncio.to_thread(self._hosts.files.read, place)
            sheet = self._sheets.get(place)
            if not sheet or (not sheet.unsaved and _differ(sheet.base, config)):
                text = await asyncio.to_thread(
                    lambda: for_typing((config.content or b"").decode("utf-8-sig", "replace"))
                )
                if not ((sheet := self._sheets.get(place)) and sheet.unsaved):
                    sheet = self._sheets[place] = _Sheet(config, text, text)
        finally:
            self._reading = False
        if place == self._place and sheet is not self._shown:
            self._show_sheet(sheet)

    def _show_sheet(self, sheet: _Sheet) -> None:
        first, self._shown, base = not self._shown, sheet, sheet.base
        json = base.place.path.suffix in (".json", ".jsonc")
        if base.content is None and base.fault:
            self._empty.set("warning", "This file cannot be shown", base.fault.notice)
            self._stack.setCurrentWidget(self._empty)
        elif self._box.holds(sheet.clean) and base.decoded is not None:
            if first or self._box.text() != sheet.typed:
                position = 0 if first else self._box.verticalScrollBar().value()
                self._box.load(sheet.typed, json=json)
                self._box.verticalScrollBar().setValue(position)
            self._box.set_hint("There is no such file yet. Saving makes it." if base.content is None else "")
            self._stack.setCurrentWidget(self._box)
        else:
            # A file that its host keeps rewriting must not jump back to the top under the reader.
            position = 0 if first else self._viewer.verticalScrollBar().value()
            self._viewer.set_text(sheet.clean, "json" if json else "plain")
            if position:
                self._viewer.select(*[min(position, len(sheet.clean))] * 2)
            self._stack.setCurrentWidget(self._viewer)
        self._show_state()
        attempt(self._check(jump=first), self._banner.fail, self)

    def _edited(self) -> None:
        if self._shown and self._stack.currentWidget() is self._box and self._shown.typed != (text := self._box.text()):
            self._shown.typed, self._warned = text, False
            self.window().installEventFilter(self)
            self._show_state()
            self._checking.start()

    def _show_state(self) -> None:
        unsaved = bool(self._shown and self._shown.unsaved)
        read_only = self._stack.currentWidget() is self._viewer
        self._state.set(*(("Unsaved", "warning") if unsaved else ("Read-only" if read_only else "", "muted")))
        self._save.setEnabled(unsaved)
        self._revert.setEnabled(unsaved)

    async def _check(self, *, jump: bool = False) -> None:
        if not (sheet := self._shown):
            return
        typed, base = sheet.typed, sheet.base

        def judge() -> tuple[str, tuple[int, int] | None]:
            now = Config.of(base.place, typed.encode(errors="surrogatepass")) if sheet.unsaved else base
            return objection_to(now, base) if now.content or now.fault or sheet.unsaved else "", now.position

        objection, spot = await asyncio.to_thread(judge)
        if sheet is not self._shown or typed != sheet.typed:
            return
        if objection or (objection := "" if sheet.unsaved else base.hazard):
            self._show_status(objection, "error", spot)
            if jump and self._spot:
                self._go_to_error(focus=False)
        elif self._stack.currentWidget() is self._viewer:
            why = f"At {size(len(base.content or b''))} it is too large, or has characters too unusual, to edit here."
            self._show_status(why, "muted")
        else:
            self._show_status("No errors.", "muted")

    def _show_status(self, text: str, tone: theme.Tone, spot: tuple[int, int] | None = None) -> None:
        self._spot = spot
        self._status.setText(printable(text[:400]))
        theme.set_role(self._status, tone)
        self._box.mark(self._spot if self._stack.currentWidget() is self._box else None)
        self._go.setVisible(bool(spot))
        self._secrets.setVisible(tone != "error")  # an error needs the room

    def _go_to_error(self, *, focus: bool = True) -> None:
        if self._stack.currentWidget() is self._box:
            self._box.go_to_error()
        elif self._spot:
            text, (line, column) = self._viewer.text(), self._spot
            offset = min(len(text) - len(text.split("\n", line - 1)[-1]) + column - 1, len(text) - 1)
            self._viewer.select(offset, offset + 1)
        if focus and (page := self._stack.currentWidget()):
            page.setFocus()

    def _save_text(self) -> None:
        if not (sheet := self._shown) or not sheet.unsaved or self._changes.busy:
            return
        base, typed = sheet.base, sheet.typed

        def saved(_undo: object) -> None:
            # What was typed during the save stays unsaved, and is merged with the file at the next one.
            sheet.clean = typed
            if sheet.unsaved:
                sheet.base = Config(base.place, with_line_ends(typed, base.decoded or "").encode(), raw=base.raw)
            self._show_state()
            attempt(self._read(base.place), self._banner.fail, self)

        self._changes.make(lambda: self._hosts.mend.rewrite(base, typed), then=saved)

    def _failed(self, error: DeskError) -> None:
        if isinstance(error, Collision):
            self._banner.fail(error, ("Load the new file", self._set_aside))

    def _set_aside(self) -> None:
        if not (sheet := self._shown):
            return
        place, typed = sheet.base.place, sheet.typed

        def bring_back() -> None:
            if self._shown and place == self._place:
                self._box.load(typed, json=place.path.suffix in (".json", ".jsonc"))
                self._edited()

        self._sheets.pop(place, None)  # a double click comes before the file has been read again
        attempt(self._read(place), self._banner.fail, self)
        self._banner.say("muted", "This is the file as it is now.", ("Bring back my text", bring_back))

    def _open_elsewhere(self) -> None:
        if self._place and not QDesktopServices.openUrl(QUrl.fromLocalFile(self._place.path)):
            self._banner.say("warning", f"No app would open {self._place.shown}. Open it in a text editor.")


def _differ(one: Config, other: Config) -> bool:
    return (one.content, str(one.fault)) != (other.content, str(other.fault))
