"""Single edits of a TOML text, in the spelling that the text already uses at that place."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json
from mcp_desk.hosts.formats.brackets import with_item, without_item
from mcp_desk.hosts.formats.editor import Flaw
from mcp_desk.hosts.formats.lines import (
    LINE_END,
    indent_at,
    line_end,
    line_start,
    newline_of,
    past,
    with_lines,
    without_lines,
)
from mcp_desk.hosts.formats.splicing import Route
from mcp_desk.hosts.formats.toml_items import Item, load, tables

# Comments right below a table's keys are about that table, unless the next [table] line follows them at once.
_CLOSING_COMMENTS = re.compile(r"(?:\r?\n[ \t]*#[^\r\n]*)++(?!\r?\n[ \t]*\[)")


class TomlText:
    """See `Source`."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.data = load(text)

    @cached_property
    def _tables(self) -> list[Item]:
        return tables(self._text)

    def offset(self, route: Route) -> int:
        if found := next(self._parts(route), None):
            return found[1].value if found[1].route == route and found[1].value else found[1].start
        return self.offset(route[:-1]) if route else 0

    def opens(self, route: Route) -> bool:
        return not any(item.route == route and self._is_repeated(item) for item in self._tables)

    def add(self, route: Route, value: Json, *, entry: bool = False) -> str:
        text, parent = self._text, route[:-1]
        around = [item for _, item in self._walk(parent) if item.value and parent[: len(item.route)] == item.route]
        if around and (opening := (holder := around[-1]).value):
            spans = [(item.start, item.end) for item in holder.inside]
            if isinstance(route[-1], int):
                return with_item(text, opening, spans, route[-1], _spell(value))
            return with_item(text, opening, spans, len(spans), _pair(route[len(holder.route) :], value))
        if entry and isinstance(value, dict):
            return self._with_table(parent, _table(route, value))
        for table in self._tables:
            siblings = [item for item in table.inside if item.within(parent)]
            if table.route == parent[: len(table.route)] and (siblings or table.route == parent):
                last = siblings[-1] if siblings else table
                line = indent_at(text, last.start) + _pair(route[len(table.route) :], value)
                return with_lines(text, line_end(text, last.end), [line])
        return self._with_table(parent, _table(parent, {route[-1]: value}))

    def replace(self, route: Route, value: Json) -> str:
        text, (_, item) = self._text, next(self._parts(route))
        if item.route != route or item.value is None:
            return TomlText(self.drop(route)).add(route, value)
        fits_single_quotes = isinstance(value, str) and value.isprintable() and "'" not in value
        spelled = f"'{value}'" if text[item.value] == "'" and fits_single_quotes else _spell(value)
        return text[: item.value] + spelled + text[item.end :]

    def drop(self, route: Route) -> str:
        text = self._text
        for holder, item in reversed(list(self._parts(route))):
            if holder and holder.value:  # its neighbours' commas move, so the rest has to be found anew
                spans = [(each.start, each.end) for each in holder.inside]
                text = without_item(text, spans, holder.inside.index(item))
                return TomlText(text).drop(route) if item.route != route else text
            start, above = item.start, line_start(text, item.start)
            if not holder and text.endswith(("\n\n", "\n\r\n"), 0, above):
                start = line_start(text, above - (2 if text[above - 2] == "\r" else 1))
            text = without_lines(text, start, item.last)
        return text

    def rename(self, route: Route, name: str) -> str:
        text = self._text
        for _, item in reversed(list(self._parts(route))):
            start, end = item.keys[len(route) - 1 - len(item.route)]
            text = text[:start] + _key((name,)) + text[end:]
        return text

    def respell(self, route: Route, earlier: TomlText) -> str:
        text, old, parts = self._text, earlier._text, list(self._parts(route))
        pairs: list[str] = []
        blocks: list[str] = []
        table_route: Route = ()
        for holder, item in (old_parts := list(earlier._parts(route))):
            if holder and holder.value:
                return text
            lines = LINE_END.split(old[line_start(old, item.start) : line_end(old, item.last)])
            if holder:
                pairs, table_route = pairs + lines, holder.route
            else:
                blocks += ["", *lines] if blocks else lines
        if _layout(parts) == _layout(old_parts):  # each part goes back where it stands
            for (_, new), (_, item) in reversed(list(zip(parts, old_parts, strict=True))):
                spelled = LINE_END.sub(newline_of(text), old[line_start(old, item.start) : line_end(old, item.last)])
                text = text[: line_start(text, new.start)] + spelled + text[line_end(text, new.last) :]
            return text
        if not pairs and len(parts) == 1 and not parts[0][0]:
            start, end = line_start(text, parts[0][1].start), line_end(text, parts[0][1].last)
            return text[:start] + newline_of(text).join(blocks) + text[end:]
        rest = TomlText(self.drop(route))
        if pairs:
            if not (table := next((each for each in rest._tables if each.route == table_route and each.last), None)):
                return text
            rest = TomlText(with_lines(rest._text, line_end(rest._text, table.last), pairs))
        return rest._with_table(route[:-1], blocks, indented=False) if blocks else rest._text

    def obstacle(self, route: Route) -> Flaw | None:
        return None

    def _is_repeated(self, table: Item) -> bool:
        return bool(table.route) and self._text.startswith("[[", table.start)

    def _walk(self, route: Route, holder: Item | None = None) -> Iterator[tuple[Item | None, Item]]:
        """The items on the way to a route and the outermost ones within it, each with the item that holds it."""
        for item in holder.inside if holder else self._tables:
            if item.route and item.within(route):
                yield holder, item
            elif item.route == route[: len(item.route)]:
                yield holder, item
                yield from self._walk(route, item)

    def _parts(self, route: Route) -> Iterator[tuple[Item | None, Item]]:
        """All that spells one value, which may be spread over the file."""
        return (found for found in self._walk(route) if found[1].within(route))

    def _with_table(self, parent: Route, lines: list[str], *, indented: bool = True) -> str:
        """Add a table behind the last of its relatives, or else at the end."""
        text = self._text
        if not text:
            return "\n".join([*lines, ""])
        related = [table for table in self._tables if any(each.within(parent) for each in (table, *table.inside))]
        if not related or not (last := related[-1]).last:
            return with_lines(text, len(text.removesuffix("\n").removesuffix("\r")), ["", *lines])
        if indented:
            indent = indent_at(text, last.inside[-1].start if last.inside else last.start)
            lines = [indent_at(text, last.start) + lines[0], *(indent + line for line in lines[1:])]
        return with_lines(text, past(_CLOSING_COMMENTS, text, line_end(text, last.last)), ["", *lines])


read = lru_cache(maxsize=2)(TomlText)
"""An edit asks for its text and for its result several times."""


def _layout(parts: list[tuple[Item | None, Item]]) -> object:
    return [(holder and (holder.route, bool(holder.value)), item.route) for holder, item in parts]


def _table(route: Route, pairs: dict[str | int, Json]) -> list[str]:
    return [f"[{_key(route)}]", *(_pair((key,), value) for key, value in pairs.items())]


def _pair(route: Route, value: Json) -> str:
    return f"{_key(route)} = {_spell(value)}"


def _key(route: Route) -> str:
    return ".".join(key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _spell(key) for key in map(str, route))


def _spell(value: Json) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(_pair((key,), item) for key, item in value.items())} }}" if value else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(_spell, value))}]"
    return exact_json.dumps(value).replace("\x7f", "\\u007f")
