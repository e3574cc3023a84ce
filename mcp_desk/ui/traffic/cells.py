"""How an entry reads in a row, and how a row is painted."""

from datetime import date, datetime
from enum import IntEnum

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QFontMetrics, QPainter

from mcp_desk.base.wording import duration, one_line, size
from mcp_desk.traffic.entry import MESSAGES
from mcp_desk.traffic.reader import Entry
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.controls import FontKind
from mcp_desk.ui.kit.icons import paint_icon
from mcp_desk.ui.kit.theme import S, Tone

PADDING = 6


class Column(IntEnum):
    TIME = 0
    HOST = 1
    SERVER = 2
    DIRECTION = 3
    METHOD = 4
    DETAILS = 5
    STATUS = 6
    LATENCY = 7
    SIZE = 8


NUMBERS = (Column.LATENCY, Column.SIZE)

_LEFT = (Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter).value | Qt.TextFlag.TextSingleLine.value
_RIGHT = (Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter).value | Qt.TextFlag.TextSingleLine.value
_TONES: dict[str, Tone] = {"ok": "ok", "error": "error", "no reply": "error", "waiting": "muted", "cancelled": "muted"}


def status_words(entry: Entry) -> tuple[str, Tone]:
    if entry.status:
        return "OK" if entry.status == "ok" else entry.status.capitalize(), _TONES.get(entry.status, "warning")
    return {"stdout": "Stray text", "gap": "Missing"}.get(entry.kind, ""), "warning"


def title(entry: Entry) -> str:
    return one_line(entry.method) or entry.kind


def texts(entry: Entry) -> tuple[str, ...]:
    """One for each column."""
    when = datetime.fromtimestamp(entry.time)
    return (
        when.time().isoformat("milliseconds") if when.date() == date.today() else f"{when:%b} {when.day} {when:%H:%M}",
        one_line(entry.host),
        one_line(entry.server),
        entry.direction,
        title(entry),
        "  ".join(filter(None, (entry.mark, one_line(entry.tool), entry.preview))),
        status_words(entry)[0],
        "" if entry.latency is None else duration(entry.latency),
        size(entry.size + entry.reply_size) if entry.direction else "",
    )


class RowPainter:
    """Paints whole rows. A delegate would be called for each cell, and Qt would ask the model seven things for each."""

    def __init__(self, painter: QPainter, columns: dict[Column, tuple[int, int]], height: int) -> None:
        self._painter = painter
        self._columns = columns
        """The left edge and the width of each that shows."""
        self._height = height
        self._colors = {tone: theme.color(tone) for tone in ("text", "muted", "accent", "ok", "warning", "error")}
        self._metrics = {kind: QFontMetrics(theme.font(kind)) for kind in _FONTS}

    def paint(self, entry: Entry, words: tuple[str, ...], top: int) -> None:
        message = entry.kind in MESSAGES
        for column, (left, width) in self._columns.items():
            if not (text := words[column]):
                continue
            area = QRect(left + PADDING, top, width - 2 * PADDING, self._height)
            if column == Column.DIRECTION:
                if message:
                    glyph, tone = ("arrow-right", "accent") if text == "sent" else ("arrow-left", "muted")
                    paint_icon(self._painter, QRect(left + 2, top, 14, self._height), glyph, tone)
            elif column == Column.DETAILS:
                self._details(entry, area)
            elif column == Column.STATUS:
                self._text(area, text, status_words(entry)[1])
            elif column == Column.SERVER or (column == Column.METHOD and message):
                self._text(area, text, "text")
            else:
                self._text(area, text, "muted", align=_RIGHT if column in NUMBERS else _LEFT)

    def _details(self, entry: Entry, area: QRect) -> None:
        parts: list[tuple[str, Tone, FontKind]] = [
            (entry.mark, "warning", "body"),
            (one_line(entry.tool), "text", "strong"),
        ]
        if entry.direction:
            parts.append((entry.preview, "muted" if entry.kind in MESSAGES else "text", "mono"))
        else:
            parts.append((entry.preview, "error" if entry.status else "muted", "body"))
        for text, tone, font in parts:
            if text and area.width() > 2 * S:
                self._text(area, text, tone, font)
                area.setLeft(area.left() + self._metrics[font].horizontalAdvance(text) + S)

    def _text(self, area: QRect, text: str, tone: Tone, font: FontKind = "body", align: int = _LEFT) -> None:
        self._painter.setFont(theme.font(font))
        self._painter.setPen(self._colors[tone])
        # No letter is narrower than this, and laying out what cannot show is most of the cost of a row.
        shown = self._metrics[font].elidedText(text[: area.width() // 3], Qt.TextElideMode.ElideRight, area.width())
        self._painter.drawText(area, align, shown)


_FONTS: tuple[FontKind, ...] = ("body", "strong", "mono")
