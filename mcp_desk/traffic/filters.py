"""The filter language of the window and of `logs`, and the SQL that it stands for."""

import json
import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple, get_args

from mcp_desk.base.errors import UsageError
from mcp_desk.base.wording import encodable, listing
from mcp_desk.traffic.database import FLOOD_METHODS, NOT_FLOOD
from mcp_desk.traffic.entry import MESSAGES, Kind, Mark, Status

LONGEST = 1_000

_TOKEN = re.compile(
    r"""(?P<negated>-(?=[a-zA-Z"]))?
    (?:(?P<key>[a-zA-Z]{2,}):(?![/\\:]))?
    (?:"(?P<quoted>(?:[^"\\]|\\.)*)"(?!\S)|(?P<bare>\S*))""",
    re.VERBOSE,
)
_AMOUNT = re.compile(r"(\d+(?:\.\d*)?|\.\d+) ?([a-z]*)")
_LIKE = "LIKE ? ESCAPE '\\'"
_STATUSES = tuple(dict.fromkeys(filter(None, (*get_args(Status), *get_args(Mark)))))
_KINDS = ("message", *get_args(Kind))


class Filter(NamedTuple):
    """A condition on the table of entries. What the user typed is only ever in `values`."""

    sql: str = "1"
    values: tuple[object, ...] = ()

    @property
    def reads_bodies(self) -> bool:
        """That is slow, whereas entries alone are quick to go through."""
        return "bodies" in self.sql


class FilterError(UsageError):
    def __init__(self, problem: str, text: str, start: int, end: int) -> None:
        super().__init__(f"Filter, column {start + 1}: {problem}", f"{text}\n{' ' * start}{'^' * max(1, end - start)}")


class Term(NamedTuple):
    example: str
    meaning: str
    build: Callable[[str], Filter]
    """Raises `ValueError` with what to write instead."""
    choices: tuple[str, ...] = ()
    """Values to suggest, where they do not come from the store."""


def all_of(*filters: Filter) -> Filter:
    return _joined(" AND ", filters)


def of_server(name: str | None) -> Filter:
    """One server's traffic, by its exact name; or with None all of it."""
    return Filter() if name is None else _of_runs(Filter("server = ?", (encodable(name),)))


def parse(text: str) -> Filter:
    """Every word must match, but terms with the same key are alternatives. Raises `FilterError`."""
    text = encodable(text)
    if len(text) > LONGEST:
        raise UsageError(f"A filter can have at most {LONGEST:,} characters. Search for a part of the text.")
    groups: dict[str | int, list[Filter]] = {}
    for token in _TOKEN.finditer(text):
        if token[0]:
            key, part = _read(token)
            if token["negated"]:
                groups[token.start()] = [Filter(f"NOT ({part.sql})", part.values)]
            else:
                groups.setdefault(key or token.start(), []).append(part)
    parts = [_joined(" OR ", group) for group in groups.values()]
    return all_of(*sorted(parts, key=lambda part: part.reads_bodies))  # last, and so least


def term(key: str, value: str) -> str:
    """A term as it would be typed."""
    if re.fullmatch(r'[^\s"/\\:][^\s"]*', value):
        return f"{key}:{value}"
    return key + ':"' + re.sub(r'["\\]', r"\\\g<0>", value) + '"'


def _read(token: re.Match[str]) -> tuple[str, Filter]:
    key = (token["key"] or "").lower()
    value = token["bare"] if token["quoted"] is None else re.sub(r'\\(["\\])', r"\1", token["quoted"])
    try:
        if token["bare"] and value.startswith('"') and value.count('"') == 1:
            raise ValueError("this quote is never closed. Add one at the end of the phrase.")
        if key in TERMS and value:
            return key, TERMS[key].build(value)
        if key in TERMS:
            raise ValueError(f"“{key}:” needs a value, as in {TERMS[key].example}.")
        if key and value:
            raise ValueError(
                f"there is no term “{key}:”. Use {listing(list(TERMS), 'or')}; or put text with a colon in quotes."
            )
    except ValueError as error:
        raise FilterError(str(error), token.string, *token.span()) from None
    return "", _text(f"{token['key']}:" if key else value)


def _joined(word: str, filters: Iterable[Filter]) -> Filter:
    parts = [part for part in filters if part != Filter()]
    sql = word.join(f"({part.sql})" for part in parts)
    return Filter(sql, tuple(value for part in parts for value in part.values)) if parts else Filter()


def _escaped(text: str) -> str:
    return re.sub(r"[\\%_]", r"\\\g<0>", text)


def _text(text: str) -> Filter:
    # SQLite ignores the case of ASCII letters only, and JSON has its own ways to spell a quote or an accent.
    cases = {text} if text.isascii() else {text, text.lower(), text.upper(), text.capitalize()}
    spellings = cases | {json.dumps(each, ensure_ascii=plain)[1:-1] for each in cases for plain in (True, False)}
    found = _joined(" OR ", (Filter(f"CAST(body AS TEXT) {_LIKE}", (f"%{_escaped(each)}%",)) for each in spellings))
    within = f"(SELECT {found.sql} FROM bodies WHERE bodies.id = entries.{{}})"
    return Filter(f"{within.format('id')} OR reply != 0 AND {within.format('reply')}", found.values * 2)


