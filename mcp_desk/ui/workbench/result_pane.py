"""One call: how it is going, then its result or what went wrong."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from mcp_desk.base.wording import duration, one_line
from mcp_desk.client.calls import Call, Outcome
from mcp_desk.ui.kit.bridge import watch
from mcp_desk.ui.kit.controls import Badge, ElidedLabel, button, keys, label
from mcp_desk.ui.kit.layout import column, row
from mcp_desk.ui.kit.notices import Banner, EmptyState
from mcp_desk.ui.kit.pages import Pages
from mcp_desk.ui.kit.theme import M, S
from mcp_desk.ui.workbench.words import OUTCOME_LOOKS

if TYPE_CHECKING:
    from mcp_desk.ui.content.view import ContentView

_PATIENCE_MS = 120
"""A call that is over sooner never shows as running, so that quick calls do not flicker."""

_ADVICE = {
    Outcome.PROTOCOL_ERROR: "The request was refused or could not be finished, so there is no result.",
    Outcome.LOST: "No answer came, because the server is not running.",
    Outcome.TIMED_OUT: "The server was told to stop. A late answer shows in the traffic.",
    Outcome.CANCELLED: "The server was told to stop. It may already have acted.",
}


class ResultPane(QWidget):
    resource_requested = Signal(str)

    def __init__(self, verb: str) -> None:
        super().__init__()
        self.setMinimumWidth(240)
        self._verb = verb
        self.call: Call | None = None
        self.links_readable = False
        self._shown_result: object = None
        self._stop_watching: Callable[[], None] = lambda: None
        self._outcome = Badge()
        self._outcome.setAccessibleName("Outcome")
        self._time = ElidedLabel(tone="muted", font="small")
        self._cancel = button("Cancel", self.cancel, "link")
        self.extras = row(spacing=2)
        """For more buttons in the heading."""
        self._progress = QProgressBar(textVisible=False)
        self._progress.setAccessibleName("Progress")
        self._problem = Banner("Result notice")
        self._pages = Pages()
        heading = row(label("Result", font="strong"), self._outcome, (self._time, 1), self._cancel, self.extras)
        heading.setContentsMargins(M, S + 2, S, 2)
        heading.addStrut(self._cancel.sizeHint().height())
        column(heading, row(self._progress, margins=(M, 0)), self._problem, (self._pages, 1), on=self, spacing=0)
        self._ticker = QTimer(self, interval=_PATIENCE_MS)
        self._ticker.timeout.connect(self._render)
        self._render()

    def show_call(self, call: Call | None, *, just_sent: bool = False) -> None:
        if call is self.call:
            return
        self._stop_watching()
        self.call = call
        self._stop_watching = watch(call.changed, self, self._changed) if call else lambda: None
        self._ticker.start() if just_sent else self._render()

    def cancel(self) -> None:
        if self.call:
            self.call.cancel()

    def prepare(self) -> None:
        """Build the result view ahead of the first call."""
        if self._shown_result is None and self.call is None:
            self._shown_result = sample = {"content": [{"type": "text", "text": " "}]}
            content = self._content()
            content.show_result(sample)
            content.grab()  # loads its fonts and styles
            self._render()

    def _changed(self) -> None:
        if self.call and self.call.outcome is not Outcome.RUNNING:  # progress shows at the next tick
            self._render()

    def _render(self) -> None:
        call = self.call
        running = call is not None and call.outcome is Outcome.RUNNING
        self._ticker.start() if running else self._ticker.stop()
        self._cancel.setVisible(running)
        self._progress.setVisible(running)
        if call is None:
            self._outcome.set("")
            self._time.clear()
            self._problem.hide()
            self._say("", "No result yet", f"Press {self._verb} or {keys('Ctrl+Return')}.")
            return
        glyph, tone = OUTCOME_LOOKS[call.outcome]
        self._outcome.set(call.outcome.value, tone)
        self._time.setText(duration(time.time() - call.started if running else call.seconds))
        if call.error:
            self._problem.say(tone, call.error.message, detail=call.error.detail)
        elif call.warnings:
            self._problem.say("warning", "\n".join(call.warnings[:6]))
        else:
            self._problem.hide()
        if running:
            self._progress.setRange(0, 0 if call.fraction is None else 1000)
            self._progress.setValue(round((call.fraction or 0) * 1000))
            self._say("clock", "Waiting for the server", one_line(call.status))
        elif call.result is None:
            self._say(glyph, call.outcome.value, _ADVICE.get(call.outcome, ""))
        else:
            content = self._content()
            if call.result is not self._shown_result:
                self._shown_result = call.result
                content.set_links_readable(self.links_readable)
                content.show_result(call.result, call.offer.name)

    def _say(self, glyph: str, title: str, text: str) -> None:
        self._pages.turn_to("words", EmptyState).set(glyph, title, text)

    def _content(self) -> "ContentView":
        def build() -> "ContentView":
            from mcp_desk.ui.content.view import ContentView

            view = ContentView()
            view.resource_requested.connect(self.resource_requested)
            return view

        return self._pages.turn_to("content", build)
