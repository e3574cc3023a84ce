"""What a YAML text means and where each of its values is, from the events of libyaml.

Plain scalars are read by the rules of YAML 1.2, as Goose reads them: `no` and `2025-01-02` are text.
"""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml

from mcp_desk.base.exact_json import Json
from mcp_desk.hosts.formats import numbers
from mcp_desk.hosts.formats.editor import Flaw, RepeatedKey, Span, pasted
from mcp_desk.hosts.formats.lines import line_end, line_start, next_token, past
from mcp_desk.hosts.formats.splicing import MAX_DEPTH, MAX_LENGTH

_WORDS = {"": None, "~": None} | {
    spelled: value
    for word, value in (("null", None), ("true", True), ("false", False))
    for spelled in (word, word.title(), word.upper())
}
_NUMBER = re.compile(
    r"([-+]?(?:0|[1-9][0-9]{0,99}|0x[0-9a-fA-F]{1,99}|0o[0-7]{1,99}))"
    r"|[-+]?(?![0-9]+$)(?:\.[0-9]+|[0-9]{1,99}(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]{1,2})?"
)
_BACKSLASH = "a backslash must be doubled, as in C:\\\\Users, or the text put in single quotes"
_CAUSES = {
    "could not find expected ':'": "a colon and a space are missing after a name",
    "did not find expected ','": "a comma or a closing bracket is missing",
    "did not find expected '-'": "the indentation does not match the lines above",
    "did not find expected hex": _BACKSLASH,
    "did not find expected key": "the indentation does not match the lines above, or text follows a closing quote",
    "exceeded maximum nesting": "it is nested too deeply",
    "found a tab": "YAML is indented with spaces, and this is a tab",
    "found character that cannot": "a tab cannot indent, and a text that starts with @, % or ` needs quotes",
    "found unexpected end of stream": "a closing quote is missing",
    "found unknown escape": _BACKSLASH,
    "mapping values are not allowed": "the indentation is wrong, or a text that holds “: ” needs quotes",
}


class Member(NamedTuple):
    start: int
    """In a block, that of the dash or the question mark if there is one."""
    key: "Node | None"
    value: "Node"


@dataclass(slots=True)
class Node:
    start: int
    """That of its anchor or tag, if it has one."""
    end: int
    data: Json
    style: str = ""
    """A scalar's quote, "alias", or for a map or a list "block" or "flow"."""
    members: dict[str | int, Member] = field(default_factory=dict)
    """Only those that are spelled out here."""
    opening: int = 0
    size: int = 1
    """With aliases expanded, as is `depth`."""
    depth: int = 0


def _span(event: Any) -> Span:
    return event.start_mark.index, event.end_mark.index


