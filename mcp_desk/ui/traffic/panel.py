"""The traffic panel: a bar, the timeline and the chosen exchange."""

import asyncio
from collections.abc import Callable, Sequence
from functools import cached_property, partial

from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QMenu, QStackedWidget, QWidget

from mcp_desk.base.errors import FileError
from mcp_desk.base.wording import count, one_line
from mcp_desk.traffic import filters
from mcp_desk.traffic.reader import Entry
from mcp_desk.traffic.store import TrafficStore
from mcp_desk.ui.kit.bridge import attempt, watch
from mcp_desk.ui.kit.controls import Do, ElidedLabel, action, icon_button, label, tabs
from mcp_desk.ui.kit.focus import holds_focus
from mcp_desk.ui.kit.layout import column, frame, hairline, row, splitter
from mcp_desk.ui.kit.notices import Choice, EmptyState
from mcp_desk.ui.kit.theme import L, S
from mcp_desk.ui.traffic.cells import PADDING
from mcp_desk.ui.traffic.feed import Feed, News
from mcp_desk.ui.traffic.filter_box import FilterBox
from mcp_desk.ui.traffic.model import TrafficModel
from mcp_desk.ui.traffic.table import TrafficTable
lazy from mcp_desk.traffic.pins import set_pinned
lazy from mcp_desk.ui.traffic.detail import Detail
lazy from mcp_desk.ui.traffic.notice import LogNotice
lazy from mcp_desk.ui.traffic.transfers import Transfers

_TAB_INSET = S + 1
KINDS = {
    "All": "",
    "Messages": "kind:message",
    "Failures": "status:error status:no-reply status:malformed -method:server/discover",  # older servers all decline it
    "Stderr": "kind:stderr",
}
_NONE_OF_KIND = {
    "Failures": (
        "Nothing has failed",
        "Errors, calls without a reply and crashes appear here. For a host’s calls, press Watch on a server’s page.",
    ),
    "Stderr": ("Nothing on stderr", "What a server prints there appears here."),
}
_NO_TRAFFIC = "Start a server to see its messages, or press Watch on its page to see what a host sends it."


