import pytest

from mcp_desk.base.errors import FileError
from mcp_desk.hosts.formats.editor import Flaw
from mcp_desk.hosts.formats.toml_editor import TomlEditor

EDITOR, MAP, A = TomlEditor(), ("mcp_servers",), ("mcp_servers", "a")
ENTRY = """[mcp_servers.a] # mine
command = 'C:\\x' # why
args = [
  "-v", # loud
  "1", # one
]
since = 2025-01-02
"""
FILE = f"""model = "m"

{ENTRY}# enabled = false

# trusted
[projects."/p"]
trust_level = "trusted"

[mcp_servers.a.env]
K = "v" # kept
"""


def test_an_update_keeps_comments_quotes_and_dates():
    entry = EDITOR.parse(FILE, MAP).entries["a"]
    entry = entry | {"command": "D:\\y", "args": ["-v", "0", "1"], "env": {"K": "w", "a b": "1"}, "enabled": False}
    assert EDITOR.put(FILE, A, entry) == (
        FILE.replace("C:\\x", "D:\\y")
        .replace('  "1"', '  "0",\n  "1"')
        .replace("01-02\n", "01-02\nenabled = false\n")
        .replace('"v" # kept', '"w" # kept\n"a b" = "1"')
    )


def test_a_new_table_goes_behind_the_other_servers_and_their_comments():
    text = FILE.partition("\n[mcp_servers.a.env]")[0]
    added = EDITOR.put(text, (*MAP, "b.c"), {"command": "x", "env": {"K": "v"}})
    assert added == text.replace("false\n", 'false\n\n[mcp_servers."b.c"]\ncommand = "x"\nenv = { K = "v" }\n')


@pytest.mark.parametrize("text", ["", "# only\n", 'model = "m"', "[[x]]\na = 1\n[[x]]\na = nan\n", "\n"])
def test_a_file_without_servers_gets_a_table_at_its_end(text):
    added = EDITOR.put(text, A, {"command": "x"})
    assert added.startswith(text) and added.strip().endswith('[mcp_servers.a]\ncommand = "x"')
    assert EDITOR.remove(added, A) == text


def test_scattered_tables_are_renamed_removed_and_restored_together():
    assert EDITOR.rename(FILE, A, "b") == FILE.replace("mcp_servers.a", "mcp_servers.b")
    removed = EDITOR.remove(FILE, A)
    assert "mcp_servers" not in removed and '# trusted\n[projects."/p"]' in removed
    assert EDITOR.restore(removed, A, FILE) == f'{removed}\n{ENTRY}\n[mcp_servers.a.env]\nK = "v" # kept\n'


def test_an_inline_table_of_several_lines_is_edited_in_its_own_layout():
    text = '[mcp_servers]\na = {\n  command = "x", # why\n}\n'
    assert EDITOR.put(text, A, {"command": "x", "cwd": "/"}) == text.replace("why\n", 'why\n  cwd = "/",\n')


def test_a_value_that_toml_lacks_is_refused():
    with pytest.raises(FileError, match="“a” cannot be changed safely in the TOML file, at line 3, column 1"):
        EDITOR.put(FILE, A, {"command": None})


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[mcp_servers.a]\r\nx = 1\r\n\r\n[mcp_servers.a]\r\n", "line 4, column 1: this table is there twice"),
        ("[mcp_servers.a]\nx = 1\n  x = 2\n", "line 3, column 3: this key is there twice"),
        ('a = 1\r\nb = "C:\\Users"', r"line 2, column \d+: a backslash must be doubled"),
        ('a = "open\nb = 1', "line 1, column 10: a closing quote"),
        ("a =\xa01", "column 4: there is an invisible character"),
        ("a = “x”", "line 1, column 5: a value is missing, or is not in straight quotes"),
        ("a = 1\nmcp_servers = []", 'line 2, column 15: "mcp_servers" must be a table'),
        ("\n[[mcp_servers]]\n", 'line 2, column 1: "mcp_servers" must be a table'),
        pytest.param("a = " + "[" * 100_000, "nested too deeply", id="deep"),
        pytest.param("a." * 400_000 + "a = 1", "nested too deeply", id="dotted"),
        pytest.param("#" * 2**21, "over 1 MiB", id="large"),
    ],
)
def test_a_flaw_names_its_place_and_cause(text, said):
    with pytest.raises(Flaw, match=said):
        EDITOR.parse(text, MAP)
