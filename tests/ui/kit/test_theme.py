"""Text keeps the 4.5:1 contrast of WCAG AA on everything that it is drawn on."""

import pytest
from PySide6.QtGui import QColor

from mcp_desk.ui.kit.theme import BADGE_TINT, DARK, LIGHT, Tone
from mcp_desk.ui.process.coloured_view import BEYOND_THEME

TONES = Tone.__args__


def rgb(colour):
    return QColor(colour).getRgbF()[:3]


def contrast(one, other):
    def luminance(channels):
        linear = (each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in channels)
        return sum(share * each for share, each in zip((0.2126, 0.7152, 0.0722), linear, strict=True))

    darker, lighter = sorted((luminance(one), luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


def pairs(scheme):
    named = {name: rgb(value) for name, value in vars(scheme).items()}
    for tone in TONES:
        for ground in ("surface", "panel", "field", "hover", "selected"):
            yield f"{tone} on {ground}", named[tone], named[ground]
    for tone in TONES[1:]:  # badges, and banners, whose tint is weaker
        for ground in ("surface", "panel"):
            tint = [BADGE_TINT * a + (1 - BADGE_TINT) * b for a, b in zip(named[tone], named[ground], strict=True)]
            for text in (tone, "text", "muted", "accent"):
                yield f"{text} on {ground} tinted {tone}", named[text], tint
    for ground in ("surface", "panel", "field"):
        yield f"faint on {ground}", named["faint"], named[ground]
    for fill in ("accent_fill", "accent_pressed"):
        yield f"white on {fill}", rgb("white"), named[fill]
    for name, shades in BEYOND_THEME.items():
        yield f"{name} on surface", rgb(shades[scheme is DARK]), named["surface"]


def test_the_measure_agrees_with_known_ratios():
    assert contrast(rgb("black"), rgb("white")) == pytest.approx(21)
    assert contrast(rgb("#767676"), rgb("white")) == pytest.approx(4.54, abs=0.01)


@pytest.mark.parametrize("scheme", [LIGHT, DARK], ids=["light", "dark"])
def test_every_text_colour_can_be_read_on_its_backgrounds(scheme):
    ratios = {name: contrast(text, ground) for name, text, ground in pairs(scheme)}
    assert {name: ratio for name, ratio in ratios.items() if ratio < 4.5} == {}
