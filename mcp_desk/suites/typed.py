"""A saved call as the texts of a form. Each reader raises `ValueError`, in words that go under its field."""

import re
from collections.abc import Sequence

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.forms.values import read_json, read_number
from mcp_desk.suites.saved import steps

_VALUE_LINE = re.compile(r'((?:[^="]|"(?:[^"\\]|\\.)*")*)=(.*)')


def read_arguments(text: str) -> JsonObject:
    if not isinstance(value := _json(text if text.strip() else "{}", "This"), dict):
        raise ValueError('The arguments must be an object, such as {"path": "notes.txt"}')
    return value


def contains_text(texts: Sequence[str]) -> str:
    """One a line. One that a line could not hold as it is goes in JSON's quotes."""
    bare = (text.isprintable() and text == text.strip() and not _is_quoted(text) for text in texts)
    return "\n".join(text if plain else exact_json.dumps(text) for text, plain in zip(texts, bare, strict=True))


def read_contains(text: str) -> list[str]:
    lines = (line.strip() for line in text.split("\n"))
    return [exact_json.loads(line) if _is_quoted(line) else line for line in lines if line]


def values_text(values: JsonObject) -> str:
    return "\n".join(f"{path} = {exact_json.dumps(value)}" for path, value in values.items())


def read_values(text: str) -> JsonObject:
    values: JsonObject = {}
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        if not (found := _VALUE_LINE.fullmatch(line)):
            raise ValueError(f'Line {number} needs a path, = and a value, as in rows[0].name = "Ada"')
        steps(path := found[1].strip())
        if path in values:
            raise ValueError(f"{path} is there twice")
        try:
            values[path] = _json(found[2], f"The value on line {number}")
        except ValueError as error:
            raise ValueError(f"{str(error).partition(' at line ')[0]}. Text goes in double quotes") from None
    return values


def read_seconds(text: str) -> Json:
    return read_number(text.strip().removesuffix("s")) if text.strip() else None


def read_names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _json(text: str, subject: str) -> Json:
    try:
        return read_json(text)
    except ValueError as error:
        raise ValueError(f"{subject} {error}") from None


def _is_quoted(line: str) -> bool:
    try:
        return line.startswith('"') and isinstance(exact_json.loads(line), str)
    except ValueError:
        return False
