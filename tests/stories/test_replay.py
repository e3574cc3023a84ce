import json
from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from mcp_desk.servers.server import Options
from mcp_desk.ui.forms.form import SchemaForm
from tests.stories.test_workbench import about_first_row
from tests.support import fixture_server
from tests.traffic.recording import call, message, reply, start

QUIRKY = fixture_server("quirky")
SECRET = "hunter2-0123456789"


def said(id_, words, **more):
    return reply(id_, content=[{"type": "text", "text": words}], **more)


def cursor_sent(person, request, answer=None, server="quirky", secrets=()):
    run = start(person.desk.traffic, server, "Cursor", secrets)
    run.sent(request)
    run.received([answer] if answer else [])
    run.close()


def chooses(person, action, words):
    """Not by a click in the first column, which a narrow table leaves out."""
    person.sees_traffic(words)
    person.finds("Traffic").selectRow(next(at for at, row in enumerate(person.rows("Traffic")) if words in row))
    person.waits(lambda: person.finds("Message").text())
    person.clicks(action)


def does(person, action, words):
    person.window.show_page("Traffic")
    chooses(person, action, words)


def form_value(person):
    return next(form for form in person.window.findChildren(SchemaForm) if form.isVisible()).value()


def running(person):
    return person.desk.connections.known("quirky").active


def calls_made(person):
    """From MCP Desk. Ask before the call that is expected."""
    made = []
    person.desk.connections.known("quirky").called.listen(made.append)
    return made


def test_a_hosts_call_opens_exactly_on_a_server_that_was_never_started(person):
    person.opens(QUIRKY)
    arguments = {"text": "a\u00a0b\r\nc", "big": 9223372036854775001, "deep": {"list": [1, "1", None, {}]}}
    arguments |= {"empty": "", "off": False, "nothing": None}
    cursor_sent(person, call(1, **arguments), said(1, "as it was"))
    does(person, "Open in form", "tools/call")
    person.reads("Result", "as it was")
    person.reads("Recorded call", "Cursor")
    assert form_value(person) == arguments
    assert person.rows("Tools") == ["echo"]
    assert person.unnamed_controls() == []
    person.clicks("Call")
    person.reads("Form notice", "not known yet whether this tool can destroy data")
    assert not running(person)

    person.clicks("Start")
    person.waits(lambda: "wipe" in person.rows("Tools"))
    assert person.rows("Tools").count("echo") == 1
    assert form_value(person) == arguments
    person.reads("Result", "as it was")


@pytest.mark.parametrize("era", ["handshake", "stateless"])
def test_a_replay_from_the_panel_under_a_server_says_that_the_result_is_the_same(person, era):
    person.opens(fixture_server("quirky", era))
    cursor_sent(person, call(1, text="hi"), said(1, "hi"))
    chooses(person, "Replay", "tools/call")
    person.reads("Result notice", "The result is the same.")


def test_a_replay_shows_what_changed_and_both_results(person):
    person.starts(QUIRKY)
    cursor_sent(person, call(1, text="new words"), said(1, "old words"))
    does(person, "Replay", "new words")
    assert "-old words" in person.reads("Comparison", "+new words")
    person.turns_to("Recorded", "Recorded or new")
    person.reads("Result", "old words")
    person.turns_to("New", "Recorded or new")
    person.reads("Result", "new words")
    person.types("text", "edited")
    person.clicks("Call")
    person.reads("Result", "edited")
    person.turns_to("Changes", "Recorded or new")
    assert "-old words" in person.reads("Comparison", "+edited")
    person.clicks("Close the recorded call")
    person.reads("Result", "edited")


def test_a_destructive_tool_asks_although_it_had_never_been_listed(person):
    person.opens(QUIRKY)
    cursor_sent(person, call(1, "wipe"), said(1, "wipe"))
    made = calls_made(person)
    does(person, "Replay", "wipe")
    person.reads("Form notice", "says that it can destroy data")
    assert made == []
    person.clicks("Call it")
    person.reads("Result notice", "the same")


def test_a_found_servers_command_is_shown_before_a_replay_starts_it(person, home):
    (home / ".cursor").mkdir()
    entry = {"command": QUIRKY.command, "args": QUIRKY.args}
    (home / ".cursor" / "mcp.json").write_text(json.dumps({"mcpServers": {"quirky": entry}}))
    person.opens()
    cursor_sent(person, call(1, text="hi"), said(1, "hi"))
    does(person, "Replay", "tools/call")
    person.reads("Form notice", "quirky.py")
    assert not running(person)
    person.clicks("Start and replay")
    person.reads("Result notice", "the same")


def test_a_tool_is_missing_from_the_list_only_once_the_server_has_given_one(person):
    person.opens(QUIRKY)
    cursor_sent(person, call(1, "retired"), said(1, "ok"))
    does(person, "Open in form", "retired")
    person.waits(lambda: about_first_row(person, "Tools") == "Not listed yet")
    person.clicks("Start")
    person.waits(lambda: "wipe" in person.rows("Tools"))
    person.types("Filter tools", "retired")
    person.waits(lambda: about_first_row(person, "Tools") == "Not in the server's list")


