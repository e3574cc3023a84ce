import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from mcp_desk.servers.commandline import join
from mcp_desk.servers.server import Options
from mcp_desk.ui.workbench.request_pane import RequestPane
from tests.support import find, fixture_server, posix_only
from tests.ui.content.test_view import click_words

QUIRKY = fixture_server("quirky")
SECRET = "hunter2-0123456789"
both_eras = pytest.mark.parametrize("era", ["handshake", "stateless"])


def calls(person, tool, **typed):
    person.picks("Tools", tool)
    for name, text in typed.items():
        person.types(name, text)
    person.clicks("Call")


def answers(person, **reply):
    """Makes the server answer a call with this."""
    calls(person, "raw", line=json.dumps({"jsonrpc": "2.0", "id": "ID", **reply}).replace('"ID"', "ID"))


def has_runs(person, number):
    person.waits(lambda: len(person.rows("Runs")) == number)


def picks_run(person, number):
    person.finds("Runs").selectRow(number)


def about_first_row(person, view):
    return person.finds(view).model().index(0, 0).data(Qt.ItemDataRole.AccessibleDescriptionRole)


def shell_runs_clipboard():
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.check_output(["sh", "-c", QApplication.clipboard().text()], env=env, timeout=60)


def is_in_form():
    focused = QApplication.focusWidget()
    return any(
        pane.isAncestorOf(focused) and not pane.banner.isAncestorOf(focused)
        for pane in focused.window().findChildren(RequestPane)
    )


def test_history_shows_runs_again_edits_compares_and_clears(person, cli):
    person.starts(QUIRKY)
    assert cli("call", "echo", "text=from the shell", "--server", "quirky").returncode == 0
    calls(person, "echo", text="second")
    person.reads("Result", "second")
    person.clicks("History")
    has_runs(person, 2)
    assert person.unnamed_controls() == []

    person.clicks("Compare")
    changes = person.reads("Comparison", "+second").splitlines()
    assert {'-  "text": "from the shell"', '+  "text": "second"', "-from the shell"} < set(changes)
    person.clicks("Compare")
    person.reads("Result", "second")

    picks_run(person, 1)
    person.reads("Result", "from the shell")
    person.clicks("Run again")
    has_runs(person, 3)
    echo = person.finds("Tools").current()
    person.waits(lambda: len(person.desk.history.runs("quirky", echo).result()) == 3)  # a run in progress is listed too
    person.reads("Result", "from the shell")
    assert person.finds("text").text() == "second"
    person.clicks("Edit and run")
    assert person.finds("text").text() == "from the shell"
    assert is_in_form()

    person.finds("Clear history").menu().actions()[0].trigger()
    person.sees("No runs yet")
    person.sees("No result yet")


def test_a_secret_is_not_stored_and_its_mask_is_never_sent(person, dirs):
    person.starts(replace(QUIRKY, env={"API_TOKEN": SECRET}))
    calls(person, "echo", text=f"key {SECRET}")
    assert SECRET not in person.reads("Result", "key [masked]")
    person.clicks("Show it")
    person.reads("Result", SECRET)
    person.quits()
    stored = b"".join(file.read_bytes() for file in (dirs.data / "history").glob("*/*/*"))
    assert b"key [masked]" in stored
    assert SECRET.encode() not in stored

    person.opens()
    person.clicks("Start")
    person.reads("Result", "key [masked]")
    person.clicks("History")
    has_runs(person, 1)
    QApplication.clipboard().setText("untouched")
    for button in ("Run again", "Copy run as command", "Call", "Copy as command"):
        person.clicks(button)
        person.reads("Form notice", "Type “text” again")
        person.finds("Form notice").hide()
    assert len(person.rows("Runs")) == 1
    assert QApplication.clipboard().text() == "untouched"
    calls(person, "echo", text="typed anew")
    person.reads("Result", "typed anew")


@posix_only
def test_a_copied_line_sends_the_same_arguments_from_a_shell(person):
    person.starts(fixture_server("quirky", name="-my server"))
    arguments = {"value": 9223372036854775001, "a": "${HOME}", "b": "~", "c": 'it\'s `x` "y"\n$(z) é', "d": [1, None]}
    person.picks("Tools", "wire")
    person.turns_to("JSON", "Edit as")
    person.types("Arguments as JSON", json.dumps(arguments))
    person.clicks("Copy as command")
    assert QApplication.clipboard().text().startswith("mcp-desk call wire value=9223372036854775001 ")
    assert json.loads(shell_runs_clipboard())["params"]["arguments"] == arguments

    person.turns_to("Resources")
    person.picks("Resources", "by-title")
    person.types("title", "a b")
    person.types("lang", "en")
    person.clicks("Copy as command")
    assert shell_runs_clipboard() == b"note://a%20b?lang=en version 0"
    person.turns_to("Prompts")
    person.types("who", "$USER")
    person.clicks("Copy as command")
    assert b"Greet $USER" in shell_runs_clipboard()


