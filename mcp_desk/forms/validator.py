"""`jsonschema`, made safe for a stranger's schema: exact with numbers, bounded in time, and quiet when unsure.

Importing this takes tens of milliseconds, so it is imported on first use.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from jsonschema import Draft202012Validator, ValidationError, validators
from referencing import Registry

from mcp_desk.base.exact_json import Json
from mcp_desk.forms import patterns
from mcp_desk.forms.folding import well_formed
from mcp_desk.forms.values import MAX_NESTING, brief, exactly, identity, is_whole

MOST_ERRORS = 200

Keyword = Callable[[Any, Json, Json, Json], Iterable[ValidationError] | None]

# Under these, passing a part that could not be checked might fail the whole.
_INVERTING = {"not", "oneOf", "if", "contains"}
_STEPPING_IN = {"properties", "patternProperties", "additionalProperties", "items", "prefixItems"}


@dataclass
class _Run:
    root: Json
    deadline: float = 0
    unchecked: int = 0
    depth: int = 0
    steps: int = 0
    late: bool = False
    obstacle: str = ""
    following: set[tuple[int, int]] = field(default_factory=set)
    runaways: set[str] = field(default_factory=set)

    def skip(self, keyword: str, setting: Json) -> None:
        self.unchecked += 1
        if not self.late:
            self.obstacle = self.obstacle or f"its {keyword} {brief(setting)} cannot be evaluated"


class Examination(NamedTuple):
    errors: list[ValidationError]
    obstacle: str
    """A part of the schema that the value reached, and that was passed over."""
    late: bool


_run: ContextVar[_Run] = ContextVar("run")


def errors(schema: Json, root: Json, value: Json, seconds: float) -> list[ValidationError]:
    return examine(schema, root, value, seconds).errors


def examine(schema: Json, root: Json, value: Json, seconds: float) -> Examination:
    """What is found in `seconds` of this thread's time. `schema` is `root` or a part of it."""
    _run.set(run := _Run(root))
    try:
        draft = validators.validator_for(root, default=Draft202012Validator)
        validator = _guarded_draft(draft)(root, registry=Registry())  # empty: a $ref reaches neither network nor disk
        run.deadline = time.thread_time() + seconds
        found = list(islice(validator.evolve(schema=schema).iter_errors(value), MOST_ERRORS))
    except Exception:  # a schema can be broken in any way
        return Examination([], run.obstacle or ("" if run.late else "it cannot be read"), run.late)
    return Examination(found, run.obstacle, run.late)


@cache
def _guarded_draft(draft: Any) -> Any:
    ours = {
        "pattern": _pattern,
        "properties": _properties,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional_properties,
        "required": _required,
        "multipleOf": _multiple_of,
        "uniqueItems": _unique_items,
    }
    keywords = {name: _guarded(name, ours.get(name, check)) for name, check in draft.VALIDATORS.items()}
    types = draft.TYPE_CHECKER.redefine("integer", lambda _, value: is_whole(value))
    guarded = validators.extend(draft, keywords, type_checker=types)  # type: ignore[no-untyped-call]
    evolve = guarded.evolve

    def stay_guarded(self: Any, *, schema: Json, **changes: Any) -> Any:
        # At a `$schema` the library would change to its own class for that draft.
        if isinstance(schema, dict) and "$schema" in schema:
            schema = {key: value for key, value in schema.items() if key != "$schema"}
        return evolve(self, schema=schema, **changes)

    guarded.evolve = stay_guarded
    return guarded


def _guarded(name: str, check: Keyword) -> Keyword:
    step = name in _STEPPING_IN

    def guarded(validator: Any, setting: Json, value: Json, schema: Json) -> list[ValidationError]:
        run = _run.get()
        run.steps += 1
        if run.late or (run.steps % 16 == 0 and time.thread_time() > run.deadline):
            run.late = True
            run.unchecked += 1
            raise TimeoutError
        visit = (id(schema), id(value))
        circling = name == "$ref" and visit in run.following
        if circling or run.depth > MAX_NESTING or not well_formed(name, setting) or _uses_re(name, run.root):
            run.skip(name, setting)
            return []
        before, found = run.unchecked, []
        run.depth += step
        if name == "$ref":
            run.following.add(visit)
        try:
            for error in islice(check(validator, setting, value, schema) or (), MOST_ERRORS):
                found.append(error)  # one at a time, to keep those that come before a failure
        except Exception:
            run.skip(name, setting)
        run.depth -= step
        if name == "$ref":
            run.following.discard(visit)
        unsure = run.unchecked > before and (name in _INVERTING or name.startswith("unevaluated"))
        return [] if unsure or (run.late and name == "anyOf") else found

    return guarded


def _uses_re(name: str, root: Json) -> bool:
    """The library's `unevaluatedProperties` runs patterns with `re`, which cannot be stopped."""
    return name == "unevaluatedProperties" and "'patternProperties'" in repr(root)


def _matches(pattern: str, text: str) -> bool:
    run = _run.get()
    found = None if pattern in run.runaways else patterns.search(pattern, text)
    if found is None:
        run.runaways.add(pattern)
        run.late = time.thread_time() > run.deadline
        raise TimeoutError
    return found


def _pattern(validator: Any, pattern: str, value: Json, schema: Json) -> Iterator[ValidationError]:
    if isinstance(value, str) and not _matches(pattern, value):
        yield ValidationError("")


def _properties(validator: Any, named: Json, value: Json, schema: Json) -> Iterator[ValidationError]:
    for key, part in named.items() if isinstance(value, dict) else ():
        if key in value:  # the library's error for a `false` schema has no path
            yield from validator.descend(value[key], {"not": {}} if part is False else part, key, key)


def _pattern_properties(validator: Any, by_pattern: Json, value: Json, schema: Json) -> Iterator[ValidationError]:
    for key in value if isinstance(value, dict) else ():
        for pattern, part in by_pattern.items():
            if _matches(pattern, key):
                yield from validator.descend(value[key], part, path=key, schema_path=pattern)


def _additional_properties(validator: Any, part: Json, value: Json, schema: Json) -> Iterator[ValidationError]:
    named, by_pattern = schema.get("properties", {}), schema.get("patternProperties", {})
    for key in value if isinstance(value, dict) and part is not True else ():
        if key not in named and not any(_matches(pattern, key) for pattern in by_pattern):
            yield from [ValidationError("", path=[key])] if part is False else validator.descend(value[key], part, key)


def _required(validator: Any, keys: Json, value: Json, schema: Json) -> Iterator[ValidationError]:
    if isinstance(value, dict):
        yield from (ValidationError("", path=[key]) for key in keys if isinstance(key, str) and key not in value)


def _multiple_of(validator: Any, unit: Json, value: Json, schema: Json) -> Iterator[ValidationError]:
    if validator.is_type(value, "number") and exactly(value) % exactly(unit):
        yield ValidationError("")


def _unique_items(validator: Any, unique: bool, value: Json, schema: Json) -> Iterator[ValidationError]:
    if unique and isinstance(value, list) and len(set(map(identity, value))) < len(value):
        yield ValidationError("")
