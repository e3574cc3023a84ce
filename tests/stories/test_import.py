"""Someone adds servers from what they copied or dropped."""

import json
import zipfile
from dataclasses import replace
from threading import Event

import psutil
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QLabel, QLineEdit

from mcp_desk.doctor.programs import Programs
from mcp_desk.hosts.hosts import Hosts
from mcp_desk.servers.commandline import join
from mcp_desk.servers.concealing import revealed
from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.server import Server
from tests.fixture_servers.registry import many
from tests.support import find, fixture_server

QUIRKY = fixture_server("quirky")
BOX = "What to add"
KEY = "fake-key-1234567890"


def snippet(**servers):
    entries = {name: {"command": QUIRKY.command, "args": QUIRKY.args, "env": env} for name, env in servers.items()}
    return json.dumps({"mcpServers": entries}, indent=2)


def pastes(person, text):
    QApplication.clipboard().setText(text)
    person.presses("Ctrl+V")


def drops(person, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    how = (Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    for event in (QDragEnterEvent(QPointF(600, 400), *how), QDropEvent(QPointF(600, 400), *how)):
        QApplication.sendEvent(person.window, event)
        assert event.isAccepted()


@pytest.fixture
def host_files(desk):
    files = {place.host.name: place.path for place in desk.hosts.files.places()}
    files = {name: files[name] for name in ("Claude Desktop", "Cursor")}
    for path in files.values():
        path.parent.mkdir(parents=True)
        path.write_text('{"mcpServers": {}}')
    return files


def test_a_command_line_and_enter_start_a_server(person, dirs):
    person.opens()
    person.presses("Ctrl+N")
    pastes(person, join([QUIRKY.command, *QUIRKY.args], dirs.system))
    person.presses("Return")
    person.reads("State", "Running")
    assert person.desk.server("quirky") == QUIRKY


def test_a_snippet_that_is_pasted_in_the_filter_of_tools_is_imported(person):
    person.starts(QUIRKY)
    person.pastes("Filter tools", "echo\n")
    field = person.finds("Filter tools")
    assert field.text().strip() == "echo"
    field.clear()
    person.pastes("Filter tools", snippet(second={}))
    person.reads("What will run", "quirky.py")
    assert field.text() == ""


@pytest.mark.parametrize("keys", ["Return", "Ctrl+Return"])
def test_enter_adds_what_the_box_holds_now(person, keys):
    person.opens()
    pastes(person, "no-such-one --stdio")
    person.reads("What will run", "no-such-one")
    person.types(BOX, "no-such-other --stdio")
    person.presses(keys)
    person.waits(person.desk.library.servers)
    assert list(person.desk.library.servers()) == ["no-such-other"]


def test_three_servers_one_with_a_key_go_into_two_hosts(person, dirs, host_files):
    person.opens()
    pastes(person, snippet(files={}, search={"SEARCH_API_KEY": "YOUR_API_KEY"}, notes={}))
    assert person.rows("Servers found") == ["files", "search", "notes"]
    for name in host_files:
        assert not person.finds(name).isChecked()
        person.finds(name).click()
    person.clicks("Add and start")
    field = QApplication.focusWidget()
    assert field.echoMode() == QLineEdit.EchoMode.Password
    person.reads(f"Problem with {field.accessibleName()}", "needs a value")
    assert person.unnamed_controls() == []
    assert not person.desk.library.servers()

    pastes(person, KEY)
    assert KEY not in person.reads("What will run", "SEARCH_API_KEY=•")
    person.presses("Return")
    person.reads("Window notice", "Registered")
    person.waits(lambda: (search := person.desk.connections.known("search")) and search.version)
    assert psutil.Process(person.desk.connections.known("search").pid).environ()["SEARCH_API_KEY"] == KEY
    for path in (*host_files.values(), dirs.data / "servers.json"):
        assert KEY not in path.read_text()
    for path in host_files.values():
        assert list(json.loads(path.read_text())["mcpServers"]) == ["files", "search", "notes"]

    person.clicks("Undo")
    person.reads("Window notice", "Undid")
    assert all(path.read_text() == '{"mcpServers": {}}' for path in host_files.values())
    person.quits()
    person.opens()
    pastes(person, "another --stdio")
    assert all(person.finds(name).isChecked() for name in host_files)


def test_a_change_under_way_when_the_window_closes_is_finished(person, host_files, monkeypatch):
    begun, closed, ended = Event(), Event(), Event()

    def slowly(*args, apply=Hosts.apply, **options):
        begun.set()
        closed.wait(60)
        outcome = apply(*args, **options)
        ended.set()
        return outcome

    monkeypatch.setattr(Hosts, "apply", slowly)
    person.opens()
    pastes(person, snippet(notes={}))
    person.finds("Cursor").click()
    person.clicks("Add")
    person.waits(begun.is_set)
    person.quits()
    closed.set()
    person.opens()
    person.waits(ended.is_set)
    assert list(json.loads(host_files["Cursor"].read_text())["mcpServers"]) == ["notes"]


def test_a_paste_goes_on_to_its_first_value_and_other_variables_can_be_left_out(person):
    person.opens()
    person.presses("Ctrl+N")
    pastes(person, snippet(sms={"SMS_SENDER": "<YOUR_SENDER>", "SMS_REGION": "<YOUR_REGION>", "MODE": "live"}))
    person.waits(person.finds("SMS_SENDER").hasFocus)
    pastes(person, "shop")
    person.reads("To be added", "Needs 1 value")
    person.clicks("Leave empty variables out")
    assert "SMS_REGION" not in person.reads("What will run", "SMS_SENDER=shop")
    person.clicks("Add")
    person.waits(person.desk.library.servers)
    assert person.desk.server("sms").env == {"SMS_SENDER": "shop", "MODE": "live"}


@pytest.mark.parametrize("text", ["no-such-one --token YOUR_TOKEN", json.dumps(many(1)[0]["server"])])
def test_an_argument_or_a_variable_declared_as_required_cannot_be_left_out(person, text):
    person.opens()
    pastes(person, text)
    person.reads("To be added", "Needs 1 value")
    with pytest.raises(AssertionError):
        find(person.window, "Leave empty variables out")


def test_one_key_adds_a_server_without_its_empty_variables(person):
    person.opens()
    pastes(person, snippet(sms={"SMS_API_KEY": "YOUR_API_KEY"}))
    person.waits(person.finds("SMS_API_KEY").hasFocus)
    person.presses("Ctrl+Shift+Return")
    person.reads("State", "Running")
    assert person.desk.server("sms").env == {}


def test_a_server_edited_by_hand_goes_into_the_ticked_hosts(person, host_files):
    person.opens()
    pastes(person, snippet(notes={}))
    person.finds("Cursor").click()
    person.clicks("Edit by hand")
    assert person.finds("Command") and person.finds("Cursor").isChecked()
    person.clicks("Add")
    person.reads("Window notice", "Registered")
    assert ["notes" in path.read_text() for path in host_files.values()] == [False, True]


def test_dropped_files_wait_to_be_added_and_some_are_left_out(person, tmp_path):
    (one := tmp_path / "one.json").write_text(snippet(first={}, second={}))
    (other := tmp_path / "other.json").write_text(snippet(first={"MODE": "other"}))
    person.opens()
    drops(person, one, other)
    assert person.rows("Servers found") == ["first", "second", "first-2"]
    assert not person.desk.library.servers()
    person.finds("Servers found").setFocus()
    person.presses("Down")
    person.presses("Space")
    person.reads("To be added", "2 of 3")
    person.clicks("Add")
    person.waits(lambda: person.window.server_page)
    assert person.rows("Servers") == ["first", "first-2"]
    assert not any(connection.active for connection in person.desk.connections)


def test_a_name_that_is_taken_and_a_server_that_is_there(person):
    person.opens(QUIRKY, Server("notes", "other"))
    pastes(person, snippet(notes={}))
    person.reads("About the name", "so this one is “notes-2”")
    person.types("Name", "notes")
    person.reads("About the name", "Choose another name")
    person.presses("Return")
    assert person.desk.server("notes").command == "other"

    person.window.import_text(snippet(quirky={}))
    person.reads("About the name", "already there")
    person.clicks("Add")
    person.waits(lambda: person.window.server_page)
    assert person.rows("Servers") == ["quirky", "notes"]


def test_what_is_not_understood_says_why_and_adds_nothing(person, tmp_path):
    person.opens()
    pastes(person, "first --stdio")
    person.reads("What will run", "first")
    person.types(BOX, "uvx notes | tee x")
    person.presses("Return")
    person.reads("What was understood", "shell")
    person.presses("Ctrl+Return")
    person.window.import_file(tmp_path / "gone.json")
    person.reads("What was understood", "gone.json")
    assert not person.desk.library.servers()


def test_the_editor_starts_from_what_was_understood(person, dirs):
    person.opens()
    pastes(person, snippet(notes={"API_KEY": KEY}))
    person.finds("What will run")
    person.clicks("Edit by hand")
    assert person.finds("Command").text() == QUIRKY.command
    person.types("Folder", str(dirs.home))
    person.clicks("Add")
    person.waits(person.desk.library.servers)
    assert KEY not in (dirs.data / "servers.json").read_text()
    expected = replace(QUIRKY, name="notes", env={"API_KEY": KEY}, cwd=str(dirs.home))
    assert revealed(person.desk.server("notes"), Keychain(dirs))[0] == expected
    person.presses("Ctrl+N")
    assert person.finds(BOX).text() == ""


def test_a_bundle_asks_for_its_inputs_and_runs_by_keyboard(person, dirs, tmp_path):
    asked = {f"extra{n}": {"type": "string", "title": f"Extra {n}"} for n in range(6)}
    asked["most"] = {"type": "number", "title": "Most", "required": True, "max": 9}
    start = {
        "command": QUIRKY.command,
        "args": ["${__dirname}/s.py"],
        "env": {key: f"${{user_config.{key}}}" for key in asked},
    }
    server = {"type": "python", "entry_point": "s.py", "mcp_config": start}
    manifest = {"manifest_version": "0.3", "name": "packed", "version": "1.0.0", "server": server, "user_config": asked}
    with zipfile.ZipFile(bundle := tmp_path / "packed.mcpb", "w") as archive:
        archive.writestr("manifest.json", json.dumps(manifest))
        archive.write(QUIRKY.args[0], "s.py")
    person.opens()
    person.window.import_file(bundle)
    person.finds("Most")
    person.presses("Return")
    pastes(person, "12")
    person.reads("Problem with Most", "at most 9")
    person.presses("Backspace")
    person.reads("What will run", "most=1")
    assert not list(dirs.data.rglob("s.py"))
    person.presses("Tab")
    person.presses("Space")  # unfolds the optional ones
    pastes(person, "hello")
    person.presses("Return")
    person.reads("State", "Running")
    assert person.desk.server("packed").env == {"extra0": "hello", "most": "1"}


def test_another_way_to_run_it_and_a_missing_runtime(person, monkeypatch):
    for looking in ("find", "anywhere"):
        monkeypatch.setattr(Programs, looking, lambda *_: None)
    package = {"registryType": "pypi", "identifier": "notes-mcp", "version": "1.0.0", "transport": {"type": "stdio"}}
    remote = {"type": "streamable-http", "url": "https://notes.example/mcp"}
    entry = {"name": "com.example/notes", "version": "1.0.0", "packages": [package], "remotes": [remote]}
    person.opens()
    pastes(person, json.dumps(entry))
    ways = person.finds("Way to run it")
    ways.setCurrentIndex(ways.findText("PyPI", Qt.MatchFlag.MatchContains))
    person.reads("Missing runtime", "uv")
    ways.setCurrentIndex(1 - ways.currentIndex())
    person.reads("What will run", remote["url"])
    person.clicks("Add")
    person.waits(person.desk.library.servers)
    assert person.desk.server("notes").url == remote["url"]


def test_a_long_snippet_takes_enter_too(person):
    person.opens()
    pastes(person, snippet(first={}, second={}))
    person.presses("Return")
    person.reads("State", "Running")
    person.waits(lambda: (second := person.desk.connections.known("second")) and second.version)


def test_a_keychain_that_refuses_leaves_a_way_on(person, monkeypatch):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "tests.servers.keyrings.Locked")
    person.opens()
    pastes(person, snippet(plain={}, notes={"API_KEY": KEY}))
    person.clicks("Add")
    person.reads("Adding problem", "locked")
    assert list(person.desk.library.servers()) == []
    person.clicks("Save secrets as plain text")
    person.waits(lambda: person.window.server_page)
    assert person.rows("Servers") == ["plain", "notes"]
    assert person.desk.server("notes").env == {"API_KEY": KEY}


def test_every_shortcut_is_its_own_and_the_two_settings_are_told_apart(person):
    person.opens(QUIRKY)
    commands = person.window.menuBar().findChildren(QAction)
    used = [command.shortcut().toString() for command in commands if command.isEnabled() and command.shortcuts()]
    assert len(used) == len(set(used))
    person.presses("Ctrl+K")
    person.types("Go to", "settings")
    assert person.rows("Matches") == ["Settings"]
    person.presses("Return")
    assert person.finds("Pages").current() == "Settings"


@pytest.mark.parametrize("by_hand", [False, True])
def test_enter_adds_after_a_host_is_ticked(person, host_files, by_hand):
    person.opens()
    pastes(person, snippet(notes={}))
    person.finds("What will run")
    if by_hand:
        person.clicks("Edit by hand")
    person.finds("Cursor").setFocus()  # as a click does
    person.presses("Space")
    person.presses("Return")
    person.reads("State", "Running")
    person.reads("Window notice", "Registered “notes” in Cursor")


def test_one_line_goes_on_to_its_key_if_it_replaces_all_and_not_if_it_is_typed_or_inserted(person):
    person.opens()
    person.presses("Ctrl+N")
    person.types(BOX, "no-such-one --token YOUR_TOKEN")
    person.reads("To be added", "Needs 1 value")
    pastes(person, " --stdio")
    person.reads("What will run", "--stdio")
    assert person.finds(BOX).hasFocus()
    person.presses("Ctrl+N")
    pastes(person, snippet(weather={"WEATHER_API_KEY": "YOUR_API_KEY_HERE"}).replace("\n", ""))
    person.waits(person.finds("WEATHER_API_KEY").hasFocus)


@pytest.mark.parametrize(("key", "watched"), [(KEY, True), ("YOUR_API_KEY", True), ("${API_KEY}", False)])
def test_the_form_says_that_a_server_with_a_secret_will_be_watched(person, host_files, key, watched):
    person.opens()
    pastes(person, snippet(plain={}, notes={"API_KEY": key}))
    person.finds("Cursor").click()
    notes = (each for each in person.window.findChildren(QLabel) if "records the traffic" in each.text())
    assert any(each.isVisible() for each in notes) == watched
    if key == "YOUR_API_KEY":
        person.clicks("Add")
        pastes(person, KEY)
    person.clicks("Add")
    person.reads("Window notice", "Registered")
    assert ("--name" in host_files["Cursor"].read_text()) == watched
