"""Holding a call's outcome against what was expected of it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

lazy from jsonschema import Draft202012Validator, SchemaError, validators

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.wording import count, duration, listing, one_line
from mcp_desk.client.calls import Call, Outcome
from mcp_desk.client.content import blocks, text_of
from mcp_desk.forms.validate import problems
from mcp_desk.forms.values import Path, brief, identity
from mcp_desk.suites.saved import Expectations, spelled, steps
from mcp_desk.traffic.redact import Redactor
lazy from mcp_desk.forms.validator import examine

_SHOWN = 400
_SECONDS_FOR_SCHEMA = 60
_ABSENT = object()


@dataclass(frozen=True)
class Check:
    passed: bool
    expected: str
    actual: str


def text_in(call: Call) -> str:
    """What "contains" looks in: the result's text, or the message of a protocol error."""
    if call.result is None:
        return f"{call.error.message}\n{call.error.detail}".strip() if call.error else ""
    return text_of(blocks(call.result), lambda value: exact_json.dumps(value, indent=2))


def data_in(result: JsonObject | None) -> Iterator[Json]:
    """What paths look in: the structured content, then each text that is JSON."""
    if result and result.get("structuredContent") is not None:
        yield result["structuredContent"]
    for block in blocks(result) if result else ():
        if block.kind == "text":
            with suppress(ValueError):
                yield exact_json.loads(block.body, lambda: None)


def checks(expect: Expectations, call: Call, redactor: Redactor) -> list[Check]:
    """For a call that was answered, if only by a protocol error. Secrets are masked before anything is cut short."""

    def shown(value: Json) -> str:
        spelling = redactor.text(exact_json.dumps(value))
        return spelling if len(spelling) <= _SHOWN else f"{spelling[:_SHOWN]}…"

    text, failed = text_in(call), call.outcome is not Outcome.OK
    actual = f"an error: {shown(text)}" if failed else "no error"
    found = [Check(failed == expect.error, "an error" if expect.error else "no error", actual)]
    said = shown(text) if expect.contains else ""
    found += (Check(wanted in text, f"text contains {shown(wanted)}", said) for wanted in expect.contains)
    sources = list(data_in(call.result)) if expect.values else []
    for path, wanted in expect.values.items():
        reached = [_follow(source, steps(path)) for source in sources]
        if (value := next((value for _, rest, value in reached if not rest), _ABSENT)) is not _ABSENT:
            actual = f"{path} = {shown(value)}"
        elif reached:
            done, _, last = max(reached, key=lambda each: len(each[0]))
            holder = spelled(done) if done else "the result"
            actual = f"nothing there; {holder} {_shape(last, redactor) or f'is {shown(last)}'}"
        else:
            actual = "the result has no structured content, and no text that is JSON"
        same = value is not _ABSENT and identity(value) == identity(wanted)
        found.append(Check(same, f"{path} = {shown(wanted)}", actual))
    if expect.output_schema:
        misfit = redactor.text(_misfit(call))
        found.append(Check(not misfit, "matches the output schema", misfit or "it matches"))
    if expect.seconds:
        found.append(Check(call.seconds <= expect.seconds, within(expect.seconds), f"took {duration(call.seconds)}"))
    return found


def within(seconds: float) -> str:
    return f"answers within {seconds:g} s"


def _follow(value: Json, path: Path) -> tuple[Path, Path, Json]:
    """The steps that could be taken, those that could not, and the value between them."""
    for at, step in enumerate(path):
        index = int(step) if isinstance(step, int) or step.isdecimal() else None
        if isinstance(value, dict) and step in value:
            value = value[step]
        elif isinstance(value, list) and index is not None and -len(value) <= index < len(value):
            value = value[index]
        else:
            return path[:at], path[at:], value
    return path, (), value


def _shape(value: Json, redactor: Redactor) -> str:
    if isinstance(value, dict) and value:
        return (
            f"has the key{'s' * (len(value) > 1)} {listing([brief(redactor.text(key)) for key in islice(value, 12)])}"
        )
    return f"has {count(len(value), 'item')}" if isinstance(value, list) else ""


def _misfit(call: Call) -> str:
    if not isinstance(schema := call.offer.field("outputSchema"), dict):
        return "the tool declares no output schema"
    if call.result is None or "structuredContent" not in call.result:
        return "the result has no structured content"
    try:  # or anything would match a schema that cannot be read
        draft: Json = validators.validator_for(schema, default=Draft202012Validator)
        draft.check_schema(schema, format_checker=None)
    except (SchemaError, TypeError, RecursionError) as error:
        return f"the output schema is itself not valid: {one_line(getattr(error, 'message', str(error)))}"
    found = examine(schema, schema, content := call.result["structuredContent"], _SECONDS_FOR_SCHEMA)
    if not found.errors:
        why = found.obstacle or ("it takes too long" if found.late else "")
        return why and f"the output schema could not be checked: {why}"
    if not (misfits := problems(schema, content, seconds=_SECONDS_FOR_SCHEMA)[:5]):
        return "it does not fit"
    if call.masked_result:  # a message cuts values short, which would leave the start of a secret
        return "; ".join(f"{spelled(each.path)} does not fit" for each in misfits)
    return "; ".join(map(str, misfits))
