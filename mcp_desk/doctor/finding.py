"""One thing that Doctor or Check has to say."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.wording import count

if TYPE_CHECKING:
    from mcp_desk.hosts.changes.plan import Plan
    from mcp_desk.hosts.config import Place

Severity = Literal["error", "advice"]
"""An error is something that does not work. Only errors make a command exit with 1."""


@dataclass(frozen=True)
class Fix:
    label: str
    """The words on its button, such as “Use the full path”."""
    plan: "Callable[[str], Plan]" = field(compare=False, repr=False)
    """Given the answer to `question`, or nothing. It may touch the disk and the keychain."""
    question: str = ""
    """What the user must type first, such as “The value of API_KEY”."""
    secret: bool = False
    """The answer is one."""
    sure: bool = True
    """It needs no choice of the user's, so `doctor --fix` applies it."""
    path: Literal["file", "folder", ""] = ""
    """What the answer must be the path of, if that is known."""


@dataclass(frozen=True)
class Finding:
    """No text in it holds a secret."""

    rule: str
    """A short name that scripts can rely on, such as “relative-path”."""
    severity: Severity
    problem: str
    """What is wrong, in one short sentence."""
    evidence: str = ""
    """What was seen: a piece of the file, a PATH, lines of stderr, the names of tools."""
    remedy: str = ""
    """What to do about it."""
    server: str = ""
    place: "Place | None" = None
    """The host's file that it is about."""
    tools: tuple[str, ...] = ()
    """The tools that it is about."""
    fixes: tuple[Fix, ...] = ()
    """The best first."""

    @property
    def is_sure(self) -> bool:
        """Its best fix needs no choice."""
        return bool(self.fixes) and self.fixes[0].sure and not self.fixes[0].question

    @property
    def identity(self) -> object:
        """The same from one look to the next."""
        return self.place, self.server, self.rule, self.problem

    def to_json(self) -> JsonObject:
        where = {"host": self.place.host.id, "file": str(self.place.path)} if self.place else {}
        return {
            "rule": self.rule,
            "severity": self.severity,
            "problem": self.problem,
            "evidence": self.evidence,
            "remedy": self.remedy,
            "server": self.server,
            **where,
            "tools": list(self.tools),
            "fixes": [fix.label for fix in self.fixes],
        }


def tally(findings: Sequence[Finding]) -> str:
    """Such as “2 errors, 1 piece of advice”."""
    errors = sum(finding.severity == "error" for finding in findings)
    advice = len(findings) - errors
    parts = (errors and count(errors, "error"), advice and count(advice, "piece of advice", "pieces of advice"))
    return ", ".join(part for part in parts if part)
