"""A server works in the terminal but not in a host. Doctor says why, fixes it, and shows that it now connects."""

import json
import os
import sys

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QPushButton, QToolButton

from mcp_desk.base.dirs import Dirs
from mcp_desk.hosts.hosts import Hosts
from mcp_desk.servers.server import Server
from tests.hosts.stand_in import StandIn
from tests.stories.test_hosts_page import answers_dialog
from tests.support import ROOT, gone, posix_only

QUIRKY = str(ROOT / "tests" / "fixture_servers" / "quirky.py")
GOOD = {"command": sys.executable, "args": [QUIRKY]}
ONE_LINE = {"command": f'"{sys.executable}" "{QUIRKY}"'}


def write(desk, host_id="claude-desktop", **entries):
    path = desk.hosts.files.place(host_id).path
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"mcpServers": entries}, indent=2), encoding="utf-8")
    return path


def leaving_its_pid(file, seconds=0):
    code = "import os, sys, time; open(sys.argv[1], 'w').write(str(os.getpid())); time.sleep(float(sys.argv[2]))"
    return {"command": sys.executable, "args": ["-c", code, str(file), str(seconds)]}


def sidebar_note(person):
    index = person.finds("Pages").model().index(person.rows("Pages").index("Doctor"))
    return index.data(Qt.ItemDataRole.AccessibleDescriptionRole)


def opens_doctor(person):
    person.opens()
    person.picks("Pages", "Doctor")


def test_the_sidebar_counts_errors_unasked_and_follows_the_file(desk, person):
    write(desk, notes={"command": "no-such-program-anywhere"})
    person.opens()
    assert sidebar_note(person) == ""
    person.waits(lambda: sidebar_note(person) == "1 error")
    write(desk, notes=GOOD)
    person.waits(lambda: sidebar_note(person) == "")
    person.presses("Ctrl+Shift+D")
    person.sees("Doctor looked at 1 server in 1 file, by the rules of Claude Desktop")


def test_a_finding_is_fixed_by_keyboard_tested_and_undone(desk, person):
    path = write(desk, notes=ONE_LINE)
    before = path.read_bytes()
    opens_doctor(person)
    person.reads("Change", '+  "args": [')
    person.reads("Command", "quirky.py")
    assert path.read_bytes() == before and person.unnamed_controls() == []
    person.finds("Findings").setFocus()
    person.presses("Return")
    person.presses("Return")
    person.reads("Outcome", "“notes” connects as Claude Desktop")
    person.sees("No problems in your hosts’ files")
    outcome = person.finds("Outcome")
    person.clicks("Undo")
    person.finds("Change")
    assert path.read_bytes() == before and outcome.isHidden()


@posix_only
def test_a_program_that_only_the_terminal_finds_fails_its_test_until_it_is_fixed(desk, person, home, monkeypatch):
    (program := home / "tools" / "notes-server").parent.mkdir()
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" "{QUIRKY}"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    person.dirs = Dirs.of_this_machine()
    write(desk, notes={"command": "notes-server"})
    opens_doctor(person)
    person.turns_to("Test as a host", "Doctor tabs")
    person.clicks("Test as Claude Desktop")
    person.reads("Test state", "Fails")
    person.reads("Change", f'+  "command": "{program}"')
    assert str(program.parent) not in person.finds("PATH").text()
    person.clicks("Use the full path")
    person.reads("Test outcome", "It connects as Claude Desktop starts it")


def test_a_placeholder_asks_for_its_secret_and_never_shows_it(desk, person):
    path = write(desk, notes=GOOD | {"env": {"NOTES_API_KEY": "YOUR_API_KEY"}})
    opens_doctor(person)
    assert person.finds("Answer").echoMode() == QLineEdit.EchoMode.Password
    person.types("Answer", "fake-secret-123")
    assert "fake-secret-123" not in person.reads("Change", "NOTES_API_KEY")
    person.presses("Return")
    person.reads("Outcome", "connects")
    assert "fake-secret-123" in path.read_text()


def test_with_errors_the_page_opens_on_them(desk, person):
    write(desk, notes=ONE_LINE)
    person.opens()
    person.waits(lambda: sidebar_note(person) == "1 error")
    person.window.show_page("Hosts").setFocus()
    person.presses("Ctrl+Shift+D")
    person.waits(person.finds("Findings").hasFocus)


