"""A server's stderr as a console. It comes from the traffic store, so earlier runs are there too."""

import re
import time
from typing import NamedTuple

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from mcp_desk.base.events import Event
from mcp_desk.base.wording import count
from mcp_desk.traffic import filters
from mcp_desk.traffic.preview import as_text
from mcp_desk.traffic.reader import Entry
from mcp_desk.traffic.store import TrafficStore
from mcp_desk.ui.kit.bridge import watch
from mcp_desk.ui.kit.controls import ElidedLabel, button, label, search_field
from mcp_desk.ui.kit.layout import column, frame, hairline, row
from mcp_desk.ui.kit.theme import M, S
from mcp_desk.ui.process.coloured_view import ColouredView
from mcp_desk.ui.process.colours import Line, coloured, in_one_colour
from mcp_desk.ui.traffic.feed import Feed, News

KEPT = 5000
_AT_ONCE = 1000


class _Page(NamedTuple):
    ticket: int
    lines: list[Line]
    missing: list[int]
    """The ids of older lines that are yet to be read."""
    problem: str = ""


class _Tail:
    """The newest lines. It works in the feed's thread, so that a flood costs the window only what it shows."""

    def __init__(self) -> None:
        self.turned: Event[_Page] = Event()
        self._ids: list[int] = []
        self._lines: dict[int, Line] = {}

    def take(self, news: News) -> None:
        if step := news.step:
            if step.afresh:
                self._ids, self._lines = [], {}
            ids = [*step.older[-KEPT:], *self._ids, *step.newer[-KEPT:]][-KEPT:]
            self._ids = [each for each in ids if each >= step.floor]
        known = self._lines | {row.entry.id: _line(row.entry) for row in news.rows}
        self._lines = {each: known[each] for each in self._ids if each in known}
        missing = [each for each in self._ids if each not in known]
        unbroken = [line for each, line in self._lines.items() if not missing or each > missing[-1]]
        self.turned.emit(_Page(news.ticket, unbroken, missing, news.failure.message if news.failure else ""))


def _line(entry: Entry) -> Line:
    line = coloured(as_text(entry.head) + ("…" if entry.size > len(entry.head) else ""))
    if entry.kind == "stderr":
        return line
    clock = time.strftime("%H:%M:%S", time.localtime(entry.time))
    return in_one_colour(f"— {clock}  {line.text}", "error" if entry.status == "error" else "muted")


class StderrFeed(QWidget):
    """Follows one server's stderr while it shows, and hands it to `_show` at most ten times a second."""

    def __init__(self, store: TrafficStore) -> None:
        super().__init__()
        self._feed = feed = Feed(store)
        self._page = _Page(0, [], [])
        self._pace = QTimer(self, singleShot=True, interval=100)
        self._pace.timeout.connect(self._show)
        tail = _Tail()
        feed.news.listen(tail.take)
        watch(tail.turned, self, self._take)
        self.destroyed.connect(lambda: feed.stop())

    def showEvent(self, event: QShowEvent) -> None:
        self._feed.set_showing(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self._feed.set_showing(False)

    def _choose(self, server: str, chosen: filters.Filter) -> None:
        self._page = _Page(self._feed.choose(filters.all_of(filters.of_server(server), chosen)), [], [])

    def _take(self, page: _Page) -> None:
        if page.ticket == self._page.ticket:
            self._page = page
            if not self._pace.isActive():
                self._pace.start()

    def _show(self) -> None:
        raise NotImplementedError


class StderrConsole(StderrFeed):
    def __init__(self, store: TrafficStore) -> None:
        super().__init__(store)
        self._server = ""
        self._view = ColouredView("Stderr")
        self._search = search_field("Search stderr")
        self._search.setMaxLength(200)
        self._search.textChanged.connect(self._refilter)
        self._count = ElidedLabel(tone="muted", font="small")
        self._count.setAccessibleName("Stderr lines")
        self._newest = button("Show newest", self._follow, "link")
        self._newest.hide()
        bar = row(label("Stderr", font="strong"), (self._count, 1), self._newest, self._search, margins=(M, 3, S, 3))
        column(frame(bar, "panel"), hairline(), (self._view, 1), on=self, spacing=0)
        self._view.verticalScrollBar().valueChanged.connect(lambda: self._newest.isHidden() or self._pace.start())
        self._shown: list[Line] = []
        self.setFocusProxy(self._search)

    def show_server(self, name: str) -> None:
        if name != self._server:
            self._server = name
            self._search.clear()
            self._refilter()

    def _refilter(self) -> None:
        words = ('"' + re.sub(r'["\\]', r"\\\g<0>", word) + '"' for word in self._search.text().split())
        self._choose(self._server, filters.parse(f"kind:stderr kind:event {' '.join(words)}"))
        self._shown = []
        self._view.show_lines([])

    def _show(self) -> None:
        """The text stands still while the user reads further up, or selects."""
        if self._view.at_end and not self._view.selected_text():
            self._follow()
        else:
            self._newest.setVisible(self._page.lines != self._shown)

    def _follow(self) -> None:
        page, searching = self._page, bool(self._search.text().strip())
        if self._newest.hasFocus():
            self._view.setFocus()
        self._newest.hide()
        self._shown = page.lines
        nothing = "No line matches." if searching else "Nothing yet. What the server writes to stderr shows here."
        self._view.show_lines(page.lines, page.problem or nothing)
        self._view.scroll_to_end()
        number = len(page.lines) + len(page.missing)
        self._count.setText(f"{'The last ' if number == KEPT else ''}{count(number, 'line')}" if number else "")
        if page.missing:
            self._feed.fetch(page.missing[-_AT_ONCE:])
