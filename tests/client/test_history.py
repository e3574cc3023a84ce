import stat
from decimal import Decimal

import pytest

from mcp_desk.base.errors import DeskError, FileError
from mcp_desk.client import history as limits
from mcp_desk.client.calls import Call, Outcome
from mcp_desk.client.history import History
from mcp_desk.client.offers import Offer
from mcp_desk.client.repeating import as_command, masked_fields
from mcp_desk.traffic.redact import Redactor
from tests.forms.samples import STRING, list_of, of
from tests.support import fixture_server, posix_only

ECHO, OTHER = Offer.unlisted("tool", "echo"), Offer.unlisted("prompt", "echo")


@pytest.fixture
def history(tmp_path):
    history = History(tmp_path)
    yield history
    history.close()


def record(history, arguments, server="a", offer=ECHO, secrets=(), **fields):
    history.record(server, Call(server, offer, arguments, outcome=Outcome.OK, **fields), Redactor(secrets))


def numbers(history, server="a", offer=ECHO):
    return [run.arguments["n"] for run in history.runs(server, offer).result()]


def test_values_stay_exact_and_secrets_are_masked_everywhere(history, tmp_path):
    secret, exact = "s3cret/é", {"n": 2**63 + 1, "d": Decimal("0.10000000000000000001"), "odd": "\ud800"}
    record(history, exact, result=exact)
    told = {"result": {"x": secret}, "error": DeskError(secret, secret), "warnings": [secret]}
    record(history, {"a": [{"b": f"x {secret}"}], "pin": 12345678}, secrets=[secret, "12345678"], **told)
    masked, plain = history.runs("a", ECHO).result()
    assert (plain.arguments, plain.masked, history.with_result("a", plain).result().result) == (exact, False, exact)
    assert masked.masked
    assert list(masked_fields(masked.arguments)) == ["a.0.b", "pin"]
    assert not any(b"s3cret" in file.read_bytes() for file in tmp_path.glob("history/*/*/*"))


def test_it_is_bounded_in_count_and_size(history, tmp_path, monkeypatch):
    for n in range(limits.MOST_RUNS + 2):
        record(history, {"n": n})
    assert numbers(history) == list(range(limits.MOST_RUNS + 1, 1, -1))

    record(history, {"n": "x" * limits.LARGEST_ARGUMENTS}, "b", result={"x": "x" * limits.LARGEST_RESULT})
    [large] = history.runs("b", ECHO).result()
    assert (large.has_arguments, history.with_result("b", large).result().result) == (False, None)

    monkeypatch.setattr(limits, "MOST_BYTES", 500_000)
    another = History(tmp_path)
    for n in range(20):
        record(another, {"n": n}, "c", result={"x": "x" * 100_000})
    another.close()
    assert numbers(history, "c") == [19, 18, 17, 16]
    assert numbers(history) == []


def test_a_rename_takes_it_along_and_clearing_takes_only_what_is_asked(history):
    record(history, {"n": 1}, "b")
    record(history, {"n": 2})
    record(history, {"n": 3}, offer=OTHER)
    history.rename_server("a", "b")
    assert (numbers(history), numbers(history, "b")) == ([], [2, 1])
    history.clear("b", ECHO)
    assert (numbers(history, "b"), numbers(history, "b", OTHER)) == ([], [3])
    history.clear("b")
    assert numbers(history, "b", OTHER) == []


def test_a_damaged_run_hides_no_other_and_a_newer_history_is_left_untouched(history, tmp_path):
    record(history, {"n": 1})
    record(history, {"n": 2})
    history.runs("a", ECHO).result()
    min(tmp_path.glob("history/*/*/*.run")).write_text("[")
    assert numbers(history) == [2]

    (tmp_path / "history/format.json").write_text('{"version": 2}')
    before = set(tmp_path.rglob("*"))
    record(history, {"n": 3})
    history.clear("a")
    with pytest.raises(FileError, match="newer MCP Desk"):
        numbers(history)
    assert set(tmp_path.rglob("*")) == before


@posix_only
def test_only_its_owner_can_read_it(history, tmp_path):
    record(history, {"n": 1}, result={})
    assert numbers(history) == [1]
    paths = [tmp_path / "history", *tmp_path.glob("history/**/*")]
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o700, 0o600}


def test_the_command_line_works_on_when_the_history_cannot_be_written(cli, dirs):
    dirs.data.mkdir()
    (dirs.data / "history").write_text("in the way")
    server = fixture_server("quirky")
    done = cli("call", "echo", "text=hi", "--", server.command, *server.args)
    assert (done.returncode, done.stdout) == (0, "hi\n")
    assert "history was not updated" in done.stderr


def test_commands_for_a_template_and_for_invalid_arguments():
    template = Offer.unlisted("template", "note://{title}")
    assert as_command("a", template, {"title": "x y"}, "linux") == "mcp-desk read note://x%20y --server a"
    tool = Offer("tool", {"name": "t", "inputSchema": {"type": "object", "required": ["n"]}})
    assert as_command("a b", tool, {}, "windows") == 'mcp-desk call t --anyway --server "a b"'


@pytest.mark.parametrize(
    ("name", "schema", "value"),
    [
        ("user's password", STRING, "hunter2"),
        ("secret", list_of(STRING), ["hunter2"]),
        ("codes", list_of(STRING) | {"writeOnly": True}, ["hunter2"]),
        ("pin", {"anyOf": [STRING, {"type": "integer"}], "writeOnly": True}, "hunter2"),
    ],
)
def test_a_secret_field_of_an_unusual_shape_is_not_kept(history, name, schema, value):
    offer = Offer("tool", {"name": "login", "inputSchema": of(**{name: schema})})
    record(history, {name: value}, offer=offer)
    (run,) = history.runs("a", offer).result()
    assert run.masked and "hunter2" not in str(run.arguments)


def test_a_field_that_the_schema_calls_a_password_is_not_kept(history, tmp_path):
    password = {"anyOf": [{"type": "string", "format": "password"}, {"type": "null"}]}
    schema = of(user=STRING, pin=password, logins=list_of(of(key=STRING | {"writeOnly": True})))
    offer = Offer("tool", {"name": "login", "inputSchema": schema})
    arguments = {"user": "u1", "pin": "1", "logins": [{"key": "hunter2hunter2"}]}
    record(history, arguments, offer=offer)
    (run,) = history.runs("a", offer).result()
    assert (run.masked, run.arguments["user"]) == (True, "u1")
    assert list(masked_fields(run.arguments)) == ["pin", "logins.0.key"]
    assert not any(b"hunter2" in file.read_bytes() for file in tmp_path.glob("history/*/*/*"))
