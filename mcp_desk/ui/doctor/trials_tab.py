"""Every registered server in each of its hosts, with how its test ended, and the chosen one's test beside them."""

from collections.abc import Sequence
from functools import partial

from mcp_desk.ui.doctor.checkup import Registered
from mcp_desk.ui.doctor.entries import host_of
from mcp_desk.ui.doctor.trial_pane import TrialPane
from mcp_desk.ui.doctor.trials import LOOKS, Trials
from mcp_desk.ui.kit.controls import Do, label, search_field
from mcp_desk.ui.kit.layout import column, frame, row, splitter
from mcp_desk.ui.kit.notices import EmptyState
from mcp_desk.ui.kit.pages import Pages
from mcp_desk.ui.kit.rows import Row, RowList
from mcp_desk.ui.kit.search import matching
from mcp_desk.ui.kit.theme import XS, L, S


class TrialsTab(Pages):
    def __init__(self, trials: Trials, pane: TrialPane, open_hosts: Do) -> None:
        super().__init__()
        self._trials, self._pane = trials, pane
        self._entries: Sequence[Registered] = ()
        self._wanted: Registered | None = None
        self.filter = search_field("Filter servers", "Server or host")
        self.list: RowList[Registered] = RowList("Servers in hosts", self._describe)
        self.list.steer_from(self.filter)
        self._nothing = label("Nothing matches.", "muted")
        self._nothing.setContentsMargins(L, 0, L, 0)
        to_hosts = ("Open Hosts", open_hosts)
        self._empty = partial(
            EmptyState, "hosts", "No server is in a host yet", "Register one, then test it here.", to_hosts
        )
        listed = frame(column(row(self.filter, margins=(S, S, S, XS)), self._nothing, self.list, spacing=XS))
        listed.setMinimumWidth(200)
        split = splitter("trials", (listed, 320), (frame(row(pane)), 570))
        self.turn_to("entries", lambda: split)
        self.setFocusProxy(self.list)
        self.filter.textChanged.connect(self._list)
        self.filter.returnPressed.connect(self._test_chosen)
        self.list.entered.connect(self._test_chosen)
        self.list.chosen.connect(self._chosen)
        trials.changed.connect(self._update)

    def show_entries(self, entries: Sequence[Registered]) -> None:
        if entries != self._entries:
            self._entries = entries
            self._list()
        self.turn_to("entries" if entries else "empty", self._empty)
        self._update()

    def choose(self, entry: Registered) -> None:
        """It may not be listed until Doctor has looked again."""
        self._wanted = entry
        self.filter.clear()
        self._list()

    def _list(self) -> None:
        words = [(name.casefold(), host_of(place).casefold()) for place, name in self._entries]
        shown = matching(self.filter.text(), self._entries, words)
        wanted = self._wanted if self._wanted in shown else next(iter(shown), None)
        self.list.set_items(shown, lambda entry: entry == wanted)
        self._nothing.setVisible(not shown)
        self._update()

    def _chosen(self, entry: Registered) -> None:
        self._wanted = entry
        self._update()

    def _update(self) -> None:
        self.list.repaint_rows()
        if entry := self.list.current():
            self._pane.show_entry(entry)
        self._pane.setVisible(entry is not None)

    def _test_chosen(self) -> None:
        if (entry := self.list.current()) and not self._trials.of(entry).busy:
            self._wanted = entry
            self._trials.run([entry])

    def _describe(self, entry: Registered) -> Row:
        (place, name), standing = entry, self._trials.of(entry)
        glyph, tone = LOOKS[standing.state]
        about = " · ".join(filter(None, (host_of(place), standing.summary)))
        return Row(name, about, "" if standing.state == "Not tested" else standing.state, tone, glyph, tone)
