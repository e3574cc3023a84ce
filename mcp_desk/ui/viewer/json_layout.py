"""Laying out JSON in short steps: one long call into the json module would keep the window's thread waiting."""

from collections.abc import Iterator
from itertools import islice

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json
from mcp_desk.base.json_values import heavier
from mcp_desk.ui.kit.worker import Pause

QUICK = 60_000
"""The weight that is laid out in a few milliseconds."""
_STEP = 1_000_000
_BATCH = 200


def laid_out(value: Json, pause: Pause) -> str:
    """The same text as `exact_json.dumps(value, indent=2)`."""
    parts = []
    try:
        for part in _parts(value, "\n"):
            pause()
            parts.append(part)
    except RecursionError, ValueError:
        return "This value cannot be laid out: it is nested too deeply, or holds a number that JSON does not allow."
    return "".join(parts)


def _whole(value: Json, newline: str) -> str:
    return exact_json.dumps(value, indent=2).replace("\n", newline)


def _parts(value: Json, newline: str) -> Iterator[str]:
    if not heavier(value, _STEP):
        yield _whole(value, newline)
    elif isinstance(value, str):
        yield '"'
        for start in range(0, len(value), _STEP):
            yield exact_json.dumps(value[start : start + _STEP])[1:-1]
        yield '"'
    else:
        keyed = isinstance(value, dict)
        items = iter(value.items() if keyed else value)
        before = "{" if keyed else "["
        while batch := list(islice(items, _BATCH)):
            if not heavier(group := dict(batch) if keyed else batch, _STEP):
                yield before + _whole(group, newline)[1 : -len(newline) - 1]
                before = ","
                continue
            for item in batch:
                yield f"{before}{newline}  " + (f"{exact_json.dumps(item[0])}: " if keyed else "")
                yield from _parts(item[1] if keyed else item, newline + "  ")
                before = ","
        yield newline + ("}" if keyed else "]")
