"""A finding's fixes: choose one, answer its question, read its diff, and apply it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

from mcp_desk.base.errors import DeskError
from mcp_desk.base.wording import one_line, printable
from mcp_desk.doctor.finding import Finding, Fix
from mcp_desk.doctor.shown import command_of
from mcp_desk.hosts.changes.plan import Plan
from mcp_desk.hosts.hosts import Hosts
from mcp_desk.ui.doctor.entries import entry_at
from mcp_desk.ui.kit.controls import button, caption, icon_button, label, line_field, show_text, submit_action, tabs
from mcp_desk.ui.kit.file_dialogs import ask_file, ask_folder
from mcp_desk.ui.kit.layout import column, row
from mcp_desk.ui.kit.theme import XS, M, set_role
from mcp_desk.ui.kit.worker import Worker
from mcp_desk.ui.viewer.block import Block

Apply = Callable[[Finding, Callable[[], Plan]], object]
_TYPING_MS = 250


@dataclass(frozen=True)
class _Preview:
    diff: str = ""
    command: str = ""
    warning: str = ""
    refused: bool = False


class FixPane(QWidget):
    def __init__(self, hosts: Hosts, apply: Apply) -> None:
        super().__init__()
        self._hosts, self._apply = hosts, apply
        self._finding: Finding | None = None
        self._ready = self._entered = False
        self._worker = Worker(self)
        self._choices = tabs("Fixes")
        self._choices.setUsesScrollButtons(True)
        self._question = label(font="strong", wrap=True)
        self._answer = line_field("Answer", font="mono")
        self._file = icon_button("file", "Choose a file", partial(ask_file, self, self._take_path))
        self._folder = icon_button("folder", "Choose a folder", partial(ask_folder, self, self._take_path))
        self._diff = Block("Change", most_rows=14)
        self._command = Block("Command", most_rows=4)
        self._note = label(wrap=True)
        self._note.setAccessibleName("About the fix")
        self._button = button("Fix", self._press, "accent")
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MS)
        # The next finding's button comes to lie under the pointer, where a second click must not reach it.
        self._resting = QTimer(self, singleShot=True, interval=QApplication.doubleClickInterval())
        acting = row((self._answer, 100), self._file, self._folder, self._button, None, spacing=XS)
        asking = column(self._question, acting, spacing=XS)
        column(self._choices, asking, self._note, self._diff, self._command, on=self, spacing=M)
        self._choices.currentChanged.connect(self._choose)
        self._answer.textEdited.connect(self._typed)
        self._answer.returnPressed.connect(self._enter)
        self._typing.timeout.connect(self._work_out)
        self._resting.timeout.connect(self._enable)
        submit_action(self, "Apply the fix", self._enter)
        self.hide()

    def show_finding(self, finding: Finding) -> None:
        self._finding = finding
        self._choices.blockSignals(True)
        while self._choices.count():
            self._choices.removeTab(0)
        for fix in finding.fixes:
            self._choices.addTab(caption(one_line(fix.label, 40)))
        self._choices.blockSignals(False)
        self._choices.setVisible(len(finding.fixes) > 1)
        self.setVisible(bool(finding.fixes))
        self._choose()

    def refresh(self) -> None:
        """The file may have changed around a finding that has not."""
        self._work_out()

    def take_focus(self) -> None:
        if self.isVisible():
            (self._answer if self._answer.isVisible() else self._button).setFocus()

    def _fix(self) -> Fix | None:
        return self._finding.fixes[self._choices.currentIndex()] if self._finding and self._finding.fixes else None

    def _choose(self) -> None:
        self._entered = False
        self._answer.setText("")  # which also empties its undo history
        self._show(_Preview())
        if fix := self._fix():
            words = "Save and test" if fix.question else fix.label
            self._button.setText(caption(one_line(words, 60)))
            self._button.setAccessibleName(words)
            self._question.setText(printable(fix.question))
            self._answer.setAccessibleDescription(fix.question)
            self._answer.setEchoMode(QLineEdit.EchoMode.Password if fix.secret else QLineEdit.EchoMode.Normal)
            for part in (self._question, self._answer):
                part.setVisible(bool(fix.question))
            may_be_path = bool(fix.question) and not fix.secret
            self._file.setVisible(may_be_path and fix.path != "folder")
            self._folder.setVisible(may_be_path and fix.path != "file")
        self._work_out()

    def _take_path(self, path: Path) -> None:
        self._answer.setText(str(path))
        self._answer.setFocus()
        self._typed()

    def _typed(self) -> None:
        self._worker.cancel()
        self._ready = self._entered = False
        self._enable()
        self._typing.start()

    def _work_out(self) -> None:
        self._typing.stop()
        self._worker.cancel()
        finding, fix, answer = self._finding, self._fix(), self._answer.text().strip()
        if finding and fix and (answer or not fix.question):
            self._worker.run(lambda _: self._preview(finding, fix, answer), partial(self._show, worked_out=True))
        else:
            self._show(_Preview())

    def _preview(self, finding: Finding, fix: Fix, answer: str) -> _Preview:
        try:
            plan = _planned(fix, answer)
        except DeskError as error:
            return _Preview(warning=error.message, refused=True)
        command = ""
        if (place := finding.place) and finding.server:
            edit = plan.edit_of(place)
            entry = edit.after.entry(finding.server) if edit else entry_at(self._hosts, place, finding.server)
            command = command_of(entry, place, plan.masked) if entry and not entry.off else ""
        return _Preview(plan.diff, command, " ".join(dict.fromkeys(ask.message for ask in plan.asks)))

    def _show(self, preview: _Preview, *, worked_out: bool = False) -> None:
        self._diff.set_text(preview.diff, "diff")
        if self._finding and (place := self._finding.place):
            self._command.title.setText(f"Afterwards this is tested as {place.host.name}")
        self._command.set_text(preview.command)
        note = preview.warning or ("No server’s entry changes." if worked_out and not preview.diff else "")
        show_text(self._note, printable(note[:2000]))
        set_role(self._note, "warning" if preview.warning else "muted")
        self._ready = worked_out and not preview.refused
        self._enable()
        if self._entered and worked_out:
            self._entered = False
            self._press()

    def _enable(self) -> None:
        self._button.setEnabled(self._ready and not self._resting.isActive())

    def _enter(self) -> None:
        if self._ready:
            self._press()
        elif self._answer.text().strip():  # typed and entered faster than it was worked out
            self._entered = True
            self._work_out()

    def _press(self) -> None:
        if self._button.isEnabled() and self._finding and (fix := self._fix()):
            self._apply(self._finding, partial(_planned, fix, self._answer.text().strip()))
            self._resting.start()
            self._enable()


def _planned(fix: Fix, answer: str) -> Plan:
    plan = fix.plan(answer)
    if fix.secret:
        plan.masked.add(answer)
    return plan
