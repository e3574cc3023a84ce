"""How each state of a server in a host is shown: by a shape, a colour and a word."""

from typing import NamedTuple

from mcp_desk.hosts.cell import Cell, State
from mcp_desk.ui.kit.theme import Tone


class Look(NamedTuple):
    glyph: str
    tone: Tone
    word: str
    click: str
    """What a click does."""
    verb: str
    """The same for a menu, before the host's name."""


LOOKS: dict[State, Look] = {
    "absent": Look("plus", "muted", "Not registered", "Click to register it.", "Register in"),
    "registered": Look("check-circle", "ok", "Registered", "Click to unregister it.", "Unregister from"),
    "off": Look("pause", "muted", "Off", "Click to switch it on.", "Switch on in"),
    "differs": Look(
        "differs",
        "warning",
        "Differs",
        "The host has other settings by this name. Click to compare.",
        "Compare, register or unregister in",
    ),
    "invalid": Look("warning", "error", "Invalid", "", "See what is invalid in"),
}


def word_of(cell: Cell) -> str:
    return "Watched" if cell.state == "registered" and cell.watched else LOOKS[cell.state].word


MAIN_HOSTS = ("claude-desktop", "cursor")
"""These are always in sight, installed or not."""
