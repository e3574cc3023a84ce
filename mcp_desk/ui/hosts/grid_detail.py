"""Under the grid: what is selected, and what can be done with it."""

from collections.abc import Sequence

from PySide6.QtWidgets import QFrame, QPushButton

from mcp_desk.base.wording import one_line, printable
from mcp_desk.ui.hosts.grid_painting import legend
from mcp_desk.ui.kit.controls import Badge, ElidedLabel, button, label, show_text
from mcp_desk.ui.kit.layout import column, frame, row
from mcp_desk.ui.kit.notices import Choice
from mcp_desk.ui.kit.theme import L, M, S, Tone
from mcp_desk.ui.viewer.block import Block


class GridDetail(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Selection")
        self.setProperty("role", "panel")
        self.choices: Sequence[Choice] = ()
        self._title = ElidedLabel(font="strong")
        self._state = Badge()
        self._hint = ElidedLabel("Click a box to register, or a name to select.", "muted", "small")
        self._legend = legend()
        self._about = label(tone="muted", wrap=True)
        self._diff = Block("Difference", titled=False)
        self._buttons: list[QPushButton] = []
        self._bar = row(spacing=6)
        line = frame(row(self._title, self._state, self._hint, None, self._legend, self._bar))
        line.setFixedHeight(button("", self.hide).sizeHint().height())
        column(line, self._about, self._diff, on=self, margins=(L, S, M, S), spacing=6)
        self.describe()

    def describe(
        self,
        title: str = "",
        state: tuple[str, Tone] = ("", "muted"),
        choices: Sequence[Choice] = (),
        about: str = "",
        diff: str = "",
    ) -> None:
        show_text(self._title, one_line(title))
        self._state.set(*state)
        self._hint.setVisible(not title)
        self._legend.setVisible(not title)
        show_text(self._about, printable(about[:1000]))
        self._diff.set_text(diff, "diff")
        if [text for text, _ in choices] != [text for text, _ in self.choices]:
            before, self._buttons = self._buttons, [self._button(at, text) for at, (text, _) in enumerate(choices)]
            for old in before:
                if old.hasFocus() and self._buttons:
                    self._buttons[0].setFocus()
                old.hide()
                old.deleteLater()
        self.choices = choices
        self.setAccessibleDescription(f"{title} {state[0]} {about}".strip())

    def text(self) -> str:
        return f"{self.accessibleDescription()}\n{self._diff.text}".strip()

    def _button(self, at: int, text: str) -> QPushButton:
        widget = button(text, lambda: self.choices[at][1]())
        self._bar.addWidget(widget)
        widget.show()
        return widget