def shows(person, name):
    return any(each.isVisible() and each.accessibleName() == name for each in person.window.findChildren(QToolButton))


def test_a_missing_folder_is_offered_only_the_folder_dialog(desk, person, home):
    write(desk, "gemini", notes=GOOD | {"cwd": str(home / "gone")})
    opens_doctor(person)
    person.finds("Choose a folder")
    assert not shows(person, "Choose a file")


def test_a_missing_script_is_picked_in_a_dialog(desk, person, home):
    path = write(desk, notes={"command": sys.executable, "args": [str(home / "gone.py")]})
    opens_doctor(person)
    person.clicks("Choose a file")
    assert not shows(person, "Choose a folder")
    answers_dialog(person, QUIRKY)
    person.clicks("Save and test")
    person.reads("Outcome", "connects")
    assert json.loads(path.read_text())["mcpServers"]["notes"] == GOOD


def test_fix_all_is_shown_first_and_is_one_change(desk, person):
    path = write(desk, one=ONE_LINE, two=ONE_LINE)
    before = path.read_bytes()
    opens_doctor(person)
    person.clicks("Fix all…")
    person.reads("Diff", '"two"')
    assert path.read_bytes() == before
    person.clicks("Apply the fixes")
    person.reads("Outcome", "The 2 servers connect")
    person.clicks("Undo")
    person.waits(lambda: path.read_bytes() == before)


def test_a_test_from_the_servers_page_names_the_cause_with_its_surroundings(desk, person):
    write(desk, "cursor", notes={"command": sys.executable, "args": ["-c", "import no_such_module"]})
    person.opens()
    person.finds("Cursor").customContextMenuRequested.emit(QPoint())
    menu = QApplication.activePopupWidget()
    test = next(each for each in menu.actions() if each.text() == "Test as Cursor")
    QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(test).center())
    person.reads("Test state", "Fails")
    person.reads("Problem", "no_such_module")
    person.reads("Command", "import no_such_module")
    assert person.finds("PATH").text() and person.finds("Folder").text()
    assert person.unnamed_controls() == []


def test_an_unseen_command_waits_for_enter_and_cancelling_ends_it(desk, person, home):
    write(desk, first=GOOD, slow=leaving_its_pid(pid := home / "pid", 60))
    person.opens()
    person.presses("Ctrl+K")
    person.types("Go to", "test as slow")
    person.presses("Return")
    person.reads("Command", "time.sleep")
    person.reads("Test state", "Not tested")
    QTest.keyClick(person.window.focusWidget(), Qt.Key.Key_Return)
    person.waits(lambda: pid.exists() and pid.read_text())
    person.clicks("Cancel test")
    person.waits(lambda: gone(int(pid.read_text())))
    person.reads("Test state", "Not tested")


def test_test_all_lists_the_commands_then_each_outcome(desk, person, home):
    write(desk, good=GOOD, quits=leaving_its_pid(pid := home / "pid"))
    opens_doctor(person)
    person.clicks("Test all…")
    person.reads("Diff", "quits (Claude Desktop): ")
    assert not pid.exists()
    person.clicks("Test 2 servers")
    person.reads("Test outcome", "It connects as Claude Desktop starts it")
    person.picks("Servers in hosts", "quits")
    person.reads("Test state", "Fails")
    write(desk, good=GOOD, quits=GOOD)
    person.reads("Test state", "Not tested")


def test_commands_that_changed_after_they_were_listed_cannot_be_agreed_to(desk, person, home):
    write(desk, notes=GOOD)
    opens_doctor(person)
    person.clicks("Test all…")
    person.finds("Test 1 server")
    write(desk, notes=leaving_its_pid(home / "pid"))
    person.reads("Notice", "nothing was done")
    assert not [each for each in person.finds("Notice").findChildren(QPushButton) if each.isVisible()]


def test_a_broken_file_is_told_once_and_leads_to_its_text(desk, person):
    write(desk).write_text('{"mcpServers": {oops')
    person.opens()
    notice = person.finds("Host notice")
    person.picks("Pages", "Doctor")
    person.finds("Problem")
    assert notice.text() == ""
    person.clicks("Open file")
    person.waits(lambda: "oops" in person.finds("File text").toPlainText())
    person.reads("Host notice", "line 1")


