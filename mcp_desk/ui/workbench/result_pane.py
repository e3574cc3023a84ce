"""One call: how it is going, then its result or what went wrong."""

import time
from collections.abc import Callable

from PySide6.QtCore import QSize, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QProgressBar, QWidget

from mcp_desk.base.errors import DeskError
from mcp_desk.base.wording import duration, one_line
from mcp_desk.client.calls import Call, Outcome
from mcp_desk.client.connection import Connection
from mcp_desk.ui.kit.bridge import watch
from mcp_desk.ui.kit.controls import Badge, ElidedLabel, action, button, icon_button, keys, label, read_action, tip
from mcp_desk.ui.kit.layout import column, frame, row
from mcp_desk.ui.kit.notices import Banner, EmptyState
from mcp_desk.ui.kit.pages import Pages
from mcp_desk.ui.kit.theme import M, S
from mcp_desk.ui.workbench.words import CANCEL_KEYS, OUTCOME_LOOKS, moment
lazy from mcp_desk.ui.content.view import ContentView
lazy from mcp_desk.ui.kit.worker import Pause, Worker
lazy from mcp_desk.ui.viewer.text_view import TextView
lazy from mcp_desk.ui.workbench.comparison import same_result
lazy from mcp_desk.ui.workbench.failure import Failure

_PATIENCE_MS = 120
"""A call that is over sooner never shows as running, so that quick calls do not flicker."""


class _Timing(ElidedLabel):
    """How long a call took and, only where there is room for all of it, when it was made."""

    _took = _whole = ""

    def set(self, took: str, when: str = "") -> None:
        self._took, self._whole = took, f"{took}  ·  {when}" if when else took
        self.setToolTip(tip(self._whole))
        self._fit()

    def sizeHint(self) -> QSize:
        return self.minimumSizeHint()  # its width decides its text, so not the other way round

    def least_width(self) -> int:
        return self.fontMetrics().horizontalAdvance(self._took)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        self.setText(self._whole if self.fontMetrics().horizontalAdvance(self._whole) <= self.width() else self._took)


