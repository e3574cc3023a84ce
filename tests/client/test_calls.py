import json
from decimal import Decimal

import pytest

from mcp_desk.client.calls import Outcome, start_call
from mcp_desk.client.content import as_text
from mcp_desk.client.offers import Offer
from mcp_desk.traffic.redact import MASK
from tests.support import fixture_server, until


@pytest.mark.parametrize("value", [9223372036854775001, 10**40, Decimal("0.12345678901234567890123"), 0.1])
async def test_numbers_reach_the_wire_exactly(connect, use, era, value):
    assert f'"value":{value}' in as_text((await use(connect(era), "wire", value=value)).result)


async def test_null_and_odd_text_reach_the_wire(connect, use):
    value = {"a": None, "b": [None, "\u00a0\n\u2028 😀", "\ud800"]}
    sent = json.loads(as_text((await use(connect(), "wire", value=value)).result))
    assert sent["params"]["arguments"] == {"value": value}


async def test_tool_errors_and_protocol_errors_differ(connect, use, era):
    connection = connect(era)
    failed, refused = await use(connection, "fail"), await use(connection, "refuse")
    assert (failed.outcome, as_text(failed.result)) == (Outcome.TOOL_ERROR, "It did not work")
    assert (refused.outcome, refused.error.error["message"]) == (Outcome.PROTOCOL_ERROR, "Refused")


async def test_a_twenty_megabyte_line_and_then_a_small_call(connect, use):
    connection = connect()
    assert len(as_text((await use(connection, "big", megabytes=20)).result)) == 20 * 2**20
    assert as_text((await use(connection, "echo", text="after")).result) == "after"


async def test_progress_extends_the_time(connect, use, era):
    call = await use(connect(era), "slow", limit=0.7, seconds=1.5, progress=True)
    assert (call.outcome, call.fraction) == (Outcome.OK, 1)


async def test_a_timed_out_call_is_cancelled_and_never_sent_again(connect, use, logged):
    connection = connect()
    assert (await use(connection, "slow", limit=0.1, seconds=1.2)).outcome is Outcome.TIMED_OUT
    await use(connection, "slow", seconds=1.4)  # long enough for the late reply to arrive
    lines = [(line["kind"], line.get("method"), line.get("status")) for line in await logged()]
    assert [status for *what, status in lines if what == ["request", "tools/call"]] == ["cancelled", "ok"]
    assert ("reply", "tools/call", "late") in lines


async def test_calls_run_side_by_side_and_one_can_be_cancelled(connect, begin, use, era):
    connection = connect(era)
    slow = await begin(connection, "slow", seconds=60, progress=True)
    assert (await use(connection, "echo", text="quick")).outcome is Outcome.OK
    await until(lambda: slow.status)
    slow.cancel()
    await slow.task
    assert slow.outcome is Outcome.CANCELLED


async def test_stopping_the_server_ends_its_calls(connect, begin):
    connection = connect()
    call = await begin(connection, "slow", seconds=60, progress=True)
    await until(lambda: call.status)
    await connection.stop()
    await call.task
    assert (call.outcome, call.error.message) == (Outcome.LOST, "quirky was stopped.")


@pytest.mark.parametrize(
    ("line", "outcome", "flagged"),
    [
        ('{"jsonrpc":"2.0","id":ID,"result":{"content":"not a list"}}', Outcome.OK, True),
        ('{"jsonrpc":"2.0","id":ID,"result":{"content":[{"type":"text","text":"\xff"}]}}', Outcome.OK, False),
        ('[{"jsonrpc":"2.0","id":ID,"result":{"content":[]}}]', Outcome.OK, False),
        ('{"jsonrpc":"2.0","id":"ID","result":{"content":[]}}', Outcome.OK, False),
        ('{"jsonrpc":"2.0","id":ID,"result":7}', Outcome.PROTOCOL_ERROR, False),
        ('{"jsonrpc":"2.0","id":ID,"error":"no"}', Outcome.PROTOCOL_ERROR, False),
        ('{"jsonrpc":"2.0","id":999,"result":{}}', Outcome.TIMED_OUT, False),
    ],
)
async def test_an_odd_reply_has_a_clear_outcome(connect, use, line, outcome, flagged):
    connection = connect()
    call = await use(connection, "raw", limit=0.3 if outcome is Outcome.TIMED_OUT else 20, line=line)
    assert (call.outcome, bool(call.warnings)) == (outcome, flagged)
    assert (await use(connection, "echo", text="still here")).outcome is Outcome.OK


