"""What was understood of one server, with its questions and the command that the answers make."""

from contextlib import suppress
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import DeskError
from mcp_desk.base.wording import count, one_line, printable
from mcp_desk.importing.adding import preview
from mcp_desk.importing.proposal import Input
from mcp_desk.importing.runtimes import missing
from mcp_desk.servers.commandline import join
from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.server import Server
from mcp_desk.ui.adding.draft import Draft
from mcp_desk.ui.adding.inputs import InputField
from mcp_desk.ui.forms.text_box import TextBox
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.controls import button, label, line_field, show_text
from mcp_desk.ui.kit.fields import Dropdown, line, tick
from mcp_desk.ui.kit.layout import column, empty, frame, row
from mcp_desk.ui.kit.theme import XS, L, M, S, Tone
from mcp_desk.ui.kit.worker import Worker

_AT_FIRST = 6
"""With more inputs than this, the optional ones are folded away."""


class Card(QWidget):
    edited = Signal()

    def __init__(self, draft: Draft, dirs: Dirs, *, among_others: bool) -> None:
        super().__init__()
        self.draft, self._dirs = draft, dirs
        self._insisting = False
        self._fields: list[InputField] = []
        self._looker = Worker(self)
        self._wanted = tick("Include")
        self._name = line_field("Name", draft.wished_name)
        self._standing, self._about, self._notes = (label("", "muted", "small", wrap=True) for _ in range(3))
        self._standing.setAccessibleName("About the name")
        self._notes.setAccessibleName("Notes")
        self._runtime = label("", "warning", "small", wrap=True)
        self._runtime.setAccessibleName("Missing runtime")
        self._way = Dropdown("Way to run it", {at: one_line(way.source, 70) for at, way in enumerate(draft.ways)})
        self._way.set_value(draft.way)
        self._inputs = column(spacing=M, margins=(0, 6, 0, 0))
        self._more = button("", self._unfold, "link", "chevron-down")
        self._more.setAccessibleName("More settings")
        self._asking = frame(line("Fill in", column(self._inputs, row(self._more, None), spacing=XS)))
        self._runs = TextBox("What will run", json=True, most_lines=10)
        self._runs.setProperty("role", "quoted")
        ways = frame(line("Run from", row(self._way, None)))
        column(
            line(
                "Name", column(row((self._name, 1), self._wanted, spacing=M), self._standing, self._about, spacing=XS)
            ),
            ways,
            line("Will run", column(self._runs, self._runtime, self._notes, spacing=XS)),
            self._asking,
            None,
            on=self,
            spacing=M,
            margins=(S, M, L, M),
        )
        ways.setVisible(len(draft.ways) > 1)
        self._wanted.setVisible(among_others)
        self.setMaximumWidth(820)
        self.setFocusProxy(self._name)
        self._name.textEdited.connect(self._rename)
        self._wanted.clicked.connect(self._want)
        self._way.currentIndexChanged.connect(self._show_way)
        self._show_way()

    def show_standing(self) -> None:
        """Whether it is wanted, and how its name stands among the others."""
        draft = self.draft
        self._wanted.setChecked(draft.wanted)
        if self._name.text().strip() != (name := draft.typed_name or draft.twin or draft.name) and (
            draft.typed_name or not self._name.hasFocus()
        ):
            self._name.setText(name)
            self._name.setCursorPosition(0)
        tone: Tone = "error"
        words = draft.name_problem()
        if draft.twin:
            tone, words = "ok", f"It is already there as “{draft.twin}”, so it is not added twice."
        elif not words and draft.name != draft.wished_name:
            tone, words = "warning", f"Another server is named “{draft.wished_name}”, so this one is “{draft.name}”."
        show_text(self._standing, words)
        theme.set_role(self._standing, tone)
        theme.set_role(self._name, "invalid" if draft.name_problem() else "")

    def insist(self) -> QWidget:
        """Show every problem, also of fields that were not touched. Returns the first field that has one."""
        self._insisting, problems = True, self.draft.problems()
        if problems.keys() - {field.asked.key for field in self._fields}:
            self._unfold()
        self._show_answers()
        return self.first_open()

    def leave_out_empty_variables(self) -> None:
        self.draft.leave_out_empty_variables()
        self._show_way()

    def first_open(self) -> QWidget:
        problems = {} if self.draft.name_problem() else self.draft.problems()
        return next((field for field in self._fields if field.asked.key in problems), self._name)

    def _rename(self, text: str) -> None:
        self.draft.typed_name = text.strip()
        self.edited.emit()

    def _want(self, wanted: bool) -> None:
        self.draft.wanted = wanted
        self.edited.emit()

    def _show_way(self) -> None:
        self.draft.way, self._insisting = self._way.value(), False
        proposal = self.draft.proposal
        source = f"Source: {proposal.source}" if len(self.draft.ways) == 1 else ""
        about = (one_line(source), one_line(proposal.description or self.draft.ways[0].description, 300))
        show_text(self._about, "  ·  ".join(filter(None, about)))
        show_text(self._notes, "\n".join(one_line(note, 400) for note in proposal.notes[:20]))
        self._runtime.hide()
        empty(self._inputs)
        self._fields = []
        crowded = len(proposal.inputs) > _AT_FIRST
        self._ask([each for each in proposal.inputs if each.required or not crowded or each.key in self.draft.answers])
        self._asking.setVisible(bool(proposal.inputs))
        self._show_answers()
        self.edited.emit()

    def _unfold(self) -> None:
        shown = [field.asked for field in self._fields]
        self._ask([each for each in self.draft.proposal.inputs if each not in shown])
        self._fields[len(shown)].setFocus()

    def _ask(self, inputs: list[Input]) -> None:
        draft = self.draft
        for asked in inputs:
            field = InputField(asked, draft.answers.get(asked.key, asked.default), self._dirs.home)
            field.edited.connect(partial(self._answer, field))
            self._inputs.addWidget(field)
            field.show()
            self._fields.append(field)
        folded = len(draft.proposal.inputs) - len(self._fields)
        self._more.setText(count(folded, "optional setting"))
        self._more.setVisible(bool(folded))
        self._looker.run(lambda _: self._look(), self._show_look)

    def _answer(self, field: InputField) -> None:
        self.draft.answers[field.asked.key] = field.answer()
        self._show_answers()
        self.edited.emit()

    def _show_answers(self) -> None:
        draft, problems = self.draft, self.draft.problems()
        for field in self._fields:
            key = field.asked.key
            field.show_problem(problems.get(key, "") if self._insisting or draft.answers.get(key) else "")
        try:
            words = _spelled(preview(draft.proposal, draft.answers), self._dirs)
        except DeskError as error:
            words = error.message
        self._runs.set_text("Known once the bundle is downloaded." if draft.to_download else words)
        self._runs.setReadOnly(True)

    def _look(self) -> tuple[str, str]:
        """What is missing, and where secrets would go. Both ask the system."""
        proposal, runtime, where = self.draft.proposal, "", "the keychain"
        with suppress(DeskError):  # it is said on adding
            runtime = "" if self.draft.to_download else missing(preview(proposal, {}), self._dirs)
            where = Keychain(self._dirs).where() if any(each.secret for each in proposal.inputs) else ""
        return runtime, where

    def _show_look(self, look: tuple[str, str]) -> None:
        show_text(self._runtime, look[0])
        for field in self._fields:
            field.say_kept(look[1])


def _spelled(server: Server, dirs: Dirs) -> str:
    """All that decides what runs. A line end within a value is spelled out, so that it cannot pass for a line."""
    if server.remote:
        lines = [server.url + ("  (SSE)" if server.transport == "sse" else "")]
        lines += (f"{name}: {value}" for name, value in server.headers.items())
    else:
        lines = [join((server.command, *server.args), dirs.system)]
        lines += (f"{name}={value}" for name, value in server.env.items())
        places = {"Folder": server.cwd, "Env file": server.options.env_file}
        lines += (f"{title}: {path}" for title, path in places.items() if path)
    return "\n".join(printable(each).replace("\n", "\\n") for each in lines)
