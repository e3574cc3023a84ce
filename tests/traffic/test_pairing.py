import json

import pytest

from mcp_desk.traffic.envelope import PARSED_WHOLE
from tests.traffic.recording import body, call, message, note, reply, start, stored

LONG = "x" * PARSED_WHOLE


def outcomes(store):
    return [(entry.kind, entry.status, entry.mark) for entry in stored(store)]


@pytest.mark.parametrize("stored_between", [False, True])
def test_a_request_and_its_reply_are_one_entry(store, stored_between):
    run = start(store)
    run.sent(call(1, "add", a=2**63 + 1))
    if stored_between:
        assert outcomes(store) == [("request", "waiting", "")]
    run.received([reply(1, sum=3) + b"\r"])
    (entry,) = stored(store)
    assert (entry.server, entry.host, entry.method, entry.tool) == ("files", "MCP Desk", "tools/call", "add")
    assert entry.status == "ok" and 0 <= entry.latency < 30
    assert body(store, entry.id) == call(1, "add", a=2**63 + 1)
    assert body(store, entry.reply) == reply(1, sum=3) + b"\r"


def test_pairing_goes_by_run_direction_and_the_type_of_the_id(store):
    run, other = start(store), start(store)
    run.sent(call(1))
    other.received([reply(1)])
    run.received([reply("1"), reply(True), message(id=1, method="roots/list")])
    run.sent(message(id=1, error={"code": -32601, "message": "no"}))
    run.close()
    assert [entry.status for entry in stored(store)] == ["no reply", "unmatched", "unmatched", "unmatched", "error"]


def test_cancelled_late_and_repeated(store):
    run = start(store)
    run.sent(call(1, "slow"))
    stored(store)
    run.sent(message(method="notifications/cancelled", params={"requestId": 1}))
    run.received([reply(1)])
    run.sent(call(2))
    run.sent(call(2))
    run.received([reply(2), reply(2, isError=True), reply(2)])
    assert outcomes(store) == [
        ("request", "cancelled", ""),
        ("notification", "", ""),
        ("reply", "late", ""),
        ("request", "ok", ""),
        ("request", "error", "repeated id"),
        ("reply", "unmatched", "repeated id"),
    ]
    assert stored(store, "status:late")[0].tool == "slow"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (b"warming up", [("stdout", "", "")]),
        (b"[INFO] ready", [("stdout", "", "")]),
        (b'{"level":"info"}', [("stdout", "", "")]),
        (b"42", [("stdout", "", "")]),
        (b" \r", []),
        (b"\xff\xfe", [("stdout", "", "invalid UTF-8")]),
        (b"[" * 100_000, [("stdout", "", "")]),
        (b'{"jsonrpc":"2.0","id":', [("stdout", "malformed", "")]),
        (b'{"jsonrpc":"2.0","method":"m","params":[NaN]}', [("stdout", "malformed", "")]),
        (b'{"jsonrpc":"2.0","method":"\xff"}', [("notification", "", "invalid UTF-8")]),
        (b'{"jsonrpc":"2.0","method":"\\ud800"}', [("notification", "", "")]),
        (b'{"method":"m"}', [("notification", "malformed", "")]),
        (b'{"id":1,"method":"m"}', [("request", "waiting", "malformed")]),
        (message(id=[], method="m"), [("request", "malformed", "")]),
        (message(id=1), [("reply", "malformed", "")]),
        (message(id=None, error={"code": -32700}), [("reply", "error", "")]),
        (b"loading..." + note("a"), [("stdout", "", ""), ("notification", "", "")]),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_odd_lines_are_kept_and_marked(store, line, expected):
    start(store).received([line])
    assert outcomes(store) == expected
    assert b"".join(body(store, entry.id) for entry in stored(store)) == (line if expected else b"")


def test_the_members_of_a_batch_are_paired(store):
    run = start(store)
    run.sent(call(1))
    run.received([b"[ " + reply(1) + b" , " + note("é") + b"]"])
    assert outcomes(store) == [("request", "ok", "batch"), ("notification", "", "batch")]
    assert body(store, stored(store)[0].reply) == reply(1)


@pytest.mark.parametrize("id_last", [False, True])
@pytest.mark.parametrize(
    ("outcome", "status"),
    [
        ({"result": {"content": LONG, "more": {"id": 9}}}, "ok"),
        ({"result": {"content": LONG + '"isError":true'}}, "ok"),
        ({"result": {"content": LONG, "isError": True}}, "error"),
        ({"result": {"content": LONG, "isError": True, "structuredContent": {"text": LONG}}}, "error"),
        ({"result": {"structuredContent": {"text": LONG, "isError": True}, "isError": False}}, "ok"),
        ({"error": {"code": 1, "message": LONG}}, "error"),
    ],
)
def test_long_messages_are_paired_from_their_ends(store, id_last, outcome, status):
    def line(members):
        first = {"jsonrpc": "2.0", "id": "a"}
        return json.dumps(members | first if id_last else first | members).encode()

    params = {"arguments": {"name": "no", "text": LONG}, "name": "echo"}
    run = start(store)
    run.sent(line({"method": "tools/call", "params": params}))
    run.received([line(outcome)])
    (entry,) = stored(store)
    assert (entry.tool, entry.status, body(store, entry.reply)) == ("echo", status, line(outcome))
