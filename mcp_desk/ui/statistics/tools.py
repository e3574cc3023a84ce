"""The Tool statistics tab: a period and a host, each tool's figures, and the chosen tool's plot."""

import time
from collections.abc import Callable
from functools import partial
from typing import cast

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QMenu, QWidget

from mcp_desk.base.errors import FileError
from mcp_desk.base.wording import count, one_line
from mcp_desk.traffic.filters import term
from mcp_desk.traffic.statistics import Figures, Statistics, Summary, ToolKey
from mcp_desk.traffic.store import TrafficStore
from mcp_desk.ui.kit.controls import ElidedLabel, button, label
from mcp_desk.ui.kit.layout import column, frame, hairline, row, splitter
from mcp_desk.ui.kit.notices import EmptyState
from mcp_desk.ui.kit.pages import Pages
from mcp_desk.ui.kit.theme import XS, L, M, S
from mcp_desk.ui.kit.worker import Pause, Worker
from mcp_desk.ui.statistics.plot import LatencyPlot
from mcp_desk.ui.statistics.table import COLUMNS, ToolTable

_PERIODS = {"All time": 0, "Last 15 minutes": 900, "Last hour": 3600, "Last 24 hours": 86_400, "Last 7 days": 604_800}
_EVERY_MS = 1000


class ToolStatistics(QWidget):
    def __init__(self, store: TrafficStore, show_messages: Callable[[str], object]) -> None:
        """`show_messages` is given a traffic filter."""
        super().__init__()
        self._statistics, self._show_messages = Statistics(store.path), show_messages
        self._worker = Worker(self)
        self._summary: Summary | FileError | None = None
        self._asked_for: ToolKey | None = None
        self._table, self._plot = ToolTable(), LatencyPlot()
        self._table.chosen.connect(self._chosen)
        self._table.entered.connect(self._go_to_messages)
        above = frame(row(self._table, margins=(M - 2, 0)))
        self._panes = splitter("statistics", (above, 290), (self._plot_pane(), 310), vertical=True)
        self._pages = Pages()
        self._pages.turn_to("panes", lambda: self._panes)
        self._say("clock", "Counting calls…")
        column(self._bar(), hairline(), (self._pages, 1), on=self, spacing=0)
        self._timer = QTimer(self, interval=_EVERY_MS)
        self._timer.timeout.connect(lambda: None if self._worker.busy else self._count())

    def showEvent(self, event: QShowEvent) -> None:
        self._timer.start()
        self._count()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()
        self._worker.cancel()

    def _bar(self) -> QWidget:
        self._period, self._host = QComboBox(), QComboBox()
        self._period.addItems(list(_PERIODS))
        self._host.addItem("All hosts")
        for name, box in (("Period", self._period), ("Host", self._host)):
            box.setAccessibleName(name)
            box.setMinimumWidth(140)
            box.setMaximumWidth(220)
            box.currentIndexChanged.connect(self._rechosen)
        self._totals = ElidedLabel(tone="muted", font="small")
        self._totals.setAccessibleName("Totals")
        sort = button("Sort by", lambda: None, "link")  # the keyboard cannot reach a table's headings
        menu = QMenu(sort)
        for at, name in enumerate(COLUMNS):
            menu.addAction(name, partial(self._table.sort_by, at))
        sort.setMenu(menu)
        return frame(row(self._period, self._host, (self._totals, 1), sort, margins=(L, XS, S, XS)), "panel")

    def _plot_pane(self) -> QWidget:
        self._name, self._about = ElidedLabel(font="strong"), ElidedLabel(tone="muted", font="small")
        self._name.setAccessibleName("Plotted tool")
        self._about.setAccessibleName("Plotted calls")
        self._errors = button("Show errors", partial(self._go_to_messages, "status:error"), "link")
        key = [label("●", "accent", "small"), label("OK ", "muted", "small")]
        key += [label("×", "error", "strong"), label("Error ", "muted", "small")]
        links = row(self._errors, button("Show messages", self._go_to_messages, "link"), spacing=0)
        self._name.setMaximumWidth(260)
        heading = row(self._name, (self._about, 1), row(*key, spacing=XS), links, margins=(L, S, S, 0))
        return frame(column(heading, (self._plot, 1), spacing=0))

    def _rechosen(self) -> None:
        self._summary = None
        self._totals.setText("Counting calls…")
        self._count()

    def _chosen(self) -> None:
        if self._table.current() not in (None, self._asked_for):
            self._count()

    def _count(self) -> None:
        seconds = _PERIODS[self._period.currentText()]
        since, host = time.time() - seconds if seconds else 0, self._host.currentData()
        self._asked_for = chosen = cast(ToolKey | None, self._table.current())

        def work(pause: Pause) -> Summary | FileError:
            try:
                return self._statistics.summary(since, host, chosen, pause)
            except FileError as error:
                return error

        self._worker.run(work, self._take)

    def _take(self, summary: Summary | FileError) -> None:
        if summary == self._summary:
            return
        self._summary = summary
        self._totals.clear()
        if isinstance(summary, FileError):
            self._say("warning", "The traffic log cannot be read", summary.message)
            return
        for host in summary.hosts:
            if self._host.findData(host) < 0:
                self._host.addItem(one_line(host, 40), host)
        self._table.show_tools(summary.tools)
        if tool := summary.chosen:
            calls, errors = sum(each.calls for each in summary.tools), sum(each.errors for each in summary.tools)
            self._totals.setText(
                f"{count(calls, 'call')} of {count(len(summary.tools), 'tool')}  ·  {count(errors, 'error')}"
            )
            if self._table.current() is None:
                self._table.choose(tool)
            self._describe(tool, len(summary.points))
            self._plot.plot(tool, summary.points)
            self._pages.turn_to("panes", lambda: self._panes)
        elif self._period.currentIndex() or self._host.currentIndex():
            self._say("search", "No tool calls match", "Try a longer period, or all hosts.")
        else:
            self._say("pulse", "No tool calls yet", "Calls from MCP Desk and from watched hosts are counted here.")

    def _describe(self, tool: Figures, drawn: int) -> None:
        self._name.setText(one_line(tool.tool, 60))
        parts = [f"latency of {count(tool.answered, 'call')}"]
        parts += [f"a sample of {drawn:,} drawn"] if drawn < tool.answered else []
        parts += [f"{tool.calls - tool.answered:,} unanswered"] if tool.answered < tool.calls else []
        self._about.setText("  ·  ".join((*parts, one_line(tool.server, 40))))
        self._errors.setEnabled(tool.errors > 0)

    def _say(self, glyph: str, title: str, text: str = "") -> None:
        self._pages.turn_to("words", EmptyState).set(glyph, title, text)

    def _go_to_messages(self, *more: str) -> None:
        if chosen := cast(ToolKey | None, self._table.current()):
            terms = {"server": chosen[0], "tool": chosen[1], "host": self._host.currentData()}
            self._show_messages(" ".join((*(term(key, name) for key, name in terms.items() if name), *more)))
