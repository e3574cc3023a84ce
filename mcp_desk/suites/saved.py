"""A saved call and what is expected of it, in the one spelling that the store and a test file share."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.wording import listing, one_line
from mcp_desk.forms.values import MAX_NESTING, Path, brief
from mcp_desk.servers.server import LONGEST_LIMIT
lazy from mcp_desk.forms.validate import did_you_mean

VARIABLE = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_USE = re.compile(rf"\$\{{({VARIABLE.pattern})\}}", re.ASCII)
_PLAIN_KEY = r'[^\s.\[\]"=]+'
_STEP = re.compile(rf'\.({_PLAIN_KEY})|\[(-?[0-9]{{1,9}}|"(?:[^"\\]|\\.)*")\]')
_KINDS: dict[type, str] = {
    str: "text in double quotes",
    bool: "true or false",
    list: "a list, in [ ]",
    dict: "an object, in { }",
}


class Mistake(ValueError):
    """Something that cannot be meant, and the keys that lead to it."""

    def __init__(self, cause: str, *place: str) -> None:
        super().__init__(cause)
        self.place = place


@dataclass(frozen=True)
class Expectations:
    error: bool = False
    contains: tuple[str, ...] = ()
    values: JsonObject = field(default_factory=dict)
    """By path."""
    output_schema: bool = False
    seconds: float | None = None


@dataclass(frozen=True, eq=False)
class SavedCall:
    name: str
    tool: str
    arguments: JsonObject = field(default_factory=dict)
    expect: Expectations = field(default_factory=Expectations)
    variables: tuple[str, ...] = ()
    """Only these are filled in. Any other `${...}` is ordinary text."""

    def to_json(self) -> JsonObject:
        """All but its name."""
        expect = {key: value for key, value in vars(self.expect).items() if value or key == "error"}
        if self.expect.contains:
            expect["contains"] = list(self.expect.contains)
        variables = {"variables": list(self.variables)} if self.variables else {}
        return {"tool": self.tool, "arguments": self.arguments, **variables, "expect": expect}

    @cached_property
    def spelling(self) -> str:
        """For comparing two. Python itself would take true for 1."""
        return exact_json.dumps(self.to_json())

    def with_texts(self, change: Callable[[str, Path], str]) -> SavedCall:
        """With each text of its arguments and expectations changed. `change` is also given the text's place."""

        def walk(value: Json, path: Path) -> Json:
            if isinstance(value, dict):
                return {change(key, ()): walk(part, (*path, key)) for key, part in value.items()}
            if isinstance(value, list):
                return [walk(part, (*path, at)) for at, part in enumerate(value)]
            return change(value, path) if isinstance(value, str) else value

        arguments = walk(self.arguments, ())
        contains = tuple(change(text, ()) for text in self.expect.contains)
        values = {path: walk(value, steps(path)) for path, value in self.expect.values.items()}
        return replace(self, arguments=arguments, expect=replace(self.expect, contains=contains, values=values))

    def missing(self, known: Mapping[str, str]) -> list[str]:
        """An empty one counts, since that is what CI gives for a secret that it does not have."""
        return [name for name in self.variables if not known.get(name)]

    def filled(self, known: Mapping[str, str]) -> SavedCall:
        def value(use: re.Match[str]) -> str:
            return (known.get(use[1]) if use[1] in self.variables else None) or use[0]

        return self.with_texts(lambda text, _: _USE.sub(value, text)) if self.variables else self

    def names_in_use(self) -> set[str]:
        """Of each `${NAME}` in it, whether that is a variable or text."""
        return set(_USE.findall(exact_json.dumps([self.arguments, self.expect.contains, self.expect.values])))


def read_calls(tests: JsonObject) -> list[SavedCall]:
    """Raises `Mistake`."""
    calls = []
    for name, stored in tests.items():
        try:
            calls.append(read_call(name, stored))
        except Mistake as mistake:
            raise Mistake(f"in the test “{one_line(name, 80)}”, {mistake}", "tests", name, *mistake.place) from None
    return calls