class Tree:
    def __init__(self, text: str) -> None:
        self.root: Node | None = None
        self.shared: list[tuple[str, Node]] = []
        """The anchors that an alias uses."""
        self._text = text
        self._anchors: dict[str, Node] = {}
        try:
            self._next: Any = yaml.CBaseLoader(text).get_event
            self._next()
            if isinstance(self._next(), yaml.DocumentStartEvent):
                self.root = self._node(self._next(), 0)
                self._next()
                if isinstance(second := self._next(), yaml.DocumentStartEvent):
                    raise self._flaw("a second document starts here, and a config file holds only one", second)
        except yaml.MarkedYAMLError as error:
            problem = error.problem or ""
            cause = next((cause for start, cause in _CAUSES.items() if problem.startswith(start)), problem)
            is_noticed_late = problem.startswith(("could not find", "found unexpected end"))
            mark = error.context_mark if is_noticed_late else error.problem_mark
            offset = mark.index if mark else 0
            # A no-break space behind a colon is noticed only at the next colon, on the line below.
            above = line_start(text, max(line_start(text, offset) - 1, 0))
            if unseen := re.compile(r"(?<=:)\xa0|^ *\xa0", re.MULTILINE).search(text, above, line_end(text, offset)):
                offset = unseen.end() - 1
            raise Flaw(pasted(text[offset : offset + 1]) or cause, text, offset) from None
        except yaml.reader.ReaderError as error:
            offset = len(text.encode()[: error.position].decode(errors="ignore"))
            raise Flaw("there is a control character", text, offset) from None

    def _flaw(self, cause: str, event: Any) -> Flaw:
        return Flaw(cause, self._text, event.start_mark.index)

    def _node(self, event: Any, level: int) -> Node:
        node = Node(*_span(event), None)
        if isinstance(event, yaml.AliasEvent):
            if not (target := self._anchors.get(event.anchor or "")):
                raise self._flaw(f"*{event.anchor} has no complete &{event.anchor} above it", event)
            node.data, node.style, node.size, node.depth = target.data, "alias", target.size, target.depth
            self.shared.append((str(event.anchor), target))
        elif isinstance(event, yaml.ScalarEvent):
            self._scalar(node, event)
        elif level <= MAX_DEPTH:
            self._collection(node, event, level)
        if level + node.depth > MAX_DEPTH:
            raise self._flaw("it is nested too deeply", event)
        if event.anchor and node.style != "alias":
            self._anchors[event.anchor] = node
        return node

    def _scalar(self, node: Node, event: Any) -> None:
        node.data, node.style, node.size = event.value, event.style or "", 1 + len(event.value)
        if node.style in ("|", ">"):  # its span takes in the blank lines behind it, which are seldom part of it
            spelled = self._text[node.start : node.end]
            if event.value.endswith(("\n\n", " \n", " ")) or event.value == "\n":
                node.end = node.start + len(spelled.rstrip(" ").removesuffix("\n").removesuffix("\r"))
            else:
                node.end = line_end(self._text, node.start + len(spelled.rstrip()))
        elif not node.style and event.tag not in ("!", "tag:yaml.org,2002:str"):
            if number := _NUMBER.fullmatch(event.value):
                node.data = numbers.spelled(int(number[1], 0) if number[1] else float(number[0]), number[0])
            else:
                node.data = _WORDS.get(event.value, event.value)

    def _collection(self, node: Node, event: Any, level: int) -> None:
        text, is_map = self._text, isinstance(event, yaml.MappingStartEvent)
        node.style = "flow" if event.flow_style else "block"
        # A list that is not indented begins behind its first dash.
        node.opening = node.end - 1 if event.flow_style or not (is_map or text.startswith("-", node.end)) else node.end
        node.end = node.opening
        while not isinstance(event := self._next(), yaml.CollectionEndEvent):
            start = event.start_mark.index if node.style == "flow" else next_token(text, node.end)
            key, name = None, str(event.value) if isinstance(event, yaml.ScalarEvent) else None
            if is_map:
                key = self._node(event, level + 1)
                name = str(key.data) if name is None else name
                if isinstance(key.data, dict | list):
                    raise self._flaw("a name is expected here; a text that starts with { or [ needs quotes", event)
                if name in node.members:
                    raise RepeatedKey(name, self._text, event.start_mark.index)
                event = self._next()
            value = self._node(event, level + 1)
            if key and value.start == value.end:
                value.start = value.end = past(r"\s*:", text, key.end)
            node.members[name if key and name is not None else len(node.members)] = Member(start, key, value)
            node.end, node.depth = value.end, max(node.depth, value.depth + 1)
            node.size += value.size + (key.size if key else 0)
            if node.size > 2 * MAX_LENGTH:
                raise self._flaw("its aliases (*name) repeat each other so often that it is too large to read", event)
        start, end = _span(event)
        if node.style == "flow" and end > start:
            node.end = end
        node.data = self._map(node) if is_map else [member.value.data for member in node.members.values()]

    def _map(self, node: Node) -> Json:
        data = {name: member.value.data for name, member in node.members.items()}
        if (merge := node.members.get("<<")) and merge.key and not merge.key.style:
            merged = data.pop("<<")
            for each in merged if isinstance(merged, list) else [merged]:
                if not isinstance(each, dict):
                    raise Flaw("<< must name a map, or a list of maps", self._text, merge.value.start)
                data |= {name: value for name, value in each.items() if name not in data}
        return data
