from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcp_desk.forms import patterns
from mcp_desk.forms.example import example
from mcp_desk.forms.validate import problems
from tests.forms.samples import CAT, DOG, DRAFT_7, INTEGER, NULL, SHAPES, STRING, list_of, of

RUNAWAY, BAIT = "^(a|aa)+$", "a" * 80 + "!"


def said(schema, value):
    return [str(problem) for problem in problems(schema, value)]


@pytest.mark.parametrize(
    ("schema", "value", "words"),
    [
        (of(depth={"maximum": 5}), {"depth": 6}, "x.depth: must be at most 5"),
        (of("a"), {}, "x.a: is required"),
        (INTEGER, 1.5, "x: must be a whole number"),
        (INTEGER, True, "x: must be a whole number"),
        (list_of(STRING), ["a", 1], "x.1: must be a string"),
        ({"enum": ["s", "m"]}, "l", 'x: must be "s" or "m"'),
        ({"minLength": 1}, "", "x: must not be empty"),
        ({"maxItems": 1}, [1, 2], "x: must have at most 1 item"),
        ({"uniqueItems": True}, [{"a": 1}, {"a": 1.0}], "x: must not have the same item twice"),
        ({"multipleOf": 0.1}, Decimal("0.30000000000000000001"), "x: must be a multiple of 0.1"),
        ({"anyOf": [STRING, NULL]}, 1, "x: must be a string or null"),
        ({"anyOf": [INTEGER | {"minimum": 3}, NULL]}, 1, "x: must be at least 3"),
        ({"oneOf": [DOG, CAT]}, {"kind": "cat"}, "x.lives: is required"),
        ({"oneOf": [DOG, CAT]}, {"kind": "cow"}, 'x.kind: must be "dog" or "cat"'),
        ({"oneOf": [DOG, CAT]}, {"kind": "cow", "lives": 1}, 'x.kind: must be "dog" or "cat"'),
        (
            {"oneOf": [of(kind={"const": tag}) for tag in "ab"], "discriminator": {"propertyName": "kind"}},
            {},
            "x.kind: is required",
        ),
        ({"format": "date", "pattern": r"^\d{4}-\d\d-\d\d$"}, "1", "x: must be a valid date, like 2030-01-31"),
        ({"format": "date", "pattern": "^1999"}, "2", "x: must match ^1999"),
        ({"format": "email", "pattern": "^[a-z]+@"}, "A@b.org", "x: must match ^[a-z]+@"),
        ({"anyOf": [{"required": ["a"]}, {"required": ["b"]}]}, {}, "x: needs a or b"),
        ({"dependentRequired": {"a": ["b"]}}, {"a": 1}, "x.b: is required when a is set"),
        ({"propertyNames": {"maxLength": 1}}, {"ab": 1}, "x.ab: its name must have at most 1 character"),
        (
            of(size=True) | {"additionalProperties": False},
            {"sise": 1},
            "x.sise: is not a known key; did you mean size?",
        ),
        (of(no=False), {"no": 1}, "x.no: is not allowed"),
    ],
)
def test_problems_are_in_plain_words(schema, value, words):
    assert said(of(x=schema), {"x": value}) == [words]


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"multipleOf": 0.01}, 19.99),
        ({"multipleOf": Decimal("1e-400")}, 10**500),
        ({"multipleOf": 3}, Decimal("1e999999999")),
        (INTEGER, Decimal("1e400")),
        ({"uniqueItems": True}, [1, True]),
        ({"format": "uuid"}, "formats are advice"),
    ],
)
def test_right_values_pass(schema, value):
    assert said(schema, value) == []


@pytest.mark.parametrize(
    "unsure",
    [
        {"pattern": RUNAWAY},
        {"$schema": DRAFT_7, "pattern": RUNAWAY},
        {"pattern": "("},
        {"pattern": "((a{999}){999}){999}"},
        {"$ref": "#/nowhere"},
        {"$ref": "#/properties/x"},
        {"not": {"$ref": "#/nowhere"}},
        {"oneOf": [STRING, {"pattern": "("}]},
        {"type": "text"},
        {"enum": "ab", "maxLength": "1"},
    ],
)
def test_what_cannot_be_checked_passes_and_the_rest_is_still_checked(unsure):
    assert said(of(x=unsure, y=INTEGER), {"x": BAIT, "y": ""}) == ["y: must be a whole number"]


