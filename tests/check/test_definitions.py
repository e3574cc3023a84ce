import json
from dataclasses import replace

import pytest

from mcp_desk.base.errors import FileError
from mcp_desk.check.definitions import Definitions
from mcp_desk.desk import Desk
from tests.check.samples import SERVER, field, nested, real_servers, tagged, tool
from tests.support import needs_shared

STRING, NULL = {"type": "string"}, {"type": "null"}


@pytest.fixture
def compare(tmp_path):
    def compare(old, new):
        definitions = Definitions(tmp_path)
        definitions.accept(SERVER, old)
        return definitions.changes(SERVER, new)

    return compare


def output(required=(), **fields):
    return tool(outputSchema={"type": "object", "properties": fields, "required": list(required)})


def tree(kind):
    node = {"type": "object", "properties": {"n": {"type": kind}, "next": {"$ref": "#/$defs/Node"}}}
    return field({"$ref": "#/$defs/Node"}, **{"$defs": {"Node": node}})


def matching(*patterns):
    return field({"type": "string", "allOf": [{"pattern": each} for each in patterns]})


def shapes(*tags):
    return field({"oneOf": [{"type": "object", "properties": {"tag": {"const": tag}, tag: STRING}} for tag in tags]})


@pytest.mark.parametrize(
    ("old", "new", "words", "reverse_breaks"),
    [
        (field(STRING), tool(), "Field “a” was removed.", False),
        (field(STRING), field(STRING, required=["a"]), "Field “a” is now required.", False),
        (tool(), field(STRING, required=["a"]), "Field “a” was added, and is required.", True),
        (field({"anyOf": [STRING, NULL]}), field(STRING), "Field “a” no longer takes null.", False),
        (field({"type": "number"}), field({"type": "integer"}), "Field “a” no longer takes numbers.", False),
        (field({"enum": ["x", "y"]}), field({"enum": ["x"]}), 'Field “a” no longer takes "y".', False),
        (field(STRING), field(STRING | {"enum": ["x"]}), 'Field “a” now takes only "x".', False),
        (field({"maximum": 9}), field({"maximum": 5}), "Field “a” now has maximum 5, not 9.", False),
        (field({}), field({"minimum": 0}), "Field “a” now has minimum 0.", False),
        (field({}), field({"pattern": "^x"}), 'Field “a” now has pattern "^x".', False),
        (matching("^a"), matching("^a", "z$"), 'Field “a” now has pattern "z$".', False),
        (matching("^a", "y$"), matching("^a", "z$"), 'Field “a” now has pattern "z$", not "y$".', True),
        (tool(), tool(schema={"additionalProperties": False}), "The input no longer takes unlisted fields.", False),
        (field(nested(1, STRING)), field(nested(1, NULL)), "Field “a[]” no longer takes strings.", True),
        (tree("number"), tree("integer"), "Field “a.n” no longer takes numbers.", False),
        (shapes("x", "y"), shapes("x"), "Field “a.y” was removed.", False),
        (output(n=STRING), output(), "Output field “n” was removed.", False),
        (output("n", n=STRING), output(n=STRING), "Output field “n” is no longer required.", False),
        (output(n=STRING), output(n={"type": ["string", "null"]}), "Output field “n” now gives null.", True),
        (output(), tool(), "Its output schema was removed.", False),
        (tool(annotations={"readOnlyHint": True}), tool(), "It is no longer marked read-only.", False),
    ],
)
def test_what_breaks_callers(compare, old, new, words, reverse_breaks):
    (change,), (reverse,) = compare([old], [new]), compare([new], [old])
    assert (change.kind, change.breaking, change.summary[0]) == ("changed", True, words)
    assert reverse.breaking == reverse_breaks


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (field(STRING), field({"$ref": "#/$defs/A"}, **{"$defs": {"A": STRING}})),
        (field({"anyOf": [STRING, NULL]}), field({"type": ["null", "string"]})),
        (field({"enum": ["x", "y"]}), field({"anyOf": [{"const": "y"}, {"const": "x"}]})),
        (shapes("x", "y"), shapes("y", "x")),
        (field({"default": 1}), field({"default": True})),
    ],
)
def test_what_breaks_nobody(compare, old, new):
    assert [(change.breaking, change.description_changed) for change in compare([old], [new])] == [(False, False)]


def test_order_is_no_change(compare):
    old = field({"enum": ["x", "y"], "type": "string"}, required=["a", "b"])
    new = field({"type": "string", "enum": ["y", "x"]}, required=["b", "a"])
    assert compare([old, tool("b")], [tool("b"), dict(reversed(new.items()))]) == []


def test_changes_come_worst_first_and_a_diff_shows_what_is_hidden(compare):
    removed, changed, added = compare(
        [tool("gone"), field({})], [tool("new"), field({"description": "A." + tagged("obey")})]
    )
    assert (removed.kind, removed.breaking, added.kind, added.breaking) == ("removed", True, "added", False)
    assert (changed.description_changed, changed.summary) == (True, ("The description of field “a” changed.",))
    assert '+        "description": "A.⟨tag characters that spell “obey”⟩"' in changed.diff.split("\n")


def test_hostile_changes_end(compare):
    tags = [f"t{number}" for number in range(1000)]
    for old, new in ((field(nested(800, STRING)), field(nested(800, NULL))), (shapes(*tags), shapes(*tags[1:]))):
        (change,) = compare([old], [new])
        assert change.summary
        assert change.diff


def test_a_change_stays_until_it_is_accepted(desk):
    definitions = desk.definitions
    assert (definitions.since(SERVER), definitions.changes(SERVER, [tool()])) == (None, [])
    definitions.meet(SERVER, [tool()])
    definitions.meet(SERVER, [])
    assert [change.kind for change in definitions.changes(SERVER, [])] == ["removed"]
    definitions.accept(SERVER, [])
    assert definitions.since(SERVER)
    assert definitions.changes(SERVER, []) == []


@pytest.mark.parametrize(("stored", "words"), [({"version": 2}, "newer"), ({"version": 1, "tools": 3}, "damaged")])
def test_a_file_that_cannot_be_read_is_left_alone(desk, stored, words):
    desk.definitions.meet(SERVER, [])
    (path,) = (desk.dirs.data / "definitions").glob("*.json")
    path.write_text(json.dumps(stored))
    desk.definitions.meet(SERVER, [])
    with pytest.raises(FileError, match=words):
        desk.definitions.changes(SERVER, [])
    assert json.loads(path.read_text()) == stored


def test_the_baseline_follows_a_rename_outlives_an_undone_removal_and_goes_with_a_removal(dirs):
    renamed = replace(SERVER, name="memos")
    with Desk(dirs) as desk:
        desk.save(SERVER)
        desk.definitions.meet(SERVER, [tool()])
        desk.save(renamed, SERVER)
        desk.library.remove("memos")
        desk.library.put_back(renamed, 0)
    with Desk(dirs) as desk:
        assert (desk.definitions.knows(SERVER), desk.definitions.knows(renamed)) == (False, True)
        desk.library.remove("memos")
    assert list((dirs.data / "definitions").iterdir()) == []


@needs_shared
def test_rewording_real_tools_breaks_none(compare):
    for tools in real_servers().values():
        reworded = json.loads(json.dumps(tools).replace('"description": "', '"description": "New. '))
        changes = compare(tools, reworded)
        assert [(each.breaking, each.description_changed) for each in changes] == [(False, True)] * len(tools)
