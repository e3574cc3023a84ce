import sys

import pytest

from mcp_desk.base.errors import FileError
from mcp_desk.hosts.formats.editor import Flaw
from mcp_desk.hosts.formats.yaml_editor import YamlEditor
from mcp_desk.servers.server import Server

EDITOR, MAP, A = YamlEditor(), ("extensions",), ("extensions", "a")
FILE = """---
extensions:
    # first
    a: # mine
        cmd: 'x' # why
        args:
          - -v # loud
          - "1" # one
        envs: {}
        cwd:
        # timeout: 5

# the model
GOOSE_MODEL: m
"""
SHARED = "base: &base\n  cmd: x\n  timeout: 5\nextensions:\n  a:\n    <<: *base\n  b: &b {cmd: y}\n  c: *b\n"


def test_an_update_keeps_comments_and_quotes():
    entry = {"cmd": "it's", "args": ["1"], "envs": {"K": "no"}, "cwd": "/p", "enabled": False}
    assert EDITOR.put(FILE, A, entry) == (
        FILE.replace("'x'", "'it''s'")
        .replace("          - -v # loud\n", "")
        .replace("{}", '{K: "no"}')
        .replace("cwd:", "cwd: /p\n        enabled: false")
    )


def test_a_new_entry_follows_the_indentation_and_its_texts_stay_texts():
    added = EDITOR.put(FILE, (*MAP, "on"), {"args": ["1.0", "a: b"]})
    assert added == FILE.replace("5\n", '5\n    "on":\n        args:\n          - "1.0"\n          - "a: b"\n')


def test_plain_values_are_read_as_goose_reads_them():
    text = "extensions:\n  1: [no, 2025-01-02, 12:30, 007, 1.5, 0x10, ~, True, !!str 1, .inf]"
    read = ["no", "2025-01-02", "12:30", "007", 1.5, 16, None, True, "1", ".inf"]
    assert EDITOR.parse(text, MAP).entries == {"1": read}


@pytest.mark.parametrize(
    ("text", "added"),
    [
        ("", "extensions:\n  a:\n    cmd: x\n"),
        ("# c", "# c\nextensions:\n  a:\n    cmd: x\n"),
        ("---\n...\n", "---\nextensions:\n  a:\n    cmd: x\n...\n"),
        ("b: 1\r\n", "b: 1\r\nextensions:\r\n  a:\r\n    cmd: x\r\n"),
        ("extensions: null # c\nb: 1", "extensions: # c\n  a:\n    cmd: x\nb: 1"),
    ],
)
def test_a_file_without_a_map_gets_one(text, added):
    assert EDITOR.put(text, A, {"cmd": "x"}) == added


@pytest.mark.parametrize(
    "text",
    [
        "extensions: {}\n",
        "extensions:",
        "extensions:   # none\nb: 1\n",
        "extensions:\n  b:\n    text: |\n      last",
        "extensions:\n  b:\n    text: |+\n      kept\n\n\nc: 1\n",
        "extensions:\n  b:\n    text: >\n      folded\n\n  # c\nc: 1\n",
        "extensions:\n  ? b\n  : two\n    lines\n",
        "extensions: !!map\r  b: {c: , d}\r",
        SHARED,
    ],
)
def test_put_then_remove_gives_back_the_same_bytes(text):
    assert EDITOR.remove(EDITOR.put(text, (*MAP, "new"), {"args": ["x"]}), (*MAP, "new")) == text


def test_what_is_merged_or_aliased_is_overridden_in_the_entry_alone():
    assert EDITOR.put(SHARED, A, {"cmd": "z", "timeout": 5}) == SHARED.replace("*base\n", "*base\n    cmd: z\n")
    assert EDITOR.put(SHARED, (*MAP, "c"), {"cmd": "z"}) == SHARED.replace("c: *b", "c:\n    cmd: z")


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (lambda: EDITOR.put(SHARED, (*MAP, "b"), {"cmd": "z"}), r"line 7, column 6: &b is used elsewhere as \*b"),
        (lambda: EDITOR.remove(SHARED, (*MAP, "b")), "line 7, column 6: &b is used elsewhere"),
        (lambda: EDITOR.put(SHARED, A, {"cmd": "x"}), "line 6, column 5: << brings in settings"),
        (lambda: EDITOR.put("b: &b {}\nextensions: *b", A, {}), r"line 2, column 13: \*b stands for"),
    ],
)
def test_an_edit_that_would_reach_other_settings_is_refused(edit, said):
    with pytest.raises(FileError, match=said):
        edit()


def test_the_command_line_reports_a_refusal_and_leaves_the_file(desk, cli, host_file):
    goose = host_file(desk.hosts, "goose")
    before = goose.write("b: &b {}\nextensions: *b\n")
    desk.library.save(Server("a", sys.executable))
    done = cli("register", "a", "--host", "goose")
    assert done.returncode == 4 and "line 2, column 13" in done.stderr and goose.path.read_bytes() == before


def test_a_restored_entry_has_its_comments_again():
    assert EDITOR.restore(EDITOR.put(FILE, A, {"uri": "u"}), A, FILE) == FILE


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("# é😀\nextensions:\n  a: 1\n  'a': 2\n", 'line 4, column 3: the key "a" is there twice'),
        ("extensions:\n  - a\n", 'line 2, column 3: "extensions" must be a map'),
        ("extensions:\n\ta: 1\n", "line 2, column 1: a tab"),
        ("a: b: c\n", "line 1, column 5: .* needs quotes"),
        ('a: "C:\\Users"', r"line 1, column \d+: a backslash must be doubled"),
        ('a: 1\nb: "open\nc: 1\n', "line 2, column 4: a closing quote"),
        ("a: 1\n---\nb: 2\n", "line 2, column 1: a second document"),
        ("a: &a [*a]", r"column 8: \*a has no complete &a"),
        ("é: \x00", "column 4: there is a control character"),
        ("a:\xa0b\nc: d", r"line 1, column 3: there is an invisible character \(U\+00A0\)"),
        ("```yaml\na: b\n```", "code fence"),
        ("text", "the file must be a map"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        pytest.param(
            "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(50)),
            "too large",
            id="aliases",
        ),
    ],
)
def test_a_flaw_names_its_place_and_cause(text, said):
    with pytest.raises(Flaw, match=said):
        EDITOR.parse(text, MAP)
