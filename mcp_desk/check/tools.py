"""Going through tools as a server sent them, in which anything may be missing or of the wrong kind."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.json_values import text_at
from mcp_desk.base.wording import one_line

_MOST_STEPS = 20

ONE_SCHEMA = frozenset(
    ("items", "additionalItems", "unevaluatedItems", "contains", "additionalProperties", "unevaluatedProperties",
     "propertyNames", "not", "if", "then", "else", "contentSchema")
)  # fmt: skip
UNIONS = ("anyOf", "oneOf", "allOf")
LISTED_SCHEMAS = frozenset((*UNIONS, "prefixItems", "items"))
DEFINITIONS = ("$defs", "definitions")
NAMED_SCHEMAS = frozenset(("properties", "patternProperties", "dependentSchemas", "dependencies", *DEFINITIONS))
HOLDERS = ONE_SCHEMA | LISTED_SCHEMAS | NAMED_SCHEMAS


class Part(NamedTuple):
    """A schema within a schema."""

    schema: JsonObject
    parent: "Part | None" = None
    keyword: str = ""
    key: str | int | None = None

    def lineage(self) -> Iterator[Part]:
        """Itself and those that it lies in, without the root."""
        part = self
        while part.parent:
            yield part
            part = part.parent

    @property
    def path(self) -> str:
        """As in “filter.tags[]”. The root has none."""
        steps = [part.step for part in islice(self.lineage(), _MOST_STEPS)]
        return one_line("".join(reversed(steps)).removeprefix("."), 80)

    @property
    def step(self) -> str:
        if self.keyword == "properties":
            return f".{self.key!s:.80}"
        if self.key is None:
            return "[]" if self.keyword == "items" else f".{self.keyword}"
        return f".{self.keyword}[{self.key!s:.80}]"


def parts(root: Json) -> list[Part]:
    """The outer ones first. No `$ref` is followed."""
    found = [Part(root)] if isinstance(root, dict) else []
    for part in found:
        for keyword, value in part.schema.items():
            if keyword not in HOLDERS:
                continue
            if isinstance(value, list) and keyword in LISTED_SCHEMAS:
                found += [Part(each, part, keyword, at) for at, each in enumerate(value) if isinstance(each, dict)]
            elif isinstance(value, dict) and keyword in NAMED_SCHEMAS:
                found += [Part(each, part, keyword, key) for key, each in value.items() if isinstance(each, dict)]
            elif isinstance(value, dict) and keyword in ONE_SCHEMA:
                found.append(Part(value, part, keyword))
    return found


def name_of(tool: Json) -> str:
    return text_at(tool, "name") or "(no name)"


def required_by(schema: JsonObject) -> dict[str, None]:
    names = schema.get("required")
    return {name: None for name in names if isinstance(name, str)} if isinstance(names, list) else {}
