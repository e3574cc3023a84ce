"""The page on which servers are added: one box for anything, and below it what was understood."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from mcp_desk.base.errors import DeskError
from mcp_desk.base.wording import printable
from mcp_desk.desk import Desk
from mcp_desk.importing.proposal import Proposal
from mcp_desk.servers.server import Server
from mcp_desk.ui.adding.paste_box import PasteBox
from mcp_desk.ui.kit.controls import Do, ElidedLabel, action, button
from mcp_desk.ui.kit.file_dialogs import ask_file, downloads
from mcp_desk.ui.kit.heading import heading
from mcp_desk.ui.kit.layout import column, frame, hairline, row
from mcp_desk.ui.kit.notices import EmptyState
from mcp_desk.ui.kit.pages import Pages
from mcp_desk.ui.kit.theme import XS, L, M, S
from mcp_desk.ui.kit.worker import Worker
lazy from mcp_desk.importing.reading import understand, understand_file
lazy from mcp_desk.ui.adding.by_hand import ByHand
lazy from mcp_desk.ui.adding.proposal_form import ProposalForm

_TYPING_MS = 80
_TAKES = (
    "A README’s snippet for any host, a command line, a web address or an install link.\n"
    "A config file, a server.json, a .mcpb bundle or a script.\n"
    "You see what would run before anything is added."
)


class AddPage(QWidget):
    """What was given stays until it is added or cleared."""

    def __init__(
        self,
        desk: Desk,
        *,
        added: Callable[[list[Server], bool], None],
        discover: Do,
        new_toolbox: Do,
        add_folder: Do,
        cancelled: Do,
    ) -> None:
        super().__init__()
        self._desk, self._added, self._discover = desk, added, discover
        self._form: ProposalForm | None = None
        self._entered = False
        self._whole = False
        """It came in one piece, so the user is not still typing it."""
        self._reader = Worker(self)
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._typing.timeout.connect(self._read_text)
        self._box = PasteBox()
        self._box.edited.connect(self._edited)
        self._box.entered.connect(self._enter)
        self._box.snippet_given.connect(self.take_text)
        self._box.files_given.connect(self.take_files)
        self._state = EmptyState()
        self._state.setAccessibleName("What was understood")
        self._outcome, self._modes = Pages(), Pages()
        self._clear = button("Clear", partial(self.take_text, ""), "link")
        others = (
            button("Choose a file", self.choose_file, "link", "file"),
            button("Edit by hand", self._edit_by_hand, "link", "terminal"),
        )
        top = column(self._box, row(*others, None, self._clear, spacing=0), spacing=XS, margins=(L, M, L, S))
        self._pasting = frame(column(top, hairline(), (self._outcome, 1), spacing=0))
        toolbox = (
            button("New toolbox", new_toolbox, "link", "tool"),
            button("Add folder", add_folder, "link", "folder"),
        )
        title = heading("Add a server", ElidedLabel("From whatever its README gives you", "muted"), *toolbox)
        column(title, (self._modes, 1), on=self, spacing=0)
        action(self, "Cancel", cancelled, "Escape")
        self._show_box()
        self._read_text()

    def begin(self) -> None:
        if self._modes.showing == "box":
            self._box.setFocus()
            self._box.selectAll()  # a paste replaces what was left from last time
        else:
            self._modes.focus_page()

    def take_text(self, text: str) -> None:
        self._take(text)
        self._read_text()

    def take_files(self, paths: Sequence[Path]) -> None:
        self._take("\n".join(map(str, paths)))
        self._read(partial(self._understand, paths))

    def choose_file(self) -> None:
        ask_file(self, lambda path: self.take_files([path]), "Add from a file", downloads())

    def _take(self, text: str) -> None:
        self._show_box()
        self._box.set_text(text)
        self._entered, self._whole = False, True
        self._say("clock", "Reading…")

    def _edited(self) -> None:
        self._entered = self._whole = False
        self._reader.cancel()
        self._typing.start()

    def _enter(self) -> None:
        if self._typing.isActive() or self._reader.busy:
            self._entered = True
        elif self._form and self._outcome.showing == "form":
            self._form.submit(start=True)

    def _read_text(self) -> None:
        if (text := self._box.text()).strip():
            self._read(partial(self._understand, text))
            return
        self._typing.stop()
        self._reader.cancel()
        self._clear.hide()
        self._say("plus", "Paste above, or drop a file anywhere", _TAKES, ("Discover servers", self._discover))

    def _read(self, understand: Callable[[], list[Proposal] | DeskError]) -> None:
        self._typing.stop()
        self._clear.show()
        self._reader.run(lambda _: understand(), self._show_outcome)

    def _understand(self, given: str | Sequence[Path]) -> list[Proposal] | DeskError:
        try:
            if isinstance(given, str):
                return understand(given, self._desk.dirs)
            return [proposal for path in given for proposal in understand_file(path, self._desk.dirs)]
        except DeskError as error:
            return error

    def _show_outcome(self, outcome: list[Proposal] | DeskError) -> None:
        entered, self._entered = self._entered, False
        if isinstance(outcome, DeskError):
            self._say("warning", "Nothing to add from this", printable(f"{outcome.message}\n{outcome.detail}"[:2000]))
            return
        self._form = self._outcome.turn_to("form", self._build_form)
        self._form.show_proposals(outcome)
        if entered and self.isVisible():
            self._form.submit(start=True)
        elif self._whole and self._box.hasFocus() and self._form.draft and self._form.draft.problems():
            self._form.take_focus()

    def _say(self, glyph: str, title: str, text: str = "", *choices: tuple[str, Do]) -> None:
        self._outcome.turn_to("state", lambda: self._state).set(glyph, title, text.strip(), *choices)
        if self._form:
            self._form.show_proposals([])

    def _show_box(self) -> None:
        self._modes.turn_to("box", lambda: self._pasting)
        self._box.setFocus()

    def _edit_by_hand(self) -> None:
        if self._form:
            self._form.unpack(self._show_editor)
        else:
            self._show_editor()

    def _show_editor(self) -> None:
        editor = self._modes.turn_to("by hand", self._build_editor)
        if self._form and (draft := self._form.draft):
            with suppress(DeskError):
                editor.prefill(replace(draft.so_far(), name=draft.name))
        editor.focus_command()

    def _build_form(self) -> ProposalForm:
        form = ProposalForm(self._desk)
        form.added.connect(self._done)
        return form

    def _build_editor(self) -> ByHand:
        editor = ByHand(self._desk, self._show_box)
        editor.added.connect(self._done)
        return editor

    def _done(self, outcome: tuple[list[Server], bool]) -> None:
        if self._form and self._form.several and self._modes.showing == "by hand":
            self._form.leave_out_shown()  # the others of the paste still wait
            self._show_box()
        else:
            self.take_text("")
        self._added(*outcome)
