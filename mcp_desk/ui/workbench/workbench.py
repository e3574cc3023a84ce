"""List, form and result, for one server's tools, resources or prompts."""

import asyncio
import hashlib
import time
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QWidget

from mcp_desk.base.errors import DeskError
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.tasks import spawn
from mcp_desk.client.calls import Call
from mcp_desk.client.connection import Connection, State
from mcp_desk.client.offers import Listing, Offer, Shelf
from mcp_desk.desk import Desk
from mcp_desk.ui.kit.bridge import attempt, watch
from mcp_desk.ui.kit.controls import Do, submit_action
from mcp_desk.ui.kit.focus import holds_focus
from mcp_desk.ui.kit.layout import column, splitter
from mcp_desk.ui.kit.layout_memory import LayoutMemory
from mcp_desk.ui.kit.notices import EmptyState
from mcp_desk.ui.kit.pages import Pages
from mcp_desk.ui.process.meter import Meter
from mcp_desk.ui.workbench.offer_list import OfferList
from mcp_desk.ui.workbench.replays import Replays
from mcp_desk.ui.workbench.request_pane import RequestPane
from mcp_desk.ui.workbench.results import Results
from mcp_desk.ui.workbench.subscription import Subscription
from mcp_desk.ui.workbench.words import WORDS
lazy from mcp_desk.client.history import PastCall
lazy from mcp_desk.doctor.finding import Finding
lazy from mcp_desk.forms.validate import warm_up
lazy from mcp_desk.suites.keeping import Keeper
lazy from mcp_desk.ui.process.starting import SlowStart
lazy from mcp_desk.ui.replay.recorded import RecordedCall
lazy from mcp_desk.ui.toolbox.bar import ToolboxBar

_QUICK_START = 0.8
"""Seconds. Following a server's stderr is only worth its cost for a start that takes longer."""


