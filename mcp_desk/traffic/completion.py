"""What could come next in a filter: its keys, and their values in the store."""

import re
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from mcp_desk.traffic.database import FLOOD_METHODS, NOT_FLOOD, Database
from mcp_desk.traffic.filters import TERMS, term

Values = Mapping[str, Sequence[str]]

_OFFERED = 50
_KNOWN = 5_000
_TYPING = re.compile(r'(?:(?:[^\s"]|"(?:[^"\\]|\\.)*+")*+\s)*+-?(([a-zA-Z]*)(?::("?)(.*))?)')


class Suggestion(NamedTuple):
    text: str
    meaning: str = ""


def stored_values(path: Path) -> Values:
    with closing(Database(path)) as database:
        if not database.exists():
            return {}
        with database.transaction() as connection:

            def distinct(column: str, table: str, where: str) -> list[str]:
                query = f"SELECT DISTINCT {column} FROM {table} WHERE {where} ORDER BY 1 LIMIT {_KNOWN}"
                return [value for (value,) in connection.execute(query)]

            used = "EXISTS (SELECT 1 FROM entries WHERE run = runs.id)"
            return {
                "tool": distinct("tool", "entries", "tool != ''"),
                "method": [*distinct("method", "entries", NOT_FLOOD), *FLOOD_METHODS],
                "server": distinct("server", "runs", used),
                "host": distinct("host", "runs", used),
            }


def suggest(typed: str, values: Values) -> tuple[int, list[Suggestion]]:
    """Where the word at the end of `typed` starts, and what could stand in its place."""
    if not (word := _TYPING.fullmatch(typed)):
        return len(typed), []
    key, start = word[2].lower(), word.start(1)
    if word[4] is None:
        return start, [Suggestion(f"{name}:", each.meaning) for name, each in TERMS.items() if name.startswith(key)]
    if key not in TERMS:
        return start, []
    part = word[4].casefold()
    found = [value for value in TERMS[key].choices or values.get(key, ()) if part in value.casefold()]
    found.sort(key=lambda value: not value.casefold().startswith(part))
    terms = [term(key, value) for value in found[:_OFFERED]]
    return start, [] if terms == [word[1]] else [Suggestion(each) for each in terms]
