"""What tools cost in a model's context, and hiding the costly ones from hosts."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QWidget

from mcp_desk.base.errors import DeskError
from mcp_desk.base.wording import count, one_line
from mcp_desk.check.cost import ServerCost
from mcp_desk.desk import Desk
from mcp_desk.hosts.cell import Cell
from mcp_desk.servers.server import Server
from mcp_desk.ui.check.bars import Bar, BarList
from mcp_desk.ui.check.checker import Report
from mcp_desk.ui.check.host_costs import HostCosts
from mcp_desk.ui.kit.controls import ElidedLabel, action, button, label, search_field
from mcp_desk.ui.kit.layout import column, frame, hairline, row, splitter
from mcp_desk.ui.kit.notices import Banner, EmptyState
from mcp_desk.ui.kit.search import matching
from mcp_desk.ui.kit.theme import L, M, S
from mcp_desk.ui.watch.choices import WatchChoices
from mcp_desk.ui.watch.hiding import reach, toggle_hidden


class CostView(QWidget):
    _server: Server

    def __init__(self, desk: Desk, choices: WatchChoices, open_tool: Callable[[str], object]) -> None:
        super().__init__()
        self._desk, self._choices = desk, choices
        self._costs: dict[str, int] = {}
        self._hidden: set[str] = set()
        self._cells: list[Cell] = []
        self._total = ElidedLabel(font="title")
        self._total.setAccessibleName("Total cost")
        self._saving = label("", "muted", "small", wrap=True)
        self._saving.setAccessibleName("Saving")
        self._filter = search_field("Filter the costs", "Filter")
        self._filter.setFixedWidth(150)
        self._list: BarList[str] = BarList("Cost of tools", self._bar)
        self._no_match = EmptyState("search", "No tool matches")
        self._problem = Banner("Hiding problem")
        self._hide = button("Hide from hosts", self._toggle, glyph="eye-off")
        self._show = button("Show to hosts", self._toggle, glyph="eye")
        self._effect = ElidedLabel(tone="muted")
        self._effect.setAccessibleName("Effect of hiding")
        self._reach = Banner("Reach of hiding")
        self._said: object = None
        self._hosts = HostCosts(desk)
        head = column(row((self._total, 1), self._filter), self._saving, spacing=2, margins=(L - 2, S, M, S))
        foot = row(self._hide, self._show, (self._effect, 1), margins=(M, S))
        middle = ((self._list, 1), (self._no_match, 1), self._problem, self._reach)
        tools = frame(column(head, *middle, hairline(), foot, spacing=0))
        column(splitter("cost", (tools, 520), (self._hosts, 370)), on=self)
        self.setFocusProxy(self._list)
        self._list.steer_from(self._filter)
        self._list.chosen.connect(self._show_choice)
        self._list.entered.connect(lambda name: open_tool(name))
        self._list.glyph_clicked.connect(self._toggle)
        self._filter.textChanged.connect(self._narrow)
        self._filter.returnPressed.connect(self._list.setFocus)
        action(self._list, "Hide or show the tool", self._toggle, "Space", local=True)

    def show_report(self, report: Report, server: Server) -> None:
        """`server` has today's hidden tools, which do not call for another report."""
        if getattr(self, "_server", server).name != server.name:
            self._filter.clear()
            self._problem.hide()
        self._server, self._hidden = server, set(server.options.hidden_tools)
        self._cells = [cell for cell in self._desk.hosts.cells(server) if cell.entry and cell.state != "invalid"]
        if report.costs is not self._costs:
            self._costs = report.costs
            self._narrow()
        self._show_totals()

    def _narrow(self) -> None:
        every, chosen = list(self._costs), self._list.current()
        names = matching(self._filter.text(), every, [(name.casefold(), "") for name in every])
        names = sorted(names, key=self._costs.__getitem__, reverse=True)
        self._list.set_items(names, lambda name: name == chosen)
        if self._list.current() is None:
            self._list.select(lambda _: True)
        self._list.setVisible(bool(names))
        self._no_match.setVisible(not names)
        self._show_choice()

    def _bar(self, name: str) -> Bar:
        tokens, hidden = self._costs.get(name, 0), name in self._hidden
        length = tokens / max(next(iter(self._costs.values()), 1), 1)
        return Bar(name, f"{tokens:,}", length, glyph="eye-off" if hidden else "eye", note="Hidden" if hidden else "")

    def _show_totals(self) -> None:
        hidden, total = [self._costs[name] for name in self._hidden if name in self._costs], sum(self._costs.values())
        self._total.setText(f"About {count(total, 'token')} for {count(len(self._costs), 'tool')}")
        saving = f"Hiding {count(len(hidden), 'tool')} saves {sum(hidden):,}, and leaves {total - sum(hidden):,}."
        self._saving.setText(saving if hidden else "An estimate of the context taken before anything is asked.")
        whole = ServerCost(self._server.name, total, len(self._costs))
        less = replace(whole, tokens=total - sum(hidden), tools=whole.tools - len(hidden))
        here = {cell.place.host.id: less if cell.watched else whole for cell in self._cells if cell.state != "differs"}
        self._hosts.show_server(self._server.name, here)
        self._list.repaint_rows()
        self._show_choice()
        self._show_reach(len(hidden))

    def _show_reach(self, hiding: int) -> None:
        places, words = [cell.place for cell in self._cells if not cell.watched], reach(self._cells)
        if (state := (self._server.name, hiding, words)) == self._said:
            return
        self._said, names = state, [self._server.name]
        if not hiding:
            self._reach.hide()
        elif places:
            self._reach.say("warning", words, ("Watch there", lambda: self._choices.watch(names, places)))
        else:
            self._reach.say("ok" if self._cells else "muted", words)

    def _show_choice(self) -> None:
        name = self._list.current()
        hidden = name in self._hidden
        wanted, other = (self._show, self._hide) if hidden else (self._hide, self._show)
        wanted.setEnabled(name is not None)
        wanted.show()
        if other.hasFocus():
            wanted.setFocus()
        other.hide()
        if name is None:
            self._effect.clear()
            return
        share = self._costs[name] / max(sum(self._costs.values()), 1)
        part = f"{share:.0%}" if share >= 0.01 else "under 1%"
        tokens = count(self._costs[name], "token")
        self._effect.setText(f"{'Adds' if hidden else 'Saves'} about {tokens} ({part})  ·  {one_line(name)}")

    def _toggle(self) -> None:
        if (name := self._list.current()) is None:
            return
        try:
            self._hidden = set(toggle_hidden(self._desk, self._server, name))
        except DeskError as error:
            self._problem.fail(error)
            return
        self._problem.hide()
        self._show_totals()
