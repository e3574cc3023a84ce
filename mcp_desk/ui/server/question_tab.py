"""The tab that a server's page has while the server asks something: when to turn to it, and the way back."""

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QTabBar, QWidget
from shiboken6 import isValid

from mcp_desk.client.connection import Connection
from mcp_desk.client.questions import Question
from mcp_desk.ui.kit.focus import holds_focus
from mcp_desk.ui.kit.icons import icon
from mcp_desk.ui.kit.notices import Banner
from mcp_desk.ui.kit.pages import Pages
lazy from mcp_desk.ui.questions.pane import QuestionPane

_TYPING_PAUSE_MS = 800
_WITHDRAWN = "no longer waits for an answer to its question."


class QuestionTab(QObject):
    def __init__(self, tabs: QTabBar, panes: Pages, banner: Banner) -> None:
        super().__init__(tabs)
        self._tabs, self._panes, self._banner = tabs, panes, banner
        self._index = -1
        self._connection: Connection | None = None
        self._known: list[Question] = []
        self._pane: QuestionPane | None = None
        self._tab_before = 0
        self._focus_before: QWidget | None = None
        self._held_back = False
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._typing.timeout.connect(self._typing_ended)
        tabs.currentChanged.connect(self._turned)

    @property
    def showing(self) -> bool:
        return self._tabs.currentIndex() == self._index

    def follow(self, connection: Connection) -> None:
        waiting, same = connection.questions.open, connection is self._connection
        before, self._known, self._connection = self._known if same else [], list(waiting), connection
        if self.showing and any(each.answer.cancelled() and each not in waiting for each in before):
            self._banner.say("muted", f"{connection.server.name} {_WITHDRAWN}")
        if not waiting:
            self._leave()
            return
        if self._index < 0:
            self._index = self._tabs.addTab(icon("dot", "accent"), "")
        self._tabs.setTabText(self._index, "Question" if len(waiting) == 1 else f"Questions  {len(waiting):,}")
        if not same:  # the user came for it, and may be going through the sidebar by keyboard
            self._tabs.setCurrentIndex(self._index)
        elif waiting[-1] not in before:
            if self._banner.text().endswith(_WITHDRAWN):
                self._banner.hide()
            self._arrive()

    def show_pane(self) -> None:
        assert self._connection
        self._pane = self._panes.turn_to("questions", QuestionPane)
        self._pane.show_connection(self._connection)

    def key_released(self, event: QKeyEvent) -> None:
        """A question waits for a pause in typing, so that it does not catch the rest of a word."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):  # as in Ctrl+Enter, whichever key comes up first
            self._typing_ended()
        elif event.text():
            self._typing.start()

    def _typing_ended(self) -> None:
        self._typing.stop()
        if self._held_back:
            self._arrive()

    def _arrive(self) -> None:
        self._held_back = self._typing.isActive() and not self.showing
        if self._held_back or self.showing or not self._known:
            return
        self._focus_before = focused = self._tabs.window().focusWidget()
        self._tabs.setCurrentIndex(self._index)
        in_use = isinstance(focused, QLineEdit | QPlainTextEdit) and focused.isVisible()
        if self._tabs.isVisible() and not in_use:
            self._panes.focus_page()

    def _turned(self, index: int) -> None:
        if index != self._index:
            self._tab_before = index

    def _leave(self) -> None:
        if self._index >= 0:
            had_focus, before = self.showing and holds_focus(self._panes), self._focus_before
            self._tabs.setCurrentIndex(self._tab_before)
            index, self._index, self._focus_before = self._index, -1, None
            self._tabs.removeTab(index)
            if had_focus:
                before.setFocus() if before and isValid(before) and before.isVisible() else self._panes.focus_page()
        if self._pane:
            self._pane.tidy()
