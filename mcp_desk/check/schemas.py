"""Will hosts accept a tool's schemas."""

import time
from collections.abc import Iterator
from functools import partial
lazy from urllib.parse import urldefrag, urljoin

from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.json_values import object_at, text_at
from mcp_desk.base.wording import one_line
from mcp_desk.check.dialects import Dialect, dialect_of
from mcp_desk.check.rules import Tally
from mcp_desk.check.tools import DEFINITIONS, UNIONS, Part, parts, required_by
from mcp_desk.forms.folding import NUMBERS, pointed_to
from mcp_desk.forms.turns import in_turns
from mcp_desk.forms.validator import errors
from mcp_desk.forms.values import brief, type_of
from mcp_desk.traffic.redact import MASK

_SECONDS_FOR_DEFAULTS, _SECONDS_FOR_ONE = 0.7, 0.05
_INSTEAD = {
    "required": "list each required field once, in the object that has them",
    "type": "the types are string, integer, number, boolean, array, object and null",
    "items": "it takes one schema, and a tuple goes in prefixItems",
    "properties": "each field takes a schema",
    **dict.fromkeys(("exclusiveMinimum", "exclusiveMaximum"), "since draft 6 it is the bound itself"),
}
_ADDS_FIELDS = frozenset((*UNIONS, "$ref", "patternProperties", "if", "dependentSchemas", "dependencies"))
_SHARES_FIELDS = frozenset((*UNIONS, *DEFINITIONS, "not", "if", "then", "else", "dependentSchemas", "dependencies"))
_VS_CODE_ENTERS = frozenset(
    (*UNIONS, "properties", "patternProperties", "additionalProperties", "dependencies", "items", "contains", "not",
     "if", "then", "else")
)  # fmt: skip
_IDS = frozenset(("$id", "id"))
_PLAIN = frozenset(("type", "default", "description", "title", "format", "examples", "enum", "minimum", "maximum"))


class Schemas:
    def __init__(self, tally: Tally) -> None:
        self._note = tally.note
        self._seconds_left = _SECONDS_FOR_DEFAULTS

    def check(self, tool: str, member: str, root: JsonObject) -> None:
        """`member` is inputSchema or outputSchema."""
        if not (dialect := dialect_of(root)):
            self._note("unknown-dialect", tool, brief(root["$schema"], 100))
        every = parts(root)
        targets = _Targets(every)
        for part in in_turns(every) if len(every) > 100 else every:
            schema, at = part.schema, partial(_at, member, part)
            invalid = dialect.invalid(schema) if dialect else []
            for keyword in invalid:
                self._note("invalid-schema", tool, partial(_invalid, member, part, keyword, dialect))
            if (reference := text_at(schema, "$ref")) and not targets.has(reference, part):
                self._note("dangling-ref", tool, partial(at, one_line(reference, 100)))
            if "required" in schema:
                for rule, name in _unknown_required(part):
                    self._note(rule, tool, partial(at, f"requires “{one_line(name, 60)}”"))
            if member == "outputSchema":
                continue
            if schema.get("type") == "array" and "items" not in schema and _seen_by_vs_code(part):
                self._note("array-without-items", tool, at)
            if schema.get("default") == MASK:
                self._note("secret-default", tool, at)
            elif "default" in schema and not invalid and not self._fits(tool, schema, root):
                self._note("invalid-default", tool, partial(_default, part))

    def _fits(self, tool: str, schema: JsonObject, root: JsonObject) -> bool:
        if (verdict := _plainly_fits(schema, schema["default"])) is not None:
            return verdict
        if self._seconds_left <= 0:
            self._note("defaults-unchecked", tool)
            return True
        began = time.thread_time()
        wrong = errors(schema, root, schema["default"], _SECONDS_FOR_ONE)
        self._seconds_left -= time.thread_time() - began
        return not wrong


