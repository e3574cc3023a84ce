"""Finding the lines and folds around an offset.

Nothing is indexed: each answer reads only the text nearby, so a text of any size is ready at once.
"""

import re

STRIDE = 4096
"""A longer line is cut into pieces near the multiples of this offset, and each piece is laid out alone."""
_SLACK = 80
_GAP = re.compile("[ ,]")
_INDENT = re.compile(r"[ \t]*")
_CLOSERS = {"{": "}", "[": "]"}


class Lines:
    def __init__(self, text: str) -> None:
        self.text = text
        self.folds: dict[int, int] = {}
        """From the end of an opening line to the end of its closing line."""

    def span(self, offset: int) -> tuple[int, int]:
        """The start and end of the line, or piece of a long line, that holds `offset`; its newline is left out."""
        start = self.text.rfind("\n", max(0, offset - 3 * STRIDE), offset) + 1
        end = self.text.find("\n", offset, offset + 3 * STRIDE)
        end = len(self.text) if end < 0 else end
        if end - start >= STRIDE:
            for number in range(max(1, offset // STRIDE - 2), offset // STRIDE + 3):
                if cut := self._cut(number * STRIDE):
                    start, end = (max(start, cut), end) if cut <= offset else (start, min(end, cut))
        return start, end

    def _cut(self, near: int) -> int | None:
        if near + _SLACK >= len(self.text) or self.text.find("\n", near - STRIDE, near + _SLACK + 1) >= 0:
            return None
        gap = _GAP.search(self.text, near, near + _SLACK)
        return gap.end() if gap else near

    def after(self, end: int) -> int | None:
        """The start of the visible piece that follows the one ending at `end`."""
        end = self.folds.get(end, end)
        return None if end == len(self.text) else end + (self.text[end] == "\n")

    def indent(self, start: int) -> str:
        found = _INDENT.match(self.text, start, start + STRIDE)
        return found[0] if found else ""

    def closer(self, start: int, end: int) -> str:
        """How the line that closes this one begins, or nothing if this one opens no indented block."""
        bracket = _CLOSERS.get(self.text[max(start, end - 2) : end].rstrip("\r")[-1:])
        if not bracket or not self.text.startswith("\n", end):
            return ""
        indent = self.indent(start)
        return f"\n{indent}{bracket}" if len(self.indent(end + 1)) > len(indent) else ""

    def toggle(self, offset: int) -> None:
        """Fold or unfold the block that the line at `offset` opens."""
        start, end = self.span(offset)
        if self.folds.pop(end, None) is not None or not (closer := self.closer(start, end)):
            return
        if (found := self.text.find(closer, end)) >= 0:
            first, last = self.span(found + 1)
            # A line such as "}, {" goes on to open another block, and has to stay in sight.
            self.folds[end] = last if self.text[first:last].strip(" \t\r,") == closer[-1] else found

    def reveal(self, offset: int) -> None:
        self.folds = {start: end for start, end in self.folds.items() if not start < offset <= end}

    def _hidden(self) -> list[tuple[int, int]]:
        outermost: list[tuple[int, int]] = []
        for start, end in sorted(self.folds.items()):
            if not outermost or start > outermost[-1][1]:
                outermost.append((start, end))
        return outermost

    def visible(self, offset: int) -> int:
        """`offset`, or the end of the line that it is folded into."""
        return min((start for start, end in self.folds.items() if start < offset <= end), default=offset)

    def distance(self, offset: int) -> int:
        """How many characters before a visible offset are not folded away."""
        return offset - sum(end - start for start, end in self._hidden() if end < offset)

    def at_distance(self, distance: int) -> int:
        for start, end in self._hidden():
            if start < distance:
                distance += end - start
        return min(distance, len(self.text))
