import json
import sys

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from mcp_desk.toolbox.command import toolbox_server
from tests.stories.test_main_job import entries, write
from tests.stories.test_toolboxes import shows
from tests.stories.test_toolboxes import tool as tool_file
from tests.support import fixture_server

TEXT = {"type": "string", "description": "The words to use."}


def tool(name, description="Look through the notes.", **fields):
    schema = {"type": "object", "properties": fields, "required": list(fields)}
    return {"name": name, "description": description, "inputSchema": schema}


SEARCH, SEND = tool("search", query=TEXT), tool("send", "Send a note to someone. " * 20, to=TEXT)
BROKEN = {"name": "broken", "description": "It has no schema at all."}


def rewrite(file, text):
    with file.open("r+") as stream:  # in one write, so that the server never reads half of it
        stream.write(text.ljust(file.stat().st_size))


@pytest.fixture
def lists(home):
    """Sets the tools of a server, which it returns."""
    file = write(home / "tools.json", "")

    def lists(*tools):
        rewrite(file, json.dumps(tools))
        return fixture_server("changing", str(file), name="notes")

    return lists


def title(person):
    return person.finds("Server tabs").tabText(3)


def views(person, name):
    person.turns_to("Check")
    person.turns_to(name, "Check views")


def test_the_title_counts_errors_and_a_finding_leads_to_the_form(person, lists):
    person.starts(lists(SEARCH, BROKEN))
    person.waits(lambda: title(person) == "Check  1")
    person.presses("Ctrl+4")
    person.reads("Check status", "2 tools  ·  1 error")
    assert person.unnamed_controls() == []
    person.picks("Tools concerned", "broken")
    assert person.finds("Tools").currentIndex().data() == "broken"
    person.reads("Check error", "this tool")
    person.picks("Tools", "search")
    assert not [each for each in person.window.findChildren(QLabel) if each.isVisible() and "this tool" in each.text()]
    person.picks("Tools", "broken")
    person.clicks("Details")
    person.reads("Check status", "1 error")

    lists(SEARCH)
    person.waits(lambda: title(person) == "Check · changed")
    person.turns_to("Check")
    person.sees("Nothing to mend")


def test_a_stopped_server_is_checked_from_its_remembered_list(person, lists, dirs):
    person.opens(lists(SEARCH, BROKEN))
    person.turns_to("Check")
    person.sees("No tools of notes are known yet")
    person.clicks("Start and check")
    person.reads("Check status", "1 error")
    assert not shows(person, "List notice")
    person.waits(lambda: list(dirs.data.glob("remembered/*-tools.json")))
    person.quits()

    person.opens()
    person.waits(lambda: title(person) == "Check  1")
    person.turns_to("Check")
    person.reads("List notice", "not running, so this is about the tools that it listed last time")
    person.clicks("Copy documentation")
    person.reads("Notice", "listed last time")
    assert "### `search`" in QApplication.clipboard().text()
    assert not any(connection.active for connection in person.desk.connections)


def test_nothing_of_one_server_shows_on_another(person, lists):
    person.opens(lists(BROKEN), fixture_server("quirky"))
    person.clicks("Start")
    person.turns_to("Check")
    person.reads("Check status", "1 error")
    person.picks("Servers", "quirky")
    person.sees("No tools of quirky are known yet")
    assert (title(person), person.finds("Check status").text()) == ("Check", "")
    person.window.server_page.copy_documentation()
    person.reads("Notice", "No tools of quirky are known. Start it first.")
    person.picks("Servers", "notes")
    person.reads("Check status", "1 error")


def test_a_list_that_fails_is_not_taken_for_removed_tools(person, lists, home):
    person.starts(lists(SEARCH))
    views(person, "Changes")
    person.sees("Nothing has changed")
    rewrite(home / "tools.json", "null")
    person.sees("The tools could not be compared")
    assert title(person) == "Check  1"
    views(person, "Findings")
    person.sees("The list of tools is incomplete.")