@pytest.fixture
def in_terminal_only(person, home, monkeypatch):
    (program := home / ".local/bin/notes-server").parent.mkdir(parents=True)
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" "{QUIRKY}"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    person.dirs = Dirs.of_this_machine()
    return program


@posix_only
def test_the_hosts_own_log_turns_a_doubt_about_its_path_into_an_error(desk, person, in_terminal_only):
    path = write(desk, notes={"command": "notes-server", "env": {"API_KEY": "fake-secret-123"}})
    opens_doctor(person)
    person.reads("Problem", "is installed, but may not be on Claude Desktop’s PATH")
    [(folder, _)] = desk.hosts.files.host("claude-desktop").habits.logs(person.dirs)
    folder.mkdir(parents=True)
    (folder / "mcp-server-notes.log").write_text("[info] fake-secret-123\n[error] spawn notes-server ENOENT\n")
    person.clicks("Look again")
    person.reads("Problem", "is installed, but is not on Claude Desktop’s PATH")
    person.clicks("Use the full path")
    person.reads("Outcome", "“notes” connects as Claude Desktop")
    assert str(in_terminal_only) in path.read_text()
    person.clicks("Show test")
    assert "fake-secret-123" not in person.reads("Host’s log", "spawn notes-server ENOENT")


@posix_only
def test_what_register_wrote_needs_no_fix(desk, person, in_terminal_only):
    person.opens()
    hosts = person.desk.hosts
    hosts.apply(hosts.plan.register([Server("notes", "notes-server")], [hosts.files.place("claude-desktop")]))
    person.picks("Pages", "Doctor")
    person.sees("No problems in your hosts’ files")
    person.turns_to("Test as a host", "Doctor tabs")
    person.clicks("Test as Claude Desktop")
    person.reads("Test state", "Connects")


def test_a_value_that_only_the_host_has_is_no_failure(desk, person):
    (path := desk.hosts.files.place("vscode").path).parent.mkdir(parents=True)
    inputs = [{"id": "key", "type": "promptString"}]
    path.write_text(json.dumps({"inputs": inputs, "servers": {"notes": {"command": "${input:key}"}}}))
    opens_doctor(person)
    person.turns_to("Test as a host", "Doctor tabs")
    person.clicks("Test as VS Code")
    person.reads("Test state", "Cannot tell")


def test_a_fix_restarts_a_running_host_that_would_save_over_it(desk, person, tmp_path, monkeypatch):
    path = write(desk, notes=ONE_LINE | {"env": {"PORT": 1}})
    with StandIn(desk.dirs, tmp_path) as app:
        monkeypatch.setattr(Hosts.__init__, "__defaults__", ([app.host],))
        app.start()
        opens_doctor(person)
        person.clicks("Fix all…")
        person.clicks("Apply the fixes")
        person.reads("Notice", "Claude Desktop is running")
        person.clicks("Restart Claude")
        person.reads("Outcome", "“notes” connects as Claude Desktop")
        assert app.launch(2) == ["notes"]
        saved = {"mcpServers": {"notes": GOOD | {"env": {"PORT": "1"}}}, "preferences": {"quit": True}}
        assert json.loads(path.read_text()) == saved


def test_a_failed_test_takes_the_place_of_the_all_clear(desk, person):
    for host_id in ("claude-desktop", "cursor"):
        write(desk, host_id, notes={"command": sys.executable, "args": ["-c", "pass"]})
    opens_doctor(person)
    person.sees("Doctor looked at 1 server in 2 files")
    person.clicks("Test them all…")
    person.clicks("Test 1 server in 2 hosts")
    person.turns_to("Findings", "Doctor tabs")
    person.sees("2 tests failed")
    person.clicks("Show test")
    person.reads("Test state", "Fails")


def test_the_notice_of_a_broken_file_leads_to_its_fix(desk, person):
    write(desk, notes=ONE_LINE)
    path = write(desk, "cursor", notes=GOOD)
    path.write_text(path.read_text().replace('",\n', '"\n'))
    person.opens()
    assert "try again" not in person.reads("Host notice", "has an error at line")
    person.clicks("Show in Doctor")
    person.clicks("Add the missing comma")
    person.sees("Added the missing comma in Cursor")
