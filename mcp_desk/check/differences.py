"""How one definition of a tool differs from another, in words, and which differences break its callers."""

import time
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.json_values import object_at, text_at
from mcp_desk.base.wording import one_line, some_of
from mcp_desk.check.tools import parts, required_by
from mcp_desk.forms.folding import LOWER, RULES, UPPER, Unfoldable, alternatives, patterns_of
from mcp_desk.forms.turns import in_turns
from mcp_desk.forms.values import brief, identity, type_of

_SECONDS, _MOST_PAIRS = 1.0, 100_000
_DEMANDS = ("multipleOf", "uniqueItems", "not")


class Difference(NamedTuple):
    words: str
    breaking: bool = False


def reworded(old: JsonObject, new: JsonObject) -> list[str]:
    """What a model is told in other words, or was not told before."""
    before, after = _descriptions(old), _descriptions(new)
    return [
        f"The description{f' of {where}' if where else ''} changed."
        for where in after
        if where in before and before[where] != after[where]
    ] or ["A description was added."] * bool(set(after.values()) - {"", *before.values()})


def differences(old: JsonObject, new: JsonObject) -> Iterator[Difference]:
    hints, now = object_at(old, "annotations"), object_at(new, "annotations")
    if hints.get("readOnlyHint") is True and now.get("readOnlyHint") is not True:
        yield Difference("It is no longer marked read-only.", True)
    elif (
        hints.get("destructiveHint") is False
        and now.get("destructiveHint") is not False
        and not now.get("readOnlyHint")
    ):
        yield Difference("It may now be destructive.", True)
    elif identity(hints) != identity(now):
        yield Difference("Its annotations changed.")
    tasks = [text_at(object_at(tool, "execution"), "taskSupport") == "required" for tool in (old, new)]
    if tasks == [False, True]:
        yield Difference("It can now be called only as a task.", True)
    yield from _Comparison(old.get("inputSchema"), new.get("inputSchema"), output=False).run()
    before, after = old.get("outputSchema"), new.get("outputSchema")
    if before and after:
        yield from _Comparison(before, after, output=True).run()
    elif before or after:
        yield Difference(f"Its output schema was {'removed' if before else 'added'}.", bool(before))


def _descriptions(tool: JsonObject) -> dict[str, str]:
    found = {"": text_at(tool, "description")}
    for member, whole in (("inputSchema", "the input"), ("outputSchema", "the output")):
        for part in in_turns(parts(tool.get(member))):
            where = _field(part.path, member == "outputSchema") if part.parent else whole
            found[where] = found.get(where, "") + text_at(part.schema, "description")
    return found


def _field(path: str, output: bool) -> str:
    if not path:
        return "the output" if output else "the input"
    return f"{'output ' * output}field “{one_line(path, 80)}”"


