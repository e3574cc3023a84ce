"""Small valid arguments for a schema: what it requires, using its own examples and defaults where it has them."""

import math
import re
import string
import time
from collections.abc import Callable, Iterator
from decimal import Decimal
from fractions import Fraction
from itertools import filterfalse, islice, permutations, takewhile
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.forms import patterns
from mcp_desk.forms.fields import Field
from mcp_desk.forms.folding import patterns_of
from mcp_desk.forms.formats import FORMATS
from mcp_desk.forms.validate import holds, warm_up
from mcp_desk.forms.values import exactly

_LONGEST = 10_000
_PLAIN = ("RANGE", "LITERAL")
_CHARACTERS = string.ascii_letters + "1234567890" + string.punctuation + " "
_CATEGORIES = {"DIGIT": r"\d", "WORD": r"\w", "SPACE": r"\s", "NOT_DIGIT": r"\D", "NOT_WORD": r"\W", "NOT_SPACE": r"\S"}

Withheld = Callable[[Field, str, Json], bool]
"""Whether a default or an example of the field with this name must not be used."""


def example(schema: Json, withheld: Withheld = lambda *_: False) -> JsonObject:
    """Where no valid value is found quickly, the nearest guess."""
    warm_up()
    value = _Search(withheld).best(Field.of_arguments(schema), ())
    return value if isinstance(value, dict) else {}


class _Search:
    def __init__(self, withheld: Withheld) -> None:
        self._withheld = withheld
        self._deadline = time.thread_time() + 0.25

    def best(self, field: Field, inside: tuple[int, ...], skip: int = 0, name: str = "") -> Json:
        """The first valid guess after `skip` others. `inside` are the schemas above, to get out of recursion."""
        if inside.count(id(field.source)) > 1 or self._late():
            return None
        guesses, valid = [], []
        try:
            for guess in islice(self._guesses(field, (*inside, id(field.source)), name), 60 + skip):
                guesses.append(guess)
                if guess not in valid and holds(field.source, field.root, guess):
                    valid.append(guess)
                if len(valid) > skip or self._late():
                    break
        except ArithmeticError, ValueError, RecursionError:
            pass  # bounds or a pattern that make no sense
        return valid[-1] if valid else next(iter(guesses), None)

    def _late(self) -> bool:
        return time.thread_time() > self._deadline

    def _guesses(self, field: Field, inside: tuple[int, ...], name: str) -> Iterator[Json]:
        schema = field.schema
        default = () if schema.get("default") in (None, "") else (schema["default"],)
        yield from (each for each in (*schema.get("examples", ()), *default) if not self._withheld(field, name, each))
        if field.nullable and inside.count(inside[-1]) > 1:
            yield None
        match field.kind:
            case "variant":
                for branch in field.branches:
                    yield from islice(self._guesses(branch, inside, name), 4)
            case "choice":
                yield from (choice.value for choice in field.choices)
            case "string":
                yield from _strings(schema, self._late)
            case "integer" | "number":
                yield from _numbers(schema, whole=field.kind == "integer")
            case "array":
                yield from self._arrays(field, inside)
            case "object":
                yield from self._objects(field, inside)
            case _:
                yield from ({}, {"key": "value"}) if field.type == "object" else ("example", 1, True, {}, [])
        if field.nullable:
            yield None

    def _arrays(self, field: Field, inside: tuple[int, ...]) -> Iterator[Json]:
        least = min(int(field.schema.get("minItems", 0)), _LONGEST)
        if least or id(field.child(0).source) not in inside:
            unique = bool(field.schema.get("uniqueItems"))
            items = [self.best(field.child(at), inside, at * unique) for at in range(max(least, field.positions, 1))]
            yield items
            if "contains" in field.schema:
                both = {"allOf": [field.schema["contains"], field.child(field.positions).source]}
                yield [*items[:-1], self.best(Field(both, field.root, field.depth + 1), inside)]
        yield []

    def _objects(self, field: Field, inside: tuple[int, ...]) -> Iterator[Json]:
        def with_keys(*keys: str) -> JsonObject:
            value: JsonObject = {}
            shape = field
            while missing := [key for key in shape.keys | dict.fromkeys(keys) if key not in value]:
                if not (missing := [key for key in missing if key in shape.required or key in keys]):
                    break
                value |= {key: self.best(shape.child(key), inside, name=key) for key in missing}
                shape = field.given(value)
            return value

        def has_secret_default(key: str) -> bool:
            return self._withheld(field.child(key), key, field.child(key).schema.get("default"))

        optional = [key for key in field.keys if key not in field.required]
        if not field.required and len(inside) == 1 and optional:
            # An empty example would show nothing. A made-up value would do worse than a default that is withheld.
            yield with_keys(*islice(filterfalse(has_secret_default, optional), 1))
        if not field.keys and field.schema.get("additionalProperties") and inside.count(inside[-1]) == 1:
            name = Field(field.schema.get("propertyNames", True), field.root, field.depth + 1)
            yield with_keys(str(self.best(name, inside)))
        yield with_keys()
        for key in optional[:20]:
            yield with_keys(key)
        yield with_keys(*optional)
        pattern = next(iter(field.schema.get("patternProperties", ())), "")
        names = dict.fromkeys(
            name for name in _strings({"pattern": pattern}, self._late) if name and patterns.search(pattern, name)
        )
        yield with_keys(*islice(names, min(int(field.schema.get("minProperties", 1)), 50)))


