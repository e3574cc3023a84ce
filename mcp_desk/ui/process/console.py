"""The raw console: any message, valid or not, sent as it is typed, with the reply beside it."""

import asyncio
import re
import time
from dataclasses import dataclass, field
from functools import partial

from PySide6.QtWidgets import QMenu, QWidget
from shiboken6 import isValid

from mcp_desk.base import exact_json
from mcp_desk.base.errors import DeskError
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.tasks import spawn
from mcp_desk.base.wording import duration
from mcp_desk.client.connection import Connection, State
from mcp_desk.client.masking import masked_result
from mcp_desk.client.protocol.templates import templates
from mcp_desk.ui.forms.code_box import CodeBox
from mcp_desk.ui.kit.controls import (
    Badge,
    Do,
    ElidedLabel,
    action,
    button,
    icon_button,
    keys,
    label,
    submit_action,
    tip,
)
from mcp_desk.ui.kit.layout import column, frame, hairline, row, splitter
from mcp_desk.ui.kit.notices import EmptyState
from mcp_desk.ui.kit.pages import Pages
from mcp_desk.ui.kit.theme import XS, M, S
from mcp_desk.ui.viewer.text_view import TextView

_REMEMBERED = 50


@dataclass
class _Exchange:
    text: str
    task: asyncio.Task[None] | None = None
    reply: JsonObject | None = None
    failure: DeskError | None = None
    seconds: float = 0


@dataclass
class _Log:
    """One server's messages, while the window is open."""

    sent: list[_Exchange] = field(default_factory=list)
    draft: str | None = None
    at: int = -1
    """The exchange whose reply shows."""
    total: int = 0


