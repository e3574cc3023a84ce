from decimal import Decimal

import pytest

from mcp_desk.base.errors import UsageError
from mcp_desk.forms.arguments import as_pairs, parse_arguments
from tests.forms.samples import (
    INTEGER,
    NULL,
    SHAPES,
    STRING,
    exact,
    list_of,
    of,
    real_servers,
    schemas_of,
    valid_values,
)
from tests.support import needs_shared

SCHEMA = of(
    text=STRING,
    maybe={"anyOf": [STRING, NULL]},
    count=INTEGER,
    ratio={"type": "number"},
    on={"type": "boolean"},
    level={"enum": [1, "2"]},
    either={"type": ["integer", "string"]},
    some={"anyOf": [STRING, list_of(STRING)]},
    tags=list_of(STRING),
    rows=list_of(of(n=INTEGER)),
    options=of(depth=INTEGER, name=STRING),
    env={"type": "object", "additionalProperties": STRING},
    free=True,
)


@pytest.mark.parametrize(
    ("words", "value"),
    [
        (["text=007", "maybe=null"], {"text": "007", "maybe": "null"}),
        (['text={"a":=1} '], {"text": '{"a":=1} '}),
        (["text=", "maybe:=null"], {"text": "", "maybe": None}),
        (["count=9223372036854775001", "on=True"], {"count": 9223372036854775001, "on": True}),
        (["ratio=0.12345678901234567890123"], {"ratio": Decimal("0.12345678901234567890123")}),
        (["level=1", "either=2"], {"level": 1, "either": 2}),
        (["level=2", "either=auto"], {"level": "2", "either": "auto"}),
        (['either:="2"', 'count:="wrong on purpose"'], {"either": "2", "count": "wrong on purpose"}),
        (["tags=1", "tags=b,c"], {"tags": ["1", "b,c"]}),
        (['tags=["a"]', "some=x", "some=y"], {"tags": ["a"], "some": ["x", "y"]}),
        (["tags=[draft] notes"], {"tags": ["[draft] notes"]}),
        (["rows.0.n=1", "rows.1.n=2"], {"rows": [{"n": 1}, {"n": 2}]}),
        (["options.depth=3", "env.PORT=80"], {"options": {"depth": 3}, "env": {"PORT": "80"}}),
        (["free.a=1", "free.b=x"], {"free": {"a": 1, "b": "x"}}),
        ([':={"unknown":1}'], {"unknown": 1}),
        (["either=1.10"], {"either": "1.10"}),
        (["tags.0=a", "tags=b"], {"tags": ["a", "b"]}),
        (["env.app.example.com=1"], {"env": {"app.example.com": "1"}}),
    ],
)
def test_words_are_typed_by_the_schema(words, value):
    assert exact(parse_arguments(SCHEMA, words)) == exact(value)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["text"], "Write key=value"),
        (["options.dept=1"], "did you mean depth"),
        (["zzz:=1"], "the keys are text, maybe"),
        (["count=1.2.3"], 'count: "1.2.3" is not a number'),
        (["ratio=1,5"], "no commas"),
        (["ratio=NaN"], "not a number"),
        (["on=yes"], "true or false"),
        (["options={"], "not valid JSON"),
        (['tags=["a",'], "not valid JSON"),
        (["tags=[a,b]"], "not valid JSON"),
        (["rows.5.n=1"], "the next one is number 0"),
        (["text.a=1"], "text is not an object"),
        (["text=a", "text=b"], "given twice"),
        (["text=a", 'text:="b"'], "given twice"),
        (["options.depth=1", 'options={"name":"n"}'], "given twice"),
        (['some=["a"]', 'some=["b"]'], "given twice"),
        (["tags:=null", "tags=a"], "given twice"),
        (["free=1", "free.a=2"], "would replace free"),
    ],
)
def test_mistakes_are_named(words, message):
    with pytest.raises(UsageError, match=message):
        parse_arguments(SCHEMA, words)


def test_words_are_laid_over_the_base_which_is_left_alone():
    base = {"options": {"depth": 1, "name": "n"}, "tags": ["old"]}
    value = parse_arguments(SCHEMA, ["options.depth=2", "tags=new"], base)
    assert value == {"options": {"depth": 2, "name": "n"}, "tags": ["new"]}
    assert base == {"options": {"depth": 1, "name": "n"}, "tags": ["old"]}


def test_a_conditional_key_may_come_before_its_condition():
    value = parse_arguments(SHAPES["conditional"], ["to.zip=12345", "to.country=US"])
    assert value == {"to": {"zip": "12345", "country": "US"}}


def test_a_discriminator_types_its_siblings_wherever_it_comes():
    schema = {"oneOf": [of("t", t={"const": "n"}, v=INTEGER), of("t", t={"const": "s"}, v=STRING)]}
    assert parse_arguments(schema, ["v=1", "t=s"]) == {"v": "1", "t": "s"}


@pytest.mark.parametrize("schema", [None, {"type": "object"}])
def test_without_a_schema_any_key_goes(schema):
    assert parse_arguments(schema, ["a=1", "b.c=x"]) == {"a": 1, "b": {"c": "x"}}


def test_pairs_are_as_plain_as_can_be():
    value = {"text": "7", "options": {"depth": 3}, "either": "2", "tags": ["a"], "maybe": "a\nb", "other": 1}
    words = ["text=7", "options.depth=3", 'either:="2"', 'tags:=["a"]', r'maybe:="a\nb"', ':={"other":1}']
    assert as_pairs(SCHEMA, value) == words


def assert_pairs_read_back(schema, how_many):
    for value in valid_values(schema, how_many):
        assert exact(parse_arguments(schema, as_pairs(schema, value))) == exact(value)


@pytest.mark.parametrize("schema", SHAPES.values(), ids=SHAPES)
def test_pairs_read_back_exactly(schema):
    assert_pairs_read_back(schema, 15)


@needs_shared
@pytest.mark.parametrize("server", real_servers(), ids=lambda path: path.stem)
def test_pairs_read_back_exactly_for_real_tools(server):
    for schema in schemas_of(server):
        assert_pairs_read_back(schema, 1)
