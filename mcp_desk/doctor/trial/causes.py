"""Why an attempt failed."""

from mcp_desk.doctor.finding import Finding
from mcp_desk.doctor.trial.attempt import Attempt


def findings(attempt: Attempt) -> list[Finding]:
    return [Finding("start-failed", "error", attempt.error, attempt.said)] if attempt.error else []
