"""What is wrong with a value, in plain words. What cannot be checked is taken to be right."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
lazy from difflib import get_close_matches

lazy from jsonschema import ValidationError

from mcp_desk.base.exact_json import Json
from mcp_desk.base.wording import count, listing, one_line
from mcp_desk.forms import patterns
from mcp_desk.forms.formats import FORMATS
from mcp_desk.forms.values import Path, brief, dotted
lazy from mcp_desk.forms.validator import errors

REQUIRED = "is required"

_TYPES = {
    "string": "a string",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
    "null": "null",
}
_BOUNDS = {
    "minimum": "must be at least",
    "maximum": "must be at most",
    "exclusiveMinimum": "must be more than",
    "exclusiveMaximum": "must be less than",
    "multipleOf": "must be a multiple of",
}
_COUNTED = {"Length": "character", "Items": "item", "Properties": "key", "Contains": "matching item"}
_FIXED = {
    "required": REQUIRED,
    "uniqueItems": "must not have the same item twice",
    "contains": "needs an item of the kind that the schema describes",
    "not": "is not allowed",
    "oneOf": "fits more than one of the alternatives, and must fit exactly one",
    "items": "has too many items",
    "additionalItems": "has too many items",
    "unevaluatedItems": "has items that the schema does not allow",
    "None": "is not allowed",
}


@dataclass(frozen=True)
class Problem:
    path: Path
    message: str

    def __str__(self) -> str:
        return f"{one_line(dotted(self.path))}: {self.message}" if self.path else self.message


def problems(schema: Json, value: Json, *, seconds: float = 2) -> list[Problem]:
    """Never raises. What is not reached within `seconds` of processor time goes unchecked."""
    found: dict[Problem, None] = {}
    for error in errors(schema, schema, value, seconds):
        try:
            found.update(dict.fromkeys(_explain(error)))
        except TypeError, ValueError, AttributeError, RecursionError:
            continue  # the keyword that failed is itself malformed
    return list(found)


def holds(schema: Json, root: Json, value: Json) -> bool:
    """Whether a value meets one part of the schema `root`."""
    return not errors(schema, root, value, 0.05)


def warm_up() -> None:
    """Pay for the imports now, so that the first check does not."""
    problems({"type": "string"}, "")
    patterns.search("", "")


def did_you_mean(key: str, known: Iterable[str]) -> str:
    """The end of a sentence about an unknown key, if a known one is near."""
    by_lower = {each.lower(): each for each in known}
    near = get_close_matches(key[:100].lower(), by_lower, 1)
    return f"; did you mean {one_line(by_lower[near[0]])}?" if near else ""


def _explain(error: ValidationError) -> Iterator[Problem]:
    path = tuple(error.absolute_path)
    setting: Json = error.validator_value
    value: Json = error.instance
    if error.validator in ("anyOf", "oneOf") and error.context:
        yield from _explain_union(error)
    elif error.validator == "oneOf" and (tag := _missing_discriminator(error.schema, value)):
        yield Problem((*path, tag), REQUIRED)
    elif error.validator in ("dependentRequired", "dependencies"):
        for key, needs in setting.items():
            if key in value and isinstance(needs, list):
                message = f"{REQUIRED} when {one_line(key)} is set"
                yield from (Problem((*path, need), message) for need in needs if need not in value)
    elif list(error.schema_path)[-2:-1] == ["propertyNames"] and isinstance(value, str):
        yield Problem((*path, value), f"its name {_words(error)}")
    else:
        yield Problem(path, _words(error))


def _missing_discriminator(schema: Json, value: Json) -> str:
    """Pydantic gives a tag a default, and so does not list it as required, yet cannot do without it."""
    match schema, value:
        case {"discriminator": {"propertyName": str(tag)}}, dict() if tag not in value:
            return tag
    return ""


def _explain_union(error: ValidationError) -> Iterator[Problem]:
    """The errors of the branch that was meant; or, if the value is like none of them, what they take."""
    branches: dict[object, list[ValidationError]] = {}
    for each in error.context or ():
        branches.setdefault(each.schema_path[0] if each.schema_path else None, []).append(each)
    path = tuple(error.absolute_path)
    near = [found for found in branches.values() if not any(map(_takes, found))]
    if not near:
        wanted = [word for found in branches.values() for word in next(filter(None, map(_takes, found)))]
        yield Problem(path, f"must be {_either(wanted)}")
        return
    explained = [[problem for each in found for problem in _explain(each)] for found in near]
    if all(len(found) == 1 and found[0].message == REQUIRED for found in explained):
        keys = list(dict.fromkeys(dotted(found[0].path[len(path) :]) for found in explained))
        if len(keys) > 1:
            yield Problem(path, f"needs {_either(keys)}")
            return
    tags = [
        {
            each.path[0]: _wanted(str(each.validator), each.validator_value)
            for each in found
            if each.validator in ("const", "enum") and len(each.path) == 1
        }
        for found in near
    ]
    for key in tags[0]:
        if len(tags) > 1 and all(key in each for each in tags):  # the tag is that of no branch
            yield Problem((*path, key), f"must be {_either([word for each in tags for word in each[key]])}")
            return
    yield from min(zip(tags, explained, strict=True), key=lambda pair: (len(pair[0]), len(pair[1])))[1]


def _takes(error: ValidationError) -> list[str]:
    """What a branch takes, if the value is not even that sort of thing."""
    setting: Json = error.validator_value
    if error.path and error.parent:
        return []
    return _wanted(str(error.validator), setting)


def _wanted(keyword: str, setting: Json) -> list[str]:
    if keyword == "type":
        return [_TYPES[kind] for kind in (setting if isinstance(setting, list) else [setting]) if kind in _TYPES]
    return [brief(each) for each in ([setting] if keyword == "const" else setting if keyword == "enum" else [])]


def _either(words: list[str]) -> str:
    words = list(dict.fromkeys(words))
    return listing(words if len(words) <= 8 else [*words[:7], f"one of {len(words) - 7:,} more"], "or")


def _words(error: ValidationError) -> str:
    keyword = str(error.validator)
    setting: Json = error.validator_value
    schema: Json = error.schema
    if wanted := _wanted(keyword, setting):
        return f"must be {_either(wanted)}"
    if keyword in _BOUNDS:
        if schema.get(f"exclusive{keyword.title()}") is True:  # as draft 4 says it
            keyword = f"exclusive{keyword.title()}"
        return f"{_BOUNDS[keyword]} {brief(setting)}"
    if keyword[3:] in _COUNTED:
        if keyword in ("minLength", "minItems") and setting == 1:
            return "must not be empty"
        return f"must have at {'least' if keyword[:3] == 'min' else 'most'} {count(setting, _COUNTED[keyword[3:]])}"
    if keyword == "pattern":
        # Zod spells each format out as a pattern too long to read.
        known = FORMATS.get(str(schema.get("format")))
        if known and known.warning(str(error.instance)) and patterns.search(setting, known.example):
            return f"must be a valid {schema['format']}, like {known.example}"
        return f"must match {one_line(setting, 120)}"
    if keyword == "additionalProperties":
        return "is not a known key" + did_you_mean(str(error.path[-1]), schema.get("properties", ()))
    return _FIXED.get(keyword) or one_line(error.message)