class Console(QWidget):
    _connection: Connection

    def __init__(self, start: Do) -> None:
        super().__init__()
        self._start = start
        self._logs: dict[str, _Log] = {}
        self._log = _Log()
        self._shown: object = None
        self._box = CodeBox("Raw message")
        self._box.edited.connect(self._edited)
        self._menu = QMenu(self)
        self._menu.aboutToShow.connect(self._list_templates)
        choose = button("Template", lambda: None, "link", "chevron-down")
        choose.setMenu(self._menu)
        self._earlier = self._recall_button("chevron-up", "Earlier message", "Alt+Up", -1)
        self._later = self._recall_button("chevron-down", "Later message", "Alt+Down", 1)
        self._send_button = button("Send", self._send, "accent", "play")
        self._hint = ElidedLabel(tone="muted", font="small")
        self._hint.setAccessibleName("Message note")
        self._outcome = Badge()
        self._outcome.setAccessibleName("Reply status")
        self._took = label(tone="muted", font="small")
        self._replies = Pages()
        bars = (
            frame(row(label("Message", font="strong"), choose, None, self._earlier, self._later, margins=(M, XS))),
            frame(row(label("Reply", font="strong"), self._outcome, self._took, None, margins=(M, XS))),
        )
        bars[1].setFixedHeight(bars[0].sizeHint().height())
        foot = row(self._send_button, (self._hint, 1), margins=(M, S))
        left = frame(column(bars[0], hairline(), (self._box, 1), hairline(), foot, spacing=0))
        right = frame(column(bars[1], hairline(), (self._replies, 1), spacing=0))
        column(splitter("console", (left, 470), (right, 420)), on=self)
        self.setFocusProxy(self._box)
        submit_action(self, "Send", self._send)
        action(self, "Cancel", self._cancel, "Escape", local=True)

    def show_connection(self, connection: Connection) -> None:
        self._connection, log = connection, self._logs.setdefault(connection.server.name, _Log())
        if log is not self._log or log.draft is None:  # until it is touched, it follows the server's revision
            self._log = log
            self._load(self._templates()["tools/list"] if log.draft is None else log.draft)
        self._show()

    def _recall_button(self, glyph: str, name: str, shortcut: str, step: int) -> QWidget:
        action(self, name, partial(self._recall, step), shortcut, local=True)
        widget = icon_button(glyph, name, partial(self._recall, step))
        widget.setToolTip(tip(f"{name} ({keys(shortcut)})"))
        return widget

    def _templates(self) -> dict[str, str]:
        return templates(self._connection, self._log.total + 1)

    def _list_templates(self) -> None:
        self._menu.clear()
        for title, text in self._templates().items():
            action(self._menu, title, partial(self._replace, text))

    def _replace(self, text: str) -> None:
        self._log.draft = text
        self._load(text)
        self._box.setFocus()

    def _load(self, text: str) -> None:
        if text != self._box.text():
            self._box.load(text, json=True)
        self._judge()

    def _edited(self) -> None:
        self._log.draft = self._box.text()
        self._judge()

    def _judge(self) -> None:
        text, note = self._box.text(), f"{keys('Ctrl+Return')} sends it as one line."
        try:
            if text.strip() and len(text) < 100_000:
                exact_json.loads(text)
        except ValueError:
            note = "This is not valid JSON. It can be sent all the same."
        self._hint.setText(note)

    def _recall(self, step: int) -> None:
        """The first step back from an edited message is to the one whose reply shows."""
        log = self._log
        if log.sent:
            edited = self._box.text() != log.sent[log.at].text
            log.at = max(0, min(log.at + (0 if edited and step < 0 else step), len(log.sent) - 1))
            self._replace(log.sent[log.at].text)
            self._show()

    def _send(self) -> None:
        log, text = self._log, self._box.text()
        if text.strip() and self._connection.state is State.RUNNING:
            exchange = _Exchange(text)
            exchange.task = spawn(self._exchange(self._connection, exchange), "Sending a raw message")
            exchange.task.add_done_callback(lambda _: self._show() if isValid(self) else None)
            log.sent, log.draft, log.total = [*log.sent, exchange][-_REMEMBERED:], text, log.total + 1
            log.at = len(log.sent) - 1
            self._show()

    async def _exchange(self, connection: Connection, exchange: _Exchange) -> None:
        began = time.perf_counter()
        try:
            reply = await connection.send_raw(re.sub(r"[\r\n][ \t]*", "", exchange.text))
            exchange.seconds = time.perf_counter() - began
            if reply is not None:
                exchange.reply = await masked_result(reply, connection.redactor) or reply
        except DeskError as error:
            exchange.failure = error

    def _cancel(self) -> None:
        if self._log.sent and (task := self._log.sent[self._log.at].task):
            task.cancel()

    def _show(self) -> None:
        log, state = self._log, self._connection.state
        exchange = log.sent[log.at] if log.sent else None
        self._send_button.setEnabled(state is State.RUNNING)
        self._earlier.setEnabled(bool(log.sent))
        self._later.setEnabled(log.at < len(log.sent) - 1)
        done = bool(exchange and exchange.task and exchange.task.done())
        if (shown := (id(log), exchange and exchange.task, done, None if exchange else state)) == self._shown:
            return
        self._shown = shown
        reply = exchange.reply if exchange else None
        self._took.setText(duration(exchange.seconds) if exchange and reply else "")
        if reply:
            self._outcome.set("Error", "error") if "error" in reply else self._outcome.set("OK", "ok")
            self._replies.turn_to("reply", lambda: TextView("Raw reply")).set_json(reply)
        else:
            self._outcome.set("")
            self._explain(self._replies.turn_to("empty", EmptyState), exchange)

    def _explain(self, empty: EmptyState, exchange: _Exchange | None) -> None:
        server = self._connection.server
        if not (exchange and exchange.task):
            if self._connection.active:
                empty.set("terminal", "Nothing sent yet", "Type any JSON-RPC message, or pick a template.")
            elif server.remote:
                empty.set("server", f"{server.name} is not connected", "", ("Connect to server", self._start))
            else:
                empty.set("server", f"{server.name} is not running", "", ("Start server", self._start))
        elif not exchange.task.done():
            empty.set("clock", "Waiting for the reply…", "", ("Cancel", self._cancel))
        elif exchange.task.cancelled():
            empty.set("close", "Cancelled", "A late reply would show in the traffic below.")
        elif exchange.failure:
            empty.set("error", "No reply", exchange.failure.message)
        else:
            empty.set(
                "check", "Sent", "It is not a request, so no reply is due. Any answer shows in the traffic below."
            )