class TrafficPanel(QWidget):
    reading = Signal(bool)
    """An exchange has been opened beside the table, or closed."""

    def __init__(self, store: TrafficStore) -> None:
        super().__init__()
        self._store = store
        self._server: str | None = None
        self._ticket = 0
        self._call_actions: Callable[[Entry], Sequence[Choice]] = lambda entry: ()
        self._detail: Detail | None = None
        self._rows = TrafficModel(lambda ids: self._feed.fetch(ids), self)
        self._table = TrafficTable(self._rows)
        self._box = FilterBox(lambda: self._feed.path, self)
        self._empty = EmptyState()
        self._empty.setAccessibleName("No traffic")
        self._stack = QStackedWidget()
        self._page = frame(row(self._table, margins=(L - PADDING, 0, 0, 0)))
        self._stack.addWidget(self._page)
        self._stack.addWidget(self._empty)
        self.setFocusProxy(self._table)
        self._split = splitter("", (self._stack, 1))
        self._column = column(self._bar(), hairline(), self._box.problem, (self._split, 1), on=self, spacing=0)
        self._box.changed.connect(self._refilter)
        self._box.finished.connect(self._go_to_rows)
        self._table.chosen.connect(self._show_chosen)
        self._table.entered_row.connect(partial(self._act, 0))
        self._table.customContextMenuRequested.connect(self._show_menu)
        action(self, "Filter traffic", self._box.field.setFocus, "Ctrl+F", local=True)
        action(self._table, "Read the message", self._read_message, "Right", local=True)
        action(self._table, "Replay the call", partial(self._act, 1), "Shift+Return", local=True)
        action(self._table, "Pin", self._toggle_pin, "P", local=True)
        self._close = action(self._split, "Close message", self.close_message, "Escape", local=True)
        watch(store.recorder.failure_changed, self, lambda: self._notice.show_recording_failure())
        self._read_from(Feed(store))

    def show_server(self, name: str | None) -> None:
        """Show one server's traffic, or with None that of all."""
        if name != self._server:
            self._server = name
            self._box.field.clear()
            self._pause.setChecked(False)
            self._table.show_servers(name is None)
            self._refilter()

    def set_call_actions(self, build: Callable[[Entry], Sequence[tuple[str, Do]]]) -> None:
        """What can be done with an entry of the live store. Enter does the first, Shift+Enter the second."""
        self._call_actions = build

    def close_message(self) -> None:
        if self._detail and holds_focus(self._detail):
            self._table.setFocus()
        self._table.clearSelection()

    def showEvent(self, event: QShowEvent) -> None:
        self._feed.set_showing(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self._feed.set_showing(False)

    def _bar(self) -> QWidget:
        self._title = label("Traffic", font="strong")
        self._title.setContentsMargins(L - _TAB_INSET, 0, 0, 0)
        self._kinds = tabs("Kind of traffic", *KINDS)
        self._kinds.currentChanged.connect(self._refilter)
        self._count = ElidedLabel(tone="muted", font="small")
        self._count.setAccessibleName("Traffic count")
        self._count.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._follow = icon_button("tail", "Follow new traffic")
        self._pause = icon_button("pause", "Pause the view")
        for toggle in (self._follow, self._pause):
            toggle.setCheckable(True)
        self._follow.setChecked(True)
        self._follow.clicked.connect(self._table.follow)
        self._table.following_changed.connect(self._follow.setChecked)
        self._pause.toggled.connect(lambda paused: self._feed.set_paused(paused))
        self._clear_button = icon_button("trash", "Clear traffic", lambda: self._notice.clear_traffic(self._server))
        self._buttons = row(self._follow, self._pause, self._clear_button, spacing=2)
        field = row(self._box.field, margins=(0, 3))
        parts = self._title, self._kinds, (self._count, 2), (field, 3), self._buttons
        return frame(row(*parts, margins=(_TAB_INSET, 0, S, 0)), "panel")

    def _read_from(self, feed: Feed) -> None:
        self._feed = feed
        watch(feed.news, self, self._take)
        self.destroyed.connect(lambda: feed.stop())
        self._refilter()

    def _kind(self) -> str:
        return self._kinds.tabText(self._kinds.currentIndex())

    def _chosen(self) -> filters.Filter:
        kind = filters.parse(KINDS[self._kind()])
        return filters.all_of(filters.of_server(self._server), kind, self._box.typed)

    def _refilter(self) -> None:
        self._ticket = self._feed.choose(self._chosen())

    def _take(self, news: News) -> None:
        if news.ticket != self._ticket:
            return
        if news.failure:
            self._show_failure(news.failure)
            return
        if step := news.step:
            self._table.apply(step)
            rows = len(self._rows.ids)
            amount = count(rows, "entry", "entries") + "…" * (step.more and not step.unlisted) if rows else ""
            self._count.setText(" · ".join(filter(None, ("Paused" * self._pause.isChecked(), amount))))
            if not rows:
                self._explain_emptiness(searching=step.more)
            self._stack.setCurrentWidget(self._page if rows else self._empty)
            self._clear_button.setEnabled(rows > 0)
        self._table.take(news.rows)
        self._show_chosen()

    def _explain_emptiness(self, *, searching: bool) -> None:
        if searching:
            title, text = "Searching…", ""
        elif self._box.typed != filters.Filter():
            title, text = "Nothing matches", "Try fewer words, or clear the filter."
        elif self._kind() in _NONE_OF_KIND:
            title, text = _NONE_OF_KIND[self._kind()]
        elif self._feed.opened:
            title, text = "No traffic in this file", ""
        else:
            title, text = "No traffic yet", _NO_TRAFFIC
        self._empty.set("traffic", title, text)

    def _show_failure(self, error: FileError) -> None:
        self.close_message()
        self._count.clear()
        self._clear_button.setEnabled(False)
        self._empty.set("warning", "The traffic log cannot be read", error.message)
        self._stack.setCurrentWidget(self._empty)
        self._notice.withdraw()  # it would say the same

    def _show_chosen(self) -> None:
        if entry := self._table.chosen_entry():
            detail = self._detail or self._add_detail()
            if not detail.shows(self._feed.path, entry):
                detail.show_entry(self._feed.path, entry, self._actions(entry), can_pin=self._can_pin(entry))
            if detail.isHidden():
                detail.show()
                self.reading.emit(True)
                QTimer.singleShot(0, self, self._table.show_chosen)  # the detail may have taken its place
        elif self._detail and not self._detail.isHidden() and self._table.chosen_number() is None:
            self._detail.hide()
            self.reading.emit(False)
        self._close.setEnabled(self._table.chosen_number() is not None)

    def _add_detail(self) -> Detail:
        wide = self._server is None
        self._detail = Detail(wide=wide, pin=self._toggle_pin, close=self.close_message)
        self._detail.hide()
        self._split.setOrientation(Qt.Orientation.Vertical if wide else Qt.Orientation.Horizontal)
        self._split.addWidget(self._detail)
        self._split.setStretchFactor(1, 1)
        self._split.setSizes([5000, 5000] if wide else [6000, 4000])
        return self._detail

    def _actions(self, entry: Entry) -> Sequence[Choice]:
        return () if self._feed.opened else self._call_actions(entry)

    def _act(self, number: int) -> None:
        if (entry := self._table.chosen_entry()) and (actions := self._actions(entry)):
            actions[number][1]()

    def _go_to_rows(self) -> None:
        if self._table.isVisible():
            self._table.setFocus()

    def _read_message(self) -> None:
        if self._detail and self._detail.isVisible():
            self._detail.focus_message()

    def _can_pin(self, entry: Entry) -> bool:
        return bool(entry.run) and not self._feed.opened

    def _toggle_pin(self) -> None:
        if (entry := self._table.chosen_entry()) and self._can_pin(entry):
            pinning = asyncio.to_thread(set_pinned, self._store.path, entry.id, not entry.pinned)
            attempt(pinning, lambda error: self._notice.fail(error))

    def _show_menu(self, point: QPoint) -> None:
        groups: list[Sequence[Choice]] = []
        if entry := self._table.chosen_entry():
            pin = [("Unpin" if entry.pinned else "Pin", self._toggle_pin)] if self._can_pin(entry) else []
            keys = ("tool", "method", "server", "host") if self._server is None else ("tool", "method", "host")
            narrowings = [
                (f"Filter by {key} {one_line(value, 40)}", partial(self._box.add, filters.term(key, value)))
                for key in keys
                if (value := getattr(entry, key))
            ]
            groups = [[*self._actions(entry), *pin], narrowings]
        self._pop_up(self._table.viewport(), point, *groups, self._exports())

    def _pop_up(self, beside: QWidget, point: QPoint, *groups: Sequence[Choice]) -> None:
        menu = QMenu(self)
        menu.setAccessibleName("Traffic menu")
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for group in groups:
            menu.addSeparator()
            for text, do in group:
                action(menu, text, do)
        menu.popup(beside.mapToGlobal(point))

    def _exports(self) -> Sequence[Choice]:
        def export(ending: str) -> None:
            self._transfers.export(ending, self._feed.path, self._chosen(), self._feed.ceiling)

        return ("Export as JSON Lines…", partial(export, "jsonl")), ("Export as HAR…", partial(export, "har"))

    @cached_property
    def _transfers(self) -> Transfers:
        self._column.insertWidget(2, transfers := Transfers())
        return transfers

    @cached_property
    def _notice(self) -> LogNotice:
        self._column.insertWidget(2, notice := LogNotice(self._store))
        return notice
