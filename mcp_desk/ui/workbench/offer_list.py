"""A server's tools, resources or prompts, with a filter."""

from collections.abc import Iterable
from dataclasses import replace
from typing import cast

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QWidget

from mcp_desk.client.offers import Listing, Offer, Shelf
from mcp_desk.ui.kit.controls import action, icon_button, label, search_field, tip
from mcp_desk.ui.kit.layout import column, row
from mcp_desk.ui.kit.rows import Row, RowList
from mcp_desk.ui.kit.search import matching
from mcp_desk.ui.kit.theme import XS, L, S


class OfferList(QWidget):
    chosen = Signal(object)
    entered = Signal()
    refresh_asked = Signal()

    def __init__(self, shelf: Shelf) -> None:
        super().__init__()
        self.setMinimumWidth(150)
        self._listing = Listing()
        self._words: list[tuple[str, str]] = []
        # Thousands of them would hold up the list's first paint, so they wait for a moment or for the first key.
        self._indexing = QTimer(self, singleShot=True, interval=400)
        self._indexing.timeout.connect(self._index)
        self._current: Offer | None = None
        self._hidden: frozenset[str] = frozenset()
        self._faulty: frozenset[str] = frozenset()
        self._unlisted: Offer | None = None
        self._filter = search_field(f"Filter {shelf}")
        self._rows: RowList[Offer] = RowList(shelf.capitalize(), self._describe)
        self._rows.steer_from(self._filter)
        self._note = label("", "muted", "small", wrap=True)
        self._note.setContentsMargins(L - 2, XS, S, XS)
        self.refresh = icon_button("restart", f"Refresh {shelf}", self.refresh_asked.emit)
        self.refresh.setToolTip(tip(f"Refresh {shelf} (F5)"))
        action(self, "Refresh", self.refresh.click, "F5")
        bar = row((self._filter, 1), self.refresh, margins=(S, S, XS, XS), spacing=2)
        column(bar, self._note, (self._rows, 1), on=self, spacing=0)
        self.setFocusProxy(self._filter)
        self._filter.installEventFilter(self)
        self._filter.textChanged.connect(self._narrow)
        self._filter.returnPressed.connect(self._enter)
        self._rows.entered.connect(self.entered)
        self._rows.chosen.connect(self.chosen)

    def show_listing(self, listing: Listing, unlisted: Offer | None) -> None:
        """`unlisted` is one more, which is known only from the traffic or from a test."""
        self._listing = listing = replace(listing, offers=(*listing.offers, unlisted)) if unlisted else listing
        self._unlisted = unlisted
        self._words = []
        self._indexing.start()
        self._narrow()

    def mark(self, offer: Offer) -> None:
        self._current = offer
        self._rows.select(lambda each: each is offer)

    def mark_hidden(self, names: Iterable[str]) -> None:
        if (hidden := frozenset(names)) != self._hidden:
            self._hidden = hidden
            self._rows.repaint_rows()

    def mark_faulty(self, names: Iterable[str]) -> None:
        self._faulty = frozenset(names)
        self._rows.repaint_rows()

    def clear_filter(self) -> None:
        self._filter.clear()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The filter has the focus after Add and start. A pasted snippet passes it by, for the window to import."""
        if event.type() == QEvent.Type.KeyPress and cast(QKeyEvent, event).matches(QKeySequence.StandardKey.Paste):
            text = QGuiApplication.clipboard().text().lstrip("\ufeff").strip()
            if "\n" in text or text.startswith("{"):
                event.ignore()
                return True
        return False

    def _describe(self, offer: Offer) -> Row:
        summary = offer.summary
        if offer.kind == "tool" and offer.key in self._hidden:  # a note this long would leave no room for the name
            return Row(
                offer.name, f"hidden from hosts  ·  {summary}" if summary else "hidden from hosts", glyph="eye-off"
            )
        if offer is self._unlisted:
            known = self._listing.live and not self._listing.problem
            return Row(offer.name, "Not in the server's list" if known else "Not listed yet")
        if offer.flaw:
            return Row(offer.name, summary, "flawed", "warning")
        if offer.key in self._faulty:
            return Row(offer.name, summary, "error", "error")
        return Row(offer.name, summary, "template" if offer.kind == "template" else "")

    def _index(self) -> None:
        self._words = self._words or [
            (offer.name.casefold(), f"{offer.title} {offer.summary}".casefold()) for offer in self._listing.offers
        ]

    def _narrow(self) -> None:
        if self._filter.text():
            self._index()
        shown = matching(self._filter.text(), self._listing.offers, self._words)
        self._rows.set_items(shown, lambda offer: offer is self._current)
        self._note.setText(self._listing.problem if shown else "Nothing matches.")
        self._note.setVisible(bool(self._note.text()))

    def _enter(self) -> None:
        if self._rows.items:
            if self._rows.current() is None:
                self._rows.selectRow(0)
            self.entered.emit()
