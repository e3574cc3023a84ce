import json
import subprocess
import sys

from tests.support import fixture_server

SERVER = fixture_server("quirky")
QUIRKY = ("--", SERVER.command, *SERVER.args)
BLOB = {"uri": "a:b", "blob": "AP8NChs="}


def holding(*contents):
    return f"contents:{json.dumps(contents)}"


def piped(uri):
    command = [sys.executable, "-m", "mcp_desk", "read", uri, *QUIRKY]
    return subprocess.run(command, capture_output=True, check=True, timeout=60).stdout


def test_resources_and_prompts_are_listed(cli):
    assert "note://{title}{?lang}" in cli("resources", *QUIRKY).stdout
    assert json.loads(cli("prompts", "--json", *QUIRKY, "stateless").stdout)[0]["name"] == "greet"


def test_a_prompt_takes_arguments(cli):
    assert cli("prompt", "greet", "who=007", *QUIRKY).stdout == "user:\nGreet 007\n"
    assert cli("prompt", "greet", *QUIRKY).returncode == 2


def test_a_pipe_gets_the_resource_exactly():
    assert piped(holding({"uri": "a:b", "text": "é\r\n\x1b[1m\n "})) == "é\r\n\x1b[1m\n ".encode()
    assert piped(holding(BLOB)) == b"\x00\xff\r\n\x1b"


def test_a_file_is_written_only_with_one_whole_resource(cli, home):
    assert cli("read", holding(BLOB), "--output", "out.bin", *QUIRKY).returncode == 0
    done = cli("read", holding(BLOB, BLOB), "--output", "out.bin", *QUIRKY)
    assert done.returncode and "2 parts" in done.stderr
    assert (home / "out.bin").read_bytes() == b"\x00\xff\r\n\x1b"
    assert json.loads(cli("read", holding(BLOB, BLOB), "--json", *QUIRKY).stdout) == {"contents": [BLOB, BLOB]}


def test_roots_given_to_add_are_offered_from_anywhere(cli, home):
    (home / "notes").mkdir()
    assert cli("add", "mine", "--root", "nowhere", *QUIRKY).returncode == 2
    cli("add", "mine", "--root", "notes", *QUIRKY)
    done = cli("call", "ask", "method=roots/list", "params:={}", "--server", "mine", cwd=home.parent)
    assert json.loads(done.stdout)["roots"] == [{"uri": (home / "notes").as_uri(), "name": "notes"}]


def test_an_output_name_that_is_too_long_is_a_message(cli):
    done = cli("read", holding(BLOB), "--output", "n" * 300, *QUIRKY)
    assert done.returncode == 4 and "Could not write" in done.stderr


def test_a_template_is_filled_from_its_values(cli):
    template = "note://{title}{?lang}"
    assert cli("read", template, "title=a b/007", "lang=pt", *QUIRKY).stdout.startswith("note://a%20b%2F007?lang=pt ")
    assert cli("read", template, "title=007", *QUIRKY).stdout.startswith("note://007 ")
    for uri, pair, words in (
        (template, "lang=pt", "title: is required"),
        (template, "titel=x", "did you mean title?"),
        ("note://first", "title=x", "has no variables"),
    ):
        done = cli("read", uri, pair, *QUIRKY)
        assert done.returncode == 2 and words in done.stderr
