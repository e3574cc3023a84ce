"""JSON that keeps every digit.

Integers are Python's own. A fraction that a float would round is a `Decimal`, and is written back as a number.
"""

import json
import os
import sys
from collections.abc import Callable
from typing import Any
lazy from decimal import Decimal

from mcp_desk.base.patterns import lazy_regex
from mcp_desk.base.wording import encodable

Json = Any
JsonObject = dict[str, Any]

# The json module cannot write a Decimal as a number, so one travels as a marked string and is unwrapped afterwards.
_MARK = os.urandom(12).hex()
_MARKED = lazy_regex(f'"{_MARK}([^"]+)"')

_QUICK = 3_000_000
"""Characters that are parsed in a few hundredths of a second."""

MAX_DIGITS = 100_000
"""Converting an integer takes time by the square of its length: about 0.1 s at this one."""
sys.set_int_max_str_digits(MAX_DIGITS)


def fraction(text: str) -> float | Decimal:
    """The value of a JSON number that has a point or an exponent."""
    number = float(text)
    if repr(number) == text:
        return number
    try:
        return number if Decimal(repr(number)) == Decimal(text) else Decimal(text)
    except ArithmeticError:
        raise ValueError(f"the exponent of {text[:40]} is too large") from None


def loads(text: str | bytes, pause: Callable[[], object] | None = None) -> Json:
    """Parse strictly. Every failure is a `ValueError`; a `json.JSONDecodeError` also has the line and column.

    The parser lets other threads run only while it is in Python code. Given `pause`, it goes there often in a long
    text, and calls that.
    """

    def same(value: JsonObject) -> JsonObject:
        assert pause
        pause()
        return value

    try:
        if pause and len(text) > _QUICK:
            return json.loads(
                text,
                object_hook=same,
                parse_int=lambda digits: int(digits),
                parse_float=fraction,
                parse_constant=_refuse,
            )
        return json.loads(text, parse_float=fraction, parse_constant=_refuse)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def dumps(value: Json, *, indent: int | str | None = None) -> str:
    """Compact text, or with `indent` laid out for reading."""
    separators = (",", ":") if indent is None else None
    text = json.dumps(value, indent=indent, separators=separators, ensure_ascii=False, allow_nan=False, default=_mark)
    return unmark(encodable(text))  # which happens to spell half a surrogate pair as JSON does


def marked(value: Json) -> Json:
    """A copy that survives another library's serialiser; `unmark` or `dumps` restores its numbers."""
    return json.loads(json.dumps(value, default=_mark))


def unmark(text: str) -> str:
    return _MARKED.sub(r"\1", text) if _MARK in text else text


def _mark(value: object) -> str:
    if isinstance(value, Decimal):
        if not value.is_finite():
            _refuse(str(value))
        return f"{_MARK}{value}"
    raise TypeError(f"{type(value).__name__} is not JSON")


def _refuse(word: str) -> None:
    raise ValueError(f"{word} is not a JSON value")