def test_a_64_bit_integer_is_exact_in_form_wire_log_and_history(person, cli, dirs):
    digits = "9223372036854775001"
    person.starts(QUIRKY)
    calls(person, "wire", value=digits)
    assert json.loads(person.reads("Result", digits))["params"]["arguments"] == {"value": int(digits)}
    person.quits()
    assert digits in cli("logs", "--json", "--filter", "wire").stdout
    person.opens()
    person.clicks("Start")
    person.reads("Result", digits)
    person.presses("Ctrl+Shift+Y")
    person.clicks("Edit and run")
    assert person.finds("value").text() == digits
    person.clicks("Copy run as command")
    line = join(["mcp-desk", "call", "wire", f"value={digits}", "--server", "quirky"], dirs.system)
    assert QApplication.clipboard().text() == line


@both_eras
def test_calls_run_side_by_side_with_progress_and_each_can_be_cancelled(person, era):
    person.starts(fixture_server("quirky", era))
    person.picks("Tools", "slow")
    person.turns_to("JSON", "Edit as")
    for seconds in (60, 70):
        person.types("Arguments as JSON", json.dumps({"seconds": seconds, "progress": True}))
        person.clicks("Call")
    person.sees(" of 700")
    person.waits(lambda: person.finds("Progress").value() > 0)
    person.clicks("History")
    has_runs(person, 2)
    picks_run(person, 1)
    person.sees(" of 600")
    person.presses("Ctrl+Shift+X")
    person.reads("Outcome", "Cancelled")
    person.sees_traffic("notifications/cancelled")
    picks_run(person, 0)
    person.reads("Outcome", "Running")
    person.clicks("Cancel")
    person.reads("Failure", "may already have acted")


@both_eras
def test_a_task_gives_its_result_and_can_be_cancelled(person, era):
    person.starts(fixture_server("quirky", era))
    person.picks("Tools", "task")
    person.turns_to("JSON", "Edit as")
    person.types("Arguments as JSON", '{"ask": false}')
    person.clicks("Call")
    person.reads("Result", "finished for None")
    person.sees_traffic("tasks/get")
    person.types("Arguments as JSON", '{"ask": true}')  # it then waits
    person.clicks("Call")
    person.sees("Task ")
    person.presses("Ctrl+Shift+X")
    person.reads("Outcome", "Cancelled")
    person.sees_traffic("tasks/cancel")


@both_eras
def test_lists_and_subscribed_resources_follow_the_server(person, era):
    person.starts(fixture_server("quirky", era))
    calls(person, "grow")
    person.waits(lambda: "grown" in person.rows("Tools"))
    catalog = person.desk.connections.known("quirky").catalog
    before = catalog.listing("tools")
    person.clicks("Refresh tools")
    person.waits(lambda: catalog.listing("tools") is not before)

    person.turns_to("Resources")
    person.clicks("Subscribe")
    person.reads("Result", "note://first version 0")
    person.picks("Resources", "by-title")
    assert not person.finds("Subscribe").isEnabled()
    person.types("title", "first")
    person.clicks("Read")
    person.waits(person.finds("Subscribe").isChecked)
    person.turns_to("Tools")
    calls(person, "touch")
    person.turns_to("Resources")
    person.reads("Result", "note://first version 1")
    person.picks("Resources", "first")
    person.reads("Result", "note://first version 1")
    person.clicks("Subscribe")
    person.waits(lambda: not catalog.followed)
    assert not person.finds("Subscribe").isChecked()


def test_a_link_is_read_and_there_is_a_way_back(person, bot):
    person.starts(QUIRKY)
    answers(person, result={"content": [{"type": "resource_link", "uri": "note://linked", "name": "A note"}]})
    person.finds("Result preview")
    click_words(bot, person.window, "Read")
    person.reads("Result", "note://linked version 0")
    person.reads("Linked resource", "note://linked")
    person.clicks("Back")
    person.waits(lambda: "A note" in find(person.window, "Result preview").toPlainText())


def test_a_prompts_argument_is_completed(person):
    person.starts(QUIRKY)
    person.turns_to("Prompts")
    person.types("who", "Al")
    person.waits(lambda: person.rows("Suggestions") == ["Alan"])
    person.presses("Down")
    person.presses("Return")
    person.presses("Ctrl+Return")
    person.reads("Result", "Greet Alan")
    person.clicks("Copy as command")
    assert QApplication.clipboard().text() == "mcp-desk prompt greet who=Alan --server quirky"


def test_drafts_results_and_history_survive_switching_a_restart_and_a_rename(person):
    person.starts(QUIRKY)
    person.desk.save(fixture_server("quirky", "stateless", name="other"))
    calls(person, "wire", value="1")
    calls(person, "echo", text="sent")
    person.reads("Result", "sent")
    calls(person, "wire", value="2")
    person.reads("Result", '"value":2')
    person.types("value", "3")
    person.picks("Servers", "other")
    person.picks("Servers", "quirky")
    pid = person.desk.connections.known("quirky").pid
    person.presses("Ctrl+R")
    person.waits(lambda: person.desk.connections.known("quirky").pid not in (pid, None))
    person.turns_to("Setup")
    person.types("Name", "renamed")
    person.clicks("Save")
    person.turns_to("Tools")
    assert person.finds("value").text() == "3"
    person.reads("Result", '"value":2')
    person.clicks("History")
    has_runs(person, 2)
    person.picks("Tools", "echo")
    assert person.finds("text").text() == "sent"
    person.reads("Result", "sent")


