import json
from dataclasses import replace

import pytest

from mcp_desk.check.report import check
from mcp_desk.traffic.redact import Redactor
from tests.check.samples import SERVER, tool

TOOLS = [tool(), tool("count", outputSchema={"type": "object", "properties": {"n": {"type": "integer"}}})]


def reply(id_=1, **result):
    return json.dumps({"jsonrpc": "2.0", "id": id_, "result": result})


def says(text, **more):
    return reply(content=[{"type": "text", "text": text}], **more)


@pytest.fixture
def run(desk):
    def run(name, *lines, server=SERVER, sent=()):
        run = desk.traffic.open_run(server.name, "Cursor", Redactor(["s3cr3t"]))
        run.sent(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name}}).encode())
        for line in sent:
            run.sent(line.encode())
        run.received([line.encode() for line in lines])
        run.close()
        return {finding.rule: finding.evidence for finding in check(server, TOOLS, desk.traffic)}

    return run


@pytest.mark.parametrize(
    ("name", "lines", "rule", "evidence"),
    [
        ("find", ["key s3cr3t", reply()], "stray-stdout", "key [masked]"),
        ("find", ['{"id":1,"result":{}}'], "bad-message", '{"id":1,"result":{}}'),
        ("find", ['{"jsonrpc":"2.0","id":'], "bad-message", '{"jsonrpc":"2.0","id":'),
        ("find", [reply("1")], "reply-to-nothing", reply("1")),
        ("find", [reply(), reply()], "reply-to-nothing", reply()),
        ("find", [says("Error: no such note")], "unflagged-failure", "find: Error: no such note"),
        ("find", [says('{"error": "denied"}')], "unflagged-failure", 'find: {"error": "denied"}'),
        ("count", [reply(structuredContent={"n": "1"})], "output-mismatch", "count: n: must be a whole number"),
        ("count", [says("1")], "output-mismatch", "count: the result has no structuredContent"),
    ],
)
def test_a_violation_is_found_until_the_next_run(run, name, lines, rule, evidence):
    assert run(name, *lines) == {rule: evidence}
    assert run("count", reply(structuredContent={"n": 1})) == {}


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("count", says("Error: no", isError=True)),
        ("count", reply(resultType="input_required")),
        ("count", reply(task={"taskId": "t"})),
        ("count", '{"jsonrpc":"2.0","id":1,"result":{"structuredContent":{"n":"s3cr3t"}}}'),
        ("find", says("Errors found: 0")),
        ("find", says('{"error": null}')),
    ],
)
def test_sound_replies(run, name, line):
    assert run(name, line) == {}


def test_the_server_is_not_blamed_for_an_error_page_or_for_what_it_was_sent(run):
    assert run("find", "<h1>Bad gateway</h1>", server=replace(SERVER, transport="http")) == {}
    assert run("find", '{"jsonrpc":"2.0","id":7,"error":{"code":-32600}}', sent=['{"id":7}']) == {}


def test_a_result_counts_until_its_tool_is_called_again_or_changed(run, desk):
    def after(name, line):
        listing = json.dumps({"jsonrpc": "2.0", "id": 2, "method": "tools/list"})
        return run(name, line, reply(2, tools=TOOLS), sent=[listing])

    after("count", says("1"))
    assert "count: the result has no structuredContent (called 2" in after("find", says("Error: no"))["output-mismatch"]
    desk.traffic.open_run(SERVER.name, "MCP Desk", Redactor(())).close()
    assert [each.rule for each in check(SERVER, TOOLS, desk.traffic)] == ["output-mismatch", "unflagged-failure"]
    assert check(SERVER, [tool("count", outputSchema={"type": "object"})], desk.traffic) == []
    assert list(after("find", says("Error: no", isError=True))) == ["output-mismatch"]
    assert after("count", reply(structuredContent={"n": 1})) == {}


def test_cleared_traffic_is_left_out(run, desk):
    assert run("find", "hello")
    desk.traffic.clear(SERVER.name)
    assert check(SERVER, TOOLS, desk.traffic) == []
