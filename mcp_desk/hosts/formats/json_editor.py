"""Edits JSON, with or without comments, by splicing text in the layout that the file already has."""

import json
import re
from collections.abc import Callable

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.hosts.formats import numbers
from mcp_desk.hosts.formats.editor import Flaw, Keys, Parsed, RepeatedKey, pasted
from mcp_desk.hosts.formats.json_text import JsonText, Member
from mcp_desk.hosts.formats.lines import LINE_END, indent_at, newline_of

_BLANK = " \t\r\n"
_REST_OF_LINE = re.compile(r"[ \t]*[\r\n]")
_CAUSES = {
    "Expecting ',' delimiter": "a comma or a closing bracket is missing",
    "Expecting ':' delimiter": "a colon is missing",
    "Expecting property name": "a name in double quotes is missing",
    "Expecting value": "a value is missing, or is not in double quotes",
    "Extra data": "there is more text after the last closing bracket",
    "Invalid \\": "a backslash must be doubled, as in C:\\\\Users",
    "Invalid control": "a closing quote is missing, or a text holds a tab or a line break",
    "Unterminated string": "a closing quote is missing",
}


class JsonEditor:
    """See `Editor`. With `spelling`, its fractions are those of `numbers`."""

    def __init__(self, *, spelling: bool = False) -> None:
        self._fraction = _spelled_fraction if spelling else exact_json.fraction

    def parse(self, text: str, keys: Keys) -> Parsed:
        try:  # the largest files are strict JSON, and looking for comments takes longer than parsing them
            source = JsonText(text, text, text)
            loaded = _load(source, self._fraction)
        except Flaw:
            source, loaded = JsonText.of(text), None
        extra = None
        if source.extras:
            first = source.extras[0][0]
            extra = Flaw("a trailing comma" if text[first] == "," else "a comment", text, first)
        if source.skip(0) == len(text):
            return Parsed({}, extra=extra)
        content, repeats = loaded or _load(source, self._fraction)
        for depth in range(len(keys) + 1):
            if not isinstance(content, dict):
                trail = source.trail(keys[:depth])
                what = f'"{keys[depth - 1]}"' if depth else "the file"
                raise Flaw(f"{what} must be an object, in {{ }}", text, trail[-1].value if trail else source.skip(0))
            if depth < len(keys):
                content = content.get(keys[depth], {})
        repeated = source.repeated_key() if repeats else None
        ambiguity = RepeatedKey(repeated[0], text, repeated[1]) if repeated else None
        return Parsed(content, ambiguity, extra)

    def put(self, text: str, keys: Keys, value: Json) -> str:
        source = JsonText.of(text)
        if source.skip(0) == len(text):
            newline = newline_of(text)
            source = JsonText.of(text + (newline if text.rpartition("\n")[2].strip() else "") + "{}" + newline)
        trail = source.trail(keys)
        if len(trail) == len(keys):
            return _update(source, trail[-1], value)
        for key in reversed(keys[len(trail) + 1 :]):
            value = {key: value}
        return _append(source, trail[-1].value if trail else source.skip(0), keys[len(trail)], value)

    def remove(self, text: str, keys: Keys) -> str:
        source = JsonText.of(text)
        return _remove(source, source.trail(keys[:-1])[-1].value if keys[:-1] else source.skip(0), keys[-1])

    def rename(self, text: str, keys: Keys, name: str) -> str:
        member = JsonText.of(text).trail(keys)[-1]
        return text[: member.start] + exact_json.dumps(name) + text[member.key_end :]

    def restore(self, text: str, keys: Keys, earlier: str) -> str:
        old = JsonText.of(earlier).trail(keys)[-1]
        text = self.put(text, keys, None)
        new = JsonText.of(text).trail(keys)[-1]
        return text[: new.value] + LINE_END.sub(newline_of(text), earlier[old.value : old.end]) + text[new.end :]

    def strict(self, text: str) -> str:
        parts, done = [], 0
        for start, end in JsonText.of(text).extras:
            kept = text[done:start].rstrip(" \t")
            parts.append(re.sub(r"\r?\n\Z", "", kept) if _REST_OF_LINE.match(text, end) else kept)
            done = end
        return "".join([*parts, text[done:]])


def _spelled_fraction(text: str) -> Json:
    return numbers.spelled(exact_json.fraction(text), text)


def _load(source: JsonText, fraction: Callable[[str], Json]) -> tuple[Json, bool]:
    """The content, and whether some object has a key twice."""
    repeats = False

    def build(pairs: list[tuple[str, Json]]) -> JsonObject:
        nonlocal repeats
        built = dict(pairs)
        repeats = repeats or len(built) < len(pairs)
        return built

    def refuse(word: str) -> None:
        outside_strings = re.sub(r'"(?:[^"\\]|\\.)*+"', lambda found: " " * len(found[0]), source.plain)
        raise json.JSONDecodeError("Expecting value", source.plain, outside_strings.find(word))

    try:
        # A number that is too large for a float stays comparable and printable as a Decimal.
        content = json.loads(source.plain, object_pairs_hook=build, parse_float=fraction, parse_constant=refuse)
    except json.JSONDecodeError as error:
        raise Flaw(_cause(error), source.text, error.pos) from None
    except RecursionError:
        raise Flaw("it is nested too deeply", source.text, 0) from None
    except ValueError:
        raise Flaw("a number in it is too large", source.text, 0) from None
    return content, repeats


