import json
from dataclasses import replace

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QFileDialog

from mcp_desk.suites.saved import Expectations, SavedCall
from tests.support import fixture_server

QUIRKY = fixture_server("quirky")
SECRET = "hunter2-0123456789"
ECHO = SavedCall("echoes", "echo", {"text": "hi"}, Expectations(contains=("hi",)))


def has_tests(person, *calls, server=QUIRKY):
    person.opens(server)
    person.desk.suites.merge(server.name, calls)
    person.turns_to("Tests")
    person.waits(lambda: len(person.rows("Tests")) == len(calls))


def stored(person):
    return person.desk.suites.of("quirky").calls


def chooses_file(person, control, path):
    person.clicks(control)
    dialog = next(each for each in person.window.findChildren(QFileDialog) if each.isVisible())
    assert dialog.selectedFiles()[0].endswith(".jsonc")
    dialog.fileSelected.emit(str(path))
    dialog.close()
    person.window.activateWindow()
    person.waits(person.window.isActiveWindow)


def test_a_call_becomes_a_test_that_runs_here_and_in_ci(person, cli, home, monkeypatch):
    person.starts(replace(QUIRKY, env={"API_TOKEN": SECRET}))
    person.picks("Tools", "echo")
    person.types("text", f"hello {SECRET}")
    person.presses("Ctrl+Return")
    person.finds("Save as test")
    person.presses("Ctrl+S")
    person.reads("Arguments", '"hello ${API_TOKEN}"')
    assert person.finds("Text contains").text() == "hello"
    assert QApplication.focusWidget() is person.finds("Tests")
    assert person.unnamed_controls() == []
    person.presses("Ctrl+Return")
    person.reads("Verdict", "Passed")
    person.types("Text contains", "goodbye")
    person.presses("Ctrl+Return")
    person.sees('Expected text contains "goodbye"')
    person.sees('Actual: "hello [masked]"')
    person.types("Text contains", "${API_TOKEN}")
    chooses_file(person, "Export…", path := home / "t.jsonc")
    person.reads("Tests notice", "It reads API_TOKEN from the environment")
    assert not any(SECRET in file.read_text("utf-8") for file in (path, *home.glob("mcp-desk/suites/*.json")))
    assert cli("test", path).returncode == 2
    monkeypatch.setenv("API_TOKEN", SECRET)
    assert cli("test", path).returncode == 0


def test_a_run_from_the_history_asks_for_its_masked_secret(person, cli):
    person.opens(replace(QUIRKY, env={"API_TOKEN": SECRET}))
    assert cli("call", "echo", f"text={SECRET}", "--server", "quirky").returncode == 0
    person.clicks("Start")
    person.clicks("Save as test")
    person.reads("Arguments", "${ECHO_TEXT}")
    person.clicks("Run")
    person.reads("Why it has no result", "ECHO_TEXT is not set")
    person.types("Value of ECHO_TEXT", "abc")
    person.clicks("Run")
    person.reads("Verdict", "Passed")


def test_the_server_menu_runs_the_tests_outside_the_history_and_copies_documentation(person):
    person.opens(QUIRKY)
    person.desk.suites.merge(QUIRKY.name, [ECHO])
    commands = {each.text(): each for each in person.window.findChildren(QAction)}
    commands["Run all tests"].trigger()
    person.reads("Verdict", "Passed")
    echo = person.window.server_page.connection.catalog.listing("tools").named("echo", "tool")
    assert not person.desk.history.runs(QUIRKY.name, echo).result()
    commands["Copy documentation"].trigger()
    person.waits(lambda: '"text": "hi"' in QApplication.clipboard().text())


def test_a_faulty_edit_is_explained_kept_and_not_run(person):
    has_tests(person, ECHO, replace(ECHO, name="other"))
    person.types("Values", "n = yes")
    person.types("Test name", "other")
    person.picks("Tests", "other")
    person.clicks("Run all")
    person.reads("Test name problem", "Another test has this name")
    person.reads("Values problem", "Text goes in double quotes")
    assert not person.desk.connections.known("quirky").active
    person.types("Values", "n = 9007199254740993")
    person.types("Test name", "renamed")
    person.presses("Return")
    person.waits(lambda: person.rows("Tests") == ["renamed", "other"] == [call.name for call in stored(person)])
    assert stored(person)[0].expect.values == {"n": 9007199254740993}
    person.clicks("Open in form")
    person.waits(lambda: person.rows("Tools") == ["echo"])
    person.reads("text", "hi")


