"""One question with the means to answer it: a form, a page to open, or a model's reply."""

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QTextOption
from PySide6.QtWidgets import QApplication, QWidget

from mcp_desk.base.errors import UsageError
from mcp_desk.base.wording import count, one_line, printable
from mcp_desk.client.questions import Question
from mcp_desk.ui.content.view import ContentView
from mcp_desk.ui.forms.form import SchemaForm
from mcp_desk.ui.forms.text_box import TextBox
from mcp_desk.ui.kit.controls import Do, ElidedLabel, button, keys, label, submit_action, tip
from mcp_desk.ui.kit.layout import column, frame, hairline, row, scrolled
from mcp_desk.ui.kit.notices import Banner
from mcp_desk.ui.kit.theme import XS, L, M, S

_LONGEST_MESSAGE = 10_000


class Card(QWidget):
    """What is asked on the left, the answer on the right, and the buttons below."""

    _ASKS: str
    _VERB: str

    def __init__(self, question: Question, server: str) -> None:
        super().__init__()
        self._question = question
        self._problem = Banner("Question notice")
        self._main = button(self._VERB, self._answer, "accent")
        self._hint = ElidedLabel(keys("Ctrl+Return"), "muted", "small")
        self._asker = label(f"{one_line(server, 60)} {self._ASKS}", font="title", wrap=True)
        self._asker.setAccessibleName("Who asks")
        refusals = [self._refusal("Decline", question.decline, "Tell the server no")]
        if question.kind != "sampling":
            refusals.append(self._refusal("Cancel", lambda: question.decline("cancel"), "Leave without choosing"))
        asked, answer = self._build()
        footer = row(self._main, (self._hint, 1), *refusals, margins=(M, S))
        right = frame(column((answer, 1), self._problem, hairline(), footer, spacing=0))
        row((asked, 2), (right, 3), on=self, spacing=0)
        # A key that is still held from making the call must not answer its question.
        submit_action(self, self._VERB, self._on_shortcut).setAutoRepeat(False)

    def take_focus(self) -> None:
        self._main.setFocus()

    def _build(self) -> tuple[QWidget, QWidget]:
        raise NotImplementedError

    def _answer(self) -> None:
        raise NotImplementedError

    def _on_shortcut(self) -> None:
        self._answer()

    def _refusal(self, text: str, do: Do, meaning: str) -> QWidget:
        refusal = button(text, do)
        refusal.setToolTip(tip(meaning))
        return refusal

    def _message(self, advice: str) -> QWidget:
        text = self._question.message.strip()
        message = label(printable(text[:_LONGEST_MESSAGE]) + "…" * (len(text) > _LONGEST_MESSAGE), wrap=True)
        message.setAccessibleName("Question")
        words = frame(column(self._asker, message, None, label(advice, "muted", "small", wrap=True), margins=L))
        area = scrolled(words)
        words.setAutoFillBackground(False)
        return frame(column(area), "panel")


class FormCard(Card):
    _ASKS, _VERB = "asks you", "Accept"

    def take_focus(self) -> None:
        self._form.focus_first() if self._form else super().take_focus()

    def _build(self) -> tuple[QWidget, QWidget]:
        question = self._question
        self._form: SchemaForm | None = None
        if isinstance(question.schema, dict) and question.schema.get("properties") == {}:
            only = label("There is nothing to fill in. It only asks whether you agree.", "muted", wrap=True)
            return self._message(""), frame(column(only, None, margins=(M, L)))
        self._form = SchemaForm(question.schema)
        if defaults := question.defaults():
            self._form.set_value(defaults)
        self._form.changed.connect(self._problem.hide)
        return self._message(
            "Your answer goes to the server. A form should never ask for a password or key."
        ), self._form

    def _answer(self) -> None:
        if not self._form:
            self._question.accept({})
        elif problems := self._form.check():
            self._problem.say("error", f"{count(len(problems), 'problem')}, so nothing was sent.")
        else:
            try:
                self._question.accept(self._form.value())
            except UsageError as error:
                self._problem.fail(error)


class PageCard(Card):
    _ASKS, _VERB = "asks you to open a page", "Open in browser"

    def take_focus(self) -> None:
        """Not on the button, where a space meant for another field would open the page."""
        self._text.setFocus()

    def _build(self) -> tuple[QWidget, QWidget]:
        address = self._address = self._question.address
        spelled = QUrl(address.text).host(QUrl.ComponentFormattingOption.FullyEncoded)  # look-alikes show as xn--
        host = label(spelled or address.host, font="title", wrap=True)
        host.setAccessibleName("Host")
        self._text = TextBox("Address", json=True)
        self._text.set_text(printable(address.text))
        self._text.setReadOnly(True)
        self._text.setWordWrapMode(QTextOption.WrapMode.WrapAnywhere)
        warning = Banner("Address warning")
        self._main.setEnabled(bool(address.host))
        self._hint.clear()
        where = (label("The page is on", "muted"), host) if address.host else ()
        copy = button("Copy address", lambda: QApplication.clipboard().setText(address.text), "link", "copy")
        page = frame(column(column(*where, spacing=2), self._text, warning, row(copy, None), None, margins=(M, L)))
        if address.warning:  # only now: without a parent it would open as a window
            warning.say("warning" if address.host else "error", address.warning)
        advice = "What you do on that page does not pass through MCP Desk. Open it only if you trust its host."
        return self._message(advice), scrolled(page)

    def _on_shortcut(self) -> None:
        self._main.setFocus()

    def _answer(self) -> None:
        url = QUrl(self._address.text)
        if url.isValid() and QDesktopServices.openUrl(url):
            self._question.accept()
        else:
            by_hand = ("I have opened it", self._question.accept)
            self._problem.say("error", "No browser could be opened. Copy the address into one.", by_hand)


class ReplyCard(Card):
    _ASKS, _VERB = "asks for a model's reply", "Send reply"

    def take_focus(self) -> None:
        self._reply.setFocus()

    def _build(self) -> tuple[QWidget, QWidget]:
        messages = ContentView()
        messages.setAccessibleName("Messages")
        messages.show_result(self._question.params, "sampling")
        limits = label(self._question.limits, "muted", "small", wrap=True)
        limits.setAccessibleName("Limits")
        heading = column(self._asker, limits, spacing=XS, margins=(L, L, L, 0))
        self._reply = TextBox("Reply", json=False, most_lines=0)
        self._reply.set_hint("Type what a model would answer")
        self._reply.edited.connect(self._problem.hide)
        about = label("You stand in for the model: nothing is sent to an AI.", "muted", "small", wrap=True)
        reply = column(label("Your reply", font="strong"), about, (self._reply, 1), spacing=XS, margins=(M, L, M, M))
        return frame(column(heading, (messages, 1), spacing=0), "panel"), frame(reply)

    def _answer(self) -> None:
        if text := self._reply.text():
            self._question.reply(text)
        else:
            self._problem.say("warning", "Type a reply, or decline.")
            self.take_focus()


CARDS: dict[str, type[Card]] = {"form": FormCard, "url": PageCard, "sampling": ReplyCard}
