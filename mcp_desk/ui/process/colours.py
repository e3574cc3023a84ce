"""A line meant for a terminal, as plain text and the colours of its parts. Other control codes are dropped."""

import colorsys
import re
from typing import NamedTuple

from mcp_desk.traffic.preview import without_terminal_codes

Span = tuple[int, int, str]
"""A start, an end, and a colour: one of the theme's, or "magenta" or "cyan"."""

_STYLE = re.compile(r"\x1b\[([0-9;:]{0,60})m")
_CONTROL = re.compile("\x1b[0-~]?|[\x00-\x08\x0a-\x1f\x7f-\x9f]")
# Every colour becomes one of a few that can be read in light and dark: a server cannot know what it writes on.
_BASIC = ("muted", "error", "ok", "warning", "accent", "magenta", "cyan", "")
_BY_HUE = ("error", "warning", "ok", "cyan", "accent", "magenta")


class Line(NamedTuple):
    text: str
    spans: tuple[Span, ...] = ()


def in_one_colour(text: str, colour: str) -> Line:
    return Line(text, ((0, len(text), colour),))


def coloured(raw: str) -> Line:
    if raw.isprintable():
        return Line(raw)
    text, spans, colour = "", list[Span](), ""
    for at, part in enumerate(_STYLE.split(raw)):
        if at % 2:
            colour = _after(colour, part)
            continue
        for number, piece in enumerate(without_terminal_codes(part).split("\r")):
            piece = _CONTROL.sub("", piece)
            if number and piece:  # a progress bar writes over itself
                text, spans = "", []
            if colour and piece:
                spans.append((len(text), len(text) + len(piece), colour))
            text += piece
    return Line(text, tuple(spans))


def _after(colour: str, style: str) -> str:
    codes = iter(int(code or 0) for code in re.split("[;:]", style.replace("::", ":")))
    for code in codes:
        if code in (38, 48, 58):
            wide = _numbered(next(codes, 7)) if next(codes, 5) == 5 else _nearest(*(next(codes, 0) for _ in "rgb"))
            colour = wide if code == 38 else colour
        elif code in (0, 39) or (code == 22 and colour == "muted"):
            colour = ""
        elif code == 2:
            colour = colour or "muted"
        elif 30 <= code <= 37 or 90 <= code <= 97:
            colour = _BASIC[code % 10]
    return colour


def _numbered(number: int) -> str:
    if number < 16:
        return _BASIC[number % 8]
    cube = number - 16
    return _nearest(cube // 36, cube // 6 % 6, cube % 6) if number < 232 else "muted"


def _nearest(*rgb: int) -> str:
    hue, saturation, _ = colorsys.rgb_to_hsv(*rgb)
    return _BY_HUE[round(hue * 6) % 6] if saturation > 0.25 else ""
