"""Saying things in place, where other apps would open a dialog: banners and empty states."""

import textwrap

from PySide6.QtCore import QRegularExpression, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent, QTextCursor, QTextDocument
from PySide6.QtWidgets import QFrame, QPlainTextEdit, QPushButton, QWidget

from mcp_desk.base.errors import DeskError
from mcp_desk.base.wording import printable
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.controls import Do, button, icon_button, label, show_text
from mcp_desk.ui.kit.focus import holds_focus
from mcp_desk.ui.kit.icons import paint_icon
from mcp_desk.ui.kit.layout import column, empty, frame, row
from mcp_desk.ui.kit.theme import XL, XS, L, M, S, Tone

Choice = tuple[str, Do]
"""A button's text, and what it does."""

WINDOW_NOTICE = "Window notice"

_GLYPHS = {"ok": "check-circle", "warning": "warning", "error": "error"}
_MOST_ROWS = 7
_AROUND = 84
"""A banner's margins, icon and cross."""
_AROUND_DETAIL = 56
"""A banner's margins, and the indent and padding of its detail."""


class Glyph(QWidget):
    """An icon that is not a button."""

    def __init__(self, side: int = 16, name: str = "", tone: str = "muted") -> None:
        super().__init__()
        self.setFixedSize(QSize(side, side))
        self.set(name, tone)

    def set(self, name: str, tone: str) -> None:
        self._name, self._tone = name, tone
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._name:
            with QPainter(self) as painter:
                paint_icon(painter, self.rect(), self._name, self._tone)


class Banner(QFrame):
    """One message with its next steps. Hidden until it has something to say; a choice also dismisses it."""

    dismissed = Signal()
    """By its cross, and not by a choice."""

    def __init__(self, name: str = "Notice") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self._glyph = Glyph()
        self._message = label(wrap=True)
        self._choices = row(spacing=S)
        self._detail: QPlainTextEdit | None = None
        cross = icon_button("close", "Dismiss", self._after_hiding(self.dismissed.emit))
        self._buttons = frame(self._choices)
        self._beside = row((self._message, 1), self._buttons)
        self._under = row(margins=(L + S, 0, 0, 0))
        line = row(self._glyph, (self._beside, 1), cross)
        self._column = column(line, self._under, on=self, margins=(M, 6, S, 6), spacing=XS)
        self.hide()

    def say(self, tone: Tone, message: str, *choices: Choice, detail: str = "") -> None:
        theme.set_role(self, f"banner-{tone}")
        self._glyph.set(_GLYPHS.get(tone, "info"), tone)
        self.reword(message)
        self.setAccessibleDescription(message)
        empty(self._choices)
        self._buttons.setVisible(bool(choices))
        for text, do in choices:
            self.add_button(text, self._after_hiding(do))
        self._show_detail(detail)
        self._place_choices()
        self.show()

    def fail(self, error: DeskError, *choices: Choice) -> None:
        self.say("error", error.message, *choices, detail=error.detail)

    def reword(self, message: str) -> None:
        """It keeps its buttons, where `say` would replace the one under the pointer."""
        self._message.setText(printable(message[:2000]))

    def add_button(self, text: str, do: Do) -> QPushButton:
        """Until the next `say`. Unlike a choice, it does not dismiss the banner."""
        self._choices.addWidget(added := button(text, do))
        added.show()
        self._buttons.show()
        return added

    def scroll_to_last(self, pattern: QRegularExpression) -> None:
        """Bring the detail's last line that matches into sight."""
        if self._detail and self._detail.find(pattern):
            self._detail.moveCursor(QTextCursor.MoveOperation.End)
            self._detail.find(pattern, QTextDocument.FindFlag.FindBackward)
            self._detail.moveCursor(QTextCursor.MoveOperation.StartOfBlock)
            self._detail.centerCursor()

    def focus_choice(self) -> None:
        next(choice for choice in self.findChildren(QPushButton) if not choice.isHidden()).setFocus()

    def text(self) -> str:
        """What it says now, detail included."""
        detail = self._detail.toPlainText() if self._detail else ""
        return "" if self.isHidden() else f"{self._message.text()}\n{detail}".strip()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_choices()
        self._fit_detail()

    def _place_choices(self) -> None:
        """Under the message and its detail, where beside it they would squeeze it into a narrow column."""
        beside = max(self.width() - self._choices.sizeHint().width() - _AROUND, 1)
        tall = self._message.heightForWidth(beside) > 3.5 * self._message.fontMetrics().lineSpacing()
        squeezed = tall and self._choices.sizeHint().width() > self.width() // 4
        here, there = (self._under, self._beside) if squeezed else (self._beside, self._under)
        if here.indexOf(self._buttons) < 0:
            there.removeWidget(self._buttons)
            here.addWidget(self._buttons, alignment=Qt.AlignmentFlag.AlignLeft)

    def _after_hiding(self, do: Do) -> Do:
        def chosen() -> None:
            self.hide()
            do()

        return chosen

    def _show_detail(self, detail: str) -> None:
        if detail and not self._detail:
            self._detail = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
            self._detail.setAccessibleName("Details")
            self._detail.setProperty("role", "bare")
            self._detail.setFont(theme.font("mono"))
            self._column.insertLayout(1, row(self._detail, margins=(L, 0, 0, 0)))
        if self._detail:
            self._detail.setPlainText(printable(detail[-20_000:]).rstrip())
            self._fit_detail()
            self._detail.setVisible(bool(detail))

    def _fit_detail(self) -> None:
        if self._detail:
            metrics, text = self._detail.fontMetrics(), self._detail.toPlainText()
            letters = max((self.width() - _AROUND_DETAIL) // metrics.horizontalAdvance("0"), 1)
            lines = text[: letters * _MOST_ROWS].split("\n")
            rows = min(sum(len(textwrap.wrap(line, letters)) or 1 for line in lines), _MOST_ROWS)
            self._detail.setFixedHeight(rows * (metrics.lineSpacing() + 1) + 10)


def window_banner(widget: QWidget) -> Banner | None:
    """The one that shows on every page of the widget's window."""
    return next((each for each in widget.window().findChildren(Banner) if each.accessibleName() == WINDOW_NOTICE), None)


class EmptyState(QWidget):
    """What a pane shows when it is empty, loading or failed: one sentence, and the next action."""

    def __init__(self, glyph: str = "", title: str = "", text: str = "", *choices: Choice) -> None:
        super().__init__()
        self._glyph = Glyph(28)
        self._title = label(font="strong", wrap=True)
        self._text = label(tone="muted", wrap=True)
        self._choices = row()
        for part in (self._title, self._text):
            part.setAlignment(Qt.AlignmentFlag.AlignCenter)
        buttons = row(None, self._choices, None, margins=(0, XS, 0, 0))
        middle = (row(None, self._glyph, None), self._title, self._text, buttons)
        column(None, *middle, None, on=self, margins=(XL, S), spacing=6)
        self.set(glyph, title, text, *choices)

    def set(self, glyph: str, title: str, text: str = "", *choices: Choice) -> None:
        """The first choice is the accented one."""
        self._glyph.set(glyph, "faint")
        self._title.setText(title)
        show_text(self._text, text)
        if holds_focus(self):
            self.setFocus()  # or it would jump from the button that goes to some other control
        empty(self._choices)
        for index, (words, do) in enumerate(choices):
            self._choices.addWidget(button(words, do, "" if index else "accent"))

    def text(self) -> str:
        return f"{self._title.text()}\n{self._text.text()}".strip()
