"""Keeps the check of the server on the page up to date, off the window's thread."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from mcp_desk.base.errors import DeskError
from mcp_desk.base.exact_json import Json
from mcp_desk.client.connection import Connection
from mcp_desk.client.offers import Listing
from mcp_desk.desk import Desk
from mcp_desk.doctor.finding import Finding
from mcp_desk.servers.server import Server
from mcp_desk.ui.kit.bridge import attempt
from mcp_desk.ui.kit.worker import Pause, Worker
lazy from mcp_desk.check.cost import of_tools
lazy from mcp_desk.check.definitions import Change
lazy from mcp_desk.check.report import check
lazy from mcp_desk.hosts.table import Host


@dataclass(frozen=True, eq=False)
class Report:
    server: Server
    listing: Listing
    tools: Sequence[Json] = field(repr=False)
    """Masked."""
    costs: dict[str, int]
    """Tokens by tool, the costliest first."""
    findings: Sequence[Finding] = ()
    changes: "Sequence[Change]" = ()
    since: float | None = None
    not_compared: DeskError | None = None
    """Why there are no changes."""

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]


class Checker(QObject):
    changed = Signal()

    def __init__(self, desk: Desk, connection: Connection, parent: QObject) -> None:
        super().__init__(parent)
        self._desk = desk
        self._worker = Worker(self)
        self._turn = threading.Lock()
        """A check cannot be interrupted, so those that were overtaken while they waited are never begun."""
        self.connection = connection
        self._asked: object = None
        self.report: Report | None = None
        """Of this server. While `busy`, it may be of an earlier list."""

    @property
    def busy(self) -> bool:
        return self._worker.busy

    def follow(self, connection: Connection) -> None:
        """Forget what was found about another server."""
        if connection is not self.connection:
            self._worker.cancel()
            self.connection, self._asked, self.report = connection, None, None
            self.changed.emit()

    def refresh(self, *, force: bool = False) -> None:
        """Check, unless nothing that a check goes by has changed. That leaves out the traffic, hence `force`."""
        server, listing = self.connection.server, self.connection.catalog.listing("tools")
        hosts = self._desk.hosts.registered_in(server.name)
        asked = (replace(server, options=replace(server.options, hidden_tools=())), listing, hosts)
        if asked == self._asked and not force:
            return
        self._asked = asked
        if listing.offers or listing.live:
            self._worker.run(partial(self._check, server, listing, hosts), self._done)
        else:
            self._worker.cancel()
            self.report = None
        self.changed.emit()

    def accept(self, report: Report, failed: Callable[[DeskError], object]) -> None:
        """The definitions that the user was shown, even if the server has listed others since."""

        def keep() -> None:
            with self._turn:
                self._desk.definitions.accept(report.server, report.tools)

        async def accept() -> None:
            await asyncio.to_thread(keep)
            if self.report is report:
                self.report = replace(report, changes=())
            self.refresh(force=True)

        attempt(accept(), failed)

    def _check(self, server: Server, listing: Listing, hosts: Sequence[Host], pause: Pause) -> Report:
        with self._turn:
            pause()
            tools = listing.masked()
            # A tool is hidden by its true name, which a mask could alter.
            costs = of_tools([offer.sent for offer in listing.offers])
            ranked = dict(sorted(costs.items(), key=lambda each: -each[1]))
            found = check(server, tools, self._desk.traffic, hosts, listing.problem)
            report = Report(server, listing, tools, ranked, found)
            pause()
            if listing.problem:  # the tools that are missing would count as removed
                return replace(report, not_compared=DeskError(f"The list is incomplete. {listing.problem}"))
            try:
                if listing.live:
                    self._desk.definitions.meet(server, tools)
                changes = self._desk.definitions.changes(server, tools)
                return replace(report, changes=changes, since=self._desk.definitions.since(server))
            except DeskError as error:
                return replace(report, not_compared=error)

    def _done(self, report: Report) -> None:
        self.report = report
        self.changed.emit()