class Workbench(QWidget):
    test_saved = Signal()

    _connection: Connection
    _offer: Offer
    _review: Do
    toolbox: ToolboxBar | None = None

    def __init__(self, desk: Desk, shelf: Shelf, memory: LayoutMemory, meter: Meter, *, start: Do, stop: Do) -> None:
        super().__init__()
        self._desk, self._shelf, self._memory, self._meter = desk, shelf, memory, meter
        self._start, self._stop = start, stop
        self._words = WORDS[shelf]
        self._listing: Listing | None = None
        self._command = ""
        self._from_traffic: dict[str, Offer] = {}
        """For each server, the last that was opened from the traffic or from a test."""
        self._unlisted: Offer | None = None
        """That of this server, unless it lists its own."""
        self._listed = False
        """Whether the server lists the chosen one."""
        self._errors: dict[str, str] = {}
        self._list = OfferList(shelf)
        self._request = RequestPane(self._words.verb, desk.dirs.system)
        self._result = Results(desk, self._words)
        self._replays = Replays(desk, shelf, self._request, self._result, start)
        self._subscription = Subscription(self._result.read_again) if shelf == "resources" else None
        if self._subscription:
            self._request.extras.insertWidget(0, self._subscription)
            self._subscription.failed.connect(self._subscription_failed)
            self._result.moved.connect(self._show_subscription)
        self._panes = splitter(shelf, (self._list, 220), (self._request, 390), (self._result, 420), fixed_first=True)
        self._pages = Pages()
        self._pages.turn_to("panes", lambda: self._panes)
        column(self._pages, on=self)
        memory.arrange(self)
        self._list.chosen.connect(self._show_offer)
        self._list.entered.connect(self._request.focus_form)
        self._list.refresh_asked.connect(self._refresh)
        self._request.sent.connect(self._result.send)
        self._result.rerun.connect(partial(self._reuse, use=self._run_again))
        self._result.copied.connect(partial(self._reuse, use=self._request.copy_as_command))
        self._result.edited.connect(partial(self._reuse, use=None))
        self._result.replay_asked.connect(self._replays.replay)
        self._result.test_asked.connect(lambda call: attempt(self._save_test(call), self._request.banner.fail))
        watch(desk.renamed, self, self._rename_server)
        submit_action(self._request, self._words.verb, self._request.send)
        self._warming = QTimer(self, singleShot=True)
        self._warming.timeout.connect(self._warm_up)
        self._slow = QTimer(self, singleShot=True, interval=250)
        self._slow.timeout.connect(lambda: self.show_connection(self._connection, self._command))

    def show_connection(self, connection: Connection, command: str) -> None:
        if getattr(self, "_connection", connection).server.name != connection.server.name:
            self._list.clear_filter()
            self._listing = self._replays.due = None
        self._connection, self._command = connection, command
        self._slow.stop()
        self._replays.follow(connection, command)
        before, listing = self._listing, connection.catalog.listing(self._shelf)
        unlisted = self._from_traffic.get(connection.server.name)
        if unlisted and any((offer.kind, offer.key) == (unlisted.kind, unlisted.key) for offer in listing.offers):
            unlisted = None
        offers = (*listing.offers, unlisted) if unlisted else listing.offers
        if not offers:
            self._explain(listing, command)
            return
        had_focus = self._pages.showing != "panes" and holds_focus(self)
        self._pages.turn_to("panes", lambda: self._panes)
        self.setFocusProxy(self._list)
        if had_focus:
            self._list.setFocus()
        self._list.refresh.setEnabled(connection.state is State.RUNNING)
        if listing is not self._listing or unlisted is not self._unlisted:
            self._listing, self._unlisted = listing, unlisted
            self._list.show_listing(listing, unlisted)
        self._list.mark_hidden(connection.server.options.hidden_tools)
        was_listed = self._listed
        self._show_offer(self._to_show(offers, before))
        if before and was_listed and self._offer not in offers and (gone := self._gone()):
            self._request.banner.say("muted", gone)
        if listing.live:
            self._warming.start(150 + len(offers) // 8)  # once a long list has been stored
        self._replays.send_due()

    def open_recorded(self, call: RecordedCall, *, replay: bool) -> None:
        """Its arguments go in the form and its result beside them. Only a replay starts or sends anything."""
        self._open(call.offer)
        self._result.show_recorded(call)
        if self._replays.fill(call) and not call.masked and (gone := self._gone()):
            self._request.banner.say("warning", gone)
        if replay and not call.masked:
            self._replays.replay(call)

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._replays.leave()

    def show_errors(self, errors: Sequence[Finding], review: Do) -> None:
        """Check's, each with the tools that it is about."""
        self._errors = {tool: finding.problem for finding in reversed(errors) for tool in finding.tools}
        self._review = review
        self._list.mark_faulty(self._errors)
        if self._listing:
            self._show_error()

    def choose(self, offer: Offer) -> None:
        self._list.clear_filter()
        self._show_offer(offer)
        self._request.focus_form()

    def open_call(self, tool: str, arguments: JsonObject | None) -> None:
        """Fill a tool's form, whether or not the server has listed it yet. With None it keeps what was typed."""
        self._open(Offer("tool", {"name": tool, "inputSchema": {"type": "object"}}))
        self._request.focus_form() if arguments is None else self._request.fill(arguments, masked=False)

    def _open(self, offer: Offer) -> None:
        self._replays.due = None
        self._from_traffic[self._connection.server.name] = offer
        self._memory.keep(self._place(), _digest(offer))
        self._list.clear_filter()
        self.show_connection(self._connection, self._command)

    def _to_show(self, offers: Sequence[Offer], before: Listing | None) -> Offer:
        """One that leaves the list stays in the form: a key meant for it must not call another, and it may return."""
        wanted = self._memory.recall(self._place())
        if found := next((offer for offer in offers if not wanted or _digest(offer) == wanted), None):
            return found
        if before is None or (self._listed and not before.live):
            return offers[0]
        known = {offer.key for offer in before.offers}
        renamed = (offer for offer in offers if self.toolbox and offer.key not in known)
        return next(renamed, self._offer)

    def _gone(self) -> str:
        """A resource may well be unlisted, as when a template stands for it."""
        listing = self._connection.catalog.listing(self._shelf)
        if self._listed or self._offer.kind == "resource" or not listing.live:
            return ""
        return f"The server no longer lists this {self._words.noun}. {listing.problem}".strip()

    def _doubt(self) -> tuple[str, str]:
        """What to ask before sending one that the server has not listed."""
        if self._listed:
            return "", ""
        unknown = "It is not known yet whether this tool can destroy data." if self._offer.kind == "tool" else ""
        if warning := self._replays.first_start():
            return f"{unknown} {warning}".strip(), self._command
        return self._gone() or unknown, ""

    def _place(self) -> str:
        return f"{self._shelf}/{self._connection.server.name}"

    def _show_offer(self, offer: Offer) -> None:
        self._offer, self._listed = offer, offer in self._connection.catalog.listing(self._shelf).offers
        self._memory.keep(self._place(), _digest(offer))
        self._list.mark(offer)
        self._request.show_offer(self._connection, offer, self._doubt())
        self._request.about.show_source(self.toolbox.source_of(offer) if self.toolbox else None)
        self._result.show_offer(self._connection, offer)
        self._show_error()
        self._show_subscription()

    def _show_error(self) -> None:
        self._request.about.show_error(self._errors.get(self._offer.key, ""), lambda: self._review())

    def _show_subscription(self) -> None:
        if self._subscription:
            read = self._result.runs.last
            uri = self._offer.key if self._offer.kind == "resource" else read.uri if read else ""
            self._subscription.show_resource(self._connection, uri)

    def _subscription_failed(self, error: DeskError) -> None:
        self._show_subscription()
        self._request.banner.fail(error)

    def _refresh(self) -> None:
        self._connection.catalog.refresh(self._shelf)

    def _rename_server(self, old: str, new: str) -> None:
        self._memory.keep(f"{self._shelf}/{new}", self._memory.recall(f"{self._shelf}/{old}"))
        if offer := self._from_traffic.pop(old, None):
            self._from_traffic[new] = offer
        self._request.rename_server(old, new)
        self._result.rename_server(old, new)

    def _reuse(self, call: Call, use: Callable[[JsonObject], None] | None) -> None:
        """Hand a run's arguments to `use`. They go to the form if there is none, or if a secret must be typed."""
        masked = isinstance(call, PastCall) and call.masked
        if isinstance(call, PastCall) and not call.has_arguments:
            self._request.banner.say("warning", "This run's arguments were too large for the history to keep.")
        elif use and not masked:
            use(call.arguments)
        else:
            self._request.fill(call.arguments, masked=masked)

    async def _save_test(self, call: Call) -> None:
        connection, suites = self._connection, self._desk.suites
        await asyncio.wrap_future(suites.in_turn(partial(Keeper(suites, connection, self._desk.dirs).save, call)))
        if connection is self._connection and self.isVisible():
            self.test_saved.emit()

    def _run_again(self, arguments: JsonObject) -> None:
        self._request.confirmed(partial(self._result.send, arguments))

    def _warm_up(self) -> None:
        """Do in a quiet moment what would slow the first call."""
        self._result.prepare()
        spawn(asyncio.to_thread(warm_up), "Loading the validator")

    def _explain(self, listing: Listing, command: str) -> None:
        state, name, shelf = self._connection.state, self._connection.server.name, self._shelf
        remote = self._connection.server.remote
        if holds_focus(self):
            self._pages.setFocus()  # or it would jump from the button that goes to some other control
        self.setFocusProxy(self._pages)
        if state is State.STARTING and time.time() - self._meter.began(self._connection) > _QUICK_START:
            slow = self._pages.turn_to("starting", lambda: SlowStart(self._desk.traffic, self._stop))
            slow.follow(self._connection.server, self._meter.began(self._connection))
            return
        empty = self._pages.turn_to("empty", EmptyState)
        if state is State.STARTING:
            empty.set("clock", f"{'Connecting to' if remote else 'Starting'} {name}…", "", ("Cancel start", self._stop))
            self._slow.start()
        elif state is State.STOPPING:
            empty.set("clock", f"{'Disconnecting from' if remote else 'Stopping'} {name}…")
        elif state is State.RECONNECTING:
            empty.set("clock", f"Reconnecting to {name}…", "", ("Try now", self._start))
        elif state is not State.RUNNING and remote:
            about = f"Connect to see its {shelf}. Its address is:\n{command[:600]}"
            empty.set("server", f"{name} is not connected", about, ("Connect to server", self._start))
        elif state is not State.RUNNING:
            about = f"Start it to see its {shelf}. This will run:\n{command[:600]}"
            empty.set("server", f"{name} is not running", about, ("Start server", self._start))
        elif not listing.live:
            empty.set("clock", f"Asking for its {shelf}…")
        elif self.toolbox:
            self.toolbox.explain(empty, shelf, listing.problem)
        elif listing.problem:
            empty.set("error", f"Its {shelf} could not be listed", listing.problem, ("Try again", self._refresh))
        else:
            empty.set(self._words.glyph, f"No {shelf}", f"{name} does not offer any.", ("Refresh", self._refresh))


def _digest(offer: Offer) -> str:
    """What is stored of the chosen one. A resource's address can hold a password."""
    return hashlib.sha256(offer.key.encode(errors="surrogatepass")).hexdigest()[:20]