def test_a_changed_description_is_noticed_reviewed_and_accepted(person, lists):
    person.starts(lists(SEARCH, SEND, tool("old")))
    person.waits(lambda: person.desk.definitions.knows(person.desk.server("notes")))
    lists(tool("search", "Look through the <b>notes</b>.", query=TEXT), tool("send", to=TEXT, copy=TEXT), tool("new"))
    person.reads("Changed descriptions", "The descriptions of 2 tools have changed")
    person.clicks("Dismiss")
    person.turns_to("Prompts")
    person.turns_to("Tools")
    assert not shows(person, "Changed descriptions")

    lists(tool("search", "Look\u200b through.", query=TEXT), tool("send", to=TEXT, copy=TEXT), tool("new"))
    person.clicks("Review changes")
    assert person.rows("Changes") == ["send", "old", "search", "new"]
    person.reads("Tally of changes", "1 tool added, 1 tool removed and 2 tools changed, with 2 breaking changes")
    person.presses("Down")
    person.presses("Down")
    person.reads("Difference", "Look⟨U+200B ZERO WIDTH SPACE⟩ through.")
    assert person.unnamed_controls() == []
    person.clicks("Accept changes")
    person.sees("Nothing has changed")
    person.turns_to("Tools")
    assert "changed" not in title(person)
    assert not shows(person, "Changed descriptions")


def test_damaged_definitions_spoil_only_the_changes(person, lists, dirs):
    person.starts(lists(SEARCH, BROKEN))
    person.waits(lambda: title(person) == "Check  1")
    [file] = dirs.data.glob("definitions/*.json")
    file.write_text("{")
    views(person, "Changes")
    person.sees("The tools could not be compared")
    assert (title(person), file.read_text()) == ("Check  1", "{")


def test_an_author_is_not_nagged_about_their_own_edits(person, home, dirs):
    file = write(home / "box" / "hello.py", tool_file("hello"))
    person.starts(toolbox_server("box", [file.parent], dirs))
    views(person, "Changes")
    person.sees("Nothing has changed")
    write(file, tool_file("hello").replace("Hi.", "Greet the user warmly."))
    person.reads("Difference", "Greet the user warmly.")
    person.turns_to("Tools")
    assert title(person) == "Check"
    assert not shows(person, "Changed descriptions")
    write(home / "box" / "bad.py", "def (")
    person.finds("Load problems")
    person.waits(lambda: title(person) == "Check  1")
    if sys.platform != "win32":  # where the offscreen platform does not use the system's fonts
        assert person.window.minimumSizeHint().width() <= 1100


def test_a_costly_tool_is_hidden_and_the_way_to_the_launcher_is_offered(person, lists, home):
    server = lists(SEARCH, SEND)
    held = {"notes": {"command": server.command, "args": server.args}, "other": {"command": "x"}}
    cursor = write(home / ".cursor/mcp.json", json.dumps({"mcpServers": held}))
    person.starts(server)
    views(person, "Cost")
    assert person.rows("Cost of tools") == ["send", "search"]
    assert person.rows("Cost in hosts") == ["Cursor", "notes", "other"]
    assert person.unnamed_controls() == []

    def amounts(view):
        model = person.finds(view).model()
        return [model.index(at, 0).data(Qt.ItemDataRole.AccessibleDescriptionRole) for at in range(model.rowCount())]

    send, search = map(int, amounts("Cost of tools"))
    person.reads("Total cost", f"About {send + search} tokens for 2 tools")
    assert person.finds("Saving").wordWrap()
    person.reads("Effect of hiding", f"Saves about {send} tokens")
    person.finds("Cost of tools").setFocus()
    person.presses("Space")
    person.reads("Saving", f"Hiding 1 tool saves {send}, and leaves {search}.")
    assert person.desk.library.servers()["notes"].options.hidden_tools == ("send",)
    person.reads("Reach of hiding", "no effect yet in Cursor")
    assert amounts("Cost in hosts") == [f"{send + search}+", f"{send + search}", "Not listed yet"]

    person.clicks("Watch there")
    person.waits(lambda: shows(person, "Reach of hiding") and amounts("Cost in hosts")[1] == f"{search}")
    person.reads("Reach of hiding", "cannot be listed or called in Cursor")
    assert entries(cursor)["notes"]["args"] != list(server.args)

    QTest.mouseClick(person.finds("Cost of tools").viewport(), Qt.MouseButton.LeftButton, pos=QPoint(20, 10))
    assert person.desk.library.servers()["notes"].options.hidden_tools == ()
    person.types("Filter the costs", "nothing")
    person.sees("No tool matches")
    assert not person.finds("Hide from hosts").isEnabled()
    person.types("Filter the costs", "sea")
    person.presses("Return")
    person.presses("Return")
    assert QApplication.focusWidget() is person.finds("query")
