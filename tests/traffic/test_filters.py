import pytest

from mcp_desk.base.errors import UsageError
from mcp_desk.traffic.filters import HELP, parse
from tests.traffic.recording import call, message, reply, start, stored


@pytest.fixture
def store(store):
    mine, theirs = start(store), start(store, "My git", "Claude Desktop")
    mine.sent(call(1, "echo", text="Café 100%"))
    mine.received([reply(1, text="needle in hay")])
    mine.stderr([b"Error: see http://x.test/a_b"])
    theirs.sent(call(1, "git_log", path="C:\\repo"))
    theirs.received([message(id=1, error={"code": -32602, "message": "it's bad"})])
    theirs.sent(message(id=2, method="ping"))
    theirs.close()
    return store


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", "echo stderr git_log ping"),
        ("tool:ECHO", "echo"),
        ("tool:ech", ""),
        ("tool:git*", "git_log"),
        ("tool:echo tool:git_log status:error", "git_log"),
        ("status:no-reply", "ping"),
        ("-method:ping kind:message", "echo git_log"),
        ('server:"my git"', "git_log ping"),
        ("host:claude-desktop -tool:*", "ping"),
        ("direction:received", "stderr"),
        ("slower:0ms", "echo git_log"),
        ("slower:1min", ""),
        ("larger:0.1kB", "echo git_log"),
        ("NEEDLE café", "echo"),
        ('"hay in"', ""),
        ('-"in hay" tools/call', "git_log"),
        ("%", "echo"),
        ("a_b Error: http://x.test", "stderr"),
        ("-32602 it's C:\\repo", "git_log"),
        ('"id":2', "ping"),
        ("x');DROP \ud800", ""),
        ("a " * 499, "echo stderr git_log"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_what_a_filter_finds(store, query, expected):
    assert [entry.tool or entry.method or entry.kind for entry in stored(store, query)] == expected.split()


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("a tol:echo", "column 3: there is no term “tol:”"),
        ("status:fine", "column 1: “fine” is not one of waiting, ok"),
        ("ab slower:5", "column 4: “5” should be a number and a unit"),
        ("tool:", "needs a value"),
        ('a "b c', "column 3: this quote is never closed"),
        ("x" * 1001, "at most 1,000"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_mistake_is_named_with_its_place(query, words):
    with pytest.raises(UsageError, match=words):
        parse(query)


def test_every_example_in_the_help_is_a_filter():
    assert all(parse(example) != parse("") for example, _ in HELP)