def _named(column: str, value: str) -> Filter:
    # The first test lets SQLite use an index that leaves out the empty values.
    if "*" in value:
        return Filter(f"{column} != '' AND {column} {_LIKE}", (_escaped(value).replace("*", "%"),))
    return Filter(f"{column} != '' AND {column} = ? COLLATE NOCASE", (value,))


def _method(value: str) -> Filter:
    if value.lower() in FLOOD_METHODS:  # no index helps, and each further test would be made on every entry
        return Filter("method = ?", (value,))
    named = _named("method", value)
    if any(fnmatchcase(method, value.lower()) for method in FLOOD_METHODS):  # the index leaves those out
        return named
    # Hopping through the index finds the few methods that there are, and spares trying a pattern on every entry.
    return Filter(
        f"{NOT_FLOOD} AND method IN (WITH RECURSIVE known (method) AS (SELECT '' UNION ALL SELECT "
        f"(SELECT min(method) FROM entries WHERE {NOT_FLOOD} AND method > known.method) FROM known "
        f"WHERE method NOT NULL) SELECT method FROM known WHERE {named.sql})",
        named.values,
    )


def _of_runs(runs: Filter) -> Filter:
    # The note on dropped traffic belongs to no run. It is shown with those that are old enough to have lost some.
    return Filter(
        f"run IN (SELECT id FROM runs WHERE {runs.sql} UNION "
        f"SELECT 0 FROM runs WHERE {runs.sql} AND started <= (SELECT time FROM entries WHERE run = 0))",
        runs.values * 2,
    )


def _word(text: str) -> str:
    return text.lower().replace(" ", "-")


def _choice(value: str, choices: Iterable[str]) -> str:
    words = {_word(choice): choice for choice in choices if choice}
    if chosen := words.get(_word(value)):
        return chosen
    raise ValueError(f"“{value}” is not one of {listing(list(words), 'or')}.")


def _pinned(value: str) -> Filter:
    _choice(value, ("pinned",))
    return Filter("id IN pins")


def _status(value: str) -> Filter:
    word = _choice(value, _STATUSES)
    status, mark = Filter("status != '' AND status = ?", (word,)), Filter("mark != '' AND mark = ?", (word,))
    return _joined(" OR ", [part for part, words in ((status, Status), (mark, Mark)) if word in get_args(words)])


def _kind(value: str) -> Filter:
    kind = _choice(value, _KINDS)
    return Filter("kind IN (?, ?, ?)", MESSAGES) if kind == "message" else Filter("kind = ?", (kind,))


def _amount(value: str, units: dict[str, float]) -> float:
    found = _AMOUNT.fullmatch(value.lower())
    if not found or found[2] not in units:
        raise ValueError(f"“{value}” should be a number and a unit: {listing(list(units), 'or')}.")
    return float(found[1]) * units[found[2]]


TERMS = {
    "tool": Term("tool:echo", "calls of a tool; * stands for anything", lambda value: _named("tool", value)),
    "method": Term("method:tools/*", "messages with a method", _method),
    "status": Term("status:error", "how it ended, or what is odd about it", _status, tuple(map(_word, _STATUSES))),
    "slower": Term(
        "slower:500ms",
        "replies that took longer",
        lambda value: Filter("latency >= 0 AND latency > ?", (_amount(value, {"ms": 0.001, "s": 1, "min": 60}),)),
        ("100ms", "500ms", "1s", "10s"),
    ),
    "larger": Term(
        "larger:1MB",
        "a message and its reply that together are larger",
        lambda value: Filter("size + reply_size > ?", (_amount(value, {"b": 1, "kb": 1e3, "mb": 1e6}),)),
        ("10kB", "100kB", "1MB"),
    ),
    "server": Term("server:files", "a server's traffic", lambda value: _of_runs(_named("server", value))),
    "host": Term(
        "host:cursor",
        "hosts with this in their name",
        lambda value: _of_runs(_named("replace(host, ' ', '')", f"*{re.sub('[ -]', '', value)}*")),
    ),
    "kind": Term("kind:stderr", "message, request, notification, reply, stdout, stderr, event or gap", _kind, _KINDS),
    "direction": Term(
        "direction:sent",
        "sent to the server, or received from it",
        lambda value: Filter("direction = ?", (_choice(value, ("sent", "received")),)),
        ("sent", "received"),
    ),
    "is": Term("is:pinned", "what you have pinned", _pinned, ("pinned",)),
}

HELP = (
    ('word "two words"', "text anywhere in a message or its reply"),
    *((term.example, term.meaning) for term in TERMS.values()),
    ("-method:ping", "a minus leaves out what matches"),
)