def read_call(name: str, stored: Json) -> SavedCall:
    if not name.strip() or not name.isprintable():
        raise Mistake("the name must be one line of text")
    check_keys(stored, {"tool": str, "arguments": dict, "variables": list, "expect": dict})
    if not stored.get("tool"):
        raise Mistake('"tool" is missing; give the name of the tool to call')
    if _too_deep(stored):
        raise Mistake(f"a value is nested more than {MAX_NESTING} levels deep", "arguments")
    expect = _read_expectations(stored.get("expect", {}))
    call = SavedCall(name, stored["tool"], stored.get("arguments", {}), expect, read_variables(stored))
    if call.variables and (unused := sorted(set(call.variables) - call.names_in_use())):
        raise Mistake(f"{unused[0]} is listed as a variable, but ${{{unused[0]}}} is used nowhere", "variables")
    return call


def read_variables(stored: JsonObject) -> tuple[str, ...]:
    for name in (names := stored.get("variables", [])):
        if not (isinstance(name, str) and VARIABLE.fullmatch(name)):
            raise Mistake(f"{brief(name)} cannot name a variable; use a name such as API_KEY", "variables")
    return tuple(dict.fromkeys(names))


def check_keys(stored: Json, kinds: Mapping[str, type], *place: str) -> None:
    """A key that nothing reads would be an expectation that nothing checks."""
    if not isinstance(stored, dict):
        raise Mistake(f"{brief(stored)} stands where an object, in {{ }}, belongs", *place)
    for key, value in stored.items():
        if key not in kinds:
            hint = did_you_mean(key, kinds) or f"; the keys here are {listing(list(kinds))}"
            raise Mistake(f"the key {brief(key)} is unknown{hint}", *place, key)
        if not isinstance(value, kinds[key]):
            raise Mistake(f'"{key}" must be {_KINDS[kinds[key]]}', *place, key)


def _read_expectations(stored: JsonObject) -> Expectations:
    kinds = {"error": bool, "contains": object, "values": dict, "output_schema": bool, "seconds": object}
    check_keys(stored, kinds, "expect")
    contains = given if isinstance(given := stored.get("contains", []), list) else [given]
    if not all(isinstance(text, str) and text for text in contains):
        raise Mistake('"contains" must be a text, or a list of texts, and none may be empty', "expect", "contains")
    for path in stored.get("values", {}):
        try:
            steps(path)
        except ValueError as error:
            raise Mistake(str(error), "expect", "values", path) from None
    seconds = stored.get("seconds")
    if "seconds" in stored and not (type(seconds) in (int, float, Decimal) and 0 < stored["seconds"] <= LONGEST_LIMIT):
        raise Mistake("the time limit must be a number of seconds above 0, such as 2.5", "expect", "seconds")
    fields: JsonObject = stored | {
        "contains": tuple(contains),
        "seconds": float(seconds) if type(seconds) is Decimal else seconds,
    }
    return Expectations(**fields)


def _too_deep(value: Json) -> bool:
    level = [value]
    for _ in range(MAX_NESTING):
        holders = (each for each in level if isinstance(each, dict | list))
        if not (level := [part for each in holders for part in (each.values() if isinstance(each, dict) else each)]):
            return False
    return True


def steps(path: str) -> Path:
    """Of `rows[0].name`, `rows.0.name` or `["a.b"]`. A leading `$` is the whole. Raises `ValueError`."""
    rest = path[1:] if re.match(r"\$($|[.\[])", path) else path if path.startswith(("[", ".")) else f".{path}"
    found = list(_STEP.finditer(rest))
    try:
        if "".join(step[0] for step in found) == rest:
            return tuple(step[1] or json.loads(step[2]) for step in found)
    except ValueError:
        pass
    raise ValueError(f'{brief(path)} is not a path; write it like rows[0].name, or ["a key with.anything"]')


def spelled(path: Path) -> str:
    """The reverse of `steps`."""
    plain = (isinstance(key, str) and key != "$" and re.fullmatch(_PLAIN_KEY, key) for key in path)
    parts = (f".{key}" if bare else f"[{exact_json.dumps(key)}]" for key, bare in zip(path, plain, strict=True))
    return "".join(parts).removeprefix(".") or "$"


def variable_name(*words: str) -> str:
    name = re.sub(r"[^A-Z0-9]+", "_", re.sub("(?<=[a-z])(?=[A-Z])", "_", "_".join(words)).upper()).strip("_")
    return name if VARIABLE.fullmatch(name) else f"SECRET_{name}".rstrip("_")


def as_json(calls: Iterable[SavedCall]) -> JsonObject:
    return {call.name: call.to_json() for call in calls}
