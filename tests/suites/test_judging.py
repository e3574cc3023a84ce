from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_desk.client.calls import Call, Outcome
from mcp_desk.client.offers import Offer
from mcp_desk.suites import typed
from mcp_desk.suites.judging import checks
from mcp_desk.suites.proposing import propose
from mcp_desk.suites.saved import Expectations, spelled, steps
from mcp_desk.suites.variables import Concealer
from mcp_desk.traffic.redact import Redactor

SECRET = "hunter2-0123456789"


def answered(text="", arguments=None, tool=None, **result):
    offer = Offer("tool", {"name": "t", "inputSchema": {"type": "object"}} | (tool or {}))
    outcome = Outcome.TOOL_ERROR if result.get("isError") else Outcome.OK
    return Call(
        "s", offer, arguments or {}, outcome=outcome, result={"content": [{"type": "text", "text": text}], **result}
    )


def last(call, **expect):
    return checks(Expectations(**expect), call, Redactor([SECRET]))[-1]


@pytest.mark.parametrize(
    ("text", "path", "wanted", "passes"),
    [
        ('{"n": 9007199254740993}', "n", 9007199254740993, True),
        ('{"n": 9007199254740993}', "n", 9007199254740992, False),
        ('{"n": 1}', "n", True, False),
        ('{"n": [0]}', "n", [False], False),
        ('{"n": 1}', "n", "1", False),
        ('{"n": 1.0}', "$.n", 1, True),
        ('{"n": 0.10000000000000000001}', "n", 0.1, False),
        ('{"n": 0.10000000000000000001}', "n", Decimal("0.10000000000000000001"), True),
        ('{"n": null}', "n", None, True),
        ("{}", "n", None, False),
        ("no JSON", "$", None, False),
        ('[{"a.b": 2}]', '[-1]["a.b"]', 2, True),
        ('{"rows": ["a"]}', "rows.0", "a", True),
    ],
)
def test_values_are_exact(text, path, wanted, passes):
    assert last(answered(text), values={path: wanted}).passed is passes


def test_a_missing_value_says_what_is_there():
    call = answered(structuredContent={"rows": [{"name": "Ada"}]})
    assert last(call, values={"rows[0].nmae": "Ada"}).actual == 'nothing there; rows[0] has the key "name"'


def test_a_secret_is_masked_before_it_is_cut_short():
    assert SECRET[:5] not in last(answered("x" * 392 + SECRET), contains=("y",)).actual


@pytest.mark.parametrize(
    ("schema", "actual"),
    [
        (None, "declares no"),
        ({"type": "whole"}, "itself not valid"),
        ({"required": ["m"]}, "m"),
        ({"properties": {"n": {"$ref": "#/$defs/Gone"}}}, '$ref "#/$defs/Gone" cannot be evaluated'),
        ({"anyOf": [{"$ref": "other.json"}, {"type": "null"}]}, "could not be checked"),
        ({"$ref": "#"}, "could not be checked"),
        ({}, "it matches"),
    ],
)
def test_only_a_sound_output_schema_can_match(schema, actual):
    check = last(answered(tool={"outputSchema": schema}, structuredContent={"n": 1}), output_schema=True)
    assert actual in check.actual
    assert check.passed is (schema == {})


@given(st.lists(st.text() | st.integers(0, 99), max_size=4).map(tuple), st.lists(st.text(min_size=1), max_size=3))
def test_paths_and_texts_survive_the_form(path, texts):
    assert steps(spelled(path)) == path
    assert typed.read_values(typed.values_text({spelled(path): texts})) == {spelled(path): texts}
    assert typed.read_contains(typed.contains_text(texts)) == texts


def proposed(call):
    return propose(call, Concealer([SECRET], {"API_TOKEN": SECRET}, {}, []))


def test_a_proposal_leaves_out_what_will_change_and_what_is_secret():
    data = {"id": 7, "createdAt": 5, "when": "2027-01-02", "echo": SECRET, "api_key": "abcdef123", "total": 3}
    assert proposed(answered(structuredContent=data)).expect.values == {"total": 3}
    assert proposed(answered("Booked for 2027-01-02")).expect.contains == ("Booked for",)
    assert proposed(answered(f"Wrong token {SECRET}", isError=True)).expect == Expectations(True, ("Wrong token",))


def test_secret_arguments_become_variables_and_other_placeholders_stay_text():
    schema = {"type": "object", "properties": {"pin": {"type": "string", "format": "password"}}}
    arguments = {"pin": "12", "n": "12", "url": f"x?t={SECRET}", "shell": "${HOME} ${T_PIN}", "key": "PROJ-123"}
    saved = proposed(answered("ok", arguments, {"inputSchema": schema}))
    assert saved.arguments == arguments | {"pin": "${T_PIN_2}", "url": "x?t=${API_TOKEN}"}
    assert saved.filled({"T_PIN_2": "12", "API_TOKEN": SECRET, "HOME": "/", "T_PIN": "no"}).arguments == arguments