def test_an_edit_is_saved_when_the_window_closes(person):
    has_tests(person, ECHO)
    person.types("Time limit", "2.5")
    person.quits()
    assert person.desk.suites.in_turn(lambda: stored(person)).result()[0].expect.seconds == 2.5


def test_the_tab_follows_a_rename(person):
    has_tests(person, ECHO)
    person.turns_to("Setup")
    person.types("Name", "renamed")
    person.clicks("Save")
    person.sees("Saved renamed")
    person.turns_to("Tests")
    person.types("Time limit", "20")
    person.presses("Ctrl+Return")
    person.reads("Tally", "1 passed")
    person.waits(lambda: [call.expect.seconds for call in person.desk.suites.of("renamed").calls] == [20])
    assert stored(person) == []


def test_the_tab_key_reaches_every_control(person):
    has_tests(person, ECHO)
    person.finds("Filter tests").setFocus()
    reached = set()
    for _ in range(16):
        person.presses("Tab")
        reached.add(QApplication.focusWidget().accessibleName())
    form = {"Test name", "Open in form", "Arguments", "Matches the output schema", "Values", "Time limit", "Variables"}
    assert reached >= {"Import tests…", "Tests", "Run all", "Export…", "Run", "Delete test", *form}


def test_delete_and_undo_by_keyboard(person):
    has_tests(person, ECHO, replace(ECHO, name="other"))
    person.finds("Tests").setFocus()
    person.presses("Delete")
    person.presses("Delete")
    person.sees("No tests yet")
    person.presses("Ctrl+Z")
    person.waits(lambda: person.rows("Tests") == ["other"] == [call.name for call in stored(person)])


def test_running_all_asks_about_destruction_outlives_a_death_and_can_be_cancelled(person):
    slow = SavedCall("slow", "slow", {"seconds": 100})
    has_tests(person, SavedCall("wipes", "wipe"), SavedCall("dies", "die"), ECHO, slow)
    person.presses("Ctrl+Shift+Return")
    person.reads("Tests notice", "wipe says that it can destroy data")
    person.clicks("Run anyway")
    person.reads("Tally", "Running 4 of 4")
    person.clicks("Cancel")
    person.reads("Tally", "2 passed, 1 had no server, 1 not run")


def test_a_file_that_was_edited_is_not_overwritten_unasked(person, home):
    has_tests(person, ECHO)
    chooses_file(person, "Export…", path := home / "t.jsonc")
    person.reads("Tests notice", "Exported 1 test")
    content = json.loads(path.read_text())
    content["tests"] = {"echoes": {"tool": "env"}, "theirs": {"tool": "env"}}
    path.write_text(json.dumps(content))
    chooses_file(person, "Export…", path)
    person.clicks("Import them")
    person.reads("Tests notice", "1 new test, 1 replaced")
    person.waits(lambda: person.finds("Arguments").text() == "{}")
    person.clicks("Undo")
    person.reads("Arguments", "hi")
    assert person.rows("Tests") == ["echoes"]
    chooses_file(person, "Export…", path)
    person.reads("Tests notice", "Nothing was written")
    assert json.loads(path.read_text()) == content
    person.clicks("Overwrite them")
    person.waits(lambda: list(json.loads(path.read_text())["tests"]) == ["echoes"])


def test_save_as_test_is_never_cut_in_a_narrow_window(person):
    person.starts(QUIRKY)
    person.picks("Tools", "refuse")
    person.clicks("Call")
    person.window.resize(2000, 780)
    person.reads("Save as test", "Save as test")
    person.window.resize(900, 780)
    person.waits(lambda: not (save := person.finds("Save as test")).text() and save.width() >= save.sizeHint().width())
    person.clicks("Save as test")
    person.waits(lambda: stored(person))


def test_a_test_whose_tool_is_gone_says_so_without_a_command_line(person):
    has_tests(person, replace(ECHO, tool="zzz"))
    person.clicks("Run all")
    person.sees("The server has no tool named “zzz”. It may have been renamed or removed.")
