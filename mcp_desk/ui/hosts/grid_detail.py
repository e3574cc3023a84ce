"""Under the grid: what is selected, and what can be done with it."""

import re
from collections.abc import Sequence

from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QFrame, QPushButton

from mcp_desk.base.wording import one_line, printable
from mcp_desk.ui.hosts.grid_painting import legend
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.controls import Badge, ElidedLabel, button, label
from mcp_desk.ui.kit.layout import column, frame, row
from mcp_desk.ui.kit.notices import Choice
from mcp_desk.ui.kit.theme import L, M, S, Tone
from mcp_desk.ui.viewer.text_view import TextView

_DIFF_LINES = 12


class GridDetail(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Selection")
        self.setProperty("role", "panel")
        self.choices: Sequence[Choice] = ()
        self._title = ElidedLabel(font="strong")
        self._state = Badge()
        self._hint = ElidedLabel("Click a box to register a server, or a name to select several.", "muted", "small")
        self._legend = legend()
        self._about = label(tone="muted", wrap=True)
        self._diff = TextView("Difference")
        self._card = frame(row(self._diff, margins=2), "card")
        self._buttons: list[QPushButton] = []
        self._bar = row(spacing=6)
        line = frame(row(self._title, self._state, self._hint, None, self._legend, self._bar))
        line.setFixedHeight(button("", self.hide).sizeHint().height())
        column(line, self._about, self._card, on=self, margins=(L, S, M, S), spacing=6)
        self.describe()

    def describe(
        self,
        title: str = "",
        state: tuple[str, Tone] = ("", "muted"),
        choices: Sequence[Choice] = (),
        about: str = "",
        diff: str = "",
    ) -> None:
        self._title.setText(one_line(title))
        self._title.setVisible(bool(title))
        self._state.set(*state)
        self._hint.setVisible(not title)
        self._legend.setVisible(not title)
        self._about.setText(printable(about[:1000]))
        self._about.setVisible(bool(about))
        self._card.setVisible(bool(diff))
        if diff != self._diff.text():
            self._diff.set_text(diff, "diff")
            if first := re.search(r"^[-+]", diff, re.MULTILINE):
                self._diff.select(first.start(), first.start())
            lines = min(diff.count("\n") + 1, _DIFF_LINES)
            self._card.setFixedHeight(lines * (QFontMetrics(theme.font("mono")).lineSpacing() + 3) + L)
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
        return f"{self.accessibleDescription()}\n{self._diff.text()}".strip()

    def _button(self, at: int, text: str) -> QPushButton:
        widget = button(text, lambda: self.choices[at][1]())
        self._bar.addWidget(widget)
        widget.show()
        return widget
