"""The review of an update: the old settings against the new, and whatever the new version needs to know."""

import asyncio
from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from mcp_desk.base.errors import DeskError, UsageError
from mcp_desk.base.wording import one_line
from mcp_desk.desk import Desk
from mcp_desk.importing import adding
from mcp_desk.importing.proposal import Answers
from mcp_desk.registry.update import Update
from mcp_desk.servers.concealing import forget, references
from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.server import Server
from mcp_desk.ui.adding.download_bar import DownloadBar
from mcp_desk.ui.adding.inputs import InputField
from mcp_desk.ui.kit.bridge import attempt
from mcp_desk.ui.kit.controls import Do, ElidedLabel, action, button, label, show_text, submit_action
from mcp_desk.ui.kit.layout import column, empty, frame, hairline, row, scrolled
from mcp_desk.ui.kit.notices import Banner
from mcp_desk.ui.kit.theme import L, M, S
from mcp_desk.ui.viewer.block import Block


class UpdatePane(QWidget):
    def __init__(self, desk: Desk, save: Callable[[Server, Server], object], close: Do) -> None:
        """`save` is given the server as it was and as it is to be."""
        super().__init__()
        self._desk, self._save, self._close = desk, save, close
        self._update: Update | None = None
        self._preparing: asyncio.Task[None] | None = None
        self._fields: list[InputField] = []
        self._title = ElidedLabel(font="strong")
        self._about = label(tone="muted", wrap=True)
        self._diff = Block("Old and new settings", most_rows=14, titled=False)
        self._notes = label(tone="warning", wrap=True)
        self._asked = column(spacing=M)
        self._problem = Banner("Update problem")
        self._progress = DownloadBar()
        self._agree, self._cancel = button("Update", self._submit, "accent"), button("Cancel", self._leave)
        words = column(self._title, self._about, spacing=2)
        content = frame(column(words, self._diff, self._notes, self._asked, None, margins=(L, M), spacing=M))
        buttons = row(self._agree, self._cancel, None, margins=(L, S))
        column((scrolled(content), 1), self._problem, self._progress, hairline(), buttons, on=self, spacing=0)
        submit_action(self, "Update", self._submit)
        action(self, "Cancel", self._leave, "Esc", local=True)

    def review(self, server: Server) -> None:
        self._forget()
        self._title.setText(f"Update {one_line(server.name, 60)}")
        for part in (self._problem, self._diff, self._notes, self._about):
            part.hide()
        self._cancel.setFocus()
        self._agree.setEnabled(False)
        self._preparing = attempt(self._prepare(server), self._problem.fail, self)

    def _leave(self) -> None:
        self._forget()
        self._close()

    def _forget(self) -> None:
        if self._preparing:
            self._preparing.cancel()
        self._update, self._fields = None, []
        empty(self._asked)

    async def _prepare(self, server: Server) -> None:
        registry, dirs = self._desk.registry, self._desk.dirs
        if not (entry := await asyncio.to_thread(registry.newer, server)):
            raise UsageError("No newer version is known any more.")
        self._update = update = await self._progress.follow(server.name, partial(Update, server, entry, dirs))
        self._title.setText(f"Update {one_line(server.name, 60)} from {update.origin.version} to {entry.version}")
        self._about.setText("Your answers and edits are kept. No host changes until you say so.")
        show_text(self._notes, "\n".join((*update.proposal.notes, registry.warning_about(update.origin))).strip())
        self._fields = [InputField(each, each.default, dirs.home) for each in update.proposal.inputs]
        for field in self._fields:
            field.edited.connect(self._show_diff)
            self._asked.addWidget(field)
            field.show()
        self._about.show()
        self._show_diff()
        self._agree.setEnabled(True)
        (self._fields[0] if self._fields else self._agree).setFocus()
        if any(each.secret for each in update.proposal.inputs):
            where = await asyncio.to_thread(Keychain(dirs).where)
            for field in self._fields:
                field.say_kept(where)

    def _answers(self) -> Answers:
        return {field.asked.key: field.answer() for field in self._fields}

    def _show_diff(self) -> None:
        assert self._update
        self._diff.set_text(self._update.diff(self._answers()), "diff")

    def _submit(self) -> None:
        if not (self._update and self._agree.isEnabled()):
            return
        problems = adding.problems(self._update.proposal, answers := self._answers())
        for field in self._fields:
            field.show_problem(problems.get(field.asked.key, ""))
        if problems:
            next(field for field in self._fields if field.asked.key in problems).setFocus()
            return
        self._cancel.setFocus()
        self._agree.setEnabled(False)
        attempt(self._finish(self._update, answers), self._problem.fail, self)

    async def _finish(self, update: Update, answers: Answers) -> None:
        try:
            after = await asyncio.to_thread(update.finished, answers)
            try:
                if update is not self._update or self.isHidden():
                    raise UsageError("The update was cancelled.")
                self._save(update.server, after)
            except DeskError:
                made = references(after) - references(update.server)
                await asyncio.to_thread(forget, made, Keychain(self._desk.dirs))
                raise
        finally:
            self._agree.setEnabled(True)
        self._leave()