def test_a_mask_is_never_sent(person):
    person.opens(QUIRKY)
    cursor_sent(person, call(1, text=f"key {SECRET}"), said(1, "ok"), secrets=[SECRET])
    does(person, "Replay", "tools/call")
    person.reads("Form notice", "Type “text” again")
    for button in ("Call", "Replay the recorded call"):
        person.finds("Form notice").hide()
        person.clicks(button)
        person.reads("Form notice", "Type “text” again")
    assert not running(person)


def test_a_masked_address_can_be_typed_again(person):
    person.starts(QUIRKY)
    cursor_sent(person, message(id=1, method="resources/read", params={"uri": f"note://{SECRET}"}), secrets=[SECRET])
    made = calls_made(person)
    does(person, "Replay", "resources/read")
    person.reads("Form notice", "Type “uri” again")
    person.reads("Failure", "No reply was recorded")
    person.types("uri", "note://first")
    person.clicks("Read")
    person.waits(lambda: made)
    assert [each.uri for each in made] == ["note://first"]


@pytest.mark.parametrize("method", ["resources/read", "prompts/get"])
def test_resources_and_prompts_are_replayed(person, method):
    person.starts(QUIRKY)
    prompt = person.desk.connections.known("quirky").catalog.listing("prompts").offers[0]
    params = prompt.params(dict.fromkeys(prompt.schema["properties"], "x"))
    params = params if method == "prompts/get" else {"uri": "note://first"}
    cursor_sent(person, message(id=1, method=method, params=params), message(id=1, error={"code": 1, "message": "no"}))
    made = calls_made(person)
    does(person, "Replay", method)
    person.reads("Comparison", "-The server answered with error 1: no")
    person.waits(lambda: made)
    assert [(each.offer.params(each.arguments), each.answered) for each in made] == [(params, True)]


def test_what_is_no_longer_known_or_was_never_valid_is_explained(person):
    person.starts(QUIRKY)
    cursor_sent(person, call(1, "retired"), said(1, "from before"))
    cursor_sent(person, call(1, "elsewhere"), server="gone")
    cursor_sent(person, message(id=1, method="tools/call", params={"name": "garbled", "arguments": "{}"}))
    does(person, "Open in form", "elsewhere")
    person.reads("Window notice", "“gone” is no longer in your library")
    does(person, "Open in form", "garbled")
    person.reads("Window notice", "not a valid tools/call request")
    does(person, "Open in form", "retired")
    person.reads("Form notice", "no longer lists this tool")
    person.reads("Result", "from before")
    assert person.window.banner.text() == ""


def test_arguments_too_large_for_a_form_are_still_replayed(person):
    person.opens(QUIRKY)
    cursor_sent(person, call(1, text="x" * 1_100_000), said(1, "x" * 1_100_000))
    does(person, "Open in form", "tools/call")
    person.reads("Form notice", "over 1 MB")
    person.clicks("Replay the recorded call")
    person.reads("Result notice", "the same")


def test_tools_that_are_hidden_from_hosts_are_marked(person):
    person.starts(replace(QUIRKY, options=Options(hidden_tools=("wipe",))))
    model, role = person.finds("Tools").model(), Qt.ItemDataRole.AccessibleDescriptionRole
    rows = [model.index(row) for row in range(model.rowCount())]
    assert [row.data() for row in rows if "hidden from hosts" in row.data(role)] == ["wipe"]


def test_the_tools_tab_counts_sorts_plots_and_leads_to_the_messages(person, qtmodeltester):
    person.opens(QUIRKY)
    person.window.show_page("Traffic")
    person.turns_to("Tool statistics", "Traffic tabs")
    person.sees("No tool calls yet")
    for failed in (False, True, False):
        cursor_sent(person, call(1, "echo"), said(1, "", isError=failed), server='my "files"')
    other = start(person.desk.traffic, "quirky", "Zed")
    other.sent(call(1, "add"))
    person.reads("Totals", "4 calls of 2 tools  ·  1 error")
    table = person.finds("Tool statistics")
    qtmodeltester.check(table.model())
    assert [table.model().index(0, at).data() for at in range(4)] == ["echo", 'my "files"', "3", "1  (33%)"]
    assert person.unnamed_controls() == []
    QTest.mouseClick(table.horizontalHeader().viewport(), Qt.MouseButton.LeftButton, pos=QPoint(30, 8))
    assert person.rows("Tool statistics") == ["add", "echo"]
    person.finds("Sort by").menu().actions()[0].trigger()
    assert person.rows("Tool statistics") == ["echo", "add"]

    person.finds("Latency plot").setFocus()
    person.reads("Latency plot", "OK  ·  Cursor")
    person.presses("Left")
    person.reads("Latency plot", "Error  ·  Cursor")
    table.setFocus()
    plot = person.finds("Latency plot")
    assert plot.text() == ""
    for y in range(0, plot.height(), 20):
        if not plot.text():
            QTest.mouseMove(plot, QPoint(plot.width() // 2, y))
    assert "Cursor" in plot.text()
    person.picks("Tool statistics", "add")
    person.reads("Plotted calls", "1 unanswered")
    person.finds("Host").setCurrentText("Cursor")
    person.reads("Totals", "3 calls of 1 tool")
    person.clicks("Show messages")
    person.waits(lambda: len(person.rows("Traffic")) == 3)
    person.turns_to("Tool statistics", "Traffic tabs")
    person.clicks("Show errors")
    person.waits(lambda: len(person.rows("Traffic")) == 1)
