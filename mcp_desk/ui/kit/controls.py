"""Labels, buttons, tabs and fields. All text is plain, whoever wrote it, and every control has a name."""

import html
from collections.abc import Callable
from typing import Literal

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QLineEdit, QPushButton, QSizePolicy, QTabBar, QToolButton, QWidget

from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.icons import icon
from mcp_desk.ui.kit.theme import Tone

Do = Callable[[], object]
FontKind = Literal["body", "strong", "small", "title", "mono"]


def tip(text: str) -> str:
    """Text for a tooltip, which Qt would otherwise read as HTML."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text[:2000])}</p>" if text else ""


def caption(text: str) -> str:
    """Text for a button, tab or menu, where Qt would otherwise read & as a shortcut."""
    return text.replace("&", "&&")


def keys(shortcut: str) -> str:
    """A shortcut as this system writes it."""
    return QKeySequence(shortcut).toString(QKeySequence.SequenceFormat.NativeText).replace("Return", "Enter")


def label(text: str = "", tone: Tone = "text", font: FontKind = "body", *, wrap: bool = False) -> QLabel:
    """A label that wraps can also be selected, and never makes its pane wider."""
    widget = _dress(QLabel(), text, tone, font)
    if wrap:
        widget.setWordWrap(True)
        widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        widget.setMinimumWidth(1)
    return widget


def show_text(widget: QLabel, text: str) -> None:
    """A label with nothing to say takes no room."""
    widget.setText(text)
    widget.setVisible(bool(text))


def _dress(widget: QLabel, text: str, tone: Tone, font: FontKind) -> QLabel:
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setProperty("role", tone)
    widget.setFont(theme.font(font))
    return widget


class ElidedLabel(QLabel):
    """One line that ends in an ellipsis when it does not fit."""

    def __init__(self, text: str = "", tone: Tone = "text", font: FontKind = "body") -> None:
        super().__init__()
        _dress(self, text, tone, font)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(theme.color(self.property("role")))
            text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width() + 1)
            painter.drawText(self.rect(), self.alignment() | Qt.TextFlag.TextSingleLine, text)


def paint_badge(painter: QPainter, area: QRect, text: str, tone: Tone) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.color(tone, theme.BADGE_TINT))
    painter.drawRoundedRect(QRectF(area), 4, 4)
    painter.setPen(theme.color(tone))
    painter.setFont(theme.font("small"))
    painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)
    painter.restore()


class Badge(QLabel):
    """A word on a tinted pill. It hides itself while it has no text."""

    def __init__(self, text: str = "", tone: Tone = "muted") -> None:
        super().__init__()
        _dress(self, text, tone, "small")
        self.setContentsMargins(6, 2, 6, 2)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        if not text:
            self.hide()

    def set(self, text: str, tone: Tone = "muted") -> None:
        show_text(self, text)
        self.setProperty("role", tone)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_badge(painter, self.rect(), self.text(), self.property("role"))


def button(
    text: str, do: Do, role: Literal["", "accent", "link", "danger", "alert"] = "", glyph: str = ""
) -> QPushButton:
    widget = QPushButton(caption(text))
    widget.setAccessibleName(text)
    widget.setProperty("role", role)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.setAutoDefault(True)  # Enter presses it, as Space does
    widget.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
    if glyph:
        tones = {"accent": "white", "link": "accent", "danger": "error", "alert": "error"}
        widget.setIcon(icon(glyph, tones.get(role, "muted")))
    widget.clicked.connect(lambda: do())
    return widget


def reword(widget: QPushButton, text: str) -> None:
    widget.setText(caption(text))
    widget.setAccessibleName(text)


def icon_button(glyph: str, name: str, do: Do | None = None) -> QToolButton:
    widget = QToolButton()
    widget.setIcon(icon(glyph))
    widget.setAccessibleName(name)
    widget.setToolTip(tip(name))
    if do:
        widget.clicked.connect(lambda: do())
    return widget


def action(owner: QWidget, text: str, do: Do, shortcut: str = "", *, local: bool = False) -> QAction:
    """A command. Its shortcut works while `owner` shows; with `local`, only while the focus is inside it."""
    command = QAction(caption(text), owner)
    command.setShortcut(QKeySequence(shortcut))
    if local:
        command.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
    command.triggered.connect(lambda: do())
    owner.addAction(command)
    return command


def line_field(name: str, hint: str = "", font: FontKind = "body") -> QLineEdit:
    field = QLineEdit()
    field.setAccessibleName(name)
    field.setPlaceholderText(hint)
    field.setFont(theme.font(font))
    field.setMaxLength(2**31 - 1)  # the default cuts text at 32,767 characters
    return field


def search_field(name: str, hint: str = "") -> QLineEdit:
    field = line_field(name, hint or name)
    field.addAction(icon("search", "faint"), QLineEdit.ActionPosition.LeadingPosition)
    field.setTextMargins(-6, 0, 0, 0)  # Qt counts the padding again after the icon
    clear = field.addAction(icon("close", "faint"), QLineEdit.ActionPosition.TrailingPosition)
    clear.setText("Clear")
    clear.setVisible(False)
    clear.triggered.connect(field.clear)
    field.textChanged.connect(lambda text: clear.setVisible(bool(text)))
    return field


class _Tabs(QTabBar):
    def tabSizeHint(self, index: int) -> QSize:
        """A style sheet makes room for an icon's margins a second time, which parts the icon from its words."""
        return super().tabSizeHint(index) - QSize(0 if self.tabIcon(index).isNull() else 12, 0)


def tabs(name: str, *titles: str) -> QTabBar:
    bar = _Tabs()
    bar.setAccessibleName(name)
    bar.setDrawBase(False)
    bar.setExpanding(False)
    bar.setUsesScrollButtons(False)
    for title in titles:
        bar.addTab(caption(title))
    return bar


def submit_action(owner: QWidget, text: str, do: Do) -> QAction:
    """Ctrl+Enter, with either Enter key."""
    command = action(owner, text, do)
    command.setShortcuts([QKeySequence("Ctrl+Return"), QKeySequence("Ctrl+Enter")])
    return command


def read_action(owner: QWidget, focus: Do) -> QAction:
    """For each page that can show what came of a call."""
    return action(owner, "Read the result", focus, "Ctrl+Shift+O")