def _numbers(schema: JsonObject, *, whole: bool) -> Iterator[Json]:
    low, high = (
        [exactly(schema[key]) for key in keys if key in schema]
        for keys in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum"))
    )
    unit = exactly(schema.get("multipleOf", 1))
    unit = Fraction(unit.numerator) if whole else unit
    start = min([max([Fraction(1), *low]), *high])
    near = [(math.ceil(start / unit) + step) * unit for step in (0, 1, -1, -2, *range(2, 50))]
    for number in [*near[:4], *([(max(low) + min(high)) / 2] if low and high else []), *near[4:]]:
        if number.denominator == 1:
            yield number.numerator
        else:
            yield exact_json.fraction(str(Decimal(number.numerator) / number.denominator))


def _strings(schema: JsonObject, late: Callable[[], bool]) -> Iterator[str]:
    least, most = (min(int(schema.get(key, usual)), _LONGEST) for key, usual in (("minLength", 0), ("maxLength", 99)))
    known = FORMATS.get(schema.get("format", ""))
    word = known.example if known else "{}" if schema.get("format") == "json" else "example"
    yield word.ljust(least, "x")[: max(most, least)]
    try:
        wanted = patterns_of(schema)
        parsed = [_parser.parse(re.sub(r"\(\?<\w+>", "(", re.sub(r"\\p\{\w+\}", "a", each))) for each in wanted]
        for repeats in (1, least, 0, 2, 3, 8) if len(parsed) == 1 else ():
            yield (word := _spell(parsed[0], repeats))
            yield word.ljust(least, "x")
        for guess in takewhile(lambda _: not late(), _joined([_spell(each, 0) for each in parsed], least)):
            if len(guess) <= max(most, least) and all(patterns.search(each, guess) for each in wanted):
                yield (word := guess)
    except re.error:
        pass
    yield from (f"{word[: max(most - 2, 0)]}{number}".ljust(least, "x") for number in range(2, 99))


def _joined(words: list[str], least: int) -> Iterator[str]:
    """Guesses at one string for several patterns, from a word for each: side by side, then with the first cut short."""
    orders = list(islice(permutations(words), 24)) if words else []
    for cut in range(min(max(map(len, words), default=0), 20) + 1):
        for first, *others in orders:
            start, end = first[: max(len(first) - cut, 0)], "".join(others)
            room = least - len(start + end)
            for filling in ("example".ljust(room, "x"), "x" * room, "X" * room, "1" * room):
                yield start + filling + end if others else filling + start


def _spell(parsed: Any, repeats: int) -> str:
    """A string that a parsed pattern is likely to match, repeating each part about so many times."""
    text = ""
    for operation, setting in parsed:
        match str(operation):
            case "LITERAL":
                text += chr(setting)
            case "ANY" | "NOT_LITERAL":
                text += "b" if setting == ord("a") else "a"
            case "IN":
                own = [chr(part[0] if str(kind) == "RANGE" else part) for kind, part in setting if str(kind) in _PLAIN]
                text += next((each for each in (*_CHARACTERS, *own) if _in_set(each, setting)), "")
            case "BRANCH":
                text += _spell(setting[1][0], repeats)
            case "SUBPATTERN":
                text += _spell(setting[3], repeats)
            case "MAX_REPEAT" | "MIN_REPEAT":
                part = _spell(setting[2], repeats)
                text += part * min(max(setting[0], repeats), setting[1], _LONGEST // max(len(part), 1))
    return text[:_LONGEST]


def _in_set(character: str, members: Any) -> bool:
    found = any(
        (str(kind) == "LITERAL" and part == ord(character))
        or (str(kind) == "RANGE" and part[0] <= ord(character) <= part[1])
        or (str(kind) == "CATEGORY" and re.match(_CATEGORIES[str(part).removeprefix("CATEGORY_")], character))
        for kind, part in members
    )
    return found != (str(members[0][0]) == "NEGATE")
