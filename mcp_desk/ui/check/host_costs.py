"""What each host's servers cost in a model's context, with the server on the page picked out."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from mcp_desk.base.errors import DeskError
from mcp_desk.check.cost import HostCost, ServerCost, of_hosts
from mcp_desk.desk import Desk
from mcp_desk.ui.check.bars import Bar, BarList
from mcp_desk.ui.kit.bridge import watch
from mcp_desk.ui.kit.controls import label
from mcp_desk.ui.kit.layout import column
from mcp_desk.ui.kit.notices import EmptyState
from mcp_desk.ui.kit.pages import Pages
from mcp_desk.ui.kit.theme import XS, L, M, S, Tone
from mcp_desk.ui.kit.worker import Worker


class HostCosts(QWidget):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk, self._worker = desk, Worker(self)
        self._found: Sequence[HostCost] | DeskError | None = None
        self._name = ""
        self._here: dict[str, ServerCost] = {}
        self._list: BarList[Bar] = BarList("Cost in hosts", lambda bar: bar)
        self._pages = Pages()
        about = label("Tokens for all of a host’s servers, as each last listed its tools.", "muted", "small", wrap=True)
        head = column(label("In each host", font="title"), about, spacing=2, margins=(L - 2, M, M, S))
        column(head, (self._pages, 1), on=self, spacing=0, margins=(0, 0, 0, XS))
        watch(desk.hosts.changed, self, self._read)

    def show_server(self, name: str, here: dict[str, ServerCost]) -> None:
        """`here` is its cost by host, which is newer than the list that is remembered for it."""
        other, self._name, self._here = name != self._name, name, here
        if other:
            self._read()
        self._show()

    def showEvent(self, event: QShowEvent) -> None:
        self._read()

    def _read(self) -> None:
        def read(_: object) -> Sequence[HostCost] | DeskError:
            try:
                return of_hosts(self._desk.hosts, self._desk.library)
            except DeskError as error:
                return error

        if self.isVisible():
            self._worker.run(read, self._done)

    def _done(self, found: Sequence[HostCost] | DeskError) -> None:
        self._found = found
        self._show()

    def _show(self) -> None:
        if self._found and not isinstance(self._found, DeskError):
            if (bars := self._bars(self._found)) != self._list.items:
                self._list.set_items(bars)
            self._pages.turn_to("bars", lambda: self._list)
            return
        empty = self._pages.turn_to("empty", EmptyState)
        if self._found is None:
            empty.set("clock", "Adding up…")
        elif isinstance(self._found, DeskError):
            empty.set("error", "The hosts could not be added up", self._found.message, ("Try again", self._read))
        else:
            empty.set("hosts", "No host has a server yet", "Register this one to see its share of a host’s context.")

    def _bars(self, found: Sequence[HostCost]) -> list[Bar]:
        hosts = []
        for cost in found:
            own = self._here.get(cost.host.id)
            servers = (own if own and each.name == own.name else each for each in cost.servers)
            hosts.append(replace(cost, servers=tuple(sorted(servers, key=lambda each: -(each.tokens or 0)))))
        most = max(max(each.tokens or 0 for cost in hosts for each in cost.servers), 1)
        bars = []
        for cost in sorted(hosts, key=lambda cost: (cost.host.id not in self._here, -cost.tokens)):
            total = f"{cost.tokens:,}{'+' if cost.unknown else ''}" if cost.tokens or not cost.unknown else ""
            bars.append(Bar(cost.host.name, total, None))
            for each in cost.servers:
                if each.tokens is None:
                    bars.append(Bar(each.name, "", 0, note="Not listed yet"))
                else:
                    tone: Tone = "accent" if each.name == self._name else "muted"
                    bars.append(Bar(each.name, f"{each.tokens:,}", each.tokens / most, tone))
        return bars
