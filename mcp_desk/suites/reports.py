"""The verdicts of a run, for other programs: JUnit XML and JSON."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.wording import one_line, printable
from mcp_desk.suites.running import Status, Verdict

Report = Sequence[tuple[str, Sequence[Verdict]]]
"""Each file's name and verdicts."""

_ELEMENTS = {Status.FAILED: "failure", Status.LOST: "error"}
_WORDS = {Status.PASSED: "passed", Status.FAILED: "failed", Status.LOST: "error"}


def as_junit(report: Report) -> bytes:
    root = Element("testsuites", _totals([verdict for _, verdicts in report for verdict in verdicts]), name="mcp-desk")
    for name, verdicts in report:
        suite = SubElement(root, "testsuite", _totals(verdicts), name=_xml(name))
        for verdict in verdicts:
            names = {"name": _xml(verdict.saved.name), "classname": _xml(verdict.saved.tool), "file": _xml(name)}
            case = SubElement(suite, "testcase", names, time=f"{verdict.seconds:.3f}")
            if element := _ELEMENTS.get(verdict.status):
                SubElement(case, element, message=_xml(one_line(verdict.summary, 500))).text = _xml(verdict.explanation)
    indent(root)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def as_json(report: Report) -> JsonObject:
    tests = [
        {
            "file": name,
            "name": verdict.saved.name,
            "tool": verdict.saved.tool,
            "status": _WORDS[verdict.status],
            "seconds": round(verdict.seconds, 6),
            "checks": list(map(asdict, verdict.checks)),
            "problem": verdict.explanation if verdict.problem else None,
        }
        for name, verdicts in report
        for verdict in verdicts
    ]
    return {word: sum(test["status"] == word for test in tests) for word in _WORDS.values()} | {"tests": tests}


def _totals(verdicts: Sequence[Verdict]) -> dict[str, str]:
    numbers = {f"{word}s": sum(each.status is status for each in verdicts) for status, word in _ELEMENTS.items()}
    totals = {"tests": len(verdicts), **numbers, "time": f"{sum(each.seconds for each in verdicts):.3f}"}
    return {key: str(value) for key, value in totals.items()}


def _xml(text: str) -> str:
    """XML has no spelling at all for these, or for most control characters."""
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))
