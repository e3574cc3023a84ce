"""How an entry reads in a row, and how a row is painted."""

from datetime import date, datetime
from enum import IntEnum
from typing import NamedTuple, get_args

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QFontMetrics, QPainter

from mcp_desk.base.wording import duration, one_line, size
from mcp_desk.traffic.entry import MESSAGES
from mcp_desk.traffic.preview import preview
from mcp_desk.traffic.reader import Entry, Reader
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.controls import FontKind
from mcp_desk.ui.kit.icons import paint_icon
from mcp_desk.ui.kit.theme import S, Tone
from mcp_desk.ui.traffic.outcome import outcome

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


class Row(NamedTuple):
    entry: Entry
    outcome: str
    preview: str
    texts: tuple[str, ...]
    """One for each column."""


NUMBERS = (Column.LATENCY, Column.SIZE)

_FONTS: tuple[FontKind, ...] = ("body", "strong", "mono")
_LEFT = (Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter).value | Qt.TextFlag.TextSingleLine.value
_RIGHT = (Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter).value | Qt.TextFlag.TextSingleLine.value
_TONES: dict[str, Tone] = {"ok": "ok", "error": "error", "no reply": "error", "waiting": "muted", "cancelled": "muted"}


def status_words(entry: Entry) -> tuple[str, Tone]:
    if (entry.method, entry.status) == ("server/discover", "error"):
        return "Declined", "muted"  # as every server of the handshake era does
    if entry.status:
        return "OK" if entry.status == "ok" else entry.status.capitalize(), _TONES.get(entry.status, "warning")
    return {"stdout": "Stray text", "gap": "Missing"}.get(entry.kind, ""), "warning"


def row_of(entry: Entry, reader: Reader) -> Row:
    when, ending, gist = datetime.fromtimestamp(entry.time), outcome(entry, reader), preview(entry)
    texts = (
        when.time().isoformat("milliseconds") if when.date() == date.today() else f"{when:%b} {when.day} {when:%H:%M}",
        one_line(entry.host),
        one_line(entry.server),
        entry.direction,
        one_line(entry.method) or entry.kind,
        "  ".join(filter(None, (entry.mark, one_line(entry.tool), ending, gist))),
        status_words(entry)[0],
        "" if entry.latency is None else duration(entry.latency),
        size(entry.size + entry.reply_size) if entry.kind in MESSAGES else "",
    )
    return Row(entry, ending, gist, texts)


class RowPainter:
    """Paints whole rows. A delegate would be called for each cell, and Qt would ask the model seven things for each."""

    def __init__(self, painter: QPainter, columns: dict[Column, QRect]) -> None:
        """`columns` has, for each that shows, its cell in a row at the very top."""
        self._painter = painter
        self._columns = columns
        self._colors = {tone: theme.color(tone) for tone in get_args(Tone)}
        self._metrics = {kind: QFontMetrics(theme.font(kind)) for kind in _FONTS}

    def paint(self, row: Row, top: int) -> None:
        message, method_end = row.entry.kind in MESSAGES, 0
        for column, cell in self._columns.items():
            if not (text := row.texts[column]) and column != Column.DETAILS:
                continue
            area = cell.adjusted(PADDING, top, -PADDING, top)
            if column == Column.DIRECTION:
                if message:
                    glyph, tone = ("arrow-right", "accent") if text == "sent" else ("arrow-left", "muted")
                    paint_icon(self._painter, cell.adjusted(2, top, 0, top), glyph, tone)
            elif column == Column.DETAILS:
                area.setLeft(max(area.left(), method_end + S))
                self._details(row, area)
            elif column == Column.STATUS:
                self._text(area, text, status_words(row.entry)[1])
            elif column == Column.METHOD and message:  # a long one pushes the details aside
                area.setRight(self._columns[Column.DETAILS].right() - PADDING)
                method_end = area.left() + self._metrics["body"].horizontalAdvance(self._text(area, text, "text"))
            elif column == Column.SERVER:
                self._text(area, text, "text")
            else:
                self._text(area, text, "muted", align=_RIGHT if column in NUMBERS else _LEFT)

    def _details(self, row: Row, area: QRect) -> None:
        for column, cell in self._columns.items():  # the text runs on over empty cells
            if column > Column.DETAILS:
                if row.texts[column]:
                    break
                area.setRight(cell.right() - PADDING)
        entry = row.entry
        if entry.pinned:
            paint_icon(self._painter, QRect(area.left(), area.top(), 14, area.height()), "pin", "accent")
            area.setLeft(area.left() + 18)
        tool = one_line(entry.tool)
        if row.outcome:  # a long name must not push out why the call failed
            tool = self._metrics["strong"].elidedText(tool, Qt.TextElideMode.ElideRight, area.width() // 2)
        parts: list[tuple[str, Tone, FontKind]] = [
            (entry.mark, "warning", "body"),
            (tool, "text", "strong"),
            (row.outcome, "error" if status_words(entry)[1] == "error" else "muted", "body"),
        ]
        if entry.direction:
            parts.append((row.preview, "muted" if entry.kind in MESSAGES else "text", "mono"))
        else:
            parts.append((row.preview, "error" if entry.status else "muted", "body"))
        for text, tone, font in parts:
            if text and area.width() > 2 * S:
                area.setLeft(
                    area.left() + self._metrics[font].horizontalAdvance(self._text(area, text, tone, font)) + S
                )

    def _text(self, area: QRect, text: str, tone: Tone, font: FontKind = "body", align: int = _LEFT) -> str:
        """Paint as much as fits, and return that."""
        self._painter.setFont(theme.font(font))
        self._painter.setPen(self._colors[tone])
        # No letter is narrower than this, and laying out what cannot show is most of the cost of a row.
        shown = self._metrics[font].elidedText(text[: area.width() // 3], Qt.TextElideMode.ElideRight, area.width())
        self._painter.drawText(area, align, shown)
        return shown
