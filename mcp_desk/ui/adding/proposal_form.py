"""The servers that were understood, to be looked over, filled in, added and registered."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from mcp_desk.base.errors import DeskError, FileError
from mcp_desk.base.wording import count
from mcp_desk.desk import Desk
from mcp_desk.importing.proposal import Proposal
from mcp_desk.registry.ways import opened
from mcp_desk.servers.keychain import KeychainError
from mcp_desk.servers.server import Server
from mcp_desk.ui.adding.card import Card
from mcp_desk.ui.adding.download_bar import DownloadBar
from mcp_desk.ui.adding.draft import Draft, give_names
from mcp_desk.ui.adding.host_ticks import HostTicks
from mcp_desk.ui.adding.saving import save
from mcp_desk.ui.kit.bridge import attempt, watch
from mcp_desk.ui.kit.controls import Do, ElidedLabel, action, button, keys, reword, submit_action, tip
from mcp_desk.ui.kit.fields import submits
from mcp_desk.ui.kit.layout import column, frame, hairline, row, scrolled
from mcp_desk.ui.kit.notices import Banner
from mcp_desk.ui.kit.rows import Row, RowList
from mcp_desk.ui.kit.theme import L, S
from mcp_desk.ui.kit.worker import Worker

_WITHOUT = "Ctrl+Shift+Return"
_DOWNLOADING = "Downloading…"


class ProposalForm(QWidget):
    added = Signal(object)
    """Carries a pair: the list of servers, and whether to start them."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self._drafts: list[Draft] = []
        self._card: Card | None = None
        self._busy = ""
        """What is under way, in a word."""
        self._task: asyncio.Task[None] | None = None
        self._twin_finder = Worker(self)
        self._list: RowList[Draft] = RowList("Servers found", _describe)
        self._list.chosen.connect(self._show_draft)
        self._list.entered.connect(self._toggle)
        action(self._list, "Include or leave out", lambda: self._toggle(self._list.current()), "Space", local=True)
        self._all = button("Leave all out", self._toggle_all, "link")
        self._several = frame(column((self._list, 1), row(self._all, None, margins=(S, 0)), margins=(0, S)), "panel")
        self._several.setFixedWidth(220)
        self._area = scrolled(QWidget())
        self._problem = Banner("Adding problem")
        self._hosts = HostTicks(desk, self._problem)
        self._progress = DownloadBar()
        self._stop = button("Cancel download", self._cancel)
        self._without = button("Leave empty variables out", self._leave_out_empty_variables, "link")
        self._status = ElidedLabel(tone="muted")
        self._status.setAccessibleName("To be added")
        self._buttons = (
            button("Download", partial(self.submit, start=False), "accent"),
            button("Add and start", partial(self.submit, start=True), "accent"),
            button("Add", partial(self.submit, start=False)),
        )
        column(
            (row(self._several, (self._area, 1), spacing=0), 1),
            self._problem,
            self._progress,
            hairline(),
            self._hosts,
            row(*self._buttons, self._stop, self._status, self._without, None, margins=(L, S)),
            on=self,
            spacing=0,
        )
        submit_action(self, "Add and start", partial(self.submit, start=True))
        action(self._without, "Add and start without them", self._submit_without, _WITHOUT)
        self._without.setToolTip(tip(f"{keys(_WITHOUT)} does that, then adds and starts the server"))
        for event in (desk.library.changed, desk.hosts.changed):
            watch(event, self, self._review)
        self.show_proposals([])

    @property
    def draft(self) -> Draft | None:
        """The one that shows."""
        return self._card.draft if self._card else None

    @property
    def several(self) -> bool:
        return len(self._drafts) > 1

    def show_proposals(self, proposals: Sequence[Proposal]) -> None:
        self._problem.hide()
        self._drafts = [Draft(proposal) for proposal in proposals]
        self._list.set_items(self._drafts)
        self._several.setVisible(self.several)
        self._show_draft(self._drafts[0] if proposals else None)

    def take_focus(self) -> None:
        """The first value that is still needed, or the name."""
        if self._card:
            self._go_to(self._card.first_open())

    def leave_out_shown(self) -> None:
        if self.draft and self.draft.wanted:
            self._toggle(self.draft)

    def submit(self, *, start: bool, plain: bool = False) -> None:
        """Add those that are wanted, or go to the first thing that stands in the way."""
        wanted = [draft for draft in self._drafts if draft.wanted]
        if self._busy or not wanted:
            return
        if absent := [draft for draft in wanted if draft.to_download]:
            work = self._prepare(absent, partial(self._show_downloaded, absent[0]))
            self._begin(_DOWNLOADING, work, self._problem.fail)
            return
        if unready := next((draft for draft in wanted if draft.problems() or draft.name_problem()), None):
            self._show_draft(unready)
            assert self._card
            self._go_to(self._card.insist())
            return
        self._begin("Adding…", self._add(wanted, start, plain), partial(self._fail, start))

    def unpack(self, then: Do) -> None:
        """Put the files of the server that shows in their place, if it brings any."""
        if not (self.draft and self.draft.proposal.prepare):
            then()
        elif not self._busy:
            work = self._prepare([self.draft], partial(self.unpack, then) if self.draft.to_download else then)
            self._begin(_DOWNLOADING if self.draft.to_download else "Unpacking…", work, self._problem.fail)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._hosts.refresh()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if submits(event, self):
            self.submit(start=True)
        else:
            super().keyPressEvent(event)

    def _go_to(self, field: QWidget) -> None:
        field.setFocus()
        QTimer.singleShot(0, field, lambda: self._area.ensureWidgetVisible(field))  # once it is laid out

    def _leave_out_empty_variables(self) -> None:
        assert self._card
        self._buttons[1].setFocus()
        self._card.leave_out_empty_variables()

    def _submit_without(self) -> None:
        self._leave_out_empty_variables()
        self.submit(start=True)

    async def _prepare(self, drafts: list[Draft], then: Do) -> None:
        """Download a bundle, or unpack one that is here."""
        shown = self._drafts
        try:
            for draft, way, proposal in [(draft, draft.way, draft.proposal) for draft in drafts]:
                draft.ways[way] = await self._progress.follow(draft.name, partial(opened, proposal))
        finally:
            self._busy = ""
            if (current := self.draft) in drafts:  # or the user has moved on, and may be typing
                self._card = None
            self._show_draft(current)
        if self._drafts is shown and self.isVisible():
            then()

    def _show_downloaded(self, draft: Draft) -> None:
        self._show_draft(draft)
        self._problem.say("ok", "Downloaded and checked. Look it over, then add it.")
        self.take_focus()

    def _begin(self, words: str, work: Awaitable[None], failed: Callable[[DeskError], object]) -> None:
        self._problem.hide()
        self._busy = words
        self._show_status()
        self._task = attempt(work, failed, self)

    def _cancel(self) -> None:
        if self._task and not self._task.cancelling():
            self._task.cancel()

    async def _add(self, drafts: list[Draft], start: bool, plain: bool) -> None:
        places = self._hosts.places()
        try:
            servers = await save(self._desk, drafts, plain=plain)
        finally:
            self._busy = ""
            self._review()
        self._hosts.register(servers, places)
        self.added.emit((servers, start))

    def _fail(self, start: bool, error: DeskError) -> None:
        ways_on = (
            ("Try again", partial(self.submit, start=start)),
            ("Save secrets as plain text", partial(self.submit, start=start, plain=True)),
        )
        self._problem.fail(error, *(ways_on if isinstance(error, KeychainError) else ()))

    def _show_draft(self, draft: Draft | None) -> None:
        if draft is not self.draft:
            if old := self._area.takeWidget():
                old.deleteLater()  # a key that was pressed in it may still be on its way
            self._card = Card(draft, self._desk.dirs, among_others=self.several) if draft else None
            if self._card:
                self._card.edited.connect(self._review)
                self._area.setWidget(self._card)
            self._list.select(lambda each: each is draft)
        self._review()

    def _toggle(self, draft: Draft | None) -> None:
        if draft:
            draft.wanted = not draft.wanted
            self._review()

    def _toggle_all(self) -> None:
        wanted = not all(draft.wanted for draft in self._drafts)
        for draft in self._drafts:
            draft.wanted = wanted
        self._review()

    def _review(self) -> None:
        """Settle the names, and look for those that are there already."""
        if self._busy:  # each would clash with itself as it is saved
            return
        drafts, dirs = self._drafts, self._desk.dirs
        servers: dict[str, Server] = {}
        with suppress(FileError):  # the window says what is wrong with the library
            servers = self._desk.servers()
        give_names(drafts, servers)

        def mark(twins: list[str]) -> None:
            for draft, twin in zip(drafts, twins, strict=True):
                draft.twin = twin
            self._show_status()

        none = not any(draft.wished_name in servers for draft in drafts)
        self._twin_finder.run(lambda _: [draft.find_twin(servers, dirs) for draft in drafts], mark, quick=none)
        self._show_status()

    def _show_status(self) -> None:
        wanted, found = sum(draft.wanted for draft in self._drafts), len(self._drafts)
        absent = any(draft.wanted and draft.to_download for draft in self._drafts)
        for each in self._buttons:
            each.setVisible(absent == (each is self._buttons[0]))
            each.setEnabled(bool(wanted) and not self._busy)
        self._stop.setVisible(self._busy == _DOWNLOADING)
        needed = len(self.draft.problems()) if self.draft else 0
        self._without.setVisible(bool(not self._busy and needed and self.draft and self.draft.empty_variables()))
        some = f"{wanted:,} of {count(found, 'server')}" if found > 1 else needed and f"Needs {count(needed, 'value')}"
        self._status.setText(self._busy or some or "")
        self._hosts.tell_of_watching(any(draft.wanted and draft.needs_launcher() for draft in self._drafts))
        reword(self._all, "Leave all out" if wanted == found else "Include all")
        self._list.repaint_rows()
        if self._card:
            self._card.show_standing()


def _describe(draft: Draft) -> Row:
    name = draft.twin or draft.name
    if not draft.wanted:
        return Row(name, "Left out", glyph="ring")
    if draft.name_problem():
        return Row(name, "Needs another name", glyph="warning", glyph_tone="error")
    if draft.to_download:
        return Row(name, "To download", glyph="clock")
    if open_points := len(draft.problems()):
        return Row(name, f"Needs {count(open_points, 'value')}", glyph="warning", glyph_tone="warning")
    return Row(name, "Already there" if draft.twin else "Ready", glyph="check-circle", glyph_tone="ok")
