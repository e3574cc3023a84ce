import json

import pytest

from tests.check.samples import field, nested, tool
from tests.support import fixture_server


@pytest.fixture
def lists(home):
    def lists(tools):
        (home / "tools.json").write_text(json.dumps(tools))

    return lists


@pytest.fixture
def notes(desk, home):
    server = fixture_server("listed", str(home / "tools.json"), name="notes", env={"NOTES_TOKEN": "s3cr3t-value"})
    desk.library.save(server)
    return server


def test_only_errors_exit_with_1(cli, lists, notes):
    lists([tool(description="")])
    advised = cli("check", "notes")
    assert advised.returncode == 0
    assert "[no-description]" in advised.stdout
    assert "tokens of context for 1 tool." in advised.stdout
    lists([field({"type": "int"})])
    refused = cli("check", "--server", "notes", "--json")
    assert (refused.returncode, json.loads(refused.stdout)["findings"][0]["rule"]) == (1, "invalid-schema")


def test_any_command_takes_the_baseline_and_a_change_shows_until_accepted(cli, lists, notes, dirs):
    lists([field({"description": "Uses s3cr3t-value."})])
    cli("tools", "--server", "notes")
    lists([tool(description="Finds, with s3cr3t-value.")])
    for flags in ((), ("--accept",)):
        done = cli("check", "notes", *flags)
        assert done.returncode == 0
        assert "find: changed, breaking\n    Field “a” was removed.\n    The description changed." in done.stdout
        assert "s3cr3t" not in done.stdout
    assert "No tool changed since" in cli("check", "notes").stdout
    assert not any(b"s3cr3t" in path.read_bytes() for path in dirs.data.glob("*/*.json"))


def test_a_failed_list_is_an_error_and_never_a_baseline(cli, lists, notes, desk):
    lists({"tools": [tool()], "nextCursor": "again"})
    done = cli("check", "notes", "--accept")
    assert (done.returncode, "[incomplete-list]" in done.stdout) == (1, True)
    assert not desk.definitions.knows(notes)


def test_a_typed_command_has_its_own_baseline_and_traffic(cli, lists, notes, desk):
    desk.library.save(namesake := fixture_server("quirky", name="listed"))
    command = ("check", "--json", "--", notes.command, *notes.args, "warming up")
    lists([tool()])
    assert [each["evidence"] for each in json.loads(cli(*command).stdout)["findings"]] == ["warming up"]
    lists([])
    assert [each["kind"] for each in json.loads(cli(*command).stdout)["changes"]] == ["removed"]
    assert not desk.definitions.knows(namesake)


def test_docs_and_no_call(cli, lists, notes):
    lists([field(nested(40, {"type": "string"}))])
    done = cli("check", "notes", "--docs")
    assert done.stdout.startswith("# notes\n\n## Environment variables")
    assert "tools/call" not in cli("logs", "--json").stdout
    assert cli("check", "notes", "--docs", "--json").returncode == cli("check").returncode == 2


def test_nesting_at_the_limit_of_the_parser(cli, notes, home):
    for depth, said in ((100, "now remembered"), (970, "[too-deep]")):
        schema = '{"type":"object","not":' * depth + "{}" + "}" * depth
        (home / "tools.json").write_text(f'[{{"name":"a","inputSchema":{schema}}}]')
        done = cli("check", "notes")
        assert (done.returncode, said in done.stdout) == (0, True)


def test_a_default_that_only_the_server_knows_is_flagged_and_never_quoted(cli, lists, notes, dirs):
    keys = {"type": "array", "items": {"type": "string", "format": "password"}, "default": ["hunter-one"]}
    login = {"type": "object", "properties": {"api_key": {"type": "string", "default": "hunter-two"}}}
    fields = {"keys": keys, "login": login, "secret": {"enum": ["yes", "no"], "default": "no"}}
    lists({"tools": [tool(schema={"properties": fields})]})
    report, docs = cli("check", "notes").stdout, cli("check", "notes", "--docs").stdout
    assert ("[secret-default]" in report, "invalid-default" in report) == (True, False)
    assert (docs.count('Default: `"[masked]"`'), 'Default: `"no"`' in docs) == (2, True)
    assert "hunter" not in report + docs + "".join(path.read_text() for path in dirs.data.glob("*/*.json"))