def test_a_runaway_pattern_on_keys_passes():
    for closed in ("additionalProperties", "unevaluatedProperties"):
        assert said({"patternProperties": {RUNAWAY: STRING}, closed: False}, {BAIT: 1}) == []


def test_an_outside_reference_is_not_read(tmp_path):
    (outside := tmp_path / "outside.json").write_text('{"type": "integer"}')
    assert said({"$ref": outside.as_uri()}, "text") == []


def test_a_schema_that_takes_for_ever_is_given_up():
    definitions = {str(n): {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(50)} | {"50": STRING}
    assert problems({"$ref": "#/$defs/0", "$defs": definitions}, "", seconds=0.05) == []


@pytest.mark.parametrize(("depth", "found"), [(60, 1), (900, 0)])
def test_nesting_is_checked_up_to_the_limit(depth, found):
    value = "leaf"
    for _ in range(depth):
        value = [value]
    assert len(problems(list_of({"$ref": "#"}), value)) == found


def test_draft_7_is_read_as_draft_7():
    assert said(SHAPES["old tuple"], {"t": ["a", 1, 2]}) == ["t.2: must be true or false"]


@pytest.mark.parametrize(
    ("pattern", "text", "matches"),
    [
        ("^a$", "a\n", False),
        (r"^\d$", "٣", False),
        (r"^\w$", "é", False),
        (r"^\p{L}+$", "é", True),
        (r"^[\w-.]+$", "a-b.c", True),
        (r"^[^\D]$", "1", True),
        ("^[[&&|]+$", "[&|", True),
        ("^[a[]$", "[", True),
        ("^[+--]$", ",", True),
        ("^[^]$", "\n", True),
        ("^.$", "\r", False),
        (r"^(?<a>x)\k<a>\u{1F600}\cJ\/$", "xx😀\n/", True),
    ],
)
def test_patterns_are_ecmascript(pattern, text, matches):
    assert patterns.search(pattern, text) is matches


KEYWORDS = """type properties items required enum const anyOf oneOf allOf not if then $ref pattern minimum minItems
minLength multipleOf additionalProperties prefixItems dependencies default format string object array integer null #"""
WORDS = st.sampled_from(KEYWORDS.split())
JUNK = st.recursive(
    WORDS | st.none() | st.booleans() | st.integers(-1, 3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=12,
)


@settings(max_examples=200)
@given(JUNK, JUNK)
def test_no_schema_raises(schema, value):
    assert all(problem.message for problem in problems(schema, value))
    assert isinstance(example(of("x", x=schema)), dict)


def test_the_example_of_a_map_has_a_key():
    counts = {"type": "object", "additionalProperties": INTEGER}
    schema = of("any", "named", any=counts, named=counts | {"propertyNames": {"enum": ["red"]}})
    assert example(schema) == {"any": {"example": 1}, "named": {"red": 1}}


@pytest.mark.parametrize(
    ("wanted", "limits"),
    [
        (["^ab.*", r".*\.txt$"], {}),
        ([r".*\.txt$", "^ab.*"], {"maxLength": 6}),
        (["^a.*", "mid", ".*z$"], {"minLength": 20}),
        ([r"^[\w.]+@(?:[a-z0-9][a-z0-9-]*\.)+[a-z]{2,}$", r".*@corp\.example$"], {}),
        (["^[a-z]+$", ".*ing$"], {"minLength": 8, "maxLength": 8}),
        (["^[^a-z]*$", "^ID-.*"], {"minLength": 6}),
        ([r"\.txt$"], {"minLength": 9}),
    ],
)
def test_an_example_meets_every_pattern_that_zod_writes(wanted, limits):
    schema = of("x", x={"type": "string", "allOf": [{"pattern": each} for each in wanted], **limits})
    assert said(schema, example(schema)) == []


def test_a_pattern_that_only_waited_for_its_turn_is_tried_again(monkeypatch):
    class Starved:
        def search(self, text, timeout):
            if timeout < 0.2:
                raise TimeoutError

    monkeypatch.setattr(patterns, "_compile", lambda _: Starved())
    assert patterns.search("b", "a") is False
