"""Folding `$ref`, `allOf` and unions into the plain alternatives that a value can take."""

from collections.abc import Iterator
from decimal import Decimal
lazy from urllib.parse import unquote

from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.forms.values import MAX_NESTING, identity

_MOST_STEPS = 5_000
NUMBERS = (int, float, Decimal)
_SCHEMA = (dict, bool)
LOWER = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
UPPER = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_SHAPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys((*LOWER, *UPPER, "multipleOf"), NUMBERS),
    **dict.fromkeys(("$ref", "title", "description", "format", "pattern"), (str,)),
    **dict.fromkeys(("allOf", "anyOf", "oneOf", "enum", "enumNames", "examples", "required", "prefixItems"), (list,)),
    **dict.fromkeys(("properties", "patternProperties", "dependencies"), (dict,)),
    **dict.fromkeys(("dependentRequired", "dependentSchemas"), (dict,)),
    **dict.fromkeys(("additionalProperties", "not", "if", "then", "else"), _SCHEMA),
    "items": (*_SCHEMA, list),
    "type": (str, list),
    "uniqueItems": (bool,),
}
RULES = "\0rules"
"""The key under which a folded schema lists its (if, then, else) rules, dependencies included."""
PATTERNS = "\0patterns"
"""And its patterns, if it has several: Zod writes one for each of startsWith, includes and endsWith."""


class Unfoldable(Exception):
    """The schema points outside itself, or round in a circle, or is too tangled to follow."""


def well_formed(keyword: str, value: Json) -> bool:
    return keyword not in _SHAPES or type(value) in _SHAPES[keyword]


def alternatives(schema: Json, root: Json) -> list[JsonObject]:
    """Schemas with no `$ref`, `allOf` or union at their top, and at most one `type` each."""
    found = _Folder(root).fold(schema, 0)
    return [each | {"type": kind} if kind else each for each in found for kind in each.get("type") or [""]]


def patterns_of(folded: JsonObject) -> list[str]:
    return list(dict.fromkeys(folded.get(PATTERNS, [folded["pattern"]] if "pattern" in folded else ())))


def pointed_to(root: Json, pointer: str) -> Json:
    """Follow the JSON pointer of a `$ref`. Raises `LookupError`, `TypeError` or `ValueError` if it leads nowhere."""
    for step in unquote(pointer).split("/")[1:]:
        root = root[int(step) if isinstance(root, list) else step.replace("~1", "/").replace("~0", "~")]
    return root


class _Folder:
    def __init__(self, root: Json) -> None:
        self._root = root
        self._steps = 0

    def fold(self, schema: Json, depth: int) -> list[JsonObject]:
        self._spend(1)
        if depth > MAX_NESTING:
            raise Unfoldable
        if not isinstance(schema, dict):
            return [] if schema is False else [{}]
        own = _tidy(schema)
        parts = [self.fold(part, depth + 1) for part in own.pop("allOf", [])]
        if "$ref" in own:
            reference = own.pop("$ref")
            name = {"\0name": reference.rpartition("/")[2].lstrip("#")}
            parts.append([name | each for each in self.fold(self._target(reference), depth + 1)])
        for keyword in ("anyOf", "oneOf"):
            branches = [each for part in own.pop(keyword, []) for each in self.fold(part, depth + 1)]
            # A union that only says which keys must be there is a rule for the validator, not a choice of shape.
            if any(each.keys() - {"required", "not", "title", "description"} or not each for each in branches):
                parts.append([each | {"\0label": each.get("title", "")} for each in branches])
        found = [own]
        for part in parts:
            self._spend(len(found) * len(part))
            found = [both for one in found for other in part if (both := _merge(one, other)) is not None]
        return found

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MOST_STEPS:
            raise Unfoldable

    def _target(self, reference: str) -> Json:
        address, _, fragment = reference.partition("#")
        target = self._root
        try:
            if address:
                target = next(each for each in _objects(target) if each.get("$id") == address)
            if fragment and not fragment.startswith("/"):
                return next(e for e in _objects(target) if fragment == e.get("$anchor") or reference == e.get("$id"))
            return pointed_to(target, fragment)
        except LookupError, TypeError, ValueError, StopIteration:
            raise Unfoldable from None


def _objects(value: Json) -> Iterator[JsonObject]:
    waiting = [value]
    while waiting:
        if isinstance(each := waiting.pop(), dict):
            yield each
            waiting.extend(each.values())
        elif isinstance(each, list):
            waiting.extend(each)


def _tidy(schema: JsonObject) -> JsonObject:
    """One spelling for what the drafts spell differently, without the keywords that are malformed."""
    own = {key: value for key, value in schema.items() if well_formed(key, value) and not key.startswith("\0")}
    if "type" in own:
        kinds = own["type"] if isinstance(own["type"], list) else [own["type"]]
        own["type"] = [kind for kind in kinds if isinstance(kind, str)]
    if "const" in own:
        own["enum"] = [own.pop("const")]
    if "required" in own:
        own["required"] = [key for key in own["required"] if isinstance(key, str)]
    if isinstance(own.get("items"), list):
        own["prefixItems"], own["items"] = own["items"], own.get("additionalItems", True)
    rules = [(own.pop("if"), own.pop("then", True), own.pop("else", True))] if "if" in own else []
    for keyword in ("dependencies", "dependentRequired", "dependentSchemas"):
        for key, needs in own.pop(keyword, {}).items():
            rules.append(({"required": [key]}, {"required": needs} if isinstance(needs, list) else needs, True))
    return own | {RULES: rules} if rules else own


def _merge(one: JsonObject, other: JsonObject) -> JsonObject | None:
    """What meets both, or None if nothing can. Where they only describe, `one` wins."""
    both = one | other | one
    for key in one.keys() & other.keys():
        ours, theirs = one[key], other[key]
        if key in ("properties", "patternProperties"):
            both[key] = ours | theirs | {name: {"allOf": [ours[name], theirs[name]]} for name in ours if name in theirs}
        elif key in ("items", "additionalProperties"):
            both[key] = False if ours is False or theirs is False else {"allOf": [ours, theirs]}
        elif key in ("required", RULES):
            both[key] = ours + theirs
        elif key in LOWER or key in UPPER:
            both[key] = (max if key in LOWER else min)(ours, theirs)
        elif key == "pattern":
            both[PATTERNS] = [*patterns_of(one), *patterns_of(other)]
        elif key == "enum":
            allowed = set(map(identity, theirs))
            both[key] = [value for value in ours if identity(value) in allowed]
            both.pop("enumNames", None)
        elif key == "type":
            both[key] = [kind for kind in ours if kind in theirs]
            if not both[key] and {"integer", "number"} <= {*ours, *theirs}:
                both[key] = ["integer"]
        if key in ("enum", "type") and not both[key]:
            return None
    return both
