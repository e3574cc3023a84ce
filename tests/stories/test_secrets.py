import pytest
from PySide6.QtWidgets import QLineEdit

from mcp_desk.servers.concealing import references, revealed
from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.server import Server
from mcp_desk.servers.vault import REFERENCE, conceal
from mcp_desk.ui.process.details import details
from tests.support import fixture_server

LOCK = "Keep variable in the keychain"


@pytest.fixture
def keychain(dirs):
    return Keychain(dirs)


@pytest.fixture
def reference(person, keychain):
    """Of a saved secret, whose server's settings are showing."""
    reference = conceal("q7z", keychain)
    person.opens(Server("other", "run"), fixture_server("quirky", env={"PIN": reference}))
    person.picks("Servers", "quirky")
    person.turns_to("Setup")
    return reference


def test_a_pasted_secret_goes_to_the_keychain_by_default(person, keychain):
    person.opens()
    person.presses("Ctrl+N")
    person.clicks("Edit by hand")
    person.pastes("Command", "API_KEY=fake-123456 MODE=fast notes --token fake-654321")
    person.presses("Tab")
    assert person.finds(LOCK).isChecked()
    person.clicks("Move to the keychain")
    person.waits(lambda: REFERENCE.search(person.finds("Arguments").text()))
    assert person.unnamed_controls() == []
    person.clicks("Add")
    person.waits(person.desk.library.servers)
    assert "fake-" not in (person.dirs.data / "servers.json").read_text()
    typed = Server("notes", "notes", ("--token", "fake-654321"), {"API_KEY": "fake-123456", "MODE": "fast"})
    assert revealed(person.desk.server("notes"), keychain)[0] == typed


def test_a_saved_secret_is_shown_replaced_and_unlocked(person, keychain, reference):
    value = person.finds("Variable value")
    assert value.text() == "" and f"Kept in {keychain.where(reference)}" in value.toolTip()
    assert value.placeholderText() == "Kept in a file that only you can read"
    person.clicks("Show variable value")
    person.reads("Variable value", "q7z")
    assert value.echoMode() == QLineEdit.EchoMode.Normal
    person.clicks("Show variable value")
    assert value.text() == ""

    person.types("Variable value", "new")
    for name in ("other", "quirky"):  # what was typed waits
        person.picks("Servers", name)
        person.turns_to("Setup")
    person.clicks("Save")
    person.reads("Notice", "Saved")
    assert (person.desk.server("quirky").env, keychain.get(reference)) == ({"PIN": reference}, "new")
    assert person.finds("Variable value").text() == ""

    person.clicks(LOCK)
    person.reads("Variable value", "new")
    person.clicks("Save")
    assert person.desk.server("quirky").env == {"PIN": "new"}


def test_a_refused_save_leaves_the_old_secret(person, keychain, reference):
    person.types("Variable value", "new")
    person.types("Name", "other")
    person.clicks("Save")
    person.reads("Settings problem", "exists already")
    assert (keychain.get(reference), person.finds("Variable value").text()) == ("q7z", "new")


def test_a_running_server_shows_no_secret_and_a_removed_one_keeps_it(person, keychain, reference):
    person.clicks("Start")
    connection = person.desk.connections.known("quirky")
    person.waits(lambda: connection.version)
    shown = repr(details(connection, person.dirs))
    assert "PIN=[masked]" in shown and "q7z" not in shown
    keychain.hold([reference], -1)
    person.turns_to("Setup")
    person.clicks("Remove server")
    person.waits(lambda: "quirky" not in person.desk.servers())
    assert keychain.held() == {reference}


def test_a_locked_keychain_loses_nothing(person, monkeypatch):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "tests.servers.keyrings.Locked")
    person.opens(Server("notes", "run", env={"API_KEY": "fake-123456"}))
    person.turns_to("Setup")
    assert not person.finds(LOCK).isChecked()
    person.clicks(LOCK)
    person.clicks("Save")
    person.reads("Settings problem", "it is locked")
    assert person.finds("Variable value").text() == "fake-123456"
    assert not references(person.desk.server("notes"))


def test_moving_a_secret_needs_no_restart_and_replacing_it_does(person):
    person.starts(fixture_server("quirky", env={"PIN": "q7z"}))
    connection = person.desk.connections.known("quirky")
    person.turns_to("Setup")
    person.clicks(LOCK)
    person.clicks("Save")
    person.waits(lambda: references(connection.server))
    assert connection.server == person.desk.server("quirky") and not connection.secrets_replaced
    assert connection.redactor.text("q7z") == "[masked]"
    person.types("Variable value", "new")
    person.clicks("Save")
    person.waits(lambda: connection.secrets_replaced)
