"""What a TOML text means, by tomli, and where each of its parts is, which no TOML library tells."""

import math
import re
from dataclasses import dataclass, field
from datetime import date, time

import tomli

from mcp_desk.base.exact_json import Json
from mcp_desk.hosts.formats.editor import Flaw, Span, pasted
from mcp_desk.hosts.formats.lines import line_start, next_token, past
from mcp_desk.hosts.formats.numbers import spelled
from mcp_desk.hosts.formats.splicing import MAX_DEPTH, Route

_STRING = r""""(?:[^"\\]++|\\.)*+"|'[^']*+'"""
_KEY = re.compile(rf"[ \t]*({_STRING}|[\w-]++)[ \t]*(\.?)")
_SCALAR = re.compile(
    rf'"""(?:[^"\\]++|\\.|"(?!""))*+"{{3,5}}|\'\'\'.*?\'{{3,5}}|{_STRING}|[\w:.+-]++(?: \d[\w:.+-]*+)?', re.DOTALL
)
_BACKSLASH = "a backslash must be doubled, as in C:\\\\Users, or the text put in single quotes"
_CAUSES = {
    "Cannot overwrite": "this key is there twice",
    "Cannot declare": "this table is there twice",
    "Cannot redefine": "this table is there twice",
    "Cannot mutate": "this adds to a value that is already complete in { } or [ ]",
    "Duplicate inline": "a key is there twice",
    "Expected '='": "an equals sign is missing",
    "Expected ']": "a closing bracket is missing, or a name needs quotes",
    "Expected newline": "there is more text after the value",
    "Found invalid character '\\r'": "a line ends in a lone CR; save the file with LF or CRLF line ends",
    "Illegal character '\\n'": "a closing quote is missing",
    "Illegal character '\\r'": "a closing quote is missing",
    "Invalid hex": _BACKSLASH,
    "Invalid statement": "a key or a [table] is expected",
    "Invalid value": "a value is missing, or is not in straight quotes",
    "Unclosed": "a comma or a closing bracket is missing",
    "Unescaped": _BACKSLASH,
    "Unterminated string": "a closing quote is missing",
}


@dataclass
class Item:
    """A [table] line, a key with its value, or an item of an array."""

    route: Route
    keys: list[Span]
    """Where the last keys of the route are spelled."""
    start: int
    value: int | None = None
    """None for a [table] line."""
    end: int = 0
    inside: list["Item"] = field(default_factory=list)
    """The items under a [table] line, or between a value's brackets."""

    def within(self, route: Route) -> bool:
        return self.route[: len(route)] == route

    @property
    def last(self) -> int:
        """The end of all that it holds."""
        return max(self.end, self.inside[-1].end) if self.inside else self.end


def load(text: str) -> Json:
    try:
        return _as_json(tomli.loads(text, parse_float=lambda word: spelled(float(word), word)), 0)
    except tomli.TOMLDecodeError as error:
        cause = next((cause for start, cause in _CAUSES.items() if error.msg.startswith(start)), None)
        # The parser counts in a copy without the CR of each CRLF.
        offset = sum(len(line) + 1 for line in text.split("\n")[: error.lineno - 1]) + error.colno - 1
        if error.msg.startswith("Cannot"):  # it points behind the statement
            offset = next_token(text, line_start(text, offset))
        raise Flaw(
            pasted(text[offset : offset + 1]) or cause or error.msg[0].lower() + error.msg[1:], text, offset
        ) from None
    except RecursionError:
        raise Flaw("it is nested too deeply", text, 0) from None
    except ValueError:
        raise Flaw("a number in it is too large", text, 0) from None


def _as_json(value: Json, depth: int) -> Json:
    """Dates, inf and nan become text. An edit leaves a value alone while it stays equal, so they last."""
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(value, dict):
        return {key: _as_json(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_json(item, depth + 1) for item in value]
    is_foreign = isinstance(value, date | time) or (isinstance(value, float) and not math.isfinite(value))
    return str(value) if is_foreign else value


def tables(text: str) -> list[Item]:
    """Of a text that parses. The first stands for the keys above every [table] line."""
    found, at = [Item((), [], 0)], next_token(text, 0)
    while at < len(text):
        if text[at] == "[":
            item, after = _keyed(text, (), at, past(r"\[+", text, at))
            item.end = past(r"\]+", text, after)
            found.append(item)
        else:
            item = _pair(text, found[-1].route, at)
            found[-1].inside.append(item)
        at = next_token(text, item.end)
    return found


def _keyed(text: str, route: Route, start: int, at: int) -> tuple[Item, int]:
    item = Item(route, [], start)
    while key := _KEY.match(text, at):
        item.route += (tomli.loads(f"key = {key[1]}")["key"] if key[1][0] in "\"'" else key[1],)
        item.keys.append(key.span(1))
        at = key.end()
        if not key[2]:
            break
    return item, at


def _pair(text: str, route: Route, start: int) -> Item:
    item, equals = _keyed(text, route, start, start)
    return _valued(text, item, next_token(text, equals + 1))


def _valued(text: str, item: Item, opening: int) -> Item:
    item.value = opening
    if text[opening] not in "[{":
        item.end = past(_SCALAR, text, opening)
        return item
    at = next_token(text, opening + 1)
    while text[at] not in "]}":
        if text[opening] == "{":
            item.inside.append(_pair(text, item.route, at))
        else:
            item.inside.append(_valued(text, Item((*item.route, len(item.inside)), [], at), at))
        at = next_token(text, past(",", text, next_token(text, item.inside[-1].end)))
    item.end = at + 1
    return item
