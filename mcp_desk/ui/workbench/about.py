"""The heading over a form: the name, what it declares about itself, and its description."""

import re
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QFontMetrics, QResizeEvent, QTextLayout
from PySide6.QtWidgets import QWidget

from mcp_desk.base.wording import encodable, one_line, printable
from mcp_desk.client.offers import Offer
from mcp_desk.ui.forms.heading import bare_letters
from mcp_desk.ui.kit.controls import Badge, Do, ElidedLabel, action, button, icon_button, keys, label, tip
from mcp_desk.ui.kit.layout import column, frame, row, scrolled
from mcp_desk.ui.kit.notices import Glyph
from mcp_desk.ui.kit.theme import XS, M, S, Tone

_TRAITS: dict[str, Tone] = {"read-only": "ok", "destructive": "error", "idempotent": "muted"}
_OPEN_LINES = 11
_LONGEST = 20_000
_EDIT_KEYS = "F4"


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
        edit.setToolTip(tip(f"At its definition, or where its last call crashed ({keys(_EDIT_KEYS)})"))
        action(self, "Open in editor", edit.click, _EDIT_KEYS)
        folder = icon_button("folder", "Show folder", lambda: self.source.show_folder())
        row((self.name, 1), edit, folder, on=self, spacing=0)


class _ErrorLine(QWidget):
    def __init__(self, review: Do) -> None:
        super().__init__()
        self.problem = label(tone="error", font="small", wrap=True)
        self.problem.setAccessibleName("Check error")
        parts = (Glyph(16, "error", "error"), (self.problem, 1), button("Details", review, "link"))
        row(*parts, on=self, margins=(0, XS, 0, 0), spacing=6)


class About(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._title = ElidedLabel(font="strong")
        self._title.setAccessibleName("Heading")
        self._name = ElidedLabel(tone="muted", font="small")
        self._badges = {trait: Badge(trait, tone) for trait, tone in _TRAITS.items()}
        self._traits = frame(row(*self._badges.values(), spacing=XS))
        self._text = label("", "muted", wrap=True)
        self._text.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._area = scrolled(self._text)
        self._more = button("More", self._toggle, "link")
        self._description, self._open = "", False
        self._heading = row(self._title, self._traits, None, self._more, spacing=6)
        self._heading.addStrut(self._more.sizeHint().height())
        self._second = row(self._name, None, spacing=6)
        self._second_line = frame(column(self._second, margins=(0, 0, 0, XS)))
        parts = (self._heading, self._second_line, self._area)
        self._column = column(*parts, on=self, margins=(M, S + 3, S, XS), spacing=0)
        self._source: _SourceLine | None = None
        self._error: _ErrorLine | None = None

    def show_error(self, problem: str, review: Do) -> None:
        if problem and not self._error:
            self._error = _ErrorLine(review)
            self._column.insertWidget(3, self._error)
        if self._error:
            self._error.problem.setText(re.sub(r"“.*”|[\d,]+ tools", "this tool", problem, count=1))
            self._error.setVisible(bool(problem))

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
        title = offer.name if bare_letters(offer.title) in ("", bare_letters(offer.name)) else offer.title
        address = [offer.key, offer.field("mimeType")] if offer.kind in ("resource", "template") else [offer.name]
        under = "  ·  ".join(str(part) for part in address if part and part != title)
        for line, text in ((self._title, title), (self._name, under)):
            line.setText(one_line(text, 2000))
            line.setToolTip(tip(text))
        self._name.setVisible(bool(under))
        for trait, badge in self._badges.items():
            badge.setVisible(trait in offer.traits)
        self._description, self._open = encodable(printable(offer.description.strip()[:_LONGEST])), False
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._fit()

    def _toggle(self) -> None:
        self._open = not self._open
        self._fit()

    def _fit(self) -> None:
        """Folded, the description takes two lines at most, so that the form keeps the room."""
        width = self.width() - M - S
        folded, whole = _two_lines(self._description, self._text.font(), width)
        self._text.setText(self._description if self._open else folded)
        needed = self._text.heightForWidth(width) if self._description else 0
        self._area.setFixedHeight(min(needed, self._text.fontMetrics().lineSpacing() * _OPEN_LINES))
        policy = Qt.ScrollBarPolicy.ScrollBarAsNeeded if self._open else Qt.ScrollBarPolicy.ScrollBarAlwaysOff
        self._area.setVerticalScrollBarPolicy(policy)
        self._area.verticalScrollBar().setValue(0)
        self._more.setText("Less" if self._open else "More")
        self._more.setVisible(self._open or not whole)
        self._place_badges(width)

    def _place_badges(self, width: int) -> None:
        """Beside the heading, unless they would cut it short or there is a second line anyway."""
        self._traits.setVisible(any(not badge.isHidden() for badge in self._badges.values()))
        beside = [part for part in (self._title, self._traits, self._more) if not part.isHidden()]
        crowded = self._traits in beside and sum(part.sizeHint().width() + 6 for part in beside) > width
        below = crowded or not self._name.isHidden()
        here, there = (self._second, self._heading) if below else (self._heading, self._second)
        there.removeWidget(self._traits)
        if here.indexOf(self._traits) < 0:
            here.insertWidget(1, self._traits)
        self._second_line.setVisible(below)


def _two_lines(text: str, font: QFont, width: int) -> tuple[str, bool]:
    """As much of a text as fits on two lines, and whether that is all of it."""
    first, _, others = text[:600].partition("\n")
    layout = QTextLayout(first, font)
    layout.beginLayout()
    (line := layout.createLine()).setLineWidth(width - 1)
    fits = len(first.encode("utf-16-le")[: 2 * line.textLength()].decode("utf-16-le", "ignore"))  # Qt counts in UTF-16
    layout.endLayout()
    rest = " ".join(f"{first[fits:]} {others}".split())
    second = QFontMetrics(font).elidedText(rest, Qt.TextElideMode.ElideRight, width - 1)
    return f"{first[:fits].rstrip()}\n{second}".rstrip(), second == rest and len(text) <= 600