async def test_structured_content_is_checked_against_the_output_schema(connect, use):
    connection = connect()
    assert (await use(connection, "typed", value=1)).warnings == []
    assert "n: " in (await use(connection, "typed", value="one")).warnings[0]


async def test_a_form_is_answered_in_either_era_however_long_the_user_takes(connect, begin, use, era):
    connection = connect(era)
    call = await begin(connection, "ask", limit=1, method="elicitation/create")
    await until(lambda: connection.questions.open)
    await use(connection, "slow", seconds=1.2)
    assert connection.questions.open[0].message == "Who are you?"
    connection.questions.open[0].accept({"name": "Ada"})
    await call.task
    assert json.loads(as_text(call.result)) == {"action": "accept", "content": {"name": "Ada"}}


SAMPLING = {"messages": [{"role": "user", "content": {"type": "text", "text": "Say hi"}}], "maxTokens": 9}


async def test_sampling_is_typed_or_declined(connect, begin, era):
    connection = connect(era)
    calls = []
    for answer in (lambda question: question.reply("hi"), lambda question: question.decline()):
        calls.append(await begin(connection, "ask", method="sampling/createMessage", params=SAMPLING))
        await until(lambda: connection.questions.open)
        answer(connection.questions.open[0])
        await calls[-1].task
    assert json.loads(as_text(calls[0].result))["content"]["text"] == "hi"
    assert "declined" in (calls[1].error.message if era == "stateless" else as_text(calls[1].result))


async def test_a_question_goes_away_with_its_server(connect, begin, era):
    connection = connect(era)
    call = await begin(connection, "ask", method="elicitation/create")
    await until(lambda: connection.questions.open)
    await connection.stop()
    await call.task
    assert (connection.questions.open, call.outcome) == ([], Outcome.LOST)


async def test_a_task_is_followed_through_its_question_to_its_result(connect, begin, era):
    connection = connect(era)
    call = await begin(connection, "task", ask=True)
    await until(lambda: connection.questions.open)
    assert call.status.startswith("Task ")
    connection.questions.open[0].accept({"name": "Ada"})
    await call.task
    assert as_text(call.result) == "finished for Ada"


async def test_cancelling_a_task_tells_the_server(connect, begin, logged, era):
    connection = connect(era)
    call = await begin(connection, "task", ask=True)
    await until(lambda: connection.questions.open)
    call.cancel()
    await call.task
    assert call.outcome is Outcome.CANCELLED
    assert (await logged("method:tasks/cancel"))[0]["message"]["params"]["taskId"] == "t1"


async def test_a_password_argument_is_sent_but_stored_nowhere(desk, logged):
    secret = {"type": "string", "format": "password"}
    plain = {"type": "string"}
    fields = {"pin": secret, "pins": {"type": "array", "items": secret}, "apiKey": plain, "page_token": plain}
    offer = Offer("tool", {"name": "wire", "inputSchema": {"type": "object", "properties": fields}})
    connection = desk.connect(fixture_server("quirky"))
    call = start_call(
        connection, offer, {"pin": "text", "pins": ["é1", "é2"], "apiKey": "hunter2hunter2", "page_token": "text"}
    )
    await call.task
    await connection.stop()
    assert json.loads(as_text(call.result))["params"]["arguments"] == call.arguments
    (request,) = [line for line in await logged() if (line["kind"], line.get("method")) == ("request", "tools/call")]
    masked = {"pin": MASK, "pins": [MASK, MASK], "apiKey": MASK, "page_token": "text"}
    assert request["message"]["params"]["arguments"] == masked
    assert desk.history.runs("quirky", offer).result()[0].arguments == masked
    assert not any(b"hunter2" in file.read_bytes() for file in desk.dirs.data.rglob("*") if file.is_file())


async def test_a_secret_in_the_news_of_a_task_is_masked(connect, begin):
    connection = connect("handshake", env={"API_TOKEN": "halfway"})
    call = await begin(connection, "task", ask=True)
    await until(lambda: ":" in call.status)
    assert call.status == f"Task working: {MASK}"


async def test_a_secret_in_a_question_is_masked(connect, begin):
    connection = connect(env={"API_TOKEN": "hunter22"})
    params = {"message": "Use hunter22?", "requestedSchema": {"type": "object", "properties": {}}}
    await begin(connection, "ask", method="elicitation/create", params=params)
    await until(lambda: connection.questions.open)
    assert connection.questions.open[0].message == f"Use {MASK}?"
