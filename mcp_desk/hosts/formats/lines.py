"""Finding one's way among the lines of a config file, whichever line ends it has."""

import re

LINE_END = re.compile(r"\r\n|\n|\r")
_GAP = re.compile(r"(?:[ \t\r\n]++|#[^\r\n]*+)*+")


def newline_of(text: str) -> str:
    found = LINE_END.search(text)
    return found[0] if found else "\n"


def line_start(text: str, offset: int) -> int:
    start = text.rfind("\n", 0, offset) + 1
    return max(start, text.rfind("\r", start, offset) + 1)


def line_end(text: str, offset: int) -> int:
    """The offset just before the line break."""
    found = LINE_END.search(text, offset)
    return found.start() if found else len(text)


def indent_at(text: str, offset: int) -> str:
    """That of the line which holds an offset."""
    line = text[line_start(text, offset) : offset]
    return line[: len(line) - len(line.lstrip(" \t"))]


def starts_line(text: str, offset: int) -> bool:
    return not text[line_start(text, offset) : offset].strip(" \t")


def past(pattern: str | re.Pattern[str], text: str, offset: int) -> int:
    """The end of what a pattern matches at an offset, or else that offset."""
    found = re.compile(pattern).match(text, offset)
    return found.end() if found else offset


def next_token(text: str, offset: int) -> int:
    """Steps over white space and # comments."""
    return past(_GAP, text, offset)


def with_lines(text: str, offset: int, lines: list[str]) -> str:
    """Add lines at the end of a line. Each brings the break before it, so a missing last one stays missing."""
    newline = newline_of(text)
    return text[:offset] + "".join(newline + line for line in lines) + text[offset:]


def without_lines(text: str, start: int, end: int) -> str:
    """Take out the lines that a span touches: the reverse of `with_lines`."""
    head, end = text[: line_start(text, start)], line_end(text, end)
    if not head:
        return text[past(LINE_END, text, end) :]
    return head.removesuffix("\n").removesuffix("\r") + text[end:]
