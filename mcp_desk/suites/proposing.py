"""From a call that was made to a test that passes on its result, and is likely to pass tomorrow too."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
lazy from textwrap import shorten

from mcp_desk.base.errors import UsageError
from mcp_desk.base.exact_json import Json
from mcp_desk.base.wording import one_line
from mcp_desk.client.calls import Call, Outcome
from mcp_desk.client.history import PastCall
from mcp_desk.forms.values import Path
from mcp_desk.suites.judging import checks, data_in, text_in
from mcp_desk.suites.saved import Expectations, Mistake, SavedCall, read_call, spelled
from mcp_desk.suites.variables import Concealer
from mcp_desk.traffic.redact import MASK, Redactor

_MOST_VALUES = 3
_LONGEST = 80
_CHANGING_KEY = re.compile(
    r"(?i:(^|_)(id|uuid|at|time|timestamp|date|now|ms|seconds|elapsed|duration|pid|token|cursor|nonce|etag)$)"
    r"|[a-z](Id|ID|At|Time|Ms|Token|Cursor)$"
)
# Dates, times, hashes, epochs and paths of this machine.
_CHANGING = re.compile(
    r"\d{4}-\d\d-\d\d|\d+/\d+/\d+|\d+:\d\d|\b[0-9a-f]{8}-|\b(?=[a-f]*\d)[0-9a-f]{12,}|\b1\d{9}\b"
    r"|(?<![\w/:])/[\w.-]+/|\b[A-Z]:\\|\[(image|audio|resource|link)\b|" + re.escape(MASK)
)


def propose(call: Call, concealer: Concealer) -> SavedCall:
    """Raises `UsageError`."""
    if isinstance(call, PastCall) and not call.has_arguments:
        raise UsageError("This run's arguments were too large for the history to keep. Call it again, and save that.")
    masked = getattr(call, "masked", False)  # a call from the history or the traffic
    call = replace(call, result=call.masked_result or call.result)
    failed = call.outcome is not Outcome.OK
    data = next((each for each in data_in(call.result) if isinstance(each, dict | list)), None)
    steady = ((spelled(path), value) for path, value in islice(_leaves(data), 200) if _is_steady(path, value))
    values = dict(islice(steady, _MOST_VALUES)) if data else {}
    # Cut short only once its secrets are out, or the start of one would stay.
    text = "" if data or call.result is None else text_in(call).strip()[:20_000].partition("\n")[0]
    fits = not failed and checks(Expectations(output_schema=True), call, Redactor(()))[-1].passed
    expect = Expectations(failed, (text,) if text else (), values, fits)
    try:
        read_call("new", (saved := SavedCall("", call.offer.key, call.arguments, expect)).to_json())
    except Mistake as mistake:
        raise UsageError(f"This call cannot be saved: {mistake}.") from None
    whole = concealer.concealed(SavedCall("", saved.tool, saved.arguments), call.offer, masked=masked)
    seen = concealer.concealed(saved, call.offer).expect
    start = _steady_start(seen.contains[0], text) if text else ""
    values = {path: value for path, value in values.items() if seen.values[path] == value}
    expect = Expectations(failed, (start,) if start else (), values, fits)
    return SavedCall(_name(whole, failed), whole.tool, whole.arguments, expect, whole.variables)


def _name(call: SavedCall, failed: bool) -> str:
    plain = (str(value) for _, value in islice(_leaves(call.arguments), 50) if type(value) in (str, int, float))
    about = ", ".join(islice((text for text in plain if text.strip() and "${" not in text), 3))
    short = shorten(about[:200], 40, placeholder="").rstrip(",")  # whole words, to be typed after --only
    name = one_line(call.tool, 60) + " fails" * failed + (f": {short}" if short else "")
    return "".join(filter(str.isprintable, name)) or "Test"


def _steady_start(concealed: str, text: str) -> str:
    """The words before the first secret, and before anything that will have changed by the next run."""
    changing = _CHANGING.search(text)
    end = changing.start() if changing else len(text)
    end = next((at for at, pair in enumerate(zip(concealed, text[:end], strict=False)) if pair[0] != pair[1]), end)
    start = text[:end] if end <= _LONGEST else text[:_LONGEST].rpartition(" ")[0] or text[:_LONGEST]
    return start.strip() if len(start.strip()) >= 4 or end == len(text) else ""


def _is_steady(path: Path, value: Json) -> bool:
    keys = [key for key in path if isinstance(key, str)]
    if any(MASK in key for key in keys) or (keys and _CHANGING_KEY.search(keys[-1])):
        return False
    return len(text := str(value)) <= _LONGEST and not _CHANGING.search(text if type(value) is str else text[:13])


def _leaves(value: Json) -> Iterator[tuple[Path, Json]]:
    """The shallow ones first, and of a list only its first item's."""
    level: list[tuple[Path, Json]] = [((), value)]
    for _ in range(6):
        yield from ((path, each) for path, each in level if not isinstance(each, dict | list))
        level = [
            ((*path, key), part)
            for path, each in level[:200]
            if isinstance(each, dict | list)
            for key, part in (islice(each.items(), 200) if isinstance(each, dict) else enumerate(each[:1]))
        ]
