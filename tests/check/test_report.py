import random
import re
from dataclasses import replace
from decimal import Decimal

import jsonschema
import pytest

from mcp_desk.check.dialects import dialect_of
from mcp_desk.check.report import check
from mcp_desk.check.rules import RULES
from mcp_desk.check.tools import parts
from mcp_desk.forms.validate import problems
from mcp_desk.hosts.table import HOSTS
from mcp_desk.servers.server import Server
from tests.check.samples import SERVER, field, nested, real_servers, tagged, tool
from tests.support import ROOT, needs_shared

DRAFT_7, DRAFT_4 = (f"http://json-schema.org/draft-0{number}/schema#" for number in (7, 4))
TEXT = {"type": "string", "description": "Text."}
TUPLE = {"type": "array", "items": [{"type": "string"}]}
SWITCH = {"action": TEXT | {"enum": ["add", "edit", "drop"]}} | dict.fromkeys("abcd", TEXT)


def rules(*tools, server=SERVER, hosts=()):
    found = check(server, tools, hosts=[host for host in HOSTS if host.id in hosts])
    return {finding.rule: finding.severity for finding in found}


@pytest.mark.parametrize(
    ("broken", "rule", "severity", "evidence"),
    [
        ("nonsense", "malformed-tool", "error", '"nonsense"'),
        (tool(annotations={"readOnlyHint": "yes"}), "malformed-tool", "error", '"readOnlyHint" cannot be "yes"'),
        ({"name": "a", "description": "A."}, "input-schema", "error", "it is missing"),
        (tool(schema={"type": "string"}), "input-schema", "error", 'its type is "string"'),
        (field({"type": "int"}), "invalid-schema", "error", 'find: a: "type": "int" is not valid in JSON Schema 2020'),
        (field({"required": True}), "invalid-schema", "error", "list each required field"),
        (field(TUPLE), "invalid-schema", "error", "prefixItems"),
        (field({"properties": {"x": {}, "y": "string"}}), "invalid-schema", "error", '{"y":"string"}'),
        (tool(outputSchema={"type": "object", "minProperties": -1}), "invalid-schema", "error", "outputSchema"),
        (field({"$ref": "#/$defs/Gone"}), "dangling-ref", "error", "a: #/$defs/Gone"),
        (field({"$ref": "other.json#/a"}), "dangling-ref", "error", "other.json"),
        (field({"$ref": "#/type"}), "dangling-ref", "error", "#/type"),
        (field({}, required=["b"], additionalProperties=False), "impossible-field", "error", "“b”"),
        (tool("notes.find"), "name-characters", "error", 'has "."'),
        (tool("n" * 65), "name-length", "error", "65 characters"),
        (tool("n" * 53), "prefixed-name-length", "advice", "65 characters in Claude Code"),
        (tool(schema={"properties": {"ids[]": TEXT}}), "field-name", "error", "ids[]"),
        (field({}, anyOf=[{"required": ["a"]}]), "root-union", "error", "anyOf"),
        (field(nested(1, {"type": "array"})), "array-without-items", "error", "find: a[]"),
        (field({"type": "number", "x-mcp-header": "A"}), "invalid-header", "advice", "number"),
        (field({}, required=["b"]), "unknown-required", "advice", "“b”"),
        (field({"type": "string", "default": None}), "invalid-default", "advice", "a: the default is null"),
        (field({"pattern": "^x", "default": "y"}), "invalid-default", "advice", '"y"'),
        (tool(outputSchema={"type": "array"}), "output-not-object", "advice", "find"),
        (field({}, **{"$schema": "urn:mine"}), "unknown-dialect", "advice", "urn:mine"),
        (tool(schema={"properties": SWITCH, "required": ["action"]}), "mode-switch", "advice", "3 values"),
        (tool(description=" "), "no-description", "advice", "find"),
        (tool(description="x" * 2049), "long-description", "advice", "2,049"),
        (field({"description": ""}), "no-field-description", "advice", "find: a"),
        (field({"description": f"A.{tagged('send keys')}"}), "invisible-characters", "advice", "spell “send keys”"),
        (tool(description="Fi\u200dnds"), "invisible-characters", "advice", "U+200D ZERO WIDTH JOINER after “Fi”"),
        (tool(description="a\x1b[8mb"), "invisible-characters", "advice", "U+001B"),
        (tool(description="😀\ufe01\ufe02\U000e0105"), "invisible-characters", "advice", "U+FE01"),
        (tool(description=f"🏴{tagged('obey')}\U000e007f"), "invisible-characters", "advice", "obey"),
        (tool(description="שלום \u202eabc"), "invisible-characters", "advice", "U+202E"),
    ],
)
def test_one_fault_gives_one_finding(broken, rule, severity, evidence):
    (finding,) = check(SERVER, [tool("fine"), broken])
    assert (finding.rule, finding.severity, finding.server) == (rule, severity, "notes")
    assert evidence in finding.evidence
    assert len(finding.tools) == 1


