"""The chosen entry: what the registry says about it, and below that the form that adds it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget

from mcp_desk.base.errors import DeskError
from mcp_desk.desk import Desk
from mcp_desk.registry.entry import Entry
from mcp_desk.registry.registry import Registry
from mcp_desk.registry.ways import proposal_for
from mcp_desk.servers.server import Server
from mcp_desk.ui.adding.proposal_form import ProposalForm
from mcp_desk.ui.discover.details import Details
from mcp_desk.ui.kit.focus import move_focus
from mcp_desk.ui.kit.layout import column, hairline
from mcp_desk.ui.kit.notices import EmptyState
from mcp_desk.ui.kit.pages import Pages


class EntryPane(QWidget):
    def __init__(
        self,
        desk: Desk,
        added: Callable[[Sequence[Server], bool], object],
        open_server: Callable[[str], object],
        update: Callable[[str], object],
    ) -> None:
        super().__init__()
        self._dirs, self._added = desk.dirs, added
        self._shown: tuple[Entry, list[Server], Registry] | None = None
        self._details = Details(open_server, update)
        self._form = ProposalForm(desk)
        self._form.added.connect(self._tell)
        self._below = Pages()
        column(self._details, hairline(), (self._below, 1), on=self, spacing=0)

    def show_entry(self, entry: Entry, servers: Sequence[Server], registry: Registry) -> None:
        """Showing the same again keeps what has been typed."""
        before, self._shown = self._shown, (entry, list(servers), registry)
        if before == self._shown:
            return
        self._details.show_entry(entry)
        self._details.show_added(servers, registry)
        if servers:
            text = "You can add it once more, with other answers or another way to run it."
            again = ("Add another", partial(self._add_another, entry, registry))
            self._below.turn_to("notice", EmptyState).set("check-circle", "You have it already", text, again)
        elif not before or (before[0].text, *before[1:]) != (entry.text, [], registry):
            self._propose(entry, registry)

    def take_focus(self) -> None:
        move_focus(self._form if self._below.showing == "form" else self, forward=True)

    def _add_another(self, entry: Entry, registry: Registry) -> None:
        self._propose(entry, registry)
        self.take_focus()

    def _propose(self, entry: Entry, registry: Registry) -> None:
        try:
            proposal = proposal_for(entry, registry.address, self._dirs)
        except DeskError as error:
            self._below.turn_to("notice", EmptyState).set("warning", "No way to run it", error.message)
        else:
            first, *others = (replace(way, description="") for way in (proposal, *proposal.ways))  # it is above
            self._below.turn_to("form", lambda: self._form).show_proposals([replace(first, ways=tuple(others))])

    def _tell(self, outcome: tuple[list[Server], bool]) -> None:
        self._shown = None  # or the secrets that were typed would wait in the form
        self._form.show_proposals([])
        self._added(*outcome)
