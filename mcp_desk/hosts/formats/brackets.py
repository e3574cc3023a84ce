"""Adds to and takes from a list in brackets with commas and # comments, which TOML and YAML spell alike."""

from collections.abc import Sequence

from mcp_desk.hosts.formats.editor import Span
from mcp_desk.hosts.formats.lines import (
    indent_at,
    line_end,
    newline_of,
    next_token,
    past,
    starts_line,
    with_lines,
    without_lines,
)


def with_item(text: str, opening: int, items: Sequence[Span], index: int, spelled: str) -> str:
    if not items:
        return text[: opening + 1] + spelled + text[opening + 1 :]
    start, end = items[min(index, len(items) - 1)]
    own_line, indent = starts_line(text, start), indent_at(text, start)
    if index < len(items):
        return f"{text[:start]}{spelled},{newline_of(text) + indent if own_line else ' '}{text[start:]}"
    comma = _comma(text, end)
    after = end if comma is None else comma + 1
    if not (own_line and _ends_line(text, after)):
        return f"{text[:end]}, {spelled}{text[end:]}"
    if comma is not None:
        return with_lines(text, line_end(text, after), [f"{indent}{spelled},"])
    text = with_lines(text, line_end(text, after), [indent + spelled])
    return f"{text[:end]},{text[end:]}"


def without_item(text: str, items: Sequence[Span], index: int) -> str:
    start, end = items[index]
    comma, before = _comma(text, end), _comma(text, items[index - 1][1]) if index else None
    after = end if comma is None else comma + 1
    if starts_line(text, start) and _ends_line(text, after):
        text = without_lines(text, start, after)
    elif before is not None and not text[before + 1 : start].strip():
        return text[:before] + text[end:]
    elif comma is None:
        text = text[:start] + text[end:]
    else:
        text = text[:start] + text[end:comma].strip(" ") + text[past(r" *+(?!#)", text, after) :]
    return text[:before] + text[before + 1 :] if comma is None and before is not None else text


def _comma(text: str, end: int) -> int | None:
    at = next_token(text, end)
    return at if text[at] == "," else None


def _ends_line(text: str, offset: int) -> bool:
    return next_token(text, offset) > line_end(text, offset)
