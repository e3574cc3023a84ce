"""Schemas to try, and seeded valid values for them."""

import json
import random
from decimal import Decimal

from mcp_desk.base import exact_json
from mcp_desk.forms.example import example
from mcp_desk.forms.fields import Field
from mcp_desk.forms.validate import holds, problems
from tests.support import SHARED

STRING, INTEGER, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}
DRAFT_7 = "http://json-schema.org/draft-07/schema#"


def of(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def list_of(item, **more):
    return {"type": "array", "items": item, **more}


CAT = of("kind", "lives", kind={"const": "cat"}, lives=INTEGER, name=STRING)
DOG = of("kind", kind={"const": "dog"}, good={"type": "boolean"}, name=STRING)
NODE = of("name", name=STRING, children=list_of({"$ref": "#/$defs/Node"}), next={"$ref": "#/$defs/Node"})
ADDRESS = of("country", country={"enum": ["US", "NL"]}) | {
    "if": of("country", country={"const": "US"}),
    "then": of("zip", zip={"type": "string", "pattern": r"^\d{5}$"}),
    "else": of(floor=INTEGER),
}
TITLED = [{"const": "r", "title": "Red"}, {"const": "g", "title": "Green"}]

SHAPES = {
    "scalars": of("s", "i", s=STRING, i=INTEGER, n={"type": "number"}, b={"type": "boolean"}, z=NULL, any=True),
    "bounds": of(
        *"abcde",
        a={"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 0.5},
        b={"type": "integer", "minimum": 2**70, "multipleOf": 7},
        c={"type": "number", "multipleOf": 0.01, "maximum": -3.5},
        d={"type": "string", "minLength": 12, "pattern": "^(ab|cd)+-[^a-z]$"},
        e=list_of(STRING, minItems=3, uniqueItems=True),
    ),
    "choices": of("c", c={"oneOf": TITLED}, m=list_of({"anyOf": TITLED}), x={"enum": [1, "1", True, None, "", [1]]}),
    "tuple": of("t", t={"type": "array", "prefixItems": [STRING, INTEGER], "items": False, "minItems": 2}),
    "old tuple": of("t", t=list_of([STRING, INTEGER], additionalItems={"type": "boolean"})) | {"$schema": DRAFT_7},
    "map": of("m", m={"type": "object", "additionalProperties": list_of(INTEGER), "minProperties": 2}),
    "patterns": of("m", m={"patternProperties": {"^n_": INTEGER}, "additionalProperties": False, "minProperties": 1}),
    "union": of("u", u={"type": ["integer", "string", "null"]}, v={"anyOf": [STRING, list_of(STRING), NULL]}),
    "discriminated": of("pet", pet={"oneOf": [CAT, DOG]}, pets=list_of({"anyOf": [CAT, DOG]})),
    "union at the top": {"type": "object", "oneOf": [CAT, DOG]},
    "one key of two": of(a=STRING, b=INTEGER, c=STRING) | {"oneOf": [{"required": ["b"]}, {"required": ["c"]}]},
    "allOf": {"allOf": [of("a", a=INTEGER), of("b", a={"minimum": 9}, b=STRING)]},
    "recursion": of("tree", tree={"$ref": "#/$defs/Node"}) | {"$defs": {"Node": NODE}},
    "nullable recursion": of("v", "next", v=INTEGER, next={"anyOf": [{"$ref": "#"}, NULL]}),
    "conditional": of("to", to=ADDRESS),
    "dependent": of("card", card=STRING) | {"$schema": DRAFT_7, "dependencies": {"card": of("cvc", cvc=INTEGER)}},
    "odd keys": of(
        "a.b", "-x", **{"a.b": INTEGER, "-x": STRING, "k=v": STRING, "": STRING, "c:": of(**{"d.e": STRING})}
    ),
}

_TEXTS = [
    "",
    " a ",
    "7",
    "null",
    "[1]",
    '"q"',
    "a\nb\n",
    "a\r\nb",
    "no\xa0break",
    "\u2029",
    "\ud83d",
    "😀é",
    "<b>&",
    "\0",
]
_NUMBERS = [0, -1, 3, 9223372036854775001, 10**40, 0.1, 1.0, -0.0, 1e-7, 1e300, Decimal("0.12345678901234567890123")]


def real_servers():
    return sorted((SHARED / "schemas").glob("*.json"))


def schemas_of(path):
    return [tool["inputSchema"] for tool in exact_json.loads(path.read_bytes())["tools"]]


def exact(value):
    """Equal only if types and digits are: 1, 1.0 and true differ."""
    return json.dumps(value, sort_keys=True, default=repr)


def valid_values(schema, how_many):
    dice = random.Random(1)
    values = (_draw(Field.of_arguments(schema), dice) for _ in range(how_many))
    return [example(schema), *(value for value in values if not problems(schema, value))]


def _draw(field, dice):
    for _ in range(6):
        if holds(field.source, field.root, value := _guess(field, dice)):
            return value
    wrapped = of("v", v=field.source) | {"$defs": field.root.get("$defs", {})}
    return example(wrapped).get("v") if field.depth else value


def _guess(field, dice):
    if field.nullable and (field.depth > 3 or dice.random() < 0.2 or field.type == "null"):
        return None
    match field.kind:
        case "variant":
            return _guess(dice.choice(field.branches), dice)
        case "choice":
            return dice.choice(field.choices).value
        case "string":
            return dice.choice(_TEXTS)
        case "integer" | "number":
            return dice.choice(_NUMBERS)
        case "array":
            return [_draw(field.child(at), dice) for at in range(dice.randrange(4) if field.depth < 4 else 0)]
        case "object":
            keys = [key for key in field.keys if key in field.required or dice.random() < 0.7 / (field.depth + 1)]
            keys += dice.sample(["n_1", "n_ x.y"], dice.randrange(3)) if field.takes_extra_keys else []
            return {key: _draw(field.child(key), dice) for key in keys}
    return dice.choice([{}, {dice.choice(_TEXTS): [dice.choice(_NUMBERS), None]}, dice.choice(_TEXTS)])