def _cause(error: json.JSONDecodeError) -> str:
    found = error.doc[error.pos : error.pos + 1]
    if not found:
        return "the file ends before its last closing bracket"
    if found in "“”„‘’'":
        return f'JSON needs straight double quotes ("), and this is {found}'
    return pasted(found) or next((cause for start, cause in _CAUSES.items() if error.msg.startswith(start)), error.msg)


def _update(source: JsonText, member: Member, value: Json) -> str:
    """Change as little as possible, so that the comments and the layout inside a value last too."""
    old, opening = source.value(member), member.value
    if old == value:
        return source.text
    if type(old) is not type(value) or not isinstance(value, dict | list):
        return (
            source.text[:opening] + _spell(source, value, indent_at(source.text, opening)) + source.text[member.end :]
        )
    had, wanted = (each if isinstance(each, dict) else dict(enumerate(each)) for each in (old, value))
    for key, item in wanted.items():
        if key not in had:
            source, member = source.edited(_append(source, opening, key, item), member)
        elif had[key] != item:
            inner = next(each for each in source.members(opening) if each.key == key)
            source, member = source.edited(_update(source, inner, item), member)
    for key in reversed(had):
        if key not in wanted:
            source, member = source.edited(_remove(source, opening, key), member)
    return source.text


def _append(source: JsonText, opening: int, key: str | int, value: Json) -> str:
    text, newline = source.text, newline_of(source.text)
    last = next(reversed(list(source.members(opening))), None)
    closing = source.skip(opening + 1 if not last else last.end if last.comma is None else last.comma + 1)
    at = opening + len(text[opening:closing].rstrip(_BLANK))
    outer, tail = indent_at(text, opening), ""
    line_end = LINE_END.search(text, at, closing)
    if line_end or (closing == opening + 1 and (opening == source.skip(0) or _unit(source))):
        at = line_end.start() if line_end else at
        starts_line = last and LINE_END.search(text, opening, last.start)
        indent = indent_at(text, last.start) if last and starts_line else outer + (_unit(source) or "  ")
        lead, colon, spelled = newline + indent, ": ", _spell(source, value, indent, spread=True)
        # Taking out the only member closes the brackets up. Ones that were open get a blank line to tell them by.
        inside = text[opening + 1 : closing]
        if not inside:
            tail = newline + outer
        elif inside.lstrip("\r\n") == outer and inside.startswith(newline):
            tail = newline
    else:
        spaced = not last or text[last.start - 1] == " " or text[last.value - 1] == " "
        lead, colon = " " if last and spaced else "", ": " if spaced else ":"
        spelled = _spell(source, value, outer, spread=False)
    added = lead + (exact_json.dumps(key) + colon if isinstance(key, str) else "") + spelled
    if last and last.comma is None:
        return _splice(text, last.end, at, f",{text[last.end : at]}{added}")
    return _splice(text, at, at, added + ("," if last else tail))


def _remove(source: JsonText, opening: int, key: str | int) -> str:
    text, members = source.text, list(source.members(opening))
    index = next(index for index, member in enumerate(members) if member.key == key)
    member = members[index]
    # Only what is between the brackets is cut up: each copy of a large file would hold up the window.
    end = source.skip(members[-1].end if members[-1].comma is None else members[-1].comma + 1) + 1
    head, tail = text[opening : member.start], text[member.end : end]
    if member.comma is not None:
        tail = text[member.end : member.comma].strip(" ") + text[member.comma + 1 : end]
    elif index and (comma := members[index - 1].comma):
        head = head[: comma - opening] + head[comma - opening + 1 :]
    bare = head.rstrip(" \t")
    if not bare.endswith(("\n", "\r")):
        head, tail = (bare, tail) if index or len(members) == 1 else (head, tail.lstrip(" "))
    elif _REST_OF_LINE.match(tail):
        head = bare[: -2 if bare.endswith("\r\n") else -1]
        newline, inside = newline_of(text), tail[: len(tail) - len(tail.lstrip(_BLANK))]
        if len(head) == 1 and tail[len(inside)] in "]}" and inside.lstrip("\r\n") == indent_at(text, opening):
            closed_up = inside == newline + indent_at(text, opening)
            tail = tail[len(inside) :] if closed_up else tail.removeprefix(newline)
    return _splice(text, opening, end, head + tail)


def _splice(text: str, start: int, end: int, middle: str) -> str:
    """In separate steps, between which other threads get a turn: copying a large text takes a while."""
    head, tail = (text[part] for part in (slice(start), slice(end, None)))
    return "".join((head, middle, tail))


def _spell(source: JsonText, value: Json, indent: str, *, spread: bool | None = None) -> str:
    if spread or (spread is None and _unit(source)):
        return exact_json.dumps(value, indent=_unit(source) or "  ").replace("\n", newline_of(source.text) + indent)
    return exact_json.dumps(value)


def _unit(source: JsonText) -> str:
    """One step of the file's indentation; empty if it has none."""
    found = re.search(r'[\r\n]([ \t]+)"', source.text)
    return found[1] if found else ""
