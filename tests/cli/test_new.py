import pytest

from mcp_desk.toolbox.command import folders_of
from mcp_desk.toolbox.starters import starters


def test_a_new_toolbox_is_in_the_library_and_works(cli, desk, home):
    assert cli("new", "my tools").returncode == 0
    assert folders_of(desk.server("my tools"), desk.dirs) == [home / "my tools"]
    assert cli("call", "greet", "name=Ada", "--server", "my tools").stdout == "Hello, Ada.\n"


def test_a_starter_names_the_variables_that_it_needs(cli, home):
    assert "VONAGE_" in cli("new", "texts", "--from", "vonage").stderr
    assert (home / "texts/requirements.txt").is_file()
    assert [starter.id for starter in starters()] == ["blank", "example", "vonage", "zipcode"]


@pytest.mark.parametrize(("words", "said"), [(("full",), "not an empty folder"), (("x", "--from", "nope"), "blank")])
def test_nothing_is_made_or_overwritten_by_a_mistake(cli, desk, home, words, said):
    (home / "full").mkdir()
    (home / "full/greet.py").write_text("mine")
    done = cli("new", *words)
    assert (done.returncode, said in done.stderr) == (2, True)
    assert ((home / "full/greet.py").read_text(), desk.servers(), (home / "x").exists()) == ("mine", {}, False)


def test_each_command_names_a_file_that_fails_to_load(cli, home):
    cli("new", "box")
    (home / "box/stats.py").write_text("\n\ndef average(numbers)\n")
    cli("register", "box", "--host", "cursor")
    for words, code in (
        (("tools", "--server", "box"), 1),
        (("call", "average", "--server", "box"), 2),
        (("check", "box"), 1),
        (("doctor", "box", "--host", "cursor"), 1),
    ):
        done = cli(*words)
        assert (done.returncode, "stats.py, line 3: SyntaxError" in done.stdout + done.stderr) == (code, True), words
    assert cli("call", "greet", "name=Ada", "--server", "box").returncode == 0


def test_a_toolbox_keeps_secret_defaults_to_itself(cli, home, monkeypatch):
    monkeypatch.setenv("ACME_TOKEN", "from-a-variable")
    cli("new", "box")
    (home / "box/greet.py").write_text(
        "import os\nfrom mcp_desk.toolbox import tool\n@tool\n"
        "def ask(api_key='from-the-code', login=os.environ['ACME_TOKEN'], sort_key='created_at'):\n"
        "    return str(len(api_key + login))\n"
    )
    listed = cli("tools", "--json", "--server", "box").stdout
    assert ("from-" in listed, "created_at" in listed) == (False, True)
    assert cli("call", "ask", "--server", "box").stdout == "28\n"
