"""Wrapping the lines in sight into rows of one height, and moving from row to row."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QFontMetricsF, QTextCharFormat, QTextLayout, QTextOption

from mcp_desk.ui.kit import theme
from mcp_desk.ui.viewer.lines import Lines
from mcp_desk.ui.viewer.syntax import Syntax, diff_tone, json_tones

# Each stands in for exactly one character, so that offsets on screen are offsets in the text.
_PICTURES = (
    {code: 0x2400 + code for code in range(0x20) if code != 9}
    | dict.fromkeys((*range(0x80, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A), 0xFFFC), 0xFFFD)
    | dict.fromkeys(range(0xD800, 0xE000), 0xFFFD)
    | {0x7F: 0x2421}
)
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_MOST_CACHED = 400


class Piece:
    """A line, or part of a very long one, laid out. Offsets are those of the whole text; Qt counts UTF-16 units."""

    def __init__(self, rows: Rows, start: int, end: int) -> None:
        text = rows.lines.text
        self.start, self.end = start, end
        shown = text[start:end]
        if text.startswith("\n", end):
            shown = shown.removesuffix("\r")
        if not shown.isprintable():
            shown = shown.translate(_PICTURES)
        self._length = len(shown)
        self._astral = [] if shown.isascii() else [found.start() for found in _ASTRAL.finditer(shown)]
        self._astral_units = [index + before for before, index in enumerate(self._astral)]
        continued = start > 0 and text[start - 1] != "\n"
        self.tone = diff_tone(shown) if rows.syntax == "diff" and not continued else "text"
        self.foldable = rows.syntax == "json" and bool(rows.lines.closer(start, end))
        self.layout = QTextLayout(shown, rows.font)
        self.layout.setTextOption(rows.option)
        self.layout.setCacheEnabled(True)
        hang = 0.0
        if rows.syntax == "json":
            tones = json_tones(shown, continued)
            self.layout.setFormats([self.range(start + a, start + b, rows.ink(tone)) for a, b, tone in tones])
            if indent := 0 if continued else len(rows.lines.indent(start)):
                hang = min((indent + 2) * rows.advance, rows.width / 2)
        self.starts: list[int] = []
        self.layout.beginLayout()
        while (line := self.layout.createLine()).isValid():
            left = hang if self.starts else 0
            line.setLineWidth(rows.width - left)
            # A fallback font can be taller; the baseline stays where it is.
            line.setPosition(QPointF(left, len(self.starts) * rows.height + rows.baseline - line.ascent()))
            self.starts.append(self.offset(line.textStart()))
        self.layout.endLayout()

    def unit(self, offset: int) -> int:
        index = max(0, min(offset - self.start, self._length))
        return index + bisect_left(self._astral, index)

    def offset(self, unit: int) -> int:
        return self.start + unit - bisect_left(self._astral_units, unit)

    def range(self, start: int, end: int, look: QTextCharFormat) -> QTextLayout.FormatRange:
        part = QTextLayout.FormatRange()
        part.start = first = self.unit(start)
        part.length, part.format = self.unit(end) - first, look
        return part


class Row(NamedTuple):
    piece: Piece
    number: int

    @property
    def start(self) -> int:
        return self.piece.starts[self.number]

    def x_of(self, offset: int) -> float:
        x: float = self.piece.layout.lineAt(self.number).cursorToX(self.piece.unit(offset))[0]  # type: ignore[index]
        return x

    def offset_at(self, x: float) -> int:
        return self.piece.offset(self.piece.layout.lineAt(self.number).xToCursor(x))


class Rows:
    def __init__(self) -> None:
        self.font = theme.font("mono")
        metrics = QFontMetricsF(self.font)
        self.height = math.ceil(metrics.height()) + 2
        self.baseline = round(metrics.ascent()) + 1
        self.advance = metrics.horizontalAdvance(" ")
        self.option = QTextOption()
        self.option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.option.setTextDirection(Qt.LayoutDirection.LeftToRight)
        self.option.setTabStopDistance(self.advance * 4)
        self.lines = Lines("")
        self.syntax: Syntax = "plain"
        self.width = 0
        self._pieces: dict[int, Piece] = {}
        self._inks: dict[str, QTextCharFormat] = {}

    def forget(self) -> None:
        """Call when the text, the width or the colours have changed."""
        self._pieces.clear()
        self._inks.clear()

    def ink(self, tone: str) -> QTextCharFormat:
        if tone not in self._inks:
            self._inks[tone] = QTextCharFormat()
            self._inks[tone].setForeground(theme.color(tone))
        return self._inks[tone]

    def at(self, offset: int) -> Row:
        offset = self.lines.visible(offset)
        start, end = self.lines.span(offset)
        if (piece := self._pieces.get(start)) is None:
            if len(self._pieces) > _MOST_CACHED:
                self._pieces.clear()
            piece = self._pieces[start] = Piece(self, start, end)
        return Row(piece, bisect_right(piece.starts, offset) - 1)

    def walk(self, row: Row, steps: int) -> Iterator[Row]:
        """`row`, then up to `steps` rows below it, or above it if negative."""
        yield row
        for _ in range(abs(steps)):
            number = row.number + (1 if steps > 0 else -1)
            if 0 <= number < len(row.piece.starts):
                row = Row(row.piece, number)
            else:
                offset = self.lines.after(row.piece.end) if steps > 0 else row.piece.start - 1
                if offset is None or offset < 0:
                    return
                row = self.at(offset)
            yield row

    def step(self, offset: int, steps: int) -> Row:
        *_, last = self.walk(self.at(offset), steps)
        return last

    def beside(self, offset: int, forward: bool, words: bool = False) -> int:
        """The next place for the caret, a whole character or word away."""
        piece = self.at(offset if forward or offset == 0 or self.lines.text[offset - 1] == "\n" else offset - 1).piece
        mode = QTextLayout.CursorMode.SkipWords if words else QTextLayout.CursorMode.SkipCharacters
        move = piece.layout.nextCursorPosition if forward else piece.layout.previousCursorPosition
        if (unit := move(piece.unit(offset), mode)) != piece.unit(offset):
            return piece.offset(unit)
        if forward:
            following = self.lines.after(piece.end)
            return offset if following is None else following
        above = self.at(max(0, piece.start - 1)).piece
        return above.offset(above.unit(piece.start - 1))
