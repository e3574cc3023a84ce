"""Which of a form's problems shows at which row, and in what words."""

from collections.abc import Container
from itertools import pairwise

from mcp_desk.forms.entries import Entry, Faults
from mcp_desk.forms.validate import REQUIRED, Problem

Placed = list[tuple[list[Entry], Problem]]
"""Each problem with the entries that lead to it."""

_MOST_LINES = 4


def placed(root: Entry, faults: Faults, judged: list[Problem]) -> Placed:
    """From the top of the form down. `faults` are texts that are no value, of which the schema's view is no news."""
    broken = {problem.path for _, problem in faults}
    found = [([*root.trail(problem.path)[:-1], entry], problem) for entry, problem in faults]
    found += [(root.trail(each.path), each) for each in judged if each.path not in broken]
    return sorted(found, key=lambda each: [a.parts.index(b) for a, b in pairwise(each[0])])


def by_row(found: Placed, shown: Container[Entry], touched: Container[Entry], *, checked: bool) -> dict[Entry, str]:
    """Until the form is `checked`, a value is called missing only where the user has been."""
    problems: dict[Entry, list[Problem]] = {}
    for trail, problem in found:
        # What is folded away or on another page is told at the nearest row above it.
        above = [entry for entry in trail if entry in shown]
        missing = problem.message == REQUIRED or (not problem.path and problem.message.startswith("needs"))
        if above and (checked or not missing or (problem.path and trail[-1] in touched)):
            rest = Problem(problem.path[trail.index(above[-1]) :], problem.message)
            problems.setdefault(above[-1], []).append(rest)
    return {entry: told(each) for entry, each in problems.items()}


def told(problems: list[Problem]) -> str:
    lines = [str(each) if each.path else _capital(each.message.removeprefix("is ")) for each in problems]
    more = len(lines) - _MOST_LINES
    return "\n".join([*lines[:_MOST_LINES], f"and {more:,} more"] if more > 1 else lines)


def _capital(message: str) -> str:
    return message[:1].upper() + message[1:]
