"""Saying things in place, where other apps would open a dialog: banners and empty states."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QPlainTextEdit, QPushButton, QWidget

from mcp_desk.base.errors import DeskError
from mcp_desk.base.wording import printable
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.controls import Do, button, icon_button, label, show_text
from mcp_desk.ui.kit.icons import paint_icon
from mcp_desk.ui.kit.layout import column, empty, row
from mcp_desk.ui.kit.theme import XL, XS, L, M, S, Tone

Choice = tuple[str, Do]
"""A button's text, and what it does."""

WINDOW_NOTICE = "Window notice"

_GLYPHS = {"ok": "check-circle", "warning": "warning", "error": "error"}
_AROUND = 84
"""A banner's margins, icon and cross."""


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
        self._message_and_choices = row((self._message, 1), self._choices)
        self._message_and_choices.setAlignment(self._choices, Qt.AlignmentFlag.AlignLeft)
        line = row(self._glyph, (self._message_and_choices, 1), cross)
        self._column = column(line, on=self, margins=(M, 6, S, 6), spacing=XS)
        self.hide()

    def say(self, tone: Tone, message: str, *choices: Choice, detail: str = "") -> None:
        theme.set_role(self, f"banner-{tone}")
        self._glyph.set(_GLYPHS.get(tone, "info"), tone)
        self._message.setText(printable(message[:2000]))
        self.setAccessibleDescription(message)
        empty(self._choices)
        for text, do in choices:
            self._choices.addWidget(choice := button(text, self._after_hiding(do)))
            choice.show()
        self._show_detail(detail)
        self._place_choices()
        self.show()

    def fail(self, error: DeskError, *choices: Choice) -> None:
        self.say("error", error.message, *choices, detail=error.detail)

    def focus_choice(self) -> None:
        next(choice for choice in self.findChildren(QPushButton) if not choice.isHidden()).setFocus()

    def text(self) -> str:
        """What it says now, detail included."""
        detail = self._detail.toPlainText() if self._detail else ""
        return "" if self.isHidden() else f"{self._message.text()}\n{detail}".strip()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_choices()

    def _place_choices(self) -> None:
        """Under the message, where beside it they would squeeze it into a narrow column."""
        beside = max(self.width() - self._choices.sizeHint().width() - _AROUND, 1)
        tall = self._message.heightForWidth(beside) > 3.5 * self._message.fontMetrics().lineSpacing()
        squeezed = tall and self._choices.sizeHint().width() > self.width() // 4
        direction = QBoxLayout.Direction.TopToBottom if squeezed else QBoxLayout.Direction.LeftToRight
        self._message_and_choices.setDirection(direction)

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
            self._column.addLayout(row(self._detail, margins=(L, 0, 0, 0)))
        if self._detail:
            self._detail.setPlainText(printable(detail[-20_000:]).rstrip())
            rows = min(sum(1 + len(line) // 110 for line in detail.rstrip().split("\n")), 7)
            self._detail.setFixedHeight(rows * (self._detail.fontMetrics().lineSpacing() + 1) + 10)
            self._detail.setVisible(bool(detail))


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
        if self.isAncestorOf(self.window().focusWidget() or self.window()):
            self.setFocus()  # or it would jump from the button that goes to some other control
        empty(self._choices)
        for index, (words, do) in enumerate(choices):
            self._choices.addWidget(button(words, do, "" if index else "accent"))

    def text(self) -> str:
        return f"{self._title.text()}\n{self._text.text()}".strip()
