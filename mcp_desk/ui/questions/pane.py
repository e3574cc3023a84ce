"""A server's open questions, one at a time. What is typed in one stays for as long as it is open."""

from PySide6.QtWidgets import QStackedWidget, QWidget

from mcp_desk.client.connection import Connection
from mcp_desk.client.questions import Question
from mcp_desk.ui.kit.controls import icon_button, label
from mcp_desk.ui.kit.focus import holds_focus
from mcp_desk.ui.kit.layout import column, frame, hairline, row
from mcp_desk.ui.kit.theme import L, S
from mcp_desk.ui.questions.cards import CARDS, Card


class QuestionPane(QWidget):
    _connection: Connection

    def __init__(self) -> None:
        super().__init__()
        self._cards: dict[Question, Card] = {}
        self._showing: dict[str, Question] = {}
        """By server."""
        self._place = label(tone="muted")
        self._place.setAccessibleName("Which question")
        back = icon_button("arrow-left", "Previous question", lambda: self._step(-1))
        forward = icon_button("arrow-right", "Next question", lambda: self._step(1))
        self._pager = frame(
            column(row(self._place, back, forward, None, margins=(L, 2), spacing=S), hairline(), spacing=0)
        )
        self._stack = QStackedWidget()
        column(self._pager, (self._stack, 1), on=self, spacing=0)

    def show_connection(self, connection: Connection) -> None:
        """It must have an open question."""
        self._connection, name, waiting = connection, connection.server.name, connection.questions.open
        if self._showing.get(name) not in waiting:
            self._showing[name] = waiting[0]
        question = self._showing[name]
        if question not in self._cards:
            self._cards[question] = CARDS[question.kind](question, name)
            self._stack.addWidget(self._cards[question])
        card, before = self._cards[question], self._stack.currentWidget()
        had_focus = before and holds_focus(before)
        self._stack.setCurrentWidget(card)
        if had_focus and card is not before:
            card.take_focus()
        self._place.setText(f"Question {waiting.index(question) + 1:,} of {len(waiting):,}")
        self._pager.setVisible(len(waiting) > 1)
        self.tidy(but=question)

    def tidy(self, but: Question | None = None) -> None:
        """Drop the cards of questions that are over."""
        for question in [each for each in self._cards if each.answer.done() and each is not but]:
            card = self._cards.pop(question)
            self._stack.removeWidget(card)
            card.deleteLater()

    def setFocus(self, *_: object) -> None:
        self._cards[self._showing[self._connection.server.name]].take_focus()

    def _step(self, by: int) -> None:
        name, waiting = self._connection.server.name, self._connection.questions.open
        self._showing[name] = waiting[(waiting.index(self._showing[name]) + by) % len(waiting)]
        self.show_connection(self._connection)
