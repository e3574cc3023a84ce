"""What changes in an entry, as a diff with its secrets masked.

A diff holds the entry alone. The lines around it in the file may have tokens that nothing marks as such. Only a
file that does not parse is shown by its lines, and then with no value that the diff of an entry would not show.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
lazy from difflib import SequenceMatcher, unified_diff

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.patterns import lazy_regex
from mcp_desk.hosts.formats.lines import LINE_END
from mcp_desk.hosts.formats.numbers import as_typed
from mcp_desk.servers.secrets import secrets_of
from mcp_desk.servers.server import Server
from mcp_desk.traffic.redact import MASK, Redactor

_NAMES_OF_VARIABLES = ("env_vars", "env_http_headers", "bearer_token_env_var", "env_keys")
_REFERENCE = re.compile(r"\A(?:Bearer )?\$?\{(?:env|file|input):[^}]*\}\Z")
_WORD = lazy_regex(r"""[^\s\u200b"'`“”,:=\[\]{}\\]+""")
_KEY = lazy_regex(r"""["“]([A-Za-z_.-]+)["”]\s*:|^\s*([A-Za-z_.-]+)(?: = |:\s|:$)""")
_SYNTAX = ("true", "false", "null", "json", MASK.strip("[]"))
_MOST_LINES, _LONGEST_LINE = 400, 2000


def diff(title: str, before: JsonObject, after: JsonObject, secrets: Iterable[str] = ()) -> str:
    """`before` and `after` are entries by name. `secrets` are masked besides those that look so."""
    old, new = (_lines(entries) for entries in (before, after))
    lines: list[str] = []
    for step, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        lines += ((" " if step == "equal" else "-") + line for line in old[start:end])
        lines += (f"+{line}" for line in new[new_start:new_end] if step != "equal")
    # Masking comes last, so that a changed secret still shows as a changed line.
    redactor = Redactor({*secrets, *secrets_in([*before.values(), *after.values()])})
    return redactor.text("\n".join([f"@@ {title} @@", *lines])) if old != new else ""


def text_diff(title: str, before: str, after: str, entries: JsonObject, secrets: Iterable[str] = ()) -> str:
    """The lines that change. `entries` are those of the text that parses; of other words, only keys are shown."""
    lines = list(unified_diff(LINE_END.split(before), LINE_END.split(after), n=1, lineterm=""))[2:]
    redactor = Redactor({*secrets, *secrets_in(list(entries.values()))})
    known = {*_SYNTAX, *_WORD.findall(redactor.text("\n".join(_lines(entries))))}

    def shown(line: str) -> str:
        if hunk := re.match(r"@@ -(\d+)", line):
            return f"@@ {title}, from line {hunk[1]} @@"
        text = redactor.text(line[1:_LONGEST_LINE])
        keys = {found.span(found.lastindex or 0) for found in _KEY.finditer(text)}
        text = _WORD.sub(lambda word: word[0] if word[0] in known or word.span() in keys else MASK, text)
        return line[0] + text + "…" * (len(line) > _LONGEST_LINE)

    more = [f"@@ and {len(lines) - _MOST_LINES:,} more @@"] if len(lines) > _MOST_LINES else []
    return "\n".join([*map(shown, lines[:_MOST_LINES]), *more])


def secrets_in(value: Json) -> set[str]:
    """Looks under every key, since an entry may be invalid or have keys that we do not know."""
    return {secret for server in _as_servers(value, "") for secret in secrets_of(server, {})}


def _as_servers(value: Json, key: str) -> Iterator[Server]:
    if key in _NAMES_OF_VARIABLES:
        return
    if isinstance(value, Mapping):
        for inner, item in value.items():
            if key in ("headers", "http_headers") and isinstance(item, str):
                yield Server("", headers={inner: _REFERENCE.sub("${X}", item)})
            yield from _as_servers(item, inner)
    elif isinstance(value, list):
        yield Server("", args=tuple(_REFERENCE.sub("${X}", str(item)) for item in value))
        for item in value:
            yield from _as_servers(item, key)
    else:
        text = _REFERENCE.sub("${X}", str(value))  # it may be a whole command line, or a URL
        yield Server("", args=tuple(text.split()), env={key: text}, url=text if "://" in text else "")


def _lines(entries: JsonObject) -> list[str]:
    return [line[2:] for line in exact_json.dumps(as_typed(entries), indent=2).split("\n")[1:-1]]