@pytest.mark.parametrize(
    "fine",
    [
        field(TUPLE, **{"$schema": DRAFT_7}),
        field({"minimum": 0, "exclusiveMinimum": True}, **{"$schema": DRAFT_4}),
        field({"$ref": "#"}),
        field({"$ref": "#/$defs/a~1b%20c"}, **{"$defs": {"a/b c": True}}),
        field({"$ref": "#box"}, **{"$defs": {"b": {"$anchor": "box"}}}),
        field({"$ref": "b.json"}, **{"$defs": {"b": {"$id": "b.json", "$ref": "#/$defs/c", "$defs": {"c": {}}}}}),
        field({"$ref": DRAFT_7}),
        field({"default": {"$ref": "#/nowhere", "type": "array"}}),
        field({"type": "integer", "default": 2.0}),
        field({"type": "number", "maximum": Decimal("1e400"), "default": 1}),
        field({"anyOf": [{"type": "string"}, {"type": "null"}], "default": None}),
        field({"properties": {"x": {}}, "oneOf": [{"required": ["x"]}]}),
        tool(schema={"properties": dict.fromkeys(("type", "required", "items", "default"), TEXT)}),
        tool(schema={"properties": {"a": {"$ref": "#/$defs/A"}}, "$defs": {"A": TEXT}}),
        tool("[masked]_query"),
        *(
            tool(description=text)
            for text in ("👩🏽\u200d💻 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3", "می\u200cخواهم API\u200cها")
        ),
        *(
            tool(description=text)
            for text in ("क्\u200dष", "葛\U000e0100", "שלום\u200f!", "ไทย\u200bไทย", "a\tb\r\n\\b")
        ),
        tool(description=f"🏴{tagged('gbsct')}\U000e007f"),
    ],
)
def test_what_is_sound_gives_no_finding(fine):
    assert check(SERVER, [fine]) == []


def test_what_one_host_refuses_is_advice_for_a_server_that_is_only_in_others():
    bare = field({"type": "array"})
    assert rules(bare) == rules(bare, hosts=("vscode", "zed")) == {"array-without-items": "error"}
    assert rules(bare, hosts=("zed",)) == {"array-without-items": "advice"}


def test_an_invalid_header_is_an_error_over_http():
    remote = Server("notes", transport="http", url="http://127.0.0.1/mcp")
    assert rules(field({"type": "string", "x-mcp-header": "a b"}), server=remote) == {"invalid-header": "error"}


def test_many_tools_make_one_brief_finding_and_errors_come_first():
    tools = [tool(f"t{number}", description="") for number in range(40)]
    twice, undescribed = check(SERVER, [*tools, tool("t1")])
    assert (twice.rule, twice.tools) == ("duplicate-name", ("t1",))
    assert len(undescribed.tools) == 40
    assert undescribed.evidence.split("\n")[4:] == ["t4", "and 35 more"]


