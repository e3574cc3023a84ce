"""A call that has no result to show: what happened, and the evidence."""

from PySide6.QtWidgets import QWidget

from mcp_desk.base.wording import one_line, printable, size
from mcp_desk.client.calls import Call, Outcome
from mcp_desk.client.history import LARGEST_RESULT
from mcp_desk.ui.kit.controls import label, read_action
from mcp_desk.ui.kit.layout import column, frame, hairline, row
from mcp_desk.ui.kit.notices import Glyph
from mcp_desk.ui.kit.theme import XS, M, S
from mcp_desk.ui.viewer.text_view import TextView
from mcp_desk.ui.workbench.words import OUTCOME_LOOKS

_LONGEST_MESSAGE = 240
_WORDS = {
    Outcome.LOST: "No answer came. If the call reached the server, it may have acted.",
    Outcome.CANCELLED: "The server was told to stop. It may already have acted.",
}
_NOT_KEPT = f"The history does not have this result. It keeps up to {size(LARGEST_RESULT)}. The traffic may have it."


class Failure(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Failure")
        self._glyph = Glyph()
        self._title, self._text = label(font="strong", wrap=True), label(tone="muted", wrap=True)
        self._detail = TextView("Failure details")
        self._evidence = frame(column(hairline(), (self._detail, 1), spacing=0))
        words = column(self._title, self._text, spacing=XS)
        heading = row(column(self._glyph, None), (words, 1), margins=(M, S, M, M))
        column(heading, (self._evidence, 1000), None, on=self, spacing=0)
        self._shown: tuple[Call, bool] | None = None
        read_action(self, lambda: (self._detail if self._detail.isVisible() else self).setFocus())

    def show_call(self, call: Call, *, explained: bool) -> None:
        """`explained` if the window says already why the server has gone."""
        if self._shown == (call, explained):
            return
        self._shown = (call, explained)
        error = None if explained else call.error
        message, detail = (error.message, error.detail) if error else (_WORDS.get(call.outcome, _NOT_KEPT), "")
        if len(message) > _LONGEST_MESSAGE or message.count("\n") > 3:
            first, _, rest = message.partition("\n")
            message, detail = one_line(first, 120), f"{rest if len(first) <= 120 else message}\n\n{detail}".strip()
        title, _, text = printable(message).partition(". ")
        self._glyph.set(*(("info", "muted") if call.answered else OUTCOME_LOOKS[call.outcome]))
        self.setAccessibleDescription(printable(message))
        self._title.setText(title)
        self._text.setText(text)
        self._text.setVisible(bool(text))
        self._detail.set_text(detail, "json" if detail.startswith(("{", "[")) else "plain")
        self._evidence.setVisible(bool(detail))

    def text(self) -> str:
        return f"{self._title.text()}\n{self._text.text()}\n{self._detail.text()}".strip()
