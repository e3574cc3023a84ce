"""Errors are told from advice by a shape, a colour and a word."""

from typing import NamedTuple

from mcp_desk.base.wording import count
from mcp_desk.doctor.finding import Finding, Severity
from mcp_desk.ui.kit.rows import Row
from mcp_desk.ui.kit.theme import Tone


class Look(NamedTuple):
    glyph: str
    tone: Tone
    word: str


LOOKS: dict[Severity, Look] = {"error": Look("error", "error", "Error"), "advice": Look("info", "muted", "Advice")}


def subject(finding: Finding) -> str:
    """What it is about, in a few words."""
    if finding.place:
        host = finding.place.host.name
        return f"{finding.server} in {host}" if finding.server else host
    if finding.tools:
        return finding.tools[0] if len(finding.tools) == 1 else count(len(finding.tools), "tool")
    return finding.server


def describe(finding: Finding) -> Row:
    look = LOOKS[finding.severity]
    return Row(finding.problem, subject(finding), look.word, look.tone, look.glyph, look.tone)
