from PySide6.QtWidgets import QComboBox

from mcp_desk.servers.server import Options, Server
from tests.support import fixture_server


def test_options_are_saved_and_shown_again(person):
    person.opens(fixture_server("quirky"))
    person.turns_to("Setup")
    person.finds("Restart after a crash").setFocus()
    person.presses("Space")
    person.finds("Protocol", QComboBox).setCurrentText("2025-06-18")
    person.types("Call limit", "2,5")
    person.presses("Return")
    person.reads("Settings problem", "“2,5” is not a number")
    person.types("Call limit", "0")
    person.presses("Return")
    person.reads("Settings problem", "above 0")
    person.types("Call limit", "2.5")
    person.presses("Return")
    person.reads("Notice", "Saved")
    person.quits()

    person.opens()
    assert person.desk.server("quirky").options == Options(restart_on_crash=True, call_limit=2.5, protocol="2025-06-18")
    person.turns_to("Setup")
    assert (person.finds("Call limit").text(), person.finds("Restart after a crash").isChecked()) == ("2.5", True)
    assert person.unnamed_controls() == []


def test_a_pasted_address_makes_a_remote_server(person):
    person.opens()
    person.presses("Ctrl+N")
    person.clicks("Edit by hand")
    person.pastes("Command", "https://mcp.notes.example/mcp")
    person.presses("Tab")
    person.pastes("Header name", "Authorization: Bearer ${TOKEN}")
    person.clicks("Add")
    headers = {"Authorization": "Bearer ${TOKEN}"}
    assert person.desk.server("notes") == Server(
        "notes", transport="http", url="https://mcp.notes.example/mcp", headers=headers
    )


def test_half_typed_settings_wait_while_another_server_shows(person):
    person.opens(Server("one", "a"), Server("two", "b"))
    person.turns_to("Setup")
    person.types("Arguments", '"no closing quote')
    person.picks("Servers", "two")
    assert (person.finds("Command").text(), person.finds("Arguments").text()) == ("b", "")
    person.picks("Servers", "one")
    assert person.finds("Arguments").text() == '"no closing quote'


def test_the_ticks_are_stacked_so_that_a_narrow_window_does_not_cut_the_form(person):
    person.opens(fixture_server("quirky"))
    person.turns_to("Setup")
    names = ("Start with MCP Desk", "Restart after a crash", "Restart when its source changes")
    ticks = [person.finds(name) for name in names]
    person.waits(lambda: ticks[0].y() < ticks[1].y() < ticks[2].y())
