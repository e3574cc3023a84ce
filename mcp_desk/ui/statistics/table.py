"""The figures of each tool, sorted by any column."""

from collections.abc import Callable, Sequence

from PySide6.QtGui import QResizeEvent

from mcp_desk.base.wording import duration, one_line
from mcp_desk.traffic.statistics import Figures
from mcp_desk.ui.kit.records import Record, RecordTable
from mcp_desk.ui.process.figures import NONE, percent
from mcp_desk.ui.workbench.words import moment

COLUMNS: dict[str, Callable[[Figures], str | float]] = {
    "Tool": lambda each: each.tool.casefold(),
    "Server": lambda each: each.server.casefold(),
    "Calls": lambda each: each.calls,
    "Errors": lambda each: each.errors,
    "p50": lambda each: -1 if each.p50 is None else each.p50,
    "p95": lambda each: -1 if each.p95 is None else each.p95,
    "Last call": lambda each: each.last,
}
_SHARES = (0.26, 0.17, 0.09, 0.14, 0.1, 0.1)
_NAMES = 2
"""So many columns hold names, which sort from A. The others start with their largest."""


class ToolTable(RecordTable):
    def __init__(self) -> None:
        super().__init__("Tool statistics", list(COLUMNS), numbers=range(_NAMES, 6))
        self._tools: Sequence[Figures] = ()
        self._column, self._descending = _NAMES, True
        self.horizontalHeader().setSectionsClickable(True)
        self.horizontalHeader().sectionClicked.connect(self.sort_by)

    def show_tools(self, tools: Sequence[Figures]) -> None:
        self._tools = tools
        by_name = sorted(tools, key=lambda each: (each.tool, each.server))
        rows = sorted(by_name, key=list(COLUMNS.values())[self._column], reverse=self._descending)
        self.show_records([_record(each) for each in rows])
        arrow = "↓" if self._descending else "↑"
        self.set_headings([f"{name} {arrow}" if at == self._column else name for at, name in enumerate(COLUMNS)])

    def sort_by(self, column: int) -> None:
        """The same column again turns the order round."""
        self._descending = not self._descending if column == self._column else column >= _NAMES
        self._column = column
        self.show_tools(self._tools)

    def choose(self, tool: Figures) -> None:
        self.select((tool.server, tool.tool))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        for column, share in enumerate(_SHARES):
            self.setColumnWidth(column, int(self.width() * share))


def _record(each: Figures) -> Record:
    errors = f"{each.errors:,}  ({percent(100 * each.errors / each.calls)})" if each.errors else "0"
    latencies = (NONE if latency is None else duration(latency) for latency in (each.p50, each.p95))
    cells = one_line(each.tool), one_line(each.server), f"{each.calls:,}", errors, *latencies, moment(each.last)
    return Record((each.server, each.tool), cells, *(("warning", "error") if each.errors else ("tool", "faint")))
