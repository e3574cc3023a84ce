import json
import sys

import pytest

from mcp_desk.launcher.hiding import without_calls, without_listings
from mcp_desk.servers.server import Options, Server

A, X = b'{"name": "a", "max": 1.10e400, "d": "\xff\\u00e9"}', b'{"name":"\\u0078"}'


def page(*tools):
    return b'{"id": 1, "result": {"_meta": {"tools": []}, "tools": [ %s ], "nextCursor": "2"}}' % b" , ".join(tools)


def call(id_, name):
    return b'{"id":%d, "method":"tools/call","params":{"name":"%s","n":1.10}}' % (id_, name)


@pytest.mark.parametrize("tools", [(X, A), (A, X), (A, X, X, A), (X,), (A,), ()])
@pytest.mark.parametrize("frame", [b"%s\r\n", b'stray "tools"\n[{"id":2}, %s]\n'])
def test_only_the_hidden_tools_bytes_leave_a_list(tools, frame):
    kept = without_listings(frame % page(*tools), {"x"}, lambda _: "tools/list")
    assert kept == frame % page(*(tool for tool in tools if tool != X))


def test_another_result_is_left_alone():
    assert without_listings(page(X), {"x"}, lambda _: "tools/call") == page(X)


def test_hidden_calls_leave_a_batch():
    kept, answer = without_calls(b"[%s, %s]\n[%s]\n" % (call(1, b"x"), call(2, b"a"), call(3, b"x")), {"x"})
    assert kept == b"[%s]\n" % call(2, b"a")
    assert [[each["id"] for each in json.loads(line)] for line in answer.splitlines()] == [[1], [3]]


@pytest.mark.parametrize("line", [b"[", b"[1,", b"[]\n", b"\n", b"[" * 10**5, b'{"method":"tools/call","params":3}\n'])
def test_what_is_no_call_passes(line):
    assert without_calls(line, {"x"}) == (line, b"")


def test_hidden_tools_are_followed_live(changing, version, desk):
    def hide(*tools):
        desk.library.save(Server("demo", sys.executable, options=Options(hidden_tools=tools)), replacing="demo")

    version(tools=["told", "exit"])
    hide("exit")
    (host := changing()).shake_hands()
    assert host.ask("tools/list")["result"]["tools"] == [{"name": "told"}]
    assert host.ask("tools/call", name="exit")["error"] == {"code": -32602, "message": "Unknown tool: exit"}
    hide()
    assert host.read()["method"] == "notifications/tools/list_changed"
    assert len(host.ask("tools/list")["result"]["tools"]) == 2
