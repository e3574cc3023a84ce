"""Whether a keyword is valid in a dialect of JSON Schema.

The dialect's metaschema decides, but `jsonschema` takes milliseconds over one tool. So it is asked about one keyword at
a time, and once only for all the values that no metaschema can tell apart.
"""

import re
from collections.abc import Hashable

import jsonschema

from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.check.tools import HOLDERS, NAMED_SCHEMAS
from mcp_desk.forms.values import is_whole

_TYPES = frozenset(("string", "integer", "number", "boolean", "array", "object", "null"))
_TEXTS = frozenset(("description", "title", "format", "pattern", "$ref"))
_OTHERS = frozenset(
    ("type", "enum", "required", "examples", "multipleOf", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum",
     "minLength", "maxLength", "minItems", "maxItems", "minContains", "maxContains", "minProperties", "maxProperties",
     "uniqueItems", "dependentRequired", "deprecated", "readOnly", "writeOnly", "contentEncoding", "contentMediaType",
     "id", "$id", "$schema", "$anchor", "$dynamicAnchor", "$dynamicRef", "$comment")
)  # fmt: skip
_KEYWORDS = _TEXTS | _OTHERS | HOLDERS
_ANCHOR = re.compile(r"[A-Za-z][-A-Za-z0-9._]*")


class Dialect:
    def __init__(self, name: str, draft: type[jsonschema.protocols.Validator]) -> None:
        self.name = name
        self._metaschema = draft(draft.META_SCHEMA)
        self._verdicts: dict[tuple[str, Hashable], bool] = {}

    def invalid(self, schema: JsonObject) -> list[str]:
        """Its own keywords, not those of the schemas within it."""
        return [
            keyword
            for keyword, value in schema.items()
            if keyword in _KEYWORDS
            and not (keyword in _TEXTS and type(value) is str)
            and not self.takes(keyword, value)
        ]

    def takes(self, keyword: str, value: Json) -> bool:
        if keyword == "type" and type(value) is str:
            return value in _TYPES
        if keyword in ("enum", "examples") and isinstance(value, list):
            value = ["any"] * min(len(value), 1)  # no host minds a value that is listed twice
        named = keyword in NAMED_SCHEMAS or keyword == "dependentRequired"
        kind = (keyword, _kind(value, named))
        if kind not in self._verdicts:
            bounds = {"minimum": 0, "maximum": 0}  # draft 4 wants them beside their “exclusive” flags
            self._verdicts[kind] = self._metaschema.is_valid(bounds | {keyword: _sample(kind[1])})
        return self._verdicts[kind]


def _kind(value: Json, named: bool = False, depth: int = 0) -> Hashable:
    """All that a metaschema asks about a value. `named` is for an object that is no schema but holds some."""
    if isinstance(value, dict):
        return dict, frozenset([_kind(each, False, 1) for each in value.values()] if named else ())
    if isinstance(value, str):
        like = "a" if _ANCHOR.fullmatch(value) else "#a" if "#" in value[:-1] else "/"
        return str, value if value in _TYPES else like
    if isinstance(value, list):
        items = value if depth < 2 else []
        texts = [each for each in items if isinstance(each, str)]
        return list, frozenset([_kind(each, False, 2) for each in items]), len(set(texts)) < len(texts)
    if isinstance(value, bool) or value is None:
        return bool, value
    sign = (value > 0) - (value < 0)
    return (int, sign) if is_whole(value) else (float, sign / 2)


def _sample(kind: Json) -> Json:
    if kind[0] is dict:
        return {str(at): _sample(each) for at, each in enumerate(kind[1])}
    if kind[0] is list:
        return [_sample(each) for each in kind[1]] * (1 + kind[2])
    return kind[1]


_DEFAULT = Dialect("JSON Schema 2020-12", jsonschema.Draft202012Validator)
_BY_ADDRESS = {
    "draft/2020-12": _DEFAULT,
    "draft/2019-09": Dialect("JSON Schema 2019-09", jsonschema.Draft201909Validator),
    "draft-07": Dialect("JSON Schema draft 7", jsonschema.Draft7Validator),
    "draft-06": Dialect("JSON Schema draft 6", jsonschema.Draft6Validator),
    "draft-04": Dialect("JSON Schema draft 4", jsonschema.Draft4Validator),
}


def dialect_of(schema: JsonObject) -> Dialect | None:
    if not isinstance(address := schema.get("$schema"), str):
        return _DEFAULT
    found = re.fullmatch(r"https?://json-schema\.org/(.+)/schema#?", address)
    return _BY_ADDRESS.get(found[1]) if found else None