class ResultPane(QWidget):
    resource_requested = Signal(str)
    went_back = Signal()
    heading_changed = Signal()
    """Its words or its width."""

    def __init__(self, verb: str) -> None:
        super().__init__()
        self.setMinimumWidth(240)
        self._verb = verb
        self.call: Call | None = None
        self._links_readable = False
        self._explained: DeskError | None = None
        self._comparer: Worker | None = None
        self._comparing = False
        self._shown_result: object = None
        self._revealed: Call | None = None
        self._stop_watching: Callable[[], None] = lambda: None
        self._outcome = Badge()
        self._outcome.setAccessibleName("Outcome")
        self._time = _Timing(tone="muted", font="small")
        self._cancel = button("Cancel", self.cancel, "link")
        self._cancel.setToolTip(tip(keys(CANCEL_KEYS)))
        action(self, "Cancel the call", self.cancel, CANCEL_KEYS)
        self._back = icon_button("arrow-left", "Back", self.went_back.emit)
        self._address = ElidedLabel(tone="muted", font="small")
        self._address.setAccessibleName("Linked resource")
        self._link_bar = frame(row(self._back, (self._address, 1), margins=(S, 2, M, 0), spacing=2))
        self._link_bar.hide()
        self._title = label("Result", font="strong")
        self.above = column()
        """For what goes between the heading and the result."""
        self.extras = row(spacing=2)
        """For more buttons in the heading."""
        self._progress = QProgressBar(textVisible=False)
        self._progress.setAccessibleName("Progress")
        self._problem = Banner("Result notice")
        self._pages = Pages()
        heading = row(self._title, self._outcome, (self._time, 1), self._cancel, self.extras)
        heading.setContentsMargins(M, S + 2, S, 2)
        heading.addStrut(self._cancel.sizeHint().height())
        notices = (self._link_bar, row(self._progress, margins=(M, 0)), self._problem)
        column(heading, self.above, *notices, (self._pages, 1), on=self, spacing=0)
        self._ticker = QTimer(self, interval=_PATIENCE_MS)
        self._ticker.timeout.connect(self._render)
        self._render()

    def take_connection(self, connection: Connection) -> None:
        self._links_readable = connection.catalog.can("resources")
        self._explained = connection.failure
        if self.call and self.call.outcome is not Outcome.RUNNING and not self._comparing:
            self._render()

    def show_call(self, call: Call | None, *, just_sent: bool = False, linked: bool = False) -> None:
        """`linked` is for a resource that was opened from a result, with a way back."""
        if call is self.call and not self._comparing:
            return
        if self._comparer:
            self._comparer.cancel()
        self._comparing = False
        self._address.setText(one_line(call.uri) if call and linked else "")
        self._link_bar.setVisible(linked)
        self._stop_watching()
        self.call = call
        self._stop_watching = watch(call.changed, self, self._changed) if call else lambda: None
        self._ticker.start() if just_sent else self._render()

    def show_comparison(self, make: Callable[[Pause], str]) -> None:
        def build() -> TextView:
            view = TextView("Comparison")
            read_action(view, view.setFocus)
            return view

        def show(text: str) -> None:
            view.set_text(text, "diff")
            if same_result(text):
                self._problem.say("ok", "The result is the same.")

        self.show_call(None)
        self._comparing = True
        self._title.setText("Changes")
        view = self._pages.turn_to("comparison", build)
        view.set_text("Comparing…")
        self._comparer = self._comparer or Worker(self)
        self._comparer.run(make, show)

    def room_for_extras(self) -> int:
        words = self._title.sizeHint().width() + self._outcome.sizeHint().width() + self._time.least_width()
        return self.width() - words - M - 4 * S  # the margins and the gaps

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.heading_changed.emit()

    def focus_back(self) -> None:
        self._back.setFocus()

    def cancel(self) -> None:
        if self.call:
            self.call.cancel()

    def prepare(self) -> None:
        """Build the result view ahead of the first call."""
        if self._shown_result is None and self.call is None and not self._comparing:
            self._shown_result = sample = {"content": [{"type": "text", "text": " "}]}
            content = self._content()
            content.show_result(sample)
            content.grab()  # loads its fonts and styles
            self._render()

    def _reveal(self) -> None:
        self._revealed = self.call
        self._render()

    def _changed(self) -> None:
        if self.call and self.call.outcome is not Outcome.RUNNING:  # progress shows at the next tick
            self._render()

    def _render(self) -> None:
        call = self.call
        running = call is not None and call.outcome is Outcome.RUNNING
        self._ticker.start() if running else self._ticker.stop()
        self._title.setText("Result")
        self._cancel.setVisible(running)
        self._progress.setVisible(running)
        if call is None:
            self._outcome.set("")
            self._time.set("")
            self.heading_changed.emit()
            self._problem.hide()
            self._say("", "No result yet", f"Press {self._verb} or {keys('Ctrl+Return')}.")
            return
        self._outcome.set(call.outcome.value, OUTCOME_LOOKS[call.outcome][1])
        took = duration(time.time() - call.started if running else call.seconds)
        self._time.set(took, "" if running else moment(call.started))
        self.heading_changed.emit()
        masked = None if call is self._revealed else call.masked_result
        reveal = [("Show it", self._reveal)] if masked else []
        if call.warnings:
            self._problem.say("warning", "\n".join(call.warnings[:6]), *reveal)
        elif reveal:
            self._problem.say("muted", "A secret is masked.", *reveal)
        else:
            self._problem.hide()
        if running:
            self._progress.setRange(0, 0 if call.fraction is None else 1000)
            self._progress.setValue(round((call.fraction or 0) * 1000))
            self._say("clock", "Waiting for the server", one_line(call.status))
        elif call.result is None:
            explained = call.error is not None and call.error is self._explained
            self._pages.turn_to("failure", Failure).show_call(call, explained=explained)
        else:
            content = self._content()
            if (result := masked or call.result) is not self._shown_result:
                self._shown_result = result
                content.show_result(result, call.offer.name)
            content.set_links_readable(self._links_readable)

    def _say(self, glyph: str, title: str, text: str) -> None:
        self._pages.turn_to("words", EmptyState).set(glyph, title, text)

    def _content(self) -> ContentView:
        def build() -> ContentView:
            view = ContentView()
            view.resource_requested.connect(self.resource_requested)
            return view

        return self._pages.turn_to("content", build)
