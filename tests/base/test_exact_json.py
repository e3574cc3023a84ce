import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_desk.base.exact_json import MAX_DIGITS, dumps, loads, marked, unmark


@pytest.mark.parametrize(
    "text", ["9223372036854775001", "0.1", "1.0", "-0.0", "3.14159265358979323846264", "1E+400", "1E-400", '"\\ud800ü"']
)
def test_a_value_comes_back_as_it_was_written(text):
    assert dumps(loads(f'{{"a":[{text}]}}')) == f'{{"a":[{text}]}}'
    assert loads(unmark(json.dumps(marked(loads(text))))) == loads(text)


@given(st.from_regex(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]{1,30})?([eE][+-]?[0-9]{1,3})?", fullmatch=True))
def test_no_number_changes_its_value(text):
    assert Decimal(dumps(loads(text))) == Decimal(text)


@pytest.mark.parametrize(
    "text", ["NaN", "-Infinity", "{", "1e" + "9" * 30, "9" * (MAX_DIGITS + 1), "[" * 100_000], ids=lambda text: text[:9]
)
def test_every_failure_is_a_value_error(text):
    with pytest.raises(ValueError):
        loads(text)


@pytest.mark.parametrize("value", [float("nan"), Decimal("NaN"), Decimal("Infinity")])
def test_what_json_cannot_hold_is_never_written(value):
    with pytest.raises(ValueError):
        dumps([value])
