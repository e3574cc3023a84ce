"""What a schema asks for, as a tree of fields. Children are made on demand, so a recursive schema is no trouble."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.wording import one_line
from mcp_desk.forms import patterns
from mcp_desk.forms.folding import RULES, Unfoldable, alternatives
from mcp_desk.forms.validate import holds
from mcp_desk.forms.values import MAX_NESTING, brief, identity, type_of

Kind = Literal["string", "integer", "number", "choice", "array", "object", "variant", "json"]

_TYPES = ("string", "integer", "number", "boolean", "array", "object")
_TELLING = {
    "object": ("properties", "additionalProperties", "patternProperties", "required"),
    "array": ("items", "prefixItems"),
    "string": ("pattern", "format", "minLength", "maxLength"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}
_FILE_WORD = re.compile(r"(path|file|filename|dir|directory|directorie|folder|cwd)s?$")
_FOLDER_WORD = re.compile(r"dir|folder|cwd|repo|workspace|project|root")
_NOT_ON_DISK = re.compile(r"json ?path|xpath|url|\bapi\b|glob|pattern|filter|matching|relative to the repo", re.I)


@dataclass(frozen=True)
class Choice:
    value: Json
    label: str


class Field:
    """One value's description, apart from any widget. `source` is its part of the schema `root`."""

    def __init__(self, source: Json, root: Json, depth: int = 0, folded: list[JsonObject] | None = None) -> None:
        self.source, self.root, self.depth = source, root, depth
        try:
            found = folded or (alternatives(source, root) if depth <= MAX_NESTING else [{}])
        except Unfoldable, RecursionError:
            found = [{}]
        self.forbidden = not found
        self.nullable = any(each.get("type") == "null" or None in each.get("enum", ()) for each in found)
        shapes = [each for each in found if each.get("type") != "null" and each.get("enum") != [None]]
        shapes = _distinct(shapes)
        listed = [each for each in shapes if each.get("enum") or each.get("type") == "boolean"]
        groups = [[each] for each in shapes if not (each.get("enum") or each.get("type") == "boolean")]
        if listed:
            groups.insert(shapes.index(listed[0]), listed)
        self.schema: JsonObject = shapes[0] if len(shapes) == 1 else _common(shapes or found)
        self.branches = [Field(source, root, depth, group) for group in groups] if len(groups) > 1 else []
        self.choices = _choices(listed) if len(groups) == 1 else []
        self.type: str = self.schema.get("type") or next(
            (kind for kind, keywords in _TELLING.items() if any(key in self.schema for key in keywords)), ""
        )
        self.kind = self._kind(only_null=self.nullable and not shapes)
        self._children: dict[Hashable, Field] = {}
        described = self.schema | (source if isinstance(source, dict) else {})
        self.description = text if isinstance(text := described.get("description"), str) else ""
        self.title = text if isinstance(text := described.get("title"), str) else ""

    @classmethod
    def of_arguments(cls, schema: Json) -> Field:
        """The top of the tree, which is an object, a choice of objects, or else free-form."""
        field = cls(schema, schema)
        if field.kind == "json" and isinstance(schema, dict) and field.type in ("", "object") and "$ref" not in schema:
            field.kind = "object"
        return field if all(each.kind == "object" for each in field.branches or [field]) else cls(True, schema)

    def _kind(self, only_null: bool) -> Kind:
        if self.branches:
            return "variant"
        if self.choices or only_null:
            return "choice"
        match self.type:
            case "string" | "integer" | "number" | "array" as kind:
                return kind
            case "object" if any(
                self.schema.get(key) not in (None, True, False, {}, []) for key in (*_TELLING["object"], RULES)
            ):
                return "object"
        return "json"

    @cached_property
    def required(self) -> frozenset[str]:
        return frozenset(self.schema.get("required", ()))

    @cached_property
    def keys(self) -> dict[str, None]:
        """The properties that it names, in order."""
        named = self.schema.get("properties", {})
        return dict.fromkeys(key for key in (*named, *self.schema.get("required", ())) if named.get(key) is not False)

    @property
    def takes_extra_keys(self) -> bool:
        """Whether the schema plainly says so. By default extra keys are allowed, and mostly a mistake."""
        return self.schema.get("additionalProperties", False) is not False or bool(self.schema.get("patternProperties"))

    @property
    def positions(self) -> int:
        """How many items at the start of an array have a schema each."""
        return len(self.schema.get("prefixItems", ()))

    def child(self, key: str | int) -> Field:
        """A property or an item."""
        slot: Hashable
        if isinstance(key, int):
            slot = min(key, self.positions)
            source = self.schema["prefixItems"][key] if key < self.positions else self.schema.get("items", True)
        elif key in self.schema.get("properties", ()):
            slot, source = key, self.schema["properties"][key]
        else:
            by_pattern = self.schema.get("patternProperties", {})
            pattern = next((each for each in by_pattern if patterns.search(each, key)), None)
            slot = (pattern,)
            source = self.schema.get("additionalProperties", True) if pattern is None else by_pattern[pattern]
        if slot not in self._children:
            self._children[slot] = Field(source, self.root, self.depth + 1)
        return self._children[slot]

    @property
    def has_rules(self) -> bool:
        return RULES in self.schema

    def given(self, value: Json) -> Field:
        """This object with what its `if` and dependency rules add for `value`."""
        field = self
        for _ in range(MAX_NESTING):  # what a rule adds may have rules of its own
            if not field.has_rules:
                break
            field = field._with_rules_applied(value)
        return field

    def _with_rules_applied(self, value: Json) -> Field:
        outcome = tuple(holds(test, self.root, value) for test, _, _ in self.schema[RULES])
        if ("rules", outcome) not in self._children:
            added = [rule[1 if met else 2] for rule, met in zip(self.schema[RULES], outcome, strict=True)]
            field = Field({"allOf": [self.schema, *added]}, self.root, self.depth)
            if field.kind != "object":
                field = Field(self.schema, self.root, self.depth)
            self._children["rules", outcome] = field
        return self._children["rules", outcome]

    def choice_index(self, value: Json) -> int | None:
        return self._choice_indexes.get(identity(value))

    @cached_property
    def _choice_indexes(self) -> dict[Hashable, int]:
        return {identity(choice.value): index for index, choice in enumerate(self.choices)}

    def fits(self, value: Json) -> bool:
        """Whether this field's control can show the value, valid or not."""
        kind = type_of(value)
        match self.kind:
            case "variant":
                return any(branch.fits(value) for branch in self.branches)
            case "choice":
                return self.choice_index(value) is not None
            case "integer" | "number":
                return kind in ("integer", "number")
            case "json":
                return self.type not in _TYPES or kind == self.type
        return kind == self.kind

    def branch_for(self, value: Json) -> int:
        """The branch that a value most likely means."""
        return max(range(len(self.branches)), key=lambda index: self.branches[index]._likeness(value))

    def _likeness(self, value: Json) -> tuple[int, ...]:
        if not self.fits(value):
            return (0,)
        if isinstance(value, dict):
            clashes = sum(key in value and identity(value[key]) != identity(tag) for key, tag in self.tags.items())
            return 1, -clashes, len(value.keys() & self.keys.keys()), -len(self.required - value.keys())
        if isinstance(value, list):
            return 1, sum(self.child(index).fits(item) for index, item in enumerate(value[:20]))
        return 1, self.kind == "choice", self.kind == type_of(value), self.kind != "json"

    @cached_property
    def tags(self) -> JsonObject:
        """The properties that have one possible value, which tell an object from its sibling branches."""
        return {key: self.child(key).choices[0].value for key in self.keys if len(self.child(key).choices) == 1}

    @property
    def label(self) -> str:
        """What to call it among the branches of a union."""
        tag = next((brief(tag).strip('"') for tag in self.tags.values()), "")
        name = self.schema.get("\0label") or tag or self.schema.get("\0name")
        if not name and self.keys:
            name = "{" + ", ".join(self.keys) + "}"
        if not name and self.choices and self.type != "boolean":
            name = " | ".join(choice.label for choice in self.choices[:20])
        return one_line(name or self.summary, 48)

    @property
    def summary(self) -> str:
        """Its type in a word or two."""
        if self.kind == "variant":
            return ""
        if self.kind == "array" and not self.positions and (item := self.child(0)).type in _TYPES:
            return f"{item.type}[]"
        if self.kind == "choice" and not self.type:
            return "choice"
        if self.kind == "string" and "format" in self.schema:
            return f"string ({one_line(self.schema['format'], 24)})"
        return one_line(self.type or "any JSON", 24)

    def path_kind(self, name: str) -> Literal["", "file", "folder", "either"]:
        """What to pick, where a string called `name` is plainly a path on this machine."""
        by_format: dict[str, Literal["file", "folder", "either"]]
        by_format = {"file-path": "file", "directory-path": "folder", "path": "either"}
        if "format" in self.schema:
            return by_format.get(self.schema["format"], "")
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|[-_]", " ", name).lower()
        if not _FILE_WORD.match(words.rpartition(" ")[2]) or _NOT_ON_DISK.search(f"{words} {self.description[:300]}"):
            return ""
        return "file" if "file" in words else "folder" if _FOLDER_WORD.search(words) else "either"


