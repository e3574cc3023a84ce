import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcp_desk.hosts.formats.editor import Flaw
from mcp_desk.hosts.formats.json_editor import JsonEditor
from tests.hosts.editing import texts, values_of

EDITOR, MAP = JsonEditor(), ("mcpServers",)
ENTRY = {"command": "x", "args": ["a"]}

values = values_of(st.none() | st.booleans() | st.integers(2, 10**20) | texts)


@st.composite
def files(draw):
    """Entries, and a file that holds them with any spacing, comments, line ends and trailing commas."""
    rng = draw(st.randoms(use_true_random=True))
    gaps = ["", "", " ", "\n", "\n", "\n  ", "\n    ", "\n\t", "\n\n", " \n", "\n\n  "]
    relaxed = draw(st.booleans())
    gaps += ['/* "a": {,} */', ' // }, "x\n', "\n  // c \n  ", "/*\n*/"] if relaxed else []

    def spell(value):
        if not isinstance(value, dict | list):
            return json.dumps(value, ensure_ascii=rng.random() < 0.5)
        is_map = isinstance(value, dict)
        parts = [f"{spell(k)}{gap()}:{gap()}{spell(v)}" for k, v in value.items()] if is_map else [*map(spell, value)]
        inside = ",".join(gap() + part + gap() for part in parts)
        inside += "," + gap() if parts and relaxed and rng.random() < 0.3 else "" if parts else gap()
        return f"{{{inside}}}" if is_map else f"[{inside}]"

    def gap():
        return rng.choice(gaps)

    entries = draw(st.dictionaries(texts, values, max_size=3))
    others = st.dictionaries(texts, values, max_size=1)
    text = gap() + spell(draw(others) | {"mcpServers": entries} | draw(others)) + gap()
    return entries, text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


@settings(max_examples=400)
@given(files(), values)
def test_register_then_unregister_gives_back_the_same_bytes(file, entry):
    entries, text = file
    registered = EDITOR.put(text, (*MAP, "new"), entry)
    assert EDITOR.parse(registered, MAP).entries == entries | {"new": entry}
    assert EDITOR.remove(registered, (*MAP, "new")) == text


@settings(max_examples=300)
@given(files())
def test_register_changes_nothing_outside_the_entry_but_a_separator(file):
    _, text = file
    head, tail = EDITOR.put(text, (*MAP, "new"), "ENTRY").split('"new":')
    tail = tail.lstrip(" ").removeprefix('"ENTRY"').removeprefix(",").lstrip()
    assert text.endswith(tail)
    old_head, new_head = text.removesuffix(tail).rstrip(), head.rstrip()
    without_a_comma = [new_head[:at] + new_head[at + 1 :] for at, letter in enumerate(new_head) if letter == ","]
    assert old_head in (new_head, *without_a_comma)


@settings(max_examples=200)
@given(files(), values)
def test_any_entry_can_be_changed_or_removed_and_strict_json_stays_strict(file, entry):
    entries, text = file
    was_strict = not EDITOR.parse(text, MAP).extra
    assert json.loads(EDITOR.strict(text))["mcpServers"] == entries
    for name in entries:
        changed = EDITOR.parse(EDITOR.put(text, (*MAP, name), entry), MAP)
        removed = EDITOR.parse(EDITOR.remove(text, (*MAP, name)), MAP)
        assert changed.entries == entries | {name: entry}
        assert removed.entries == {key: value for key, value in entries.items() if key != name}
        assert not (was_strict and (changed.extra or removed.extra))


def test_a_new_entry_follows_the_layout_and_leaves_each_comment_with_its_line():
    text = '{\r\n\t"mcpServers": {\r\n\t\t/* "old": {} */\r\n\t\t"a": {} // mine\r\n\t}\r\n}'
    assert EDITOR.put(text, (*MAP, "b"), {"command": "x"}) == text.replace(
        "{} // mine", '{}, // mine\r\n\t\t"b": {\r\n\t\t\t"command": "x"\r\n\t\t}'
    )


@pytest.mark.parametrize("text", ["", "{}\n", '{\n  "mcpServers": {}\n}\n'])
def test_a_file_with_nothing_in_it_gets_the_usual_layout(text):
    assert EDITOR.put(text, (*MAP, "a"), ENTRY) == json.dumps({"mcpServers": {"a": ENTRY}}, indent=2) + "\n"


def test_comments_and_trailing_commas_are_found_all_through_a_long_file():
    row = '["https://a.test/*", "a, ]", ' + '"x", ' * 2100 + "], // c\n"
    text = f'{{"other": [{row * 30}], "mcpServers": {{"a": 1,}}}}'
    assert json.loads(EDITOR.strict(text))["other"] == [["https://a.test/*", "a, ]", *"x" * 2100]] * 30


def test_an_update_keeps_the_comments_inside_the_entry():
    text = '{"mcpServers": {"a": {\n  "command": "x", // why\n  "args": [\n    "-v", // loud\n    "1"\n  ]\n}}}'
    changed = EDITOR.put(text, (*MAP, "a"), {"command": "y", "args": ["-v", "2", "3"]})
    assert changed == text.replace('"x"', '"y"').replace('"1"', '"2",\n    "3"')


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"mcpServers":{"a":{"command":"x"}', "line 1, column 35: the file ends before"),
        ('{\n/* a\nb */ "a": 1\n "b": 2}', "line 4, column 2: a comma"),
        ('{"a": "C:\\Users"}', "line 1, column 10: a backslash must be doubled"),
        ("{\n “a”: 1}", "line 2, column 2: JSON needs straight double quotes"),
        ('{\xa0"a": 1}', r"column 2: there is an invisible character \(U\+00A0\)"),
        ('{"NaN": NaN}', "column 9: a value is missing"),
        ('{"a": [,]}', "column 8"),
        ('{"a": [1,,]}', "column (9|1[01])"),
        ('{"a": 1} /* open', "column 10"),
        ('{\n"mcpServers": []}', 'line 2, column 15: "mcpServers" must be an object'),
        ("```json\n{}\n```", "code fence"),
        ("[]", "the file must be an object"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_flaw_names_its_place_and_cause(text, said):
    with pytest.raises(Flaw, match=said):
        EDITOR.parse(text, MAP)
