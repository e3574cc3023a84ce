"""List, form and result, for one server's tools, resources or prompts."""

import asyncio

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.tasks import spawn
from mcp_desk.client.calls import Call, start_call
from mcp_desk.client.connection import Connection, State
from mcp_desk.client.offers import Listing, Offer, Shelf
from mcp_desk.desk import Desk
from mcp_desk.ui.kit.controls import Do, submit_action
from mcp_desk.ui.kit.layout import column, splitter
from mcp_desk.ui.kit.notices import EmptyState
from mcp_desk.ui.kit.pages import Pages
from mcp_desk.ui.layout_memory import LayoutMemory
from mcp_desk.ui.workbench.offer_list import OfferList
from mcp_desk.ui.workbench.request_pane import RequestPane
from mcp_desk.ui.workbench.result_pane import ResultPane
from mcp_desk.ui.workbench.words import WORDS


class Workbench(QWidget):
    _connection: Connection
    _offer: Offer

    def __init__(self, desk: Desk, shelf: Shelf, memory: LayoutMemory, start: Do) -> None:
        super().__init__()
        self._desk, self._shelf, self._memory, self._start = desk, shelf, memory, start
        self._words = WORDS[shelf]
        self._listing: Listing | None = None
        self._last_calls: dict[tuple[str, str], Call] = {}
        self._list = OfferList(shelf)
        self._request = RequestPane(self._words.verb)
        self._result = ResultPane(self._words.verb)
        self._panes = splitter(shelf, (self._list, 220), (self._request, 390), (self._result, 420), fixed_first=True)
        self._pages = Pages()
        self._pages.turn_to("panes", lambda: self._panes)
        column(self._pages, on=self)
        memory.arrange(self)
        self._list.chosen.connect(self._show_offer)
        self._list.entered.connect(self._request.focus_form)
        self._request.sent.connect(self._call)
        submit_action(self._request, self._words.verb, self._request.send)
        self._warming = QTimer(self, singleShot=True, interval=150)
        self._warming.timeout.connect(self._warm_up)

    def show_connection(self, connection: Connection, command: str) -> None:
        if getattr(self, "_connection", connection).server.name != connection.server.name:
            self._list.clear_filter()
        self._connection = connection
        listing = connection.catalog.listing(self._shelf)
        if not listing.offers:
            self._explain(listing, command)
            return
        had_focus = self._pages.showing == "empty" and self.isAncestorOf(self.window().focusWidget() or self.window())
        self._pages.turn_to("panes", lambda: self._panes)
        self.setFocusProxy(self._list)
        if had_focus:
            self._list.setFocus()
        if listing is not self._listing:
            self._listing = listing
            self._list.show_listing(listing)
        wanted = self._memory.recall(self._place())
        self._show_offer(next((offer for offer in listing.offers if offer.key == wanted), listing.offers[0]))
        if listing.live:
            self._warming.start()

    def choose(self, offer: Offer) -> None:
        self._list.clear_filter()
        self._show_offer(offer)
        self._request.focus_form()

    def _place(self) -> str:
        return f"{self._shelf}/{self._connection.server.name}"

    def _show_offer(self, offer: Offer) -> None:
        self._offer = offer
        self._memory.keep(self._place(), offer.key)
        self._list.mark(offer)
        self._request.show_offer(self._connection, offer)
        self._result.links_readable = self._connection.catalog.can("resources")
        self._result.show_call(self._last_calls.get((self._connection.server.name, offer.key)))

    def _call(self, arguments: JsonObject) -> None:
        call = start_call(self._connection, self._offer, arguments)
        self._last_calls[call.server, self._offer.key] = call
        self._result.show_call(call, just_sent=True)

    def _warm_up(self) -> None:
        """Do in a quiet moment what would slow the first call."""
        from mcp_desk.forms.validate import warm_up

        self._result.prepare()
        spawn(asyncio.to_thread(warm_up), "Loading the validator")

    def _explain(self, listing: Listing, command: str) -> None:
        state, name, shelf = self._connection.state, self._connection.server.name, self._shelf
        empty = self._pages.turn_to("empty", EmptyState)
        self.setFocusProxy(empty)
        if state is State.STARTING:
            empty.set("clock", f"Starting {name}…", "A first start may have to download it. Its output shows below.")
        elif state is not State.RUNNING:
            about = f"Start it to see its {shelf}. This will run:\n{command[:600]}"
            empty.set("server", f"{name} is not running", about, ("Start server", self._start))
        elif not listing.live:
            empty.set("clock", f"Asking for its {shelf}…")
        elif listing.problem:
            again = ("Try again", lambda: self._connection.catalog.refresh(shelf))
            empty.set("error", f"Its {shelf} could not be listed", listing.problem, again)
        else:
            empty.set(self._words.glyph, f"No {shelf}", f"{name} does not offer any.")
