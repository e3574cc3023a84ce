"""The heading over a form: the name, what it declares about itself, and its description."""

from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from mcp_desk.base.wording import one_line, printable
from mcp_desk.client.offers import Offer
from mcp_desk.ui.kit.controls import Badge, Do, ElidedLabel, button, icon_button, label, tip
from mcp_desk.ui.kit.layout import column, row, scrolled
from mcp_desk.ui.kit.theme import XS, M, S, Tone

_TRAITS: dict[str, Tone] = {"read-only": "ok", "destructive": "error", "idempotent": "muted"}
_FOLDED_LINES, _OPEN_LINES = 2, 11
_LONGEST = 20_000


class Source(NamedTuple):
    """The file in which a toolbox's tool, resource or prompt is written."""

    name: str
    file: Path
    edit: Do
    show_folder: Do


class _SourceLine(QWidget):
    source: Source

    def __init__(self) -> None:
        super().__init__()
        self.name = ElidedLabel(tone="muted", font="mono")
        self.name.setAccessibleName("Source file")
        edit = button("Open in editor", lambda: self.source.edit(), "link")
        folder = icon_button("folder", "Show folder", lambda: self.source.show_folder())
        row((self.name, 1), edit, folder, on=self, spacing=0)


class About(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._name = ElidedLabel(font="strong")
        self._badges = {trait: Badge(trait, tone) for trait, tone in _TRAITS.items()}
        self._text = label("", "muted", wrap=True)
        self._text.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._area = scrolled(self._text)
        self._more = button("More", self._toggle, "link")
        self._description, self._open = "", False
        heading = row(self._name, *self._badges.values(), None, self._more, spacing=6)
        heading.addStrut(self._more.sizeHint().height())
        self._column = column(heading, self._area, on=self, margins=(M, S + 2, S, XS), spacing=0)
        self._source: _SourceLine | None = None

    def show_source(self, source: Source | None) -> None:
        if source and not self._source:
            self._source = _SourceLine()
            self._column.addWidget(self._source)
        if self._source:
            self._source.setVisible(source is not None)
            if source:
                self._source.source = source
                self._source.name.setText(one_line(source.name))
                self._source.name.setToolTip(tip(str(source.file)))

    def show_offer(self, offer: Offer) -> None:
        self._name.setText(one_line(offer.name))
        self._name.setToolTip(tip(offer.title or offer.name))
        for trait, badge in self._badges.items():
            badge.setVisible(trait in offer.traits)
        address = [offer.key, offer.field("mimeType")] if offer.kind in ("resource", "template") else []
        lines = [offer.description.strip() or offer.title, "  ·  ".join(str(part) for part in address if part)]
        self._description, self._open = printable("\n".join(filter(None, lines))[:_LONGEST]), False
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._fit()

    def _toggle(self) -> None:
        self._open = not self._open
        self._fit()

    def _fit(self) -> None:
        """Folded, the description takes two lines at most, so that the form keeps the room."""
        self._text.setText(self._description if self._open else self._description[:400])
        width, line = self.width() - M - S, self._text.fontMetrics().lineSpacing()
        needed = self._text.heightForWidth(width) if self._description else 0
        folded = line * _FOLDED_LINES + 1
        self._area.setFixedHeight(min(needed, line * _OPEN_LINES if self._open else folded))
        policy = Qt.ScrollBarPolicy.ScrollBarAsNeeded if self._open else Qt.ScrollBarPolicy.ScrollBarAlwaysOff
        self._area.setVerticalScrollBarPolicy(policy)
        self._area.verticalScrollBar().setValue(0)
        self._more.setText("Less" if self._open else "More")
        self._more.setVisible(self._open or needed > folded + 2)
