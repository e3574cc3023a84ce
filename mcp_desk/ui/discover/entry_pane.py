"""The chosen entry: what the registry says about it, and below that the form that adds it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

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
        self._shown: tuple[Entry, Registry] | None = None
        self._servers: list[Server] | None = None
        self._details = Details(open_server, update)
        self._form = ProposalForm(desk)
        self._form.added.connect(self._tell)
        self._below = Pages()
        column(self._details, hairline(), (self._below, 1), on=self, spacing=0)

    def show_entry(self, entry: Entry, servers: Sequence[Server], registry: Registry) -> None:
        """Showing the same again keeps what has been typed."""
        if (entry, registry) != self._shown:
            same_form = self._shown and (self._shown[0].text, self._shown[1]) == (entry.text, registry)
            self._shown, self._servers = (entry, registry), None
            self._details.show_entry(entry)
            if not same_form:
                self._propose(entry, registry)
        if list(servers) != self._servers:
            self._servers = list(servers)
            self._details.show_added(servers, registry)

    def take_focus(self) -> None:
        if self._below.showing == "form":
            move_focus(self._form, forward=True)

    def _propose(self, entry: Entry, registry: Registry) -> None:
        try:
            proposal = proposal_for(entry, registry.address, self._dirs)
        except DeskError as error:
            self._below.turn_to("refusal", EmptyState).set("warning", "No way to run it", error.message)
        else:
            first, *others = (replace(way, description="") for way in (proposal, *proposal.ways))  # it is above
            self._below.turn_to("form", lambda: self._form).show_proposals([replace(first, ways=tuple(others))])

    def _tell(self, outcome: tuple[list[Server], bool]) -> None:
        self._shown = None  # or the secrets that were typed would wait in the form
        self._form.show_proposals([])
        self._added(*outcome)
