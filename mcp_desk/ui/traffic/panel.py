"""The traffic panel: a bar to filter and clear, the timeline, and beside it the chosen exchange."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from mcp_desk.base.errors import FileError, UsageError
from mcp_desk.base.wording import count
from mcp_desk.traffic import filters
from mcp_desk.traffic.reader import Entry
from mcp_desk.traffic.retention import UNDO_SECONDS
from mcp_desk.traffic.store import TrafficStore
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.bridge import watch
from mcp_desk.ui.kit.controls import Do, ElidedLabel, action, icon_button, label, search_field, tabs, tip
from mcp_desk.ui.kit.layout import column, frame, hairline, row, splitter
from mcp_desk.ui.kit.notices import Banner, EmptyState
from mcp_desk.ui.kit.theme import XS, M, S
from mcp_desk.ui.traffic.cells import PADDING
from mcp_desk.ui.traffic.feed import Feed, News
from mcp_desk.ui.traffic.model import TrafficModel
from mcp_desk.ui.traffic.table import TrafficTable

if TYPE_CHECKING:
    from mcp_desk.ui.traffic.detail import Detail

_KINDS = {"All": "", "Messages": "kind:message", "Stderr": "kind:stderr"}
_COMPLAIN_AFTER_MS = 700


class TrafficPanel(QWidget):
    def __init__(self, store: TrafficStore) -> None:
        super().__init__()
        self._store = store
        self._server: str | None = None
        self._typed = filters.Filter()
        self._ticket = 0
        self._clearing = 0
        self._call_actions: Callable[[Entry], Sequence[tuple[str, Do]]] = lambda entry: ()
        self._detail: Detail | None = None
        self._banner: Banner | None = None
        self._feed = feed = Feed(store)
        self._rows = TrafficModel(feed.fetch, self)
        self._table = TrafficTable(self._rows)
        self._empty = EmptyState()
        self._stack = QStackedWidget()
        self._page = frame(row(self._table, margins=(M - PADDING, 0, 0, 0)))
        self._stack.addWidget(self._page)
        self._stack.addWidget(self._empty)
        self._split = splitter("traffic-detail", (self._stack, 1))
        self._problem = label(tone="error", font="small", wrap=True)
        self._problem.setAccessibleName("Filter problem")
        self._problem.setContentsMargins(M, XS, M, XS)
        self._problem.hide()
        self._column = column(self._bar(), hairline(), self._problem, (self._split, 1), on=self, spacing=0)
        # Half a term is no mistake yet, so a problem is told only once the typing pauses.
        self._complaint = QTimer(self, singleShot=True, interval=_COMPLAIN_AFTER_MS)
        self._complaint.timeout.connect(self._complain)
        self._undo_time = QTimer(self, singleShot=True, interval=UNDO_SECONDS * 1000)
        self._undo_time.timeout.connect(self._confirm_clear)
        self._table.chosen.connect(self._show_chosen)
        action(self._table, "Open", self._run_first_action, "Return", local=True)
        action(self, "Filter traffic", self._filter.setFocus, "Ctrl+F", local=True)
        self._close = action(self._split, "Close message", self._close_detail, "Escape", local=True)
        watch(feed.news, self, self._take)
        watch(store.recorder.failure_changed, self, self._show_recording_failure)
        self.destroyed.connect(lambda: feed.stop())
        self._refilter()

    def show_server(self, name: str | None) -> None:
        """Show one server's traffic, or with None that of all."""
        if name != self._server:
            self._server = name
            self._filter.clear()
            self._table.show_servers(name is None)
            self._refilter()

    def set_call_actions(self, build: Callable[[Entry], Sequence[tuple[str, Do]]]) -> None:
        """What can be done with an entry of the live store. Enter on its row does the first."""
        self._call_actions = build

    def set_filter(self, text: str) -> None:
        self._kinds.setCurrentIndex(0)
        self._filter.setText(text)

    def _run_first_action(self) -> None:
        if (entry := self._table.chosen_entry()) and (actions := self._call_actions(entry)):
            actions[0][1]()

    def showEvent(self, event: QShowEvent) -> None:
        self._feed.set_showing(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self._feed.set_showing(False)

    def _bar(self) -> QWidget:
        self._kinds = tabs("Kind of traffic", *_KINDS)
        self._kinds.currentChanged.connect(self._refilter)
        self._count = ElidedLabel(tone="muted", font="small")
        self._count.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._filter = search_field("Filter traffic", "Text, tool:echo, status:error, slower:500ms")
        self._filter.setToolTip(tip("\n".join(f"{example} – {meaning}" for example, meaning in filters.HELP)))
        self._filter.setMaximumWidth(360)
        self._filter.textChanged.connect(self._filter_typed)
        self._filter.returnPressed.connect(self._complain)
        self._clear_button = icon_button("trash", "Clear traffic", self._clear)
        field = row(self._filter, margins=(0, 3))
        parts = label("Traffic", font="strong"), self._kinds, (self._count, 1), (field, 3), self._clear_button
        return frame(row(*parts, margins=(M, 0, S, 0)), "panel")

    def _filter_typed(self) -> None:
        try:
            typed = filters.parse(self._filter.text())
        except UsageError as error:
            self._problem.setText(error.message)
            self._complaint.start()
            return
        self._problem.clear()
        self._complain()
        if typed != self._typed:
            self._typed = typed
            self._refilter()

    def _complain(self) -> None:
        self._problem.setVisible(bool(self._problem.text()))
        theme.set_role(self._filter, "invalid" if self._problem.text() else "")

    def _refilter(self) -> None:
        kind = filters.parse(list(_KINDS.values())[self._kinds.currentIndex()])
        self._ticket = self._feed.choose(filters.all_of(filters.of_server(self._server), kind, self._typed))

    def _take(self, news: News) -> None:
        if news.ticket != self._ticket:
            return
        if news.failure:
            self._show_failure(news.failure)
            return
        if step := news.step:
            self._table.apply(step)
            rows = len(self._rows.ids)
            self._count.setText(count(rows, "entry", "entries") + "…" * step.more if rows else "")
            if not rows:
                self._explain_emptiness(searching=step.more)
            self._stack.setCurrentWidget(self._page if rows else self._empty)
            self._clear_button.setEnabled(rows > 0)
        self._rows.take(news.rows)
        self._show_chosen()

    def _explain_emptiness(self, *, searching: bool) -> None:
        if searching:
            title, text = "Searching…", ""
        elif self._typed != filters.Filter():
            title, text = "Nothing matches", "Try fewer words, or clear the filter."
        elif self._kinds.tabText(self._kinds.currentIndex()) == "Stderr":
            title, text = "Nothing on stderr", "What a server prints there appears here."
        else:
            title, text = "No traffic yet", "Start a server, and its requests, replies and stderr appear here."
        self._empty.set("traffic", title, text)

    def _show_failure(self, error: FileError) -> None:
        self._close_detail()
        self._count.clear()
        self._clear_button.setEnabled(False)
        self._empty.set("warning", "The traffic log cannot be read", error.message)
        self._stack.setCurrentWidget(self._empty)
        if self._banner and not self._clearing:
            self._banner.hide()  # it would say the same

    def _show_chosen(self) -> None:
        if entry := self._table.chosen_entry():
            if not self._detail:
                from mcp_desk.ui.traffic.detail import Detail  # with the viewer, too slow for the first paint

                self._detail = Detail(self._store.path, self._close_detail)
                self._split.addWidget(self._detail)
                self._split.setStretchFactor(1, 1)
                self._split.setSizes([self.width() * 6 // 10, self.width() * 4 // 10])
            self._detail.show_entry(entry)
            self._detail.show()
        elif self._detail and self._table.chosen_number() is None:
            self._detail.hide()
        self._close.setEnabled(self._table.chosen_number() is not None)

    def _close_detail(self) -> None:
        if self._detail and self._detail.isAncestorOf(self.focusWidget()):
            self._table.setFocus()
        self._table.clearSelection()

    def _notice(self) -> Banner:
        if not self._banner:
            self._banner = Banner("Traffic notice")
            self._column.insertWidget(2, self._banner)
        return self._banner

    def _show_recording_failure(self) -> None:
        if failure := self._store.recorder.failure:
            self._notice().say("warning", f"Traffic is not being recorded. {failure.message}")
        elif self._banner:
            self._banner.hide()

    def _clear(self) -> None:
        self._confirm_clear()
        self._clearing = self._store.clear(self._server)
        whose = "every server" if self._server is None else self._server
        self._notice().say("muted", f"Cleared all traffic of {whose}.", ("Undo", self._undo_clear))
        self._undo_time.start()

    def _undo_clear(self) -> None:
        self._store.undo_clear(self._clearing)
        self._clearing = 0

    def _confirm_clear(self) -> None:
        if self._clearing:
            self._store.confirm_clear(self._clearing)
            self._clearing = 0
            self._show_recording_failure()