def test_each_failure_looks_different_and_is_said_once(person):
    person.starts(QUIRKY)
    calls(person, "fail")
    person.reads("Outcome", "Tool error")
    person.reads("Result", "It did not work")
    calls(person, "refuse")
    person.reads("Outcome", "Protocol error")
    person.reads("Failure", "error -32601: Refused")

    asked = [{"message": "Sign in", "url": "https://a.test/go", "elicitationId": "1"}]
    answers(person, error={"code": -32042, "message": "Visit", "data": {"elicitations": asked}})
    person.clicks("Decline")
    person.reads("Failure", "https://a.test/go")

    person.desk.save(replace(server := person.desk.server("quirky"), options=Options(call_limit=0.5)), server)
    person.waits(lambda: person.desk.connections.known("quirky").server.options.call_limit == 0.5)
    calls(person, "slow", seconds="60")
    person.reads("Outcome", "Timed out")
    person.desk.save(server, server)
    person.waits(lambda: person.desk.connections.known("quirky").server == server)
    person.reads("Failure", "may still have acted")

    calls(person, "die")
    person.reads("Outcome", "Server lost")
    person.reads("Server problem", "out of cheese")
    assert "cheese" not in person.reads("Failure", "No answer came")


def test_the_focus_returns_to_the_form_after_a_banners_choice(person):
    person.starts(QUIRKY)
    calls(person, "echo", text="a", times="7")
    person.finds("Call anyway").setFocus()
    person.presses("Space")
    person.reads("Result", "aaaaaaa")
    assert is_in_form()

    calls(person, "wipe")
    person.reads("Form notice", "destroy data")
    person.presses("Escape")
    assert is_in_form()
    person.sees("No result yet")
    person.clicks("Call")
    person.presses("Space")
    person.reads("Result", "wipe")
    assert is_in_form()
    person.clicks("Call")
    person.clicks("History")
    has_runs(person, 2)


def test_runs_are_told_apart_by_their_nested_values(person, cli):
    person.starts(QUIRKY)
    cli("call", "echo", "text=a", ':={"pet":{"name":"Tom","tricks":[]}}', "--anyway", "--server", "quirky")
    calls(person, "echo", text="b")
    person.clicks("History")
    has_runs(person, 2)
    runs = person.finds("Runs").model()
    assert 'pet.name: "Tom", pet.tricks: []' in runs.index(1, 0).data(Qt.ItemDataRole.AccessibleDescriptionRole)


def test_a_secret_in_what_a_server_lists_is_not_stored_and_its_mask_is_not_sent(person, dirs):
    code = """import os
from mcp.server.mcpserver import MCPServer
server, token = MCPServer("s"), os.environ["API_TOKEN"]
@server.tool()
def login(key: str = token): return key
@server.resource(f"db://me:{token}@here/rows")
def rows(): return "x"
server.run()"""
    person.starts(replace(QUIRKY, args=("-c", code), env={"API_TOKEN": SECRET}))
    person.turns_to("Resources")
    person.picks("Resources", "rows")
    person.turns_to("Tools")
    person.waits(lambda: list(dirs.data.glob("remembered/*-tools.json")))
    person.quits()
    assert SECRET not in (dirs.data / "window.json").read_text()

    person.opens()
    person.clicks("Fill example")
    person.clicks("Call")
    person.reads("Form notice", "Type “key” again")


@pytest.mark.parametrize(
    ("server", "note"),
    [(fixture_server("ailing", "no-list"), "List failed"), (fixture_server("quirky", "failing-page"), "+ tools")],
)
def test_the_sidebar_claims_no_count_for_a_list_that_failed(person, server, note):
    person.opens(server)
    person.clicks("Start")
    person.waits(lambda: note in about_first_row(person, "Servers"))


def test_the_key_for_the_result_reaches_a_comparison_and_a_failure(person):
    def reaches(name):
        person.finds("Filter tools").setFocus()
        person.presses("Ctrl+Shift+O")
        person.waits(person.finds(name).hasFocus)

    person.starts(QUIRKY)
    for text in ("first", "second"):
        calls(person, "echo", text=text)
        person.reads("Result", text)
    person.clicks("History")
    has_runs(person, 2)
    person.clicks("Compare")
    reaches("Comparison")

    answers(person, error={"code": 1, "message": "No", "data": {"why": "Because"}})
    person.reads("Failure", "Because")
    reaches("Failure details")
    calls(person, "die")
    person.reads("Failure", "No answer came")
    reaches("Failure")
    assert "No answer came" in person.finds("Failure").accessibleDescription()
