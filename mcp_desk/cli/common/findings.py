"""What `doctor` and `check` have found, on the terminal."""

from collections.abc import Sequence
lazy from textwrap import indent

from mcp_desk.base.wording import listing
from mcp_desk.cli import output
from mcp_desk.doctor.finding import Finding, tally


def show(findings: Sequence[Finding], as_json: bool) -> int:
    """Returns the exit code, which is 1 only for errors."""
    if as_json:
        output.show_json([finding.to_json() for finding in findings])
    else:
        for finding in findings:
            output.show(f"{described(finding)}\n")
        output.say(f"{tally(findings) or 'No problems found'}.")
    return 1 if any(finding.severity == "error" for finding in findings) else 0


def described(finding: Finding) -> str:
    place = finding.place
    where = f"{place.host.name}, {place.shown}" if place else ""
    fixes = f"Fix: {listing([fix.label for fix in finding.fixes], 'or')}" if finding.fixes else ""
    lines = (": ".join(filter(None, (finding.server, where))), indent(finding.evidence, "  "), finding.remedy, fixes)
    details = indent("\n".join(filter(None, lines)), "  ")
    return f"{finding.severity}: {finding.problem} [{finding.rule}]\n{details}".rstrip()