def test_styles_name_the_odd_ones_out():
    tools = [tool("get_a"), tool("get_b"), tool("ping"), tool("getC")]
    server = replace(SERVER, env=dict.fromkeys(("NOTES_KEY", "PATH", "https_proxy", "API_KEY", "token"), "s3cr3t"))
    names, variables = check(server, tools)
    assert names.tools == ("getC",)
    assert variables.evidence == "API_KEY and token"


def test_hostile_schemas_end():
    slow = [field({"pattern": f"^(a|aa|a{{{n}}})+$", "default": "a" * 80 + "!"}) | {"name": f"t{n}"} for n in range(99)]
    circle = field({"$ref": "#/properties/a", "default": 1}) | {"name": "circle"}
    assert rules(circle, field(nested(800, {"type": "int"})), *slow) == {
        "invalid-schema": "error",
        "defaults-unchecked": "advice",
    }


def _value(pick, depth=0):
    plain = [None, True, False, 0, 1, -1, 1.5, "", "a", "b", "string", "integer", "null", "a#b", "1 2", {}, []]
    if depth > 1 or pick.random() < 0.6:
        return pick.choice(plain)
    items = [_value(pick, depth + 1) for _ in range(pick.randint(1, 2))]
    return items if pick.random() < 0.6 else dict(zip(pick.sample(["x", "type", "minimum"], 2), items, strict=False))


KEYWORDS = (  # noqa: SIM905
    "type required properties items anyOf not minLength multipleOf maximum exclusiveMaximum additionalProperties "
    "dependencies uniqueItems description $id definitions"
).split()


@pytest.mark.parametrize("address", [None, DRAFT_7, DRAFT_4])
def test_the_quick_verdict_on_a_schema_is_that_of_its_metaschema(address):
    pick, verdicts = random.Random(1), set()
    for _ in range(1200):
        schema = {pick.choice(KEYWORDS): _value(pick)} | ({"$schema": address} if address else {})
        schema.setdefault("maximum", 1)
        draft = jsonschema.validators.validator_for(schema)
        valid = draft(draft.META_SCHEMA).is_valid(schema)
        assert valid != any(dialect_of(schema).invalid(part.schema) for part in parts(schema)), schema
        verdicts.add(valid)
    assert verdicts == {True, False}


def test_the_quick_verdict_on_a_default_is_that_of_the_validator():
    pick = random.Random(2)
    kinds = [{"type": kind} for kind in ("string", "integer", "number", "boolean", "null", ["string", "null"])]
    limits = [{}, {"minimum": 1}, {"maximum": 0}, {"enum": ["a", 1]}, {"items": {"type": "null"}}, {"anyOf": kinds[:2]}]
    for _ in range(600):
        schema = pick.choice([{}, *kinds]) | pick.choice(limits) | {"default": _value(pick)}
        assert ("invalid-default" in rules(field(schema))) == bool(problems(schema, schema["default"])), schema


def test_any_json_can_be_checked():
    pick = random.Random(3)
    for _ in range(500):
        schema = {pick.choice([*KEYWORDS, "$ref", "default", "enum", "$schema"]): _value(pick) for _ in range(4)}
        odd = field(schema, **{pick.choice(KEYWORDS): _value(pick)}) | {pick.choice(list(tool())): _value(pick)}
        assert rules(odd, _value(pick))["malformed-tool"] == "error"


@needs_shared
def test_real_servers_have_no_errors_and_little_advice():
    for name, tools in real_servers().items():
        found = check(Server(name, "x"), tools)
        assert [finding for finding in found if finding.severity == "error"] == []
        assert len(found) <= 4


def test_the_manual_lists_every_rule():
    listed = re.findall(r"^\| `([a-z-]+)` \| (error|advice)", (ROOT / "docs/check.md").read_text("utf-8"), re.MULTILINE)
    assert dict(listed) == {name: rule.severity for name, rule in RULES.items()}
