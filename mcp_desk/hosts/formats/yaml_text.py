"""Single edits of a YAML text, in the style and indentation that the text already uses at that place."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json
from mcp_desk.hosts.formats.brackets import with_item, without_item
from mcp_desk.hosts.formats.editor import Flaw, Span
from mcp_desk.hosts.formats.lines import (
    LINE_END,
    line_end,
    line_start,
    newline_of,
    past,
    starts_line,
    with_lines,
    without_lines,
)
from mcp_desk.hosts.formats.splicing import Route
from mcp_desk.hosts.formats.yaml_nodes import Member, Node, Tree

# Text that every version of YAML reads as text without quotes, in a block and between brackets.
_PLAIN = re.compile(
    r"(?!(?i:y|n|yes|no|on|off|true|false|null)\Z)-{0,2}[A-Za-z/][\w./@=+-]*(?: [\w./@=+-]+)*", re.ASCII
)
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class YamlText:
    """See `Source`."""

    def __init__(self, text: str) -> None:
        self._text, self._tree = text, Tree(text)
        self._root = self._tree.root or Node(len(text), len(text), None)
        self.data = self._root.data

    def offset(self, route: Route) -> int:
        return self._trail(route)[-1].value.start

    def opens(self, route: Route) -> bool:
        trail = self._trail(route)
        return len(trail) > len(route) and self._is_open(trail[-1].value)

    def add(self, route: Route, value: Json, *, entry: bool = False) -> str:
        text, trail = self._text, self._trail(route[:-1])
        holder, key = trail[-1].value, route[len(trail) - 1]
        for inner in reversed(route[len(trail) :]):
            value = {inner: value}
        members = list(holder.members.values())
        if holder.data is None and len(trail) > 1:
            return self.replace(route[: len(trail) - 1], {key: value})
        if holder.data is None:
            at = len(text) if holder.start == holder.end else holder.start
            head, lines = text[:at], self._lines(key, value, 0)
            if ending := re.search(r"^\.\.\.(?!\S)", head, re.MULTILINE):
                head = head[: ending.start()]
            tail, newline = text[max(len(head), holder.end if holder.end > holder.start else 0) :], newline_of(text)
            opener = newline if head and not head.endswith(("\n", "\r")) else ""
            return head + opener + newline.join(lines) + ("" if tail.startswith(newline) else newline) + tail
        if not self._is_open(holder):
            return text
        index = key if isinstance(key, int) else len(members)
        if holder.style == "flow":
            spelled = _spell(value) if isinstance(key, int) else f"{_spell(key)}: {_spell(value)}"
            return with_item(text, holder.opening, _spans(holder), index, spelled)
        column = self._column(holder.opening)
        lines = self._lines(key, value, column)
        if index == len(members) and isinstance(key, str) and self._ends_in_open_text(holder):
            index -= 1
        if index < len(members):
            start = members[index].start
            return text[:start] + newline_of(text).join([*lines, " " * column])[column:] + text[start:]
        deeper_comments = rf"(?:(?:\r\n|\n|\r) {{{column + 1},}}#[^\r\n]*)*"
        return with_lines(text, past(deeper_comments, text, line_end(text, holder.end)), lines)

    def replace(self, route: Route, value: Json) -> str:
        text, trail = self._text, self._trail(route)
        if len(trail) <= len(route):  # it is merged in from elsewhere, and a key of its own overrides that
            return self.add(route, value)
        member, node = trail[-1], trail[-1].value
        if member.key and trail[-2].value.style == "block" and (node.style == "block" or _is_nested(value)):
            colon = past(r"\s*:", text, member.key.end)
            first, *below = self._lines("", value, self._column(member.start))
            rest = line_end(text, node.end)
            comment = text[colon : line_end(text, colon)] if node.style == "block" else text[node.end : rest]
            head = text[:colon] + first.partition(":")[2] + (comment if comment.lstrip().startswith("#") else "")
            return newline_of(text).join([head, *below]) + text[rest:]
        lead = " " if node.start == node.end else ""
        return text[: node.start] + lead + _spell(value, node.style) + text[node.end :]

    def drop(self, route: Route) -> str:
        text, trail = self._text, self._trail(route)
        if len(trail) <= len(route):
            return text
        member, holder = trail[-1], trail[-2].value
        index = list(holder.members).index(route[-1])
        if holder.style == "flow":
            return without_item(text, _spans(holder), index)
        if starts_line(text, member.start):
            return without_lines(text, member.start, member.value.end)
        following = _spans(holder)[index + 1 :]  # it shares its line with a dash
        return text[: member.start] + text[following[0][0] if following else member.value.end :]

    def rename(self, route: Route, name: str) -> str:
        trail = self._trail(route)
        if len(trail) <= len(route) or not (key := trail[-1].key):
            return self._text
        return self._text[: key.start] + _spell(name, key.style) + self._text[key.end :]

    def respell(self, route: Route, earlier: YamlText) -> str:
        text, trail, old_trail = self._text, self._trail(route), earlier._trail(route)
        if min(len(trail), len(old_trail)) <= len(route):
            return text
        new, old = trail[-1], old_trail[-1]
        end, old_end, shift = new.value.end, old.value.end, 0
        if trail[-2].value.style == old_trail[-2].value.style == "block":
            end, old_end = line_end(text, end), line_end(earlier._text, old_end)
            shift = self._column(new.start) - earlier._column(old.start)
        first, *below = LINE_END.split(earlier._text[old.start : old_end])
        moved = [line and " " * shift + line.removeprefix(" " * -shift) for line in below]
        return text[: new.start] + newline_of(text).join([first, *moved]) + text[end:]

    def obstacle(self, route: Route) -> Flaw | None:
        text, trail = self._text, self._trail(route)
        node, is_own = trail[-1].value, len(trail) > len(route)
        for name, anchored in self._tree.shared:
            is_inside = is_own and node.start <= anchored.start < node.end
            if is_inside or any(member.value is anchored for member in trail):
                cause = f"&{name} is used elsewhere as *{name}, so the change would affect other settings too"
                return Flaw(cause, text, anchored.start)
        if node.style == "alias":
            return Flaw(f"{text[node.start : node.end]} stands for settings that are kept elsewhere", text, node.start)
        for each in (*(_nodes(node) if is_own else ()), *(member.value for member in trail)):
            if merge := each.members.get("<<"):
                return Flaw("<< brings in settings from elsewhere, which cannot be changed here", text, merge.start)
        return None

    def _trail(self, route: Route) -> list[Member]:
        """The whole text, and then the member of each key in turn for as long as there is one."""
        trail = [Member(0, None, self._root)]
        for key in route:
            if not (member := trail[-1].value.members.get(key)):
                break
            trail.append(member)
        return trail

    def _is_open(self, node: Node) -> bool:
        """A lone pair in a list, as in [a: b], has no brackets to add to."""
        bracket = "{" if isinstance(node.data, dict) else "["
        return node.style == "block" or (node.style == "flow" and self._text[node.opening] == bracket)

    def _ends_in_open_text(self, node: Node) -> bool:
        """Whether a line break behind it would become part of a text: a block of text at the very end of the file."""
        while node.style == "block":
            node = next(reversed(node.members.values())).value
        return node.style in ("|", ">") and line_end(self._text, node.end) == len(self._text)

    def _column(self, offset: int) -> int:
        return offset - line_start(self._text, offset)

    @cached_property
    def _steps(self) -> dict[type, int]:
        """How far the text indents a map and a list under their key; where it has none, as Goose does."""
        steps: dict[type, int] = {}
        for node in _nodes(self._root):
            for start, key, value in node.members.values():
                if key and value.style == "block":
                    steps.setdefault(type(value.data), self._column(value.opening) - self._column(start))
        return {dict: 2, list: 0} | steps

    def _lines(self, key: str | int, value: Json, column: int) -> list[str]:
        head = " " * column + ("-" if isinstance(key, int) else f"{_spell(key)}:")
        if isinstance(key, int) or not _is_nested(value):
            return [f"{head} {_spell(value)}"]
        members = value.items() if isinstance(value, dict) else enumerate(value)
        column += self._steps[type(value)]
        return [head, *(line for inner, item in members for line in self._lines(inner, item, column))]


read = lru_cache(maxsize=2)(YamlText)
"""An edit asks for its text and for its result several times."""


def _nodes(node: Node) -> Iterator[Node]:
    yield node
    for member in node.members.values():
        yield from _nodes(member.value)


def _spans(node: Node) -> list[Span]:
    return [(member.start, member.value.end) for member in node.members.values()]


def _is_nested(value: Json) -> bool:
    return isinstance(value, dict | list) and bool(value)


def _spell(value: Json, quote: str = "") -> str:
    """On one line."""
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_spell(key)}: {_spell(item)}' for key, item in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_spell, value))}]"
    if isinstance(value, str) and quote == "'" and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    if isinstance(value, str) and quote != '"' and _PLAIN.fullmatch(value):
        return value
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", exact_json.dumps(value))