class _Comparison:
    """References and unions are folded first, so that a schema which was only rearranged breaks nothing."""

    def __init__(self, old: Json, new: Json, *, output: bool) -> None:
        self._roots, self._output = (old, new), output
        self._waiting: deque[tuple[str, Json, Json]] = deque([("", old, new)])

    def run(self) -> Iterator[Difference]:
        seen: dict[tuple[int, int], object] = {}
        give_up = time.thread_time() + _SECONDS
        while self._waiting:
            path, old, new = self._waiting.popleft()
            if (id(old), id(new)) in seen and isinstance(old, dict) and isinstance(new, dict):
                continue
            seen[id(old), id(new)] = old, new  # kept, so that their ids are not used again
            if time.thread_time() > give_up:
                yield Difference("Its schema is too large to compare in full.")
                return
            try:
                found = list(self._compare(path, alternatives(old, self._roots[0]), alternatives(new, self._roots[1])))
            except Unfoldable:
                found = [(path, "cannot be compared", False)] if identity(old) != identity(new) else []
            for where, words, breaking in found:
                subject = _field(where, self._output)
                yield Difference(f"{subject[0].upper()}{subject[1:]} {words}.", breaking)

    def _compare(self, path: str, old: list[JsonObject], new: list[JsonObject]) -> Iterator[tuple[str, str, bool]]:
        old, new = _joined(old), _joined(new)
        if len(old) * len(new) > _MOST_PAIRS:
            raise Unfoldable
        verb = "gives" if self._output else "takes"
        for before in in_turns(old):
            if fitting := [after for after in new if _covers(after, before)]:
                after = before if before in fitting else max(fitting, key=lambda each: _likeness(before, each))
                yield from ((path, words, breaking) for words, breaking in self._limits(before, after, verb))
                yield from self._members(path, before, after)
            else:
                yield path, f"no longer {verb} {_sort(before)}", True
        for after in in_turns(new):
            if not any(_covers(before, after) for before in old):
                yield path, f"now {verb} {_sort(after)}", self._output

    def _limits(self, old: JsonObject, new: JsonObject, verb: str) -> Iterator[tuple[str, bool]]:
        if "enum" in new and "enum" not in old:
            yield f"now {verb} only {_values(new['enum'])}", True
        elif "enum" in new:
            for one, other, words in ((old, new, "no longer"), (new, old, "now also")):
                kept = set(map(identity, other["enum"]))
                if odd := [value for value in one["enum"] if identity(value) not in kept]:
                    yield f"{words} {verb} {_values(odd)}", one is old
        had, has = patterns_of(old), patterns_of(new)
        gone, come = [each for each in had if each not in has], [each for each in has if each not in had]
        if come:
            yield f"now has pattern {_values(come, 60)}" + (f", not {_values(gone, 60)}" if gone else ""), True
        elif gone:
            yield f"no longer has pattern {_values(gone, 60)}", False
        for key in (*LOWER, *UPPER, *_DEMANDS, "default"):
            if identity(before := old.get(key)) == identity(after := new.get(key)):
                continue
            if after is None:
                yield f"no longer has {key} {brief(before)}", False
                continue
            if key in LOWER:
                tighter = after > before if before is not None else after > 0 or key in LOWER[:2]
            else:
                tighter = before is None or after < before if key in UPPER else after is not False
            was = "" if before is None else f", not {brief(before)}"
            yield f"now has {key} {brief(after)}{was}", tighter and key != "default"
        if new.get("additionalProperties") is False and old.get("additionalProperties") is not False:
            yield f"no longer {verb} unlisted fields", not self._output
        if new.get(RULES) and new[RULES] != old.get(RULES):
            yield "has other conditions between its fields", not (self._output or old.get(RULES))

    def _members(self, path: str, old: JsonObject, new: JsonObject) -> Iterator[tuple[str, str, bool]]:
        before, after = object_at(old, "properties"), object_at(new, "properties")
        needed, needs = required_by(old), required_by(new)
        for name in before | after | needed | needs:
            where = f"{path}.{name}"[-200:] if path else name
            if name in before and name not in after:
                yield where, "was removed", True
            elif name in after and name not in before and name not in needed:
                demanded = name in needs and not self._output
                yield where, "was added, and is required" if demanded else "was added", demanded
            else:
                if (name in needed) != (name in needs):
                    yield (
                        where,
                        f"is {'now' if name in needs else 'no longer'} required",
                        (name in needs) != self._output,
                    )
                self._waiting.append((where, before.get(name, True), after.get(name, True)))
        for key, step in (("items", "[]"), ("additionalProperties", ".*")):
            pair = old.get(key, True), new.get(key, True)
            if any(isinstance(each, dict) for each in pair) and False not in pair:
                self._waiting.append((path + step, *pair))
        for at, pair in enumerate(zip(old.get("prefixItems", ()), new.get("prefixItems", ()), strict=False)):
            self._waiting.append((f"{path}[{at}]", *pair))


def _joined(choices: list[JsonObject]) -> list[JsonObject]:
    """A union of constants is an enum."""
    if len(choices) == 1 and "type" in choices[0]:
        return choices
    enums: dict[str, list[Json]] = {}
    for choice in choices:
        for value in choice.get("enum", ()):
            kind = choice.get("type") or type_of(value)
            if type_of(value) == kind or {type_of(value), kind} == {"integer", "number"}:
                enums.setdefault(kind, []).append(value)
    return [each for each in choices if "enum" not in each] + [{"type": k, "enum": v} for k, v in enums.items()]


def _covers(wide: JsonObject, narrow: JsonObject) -> bool:
    kinds = wide.get("type"), narrow.get("type")
    return kinds[0] in (None, kinds[1]) or kinds == ("number", "integer")


def _likeness(old: JsonObject, new: JsonObject) -> tuple[bool, int, int]:
    """Which branch of a union is the old one: that with its tag, or else with most of its fields."""
    before, after = object_at(old, "properties"), object_at(new, "properties")
    shared = before.keys() & after.keys()
    tags = sum(before[name] == after[name] for name in shared if {"const", "enum"} & object_at(before, name).keys())
    return ("enum" in old) == ("enum" in new), tags, len(shared) - len(before.keys() ^ after.keys())


def _sort(schema: JsonObject) -> str:
    kind = schema.get("type")
    return "null" if kind == "null" else f"{one_line(kind, 30)}s" if kind else "values of every type"


def _values(values: list[Json], longest: int = 30) -> str:
    return some_of([brief(value, longest) for value in values], 5)
