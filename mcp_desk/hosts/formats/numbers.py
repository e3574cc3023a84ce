"""Numbers that remember their spelling, for where text was meant: `--python 3.10` must not become `3.1`."""

import re
lazy from decimal import Decimal

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json


class _Float(float):
    text: str


class _Int(int):
    text: str


def spelled(number: Json, text: str) -> Json:
    """Equal to the number that `text` was read as."""
    if not isinstance(number, int | float) or repr(number) == text:
        return number
    kept = _Int(number) if isinstance(number, int) else _Float(number)
    kept.text = text
    return kept


def as_text(value: Json) -> str:
    """What would be between the quotes, had they not been forgotten."""
    return value.text if isinstance(value, _Float | _Int) else exact_json.dumps(value)


def as_typed(value: Json) -> Json:
    """A copy to show, in which `exact_json.dumps` keeps the last zeros of a fraction."""
    if isinstance(value, dict):
        return {key: as_typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(as_typed, value))
    if isinstance(value, _Float) and re.fullmatch(r"-?\d+\.\d+", value.text):
        return Decimal(value.text)
    return value