def _plainly_fits(schema: Json, value: Json, within: bool = False) -> bool | None:
    """Nine defaults in ten need no validator, which is slow. None is for the tenth."""
    if not isinstance(schema, dict) or "$ref" in schema:
        return None
    kind, wanted = type_of(value), schema.get("type")
    if isinstance(wanted, str) and wanted != kind and {wanted, kind} != {"integer", "number"}:
        return False
    rest = schema.keys() - _PLAIN
    if rest == {"anyOf"} and not within and isinstance(schema["anyOf"], list):
        if not any(_plainly_fits(each, value, True) for each in schema["anyOf"]):
            return None
    elif rest and not (rest == {"items"} and value == []):
        return None
    if wanted not in (None, kind) and (wanted, kind) != ("number", "integer"):
        return None
    if "enum" in schema and not (kind == "string" and isinstance(schema["enum"], list) and value in schema["enum"]):
        return None
    low, high = schema.get("minimum", value), schema.get("maximum", value)
    if type(value) in NUMBERS and not (type(low) in NUMBERS and type(high) in NUMBERS and low <= value <= high):
        return None
    return True


def _seen_by_vs_code(part: Part) -> bool:
    return all(each.keyword in _VS_CODE_ENTERS for each in part.lineage())


def _unknown_required(part: Part) -> Iterator[tuple[str, str]]:
    schema = part.schema
    fields = object_at(schema, "properties")
    for name in required_by(schema):
        if name in fields:
            continue
        if schema.get("additionalProperties") is False and "patternProperties" not in schema and part.keyword != "not":
            yield "impossible-field", name
        elif part.keyword not in _SHARES_FIELDS and _ADDS_FIELDS.isdisjoint(schema):
            yield "unknown-required", name


class _Targets:
    """What a `$ref` can name within one schema."""

    def __init__(self, every: list[Part]) -> None:
        self._every = every
        self._bases: dict[int, str] = {}
        self._named: dict[tuple[str, str], Json] = {}

    def has(self, reference: str, part: Part) -> bool:
        try:
            if reference.startswith("#/") and all(_IDS.isdisjoint(each.schema) for each in part.lineage()):
                return isinstance(pointed_to(self._every[0].schema, reference[1:]), dict | bool)  # needs no index
            if not self._named:
                self._index()
            address, fragment = _joined(self._bases[id(part)], reference)
            if not fragment.startswith("/"):
                return (address, fragment) in self._named or "//json-schema.org/" in address
            target = pointed_to(self._named[address, ""], fragment)
        except LookupError, TypeError, ValueError:
            return "//json-schema.org/" in reference  # validators carry the metaschemas
        return isinstance(target, dict | bool)

    def _index(self) -> None:
        for part in self._every:
            schema, base = part.schema, self._bases[id(part.parent)] if part.parent else ""
            anchor = ""
            if own := text_at(schema, "$id") or text_at(schema, "id"):
                base, anchor = _joined(base, own)
            self._bases[id(part)] = base
            for name in ("", anchor, text_at(schema, "$anchor"), text_at(schema, "$dynamicAnchor")):
                self._named.setdefault((base, name), schema)


def _joined(base: str, reference: str) -> tuple[str, str]:
    if reference.startswith("#"):
        return base, reference[1:]
    try:
        return urldefrag(urljoin(base, reference))
    except ValueError:
        return reference, ""


def _at(member: str, part: Part, seen: str = "") -> str:
    where = part.path if member == "inputSchema" else f"{member} {part.path}".strip()
    return ": ".join(filter(None, (where, seen)))


def _invalid(member: str, part: Part, keyword: str, dialect: Dialect | None) -> str:
    assert dialect
    value = part.schema[keyword]
    if keyword == "properties" and isinstance(value, dict):
        value = {name: each for name, each in value.items() if not dialect.takes("not", each)}
    instead = f"; {_INSTEAD[keyword]}" if keyword in _INSTEAD else ""
    return _at(member, part, f'"{keyword}": {brief(value)} is not valid in {dialect.name}{instead}')


def _default(part: Part) -> str:
    return _at("inputSchema", part, f"the default is {brief(part.schema['default'])}")
