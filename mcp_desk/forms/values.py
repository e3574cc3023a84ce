"""JSON values: their types, when two are the same, and reading them from what a person typed."""

import json
import re
from collections import Counter
from collections.abc import Hashable
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json
from mcp_desk.base.wording import one_line

Path = tuple[str | int, ...]

MAX_NESTING = 64

_NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
_TYPES = {type(None): "null", bool: "boolean", int: "integer", str: "string", list: "array", dict: "object"}


def dotted(path: Path) -> str:
    return ".".join(map(str, path))


def type_of(value: Json) -> str:
    return _TYPES.get(type(value), "number")


def is_whole(value: Json) -> bool:
    if isinstance(value, Decimal):
        return value == value.to_integral_value()
    return value.is_integer() if isinstance(value, float) else type(value) is int


def identity(value: Json, depth: int = 0) -> Hashable:
    """Equal for values that JSON Schema calls equal. Python would also take true for 1."""
    if depth > MAX_NESTING:
        return object()
    if isinstance(value, dict):
        return frozenset((key, identity(part, depth + 1)) for key, part in value.items())
    if isinstance(value, list):
        return tuple(identity(part, depth + 1) for part in value)
    return (bool, value) if isinstance(value, bool) else value


def exactly(number: int | float | Decimal) -> Fraction:
    """The number as it was written: 0.1 is a tenth."""
    if isinstance(number, Decimal) and abs(number.adjusted()) > exact_json.MAX_DIGITS:
        raise OverflowError("too many digits")
    return Fraction(repr(number) if isinstance(number, float) else number)


def brief(value: Json, most: int = 60) -> str:
    """A value for a message or a hint."""
    return one_line(exact_json.dumps(value), most)


def read_number(text: str) -> int | float | Decimal:
    """The same in every locale. The text of a `ValueError` follows a field's name."""
    text = text.strip().replace("−", "-")
    if len(text) > exact_json.MAX_DIGITS:
        raise ValueError(f"has more than {exact_json.MAX_DIGITS:,} digits")
    if not _NUMBER.fullmatch(text):
        advice = "; write it like 1234.5, with no commas" if "," in text else ""
        raise ValueError(f"{brief(text[:100], 30)} is not a number{advice}")
    return int(text) if text.lstrip("+-").isdigit() else exact_json.fraction(text)


def read_json(text: str | bytes) -> Json:
    """The text of a `ValueError` follows a field's name."""
    try:
        value = exact_json.loads(text)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        where = f"line {error.lineno}, column {error.colno}"
        raise ValueError(f"is not valid JSON: {cause[0].lower()}{cause[1:]} at {where}") from None
    except ValueError as error:
        raise ValueError(f"is not valid JSON: {error}") from None
    with suppress(RecursionError):
        json.loads(text, object_pairs_hook=_refuse_twins, parse_int=len, parse_float=len)
    return value


def _refuse_twins(pairs: list[tuple[str, Json]]) -> None:
    """A parser keeps the last of two equal keys, and drops the other without a word."""
    if len(dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"has the key {brief(key)} twice; remove or rename one")
