"""Two runs as a diff of their arguments and of their results."""

from collections.abc import Iterator
from dataclasses import replace
from difflib import unified_diff

from mcp_desk.base.json_values import heavier
from mcp_desk.client.calls import Call
from mcp_desk.client.content import as_text
from mcp_desk.client.history import PastCall
from mcp_desk.traffic.redact import Redactor
from mcp_desk.ui.kit.worker import Pause
from mcp_desk.ui.viewer.json_layout import laid_out
from mcp_desk.ui.workbench.words import moment

_CONTEXT = 3
_MOST_MATCHED = 3000
"""Lines. Matching takes time by the square of their number, or worse."""
_HEAVIEST = 8_000_000
_SAME, _TOO_LARGE = " The same.", " Too large to compare."
_ENVELOPE = ("resultType", "ttlMs", "cacheScope", "_meta")


def compare(one: Call, other: Call, redactor: Redactor, pause: Pause) -> str:
    """From the earlier to the later. Both are masked, or a secret would differ from the history's mask for it."""
    old, new = calls = sorted(map(_without_envelope, (one, other)), key=lambda call: call.started)
    lines = [f"{sign} {moment(call.started)}  {call.outcome.value}" for sign, call in (("---", old), ("+++", new))]

    def changes(texts: list[str]) -> list[str]:
        return list(_changes(*(redactor.text(text).split("\n") for text in texts)))

    lines.append("@@ Arguments @@")
    if any(isinstance(call, PastCall) and not call.has_arguments for call in calls):
        lines.append(_TOO_LARGE)
    else:
        lines += changes([laid_out(call.arguments, pause) for call in calls]) or [_SAME]
    lines.append("@@ Result @@")
    if any(heavier(call.result, _HEAVIEST) if call.result is not None else call.answered for call in calls):
        lines.append(_SAME if old.result is not None and old.result == new.result else _TOO_LARGE)
    else:
        # Text differs line by line, where JSON would have it all in one string. The rest shows if only that differs.
        found = changes([_words(call) for call in calls]) or changes([laid_out(call.result, pause) for call in calls])
        lines += found or [_SAME]
    return "\n".join(lines)


def same_result(comparison: str) -> bool:
    return comparison.endswith(f"\n@@ Result @@\n{_SAME}")


def _without_envelope(call: Call) -> Call:
    """Less what the protocol's revision adds to a result, since a host may have spoken another than MCP Desk."""
    if call.result is None:
        return call
    result = {key: value for key, value in call.result.items() if key not in _ENVELOPE}
    meta = call.result.get("_meta")
    if isinstance(meta, dict):
        meta = {key: value for key, value in meta.items() if not key.startswith("io.modelcontextprotocol/")}
    return replace(call, result=result | {"_meta": meta} if meta else result)


def _words(call: Call) -> str:
    if call.result is not None:
        return as_text(call.result)
    return f"{call.error.message}\n{call.error.detail}".strip() if call.error else f"({call.outcome.value})"


def _changes(old: list[str], new: list[str]) -> Iterator[str]:
    if old == new:
        return
    start = max(_in_common(old, new) - _CONTEXT, 0)
    old, new = old[start:], new[start:]
    if (end := _in_common(old[::-1], new[::-1]) - _CONTEXT) > 0:
        old, new = old[:-end], new[:-end]
    if max(len(old), len(new)) > _MOST_MATCHED:
        yield f"@@ The changes span more than {_MOST_MATCHED:,} lines, so that part is shown whole @@"
        yield from (f"-{line}" for line in old)
        yield from (f"+{line}" for line in new)
    else:
        hunks = list(unified_diff(old, new, n=_CONTEXT, lineterm=""))[3:]
        yield from (" …" if line.startswith("@@") else line for line in hunks)


def _in_common(old: list[str], new: list[str]) -> int:
    return next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
