"""Errors are told from advice by a shape and a colour, and advice by a word too."""

from typing import NamedTuple

from mcp_desk.base.wording import count, one_line
from mcp_desk.doctor.finding import Finding, Severity
from mcp_desk.ui.kit.rows import Row
from mcp_desk.ui.kit.theme import Tone


class Look(NamedTuple):
    glyph: str
    tone: Tone
    word: str


LOOKS: dict[Severity, Look] = {"error": Look("error", "error", "Error"), "advice": Look("info", "muted", "Advice")}


def subject(finding: Finding) -> str:
    """What it is about, in a few words. The host is first, where a long name cannot push it out of sight."""
    if finding.place:
        return " · ".join(filter(None, (finding.place.host.name, one_line(finding.server, 60))))
    if finding.tools:
        return finding.tools[0] if len(finding.tools) == 1 else count(len(finding.tools), "tool")
    return finding.server


def describe(finding: Finding) -> Row:
    look = LOOKS[finding.severity]
    about = filter(None, (look.word if finding.severity == "advice" else "", subject(finding)))
    return Row(finding.problem, " · ".join(about), glyph=look.glyph, glyph_tone=look.tone)
