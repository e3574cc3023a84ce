"""The values that a server.json or a bundle's manifest declares. They are others' text, and may have any shape."""

import re
from collections.abc import Iterable
from decimal import Decimal
from unicodedata import normalize

from mcp_desk.base.errors import UsageError
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.wording import encodable, listing, one_line
from mcp_desk.hosts.formats.numbers import as_text
from mcp_desk.importing.proposal import Answers, Input
from mcp_desk.servers.placeholders import PLACEHOLDER

MOST_ITEMS = 500
_LONGEST = 8000


def text_of(value: Json) -> str:
    """Empty for what is neither text, a number nor true or false."""
    if isinstance(value, bool | int | float | Decimal):
        return as_text(value)
    return encodable(value) if isinstance(value, str) else ""


def setting_of(value: Json) -> str:
    """A text that goes into a server's settings."""
    if len(text := text_of(value)) > _LONGEST:
        raise UsageError(f"One of its values is over the limit of {_LONGEST:,} characters.")
    return text


def said(item: JsonObject, key: str, most: int = 1000) -> str:
    """A text to show."""
    return normalize("NFC", one_line(text_of(item.get(key)), most))


def object_of(value: Json) -> JsonObject:
    return value if isinstance(value, dict) else {}


def flag(item: JsonObject, key: str) -> bool | None:
    """None if it is not stated."""
    return {"true": True, "false": False}.get(text_of(item.get(key)).lower())


def list_at(item: JsonObject, key: str, most: int = MOST_ITEMS) -> list[Json]:
    """Passing over a misshapen one would give another command than its author meant."""
    if (items := item.get(key)) is None:
        return []
    if not isinstance(items, list):
        raise UsageError(f'Its "{key}" must be a list, in [ ].')
    if len(items) > most:
        raise UsageError(f'Its "{key}" is over the limit of {most} items.')
    return items


def texts_of(value: Json) -> tuple[str, ...]:
    """Of one value, or of a list of them."""
    return tuple(filter(None, map(setting_of, value[:MOST_ITEMS] if isinstance(value, list) else [value])))


def given(asked: Input, answers: Answers) -> tuple[str, ...]:
    """For a required input with no answer yet, a mark that shows where the answer will go."""
    values = tuple(filter(None, answers.get(asked.key, asked.default)))
    return values or ((f"<{asked.key}>",) if asked.required else ())


def environment_notes(texts: Iterable[str]) -> list[str]:
    """A placeholder in others' settings hands them one of the user's variables."""
    names = dict.fromkeys(one_line(found["name"], 60) for text in texts for found in PLACEHOLDER.finditer(text))
    return [f"It is given {listing(list(names))} from your environment."] if names else []


def key_of(name: str) -> str:
    return re.sub(r"[^\w.-]+", "_", name).strip("_-")[:80] or "value"