def _distinct(shapes: list[JsonObject]) -> list[JsonObject]:
    """Generators repeat a plain branch, as in "a string, or else a string or an object"."""
    plain: set[str] = set()
    kept = []
    for shape in shapes:
        bare = shape.keys() <= {"type", "description", "\0label"} and not shape.get("\0label")
        if not (bare and shape.get("type", "") in plain):
            kept.append(shape)
        if bare:
            plain.add(shape.get("type", ""))
    return kept


def _common(shapes: list[JsonObject]) -> JsonObject:
    """What every alternative says."""
    first = shapes[0] if shapes else {}
    return {key: value for key, value in first.items() if all(key in s and s[key] == value for s in shapes[1:])}


def _choices(shapes: list[JsonObject]) -> list[Choice]:
    found: dict[Hashable, Choice] = {}
    mixed = len({type_of(value) for each in shapes for value in each.get("enum", [True])} - {"null"}) > 1
    for shape in shapes:
        values = shape.get("enum") or [True, False]
        names = shape.get("enumNames") or ([shape.get("\0label")] if len(values) == 1 else [])
        for index, value in enumerate(values):
            if index < len(names) and isinstance(names[index], str) and names[index]:
                label = one_line(names[index])
            elif isinstance(value, str) and not mixed and value not in ("", "null") and one_line(value) == value:
                label = value
            elif type(value) is int and abs(value) < 2**63:  # many times quicker, in a long list of them
                label = str(value)
            else:
                label = brief(value, 200)
            if value is not None:
                found.setdefault(identity(value), Choice(value, label))
    return list(found.values())


ANY = Field(True, True)
