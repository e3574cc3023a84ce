import pytest
from jsonschema.validators import validator_for

from mcp_desk.forms.example import example
from mcp_desk.forms.fields import Field
from tests.forms.samples import ADDRESS, CAT, DOG, INTEGER, NULL, SHAPES, STRING, TITLED, of, real_servers, schemas_of
from tests.support import needs_shared


def field(schema, **root):
    return Field.of_arguments(of(x=schema) | root).child("x")


@pytest.mark.parametrize(
    ("schema", "kind", "nullable"),
    [
        ({"type": ["string", "null"]}, "string", True),
        ({"anyOf": [{"anyOf": [INTEGER, NULL]}]}, "integer", True),
        ({"allOf": [{"type": "number"}, INTEGER]}, "integer", False),
        ({"properties": {"a": STRING}}, "object", False),
        ({"type": "object", "additionalProperties": STRING}, "object", False),
        ({"type": ["integer", "string"]}, "variant", False),
        ({"type": "object"}, "json", False),
        (True, "json", False),
        ({"$ref": "#/properties/x"}, "json", False),
        ({"$ref": "other.json"}, "json", False),
        ({"type": 5, "properties": [], "enum": "ab", "anyOf": {}}, "json", False),
    ],
)
def test_each_schema_gets_a_kind(schema, kind, nullable):
    assert (field(schema).kind, field(schema).nullable) == (kind, nullable)


@pytest.mark.parametrize("reference", ["#/$defs/a~1b%20c", "#count", "urn:count"])
def test_references_inside_the_schema_are_followed(reference):
    definitions = {"a/b c": INTEGER | {"$anchor": "count"}, "d": INTEGER | {"$id": "urn:count"}}
    assert field({"$ref": reference}, **{"$defs": definitions}).kind == "integer"


def test_references_that_double_at_each_step_give_up():
    definitions = {str(n): {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(30)} | {"30": STRING}
    assert field({"$ref": "#/$defs/0"}, **{"$defs": definitions}).kind == "json"


@pytest.mark.parametrize("schema", [{"oneOf": TITLED}, {"enum": ["r", "g"], "enumNames": ["Red", "Green"]}])
def test_choices_go_by_their_titles(schema):
    assert [(each.value, each.label) for each in field(schema).choices] == [("r", "Red"), ("g", "Green")]


def test_branches_go_by_their_discriminator():
    pet = field({"oneOf": [CAT, DOG]})
    assert [branch.label for branch in pet.branches] == ["cat", "dog"]
    assert pet.branch_for({"kind": "dog", "lives": 9}) == 1


def test_conditions_add_properties():
    assert list(field(ADDRESS).given({"country": "US"}).keys) == ["country", "zip"]
    assert list(field(ADDRESS).given({"country": "NL"}).keys) == ["country", "floor"]


@pytest.mark.parametrize(
    ("name", "description", "kind"),
    [
        ("path", "", "either"),
        ("filePath", "", "file"),
        ("repo_path", "", "folder"),
        ("path", "JSONPath to the property", ""),
        ("profile", "", ""),
        ("direction", "", ""),
        ("folderUid", "", ""),
    ],
)
def test_only_a_plain_path_gets_a_picker(name, description, kind):
    assert field(STRING | {"description": description}).path_kind(name) == kind


@pytest.mark.parametrize("schema", SHAPES.values(), ids=SHAPES)
def test_examples_are_valid(schema):
    validator_for(schema)(schema).validate(example(schema))


@pytest.mark.parametrize(
    "schema",
    [None, [], of("x", x={"$ref": "#"}), of("x", x=STRING | {"pattern": "("}), of("x", x=INTEGER | {"multipleOf": 0})],
)
def test_an_impossible_schema_still_has_an_example(schema):
    assert isinstance(example(schema), dict)


def descendants(top):
    yield top
    children = top.branches or [top.child(key) for key in ([0] if top.kind == "array" else top.keys)]
    for child in children if top.depth < 6 else ():
        yield from descendants(child)


@needs_shared
@pytest.mark.parametrize("server", real_servers(), ids=lambda path: path.stem)
def test_real_tools_have_valid_examples_and_json_only_where_free_form(server):
    structure = {"properties", "items", "enum", "const", "anyOf", "oneOf", "allOf", "$ref"}
    for schema in schemas_of(server):
        validator_for(schema)(schema).validate(example(schema))
        for each in descendants(Field.of_arguments(schema)):
            if each.kind == "json":
                assert each.type in ("", "object")
                assert not any(each.schema.get(key) for key in structure)
                assert each.schema or each.source in (True, {}), each.source


def test_a_plain_branch_that_is_repeated_is_offered_once():
    schema = {"anyOf": [{"type": "string"}, {"anyOf": [{"type": "string"}, {"type": "integer"}]}]}
    assert [branch.label for branch in Field(schema, schema).branches] == ["string", "integer"]
