"""When a host's file goes wrong, the window says so and puts it right."""

import json
import sys

import pytest
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QWidget

from mcp_desk.hosts.hosts import Hosts
from mcp_desk.servers.server import Server
from mcp_desk.ui.hosts.changes import Changes
from mcp_desk.ui.hosts.history_view import HistoryView
from mcp_desk.ui.hosts.raw_file import RawFile
from mcp_desk.ui.kit.layout import column
from mcp_desk.ui.kit.notices import Banner
from tests.hosts.stand_in import StandIn
from tests.stories.person import Person
from tests.support import find

NOTES = Server("notes", sys.executable, ("-m", "notes"), env={"API_TOKEN": "fake-secret-123"})
TEXT = '{\n  "theme": "dark\u00a0blue",\n  "size": 1,\n  "mcpServers": {\n    "a": {"command": "x"},\n    "b": {"command": "y"}\n  }\n}\n'  # noqa: E501


def write(desk, host_id, text):
    place = desk.hosts.files.place(host_id)
    place.path.parent.mkdir(parents=True, exist_ok=True)
    place.path.write_bytes(text.encode())
    return place


@pytest.fixture
def at(bot, dirs):
    """Someone at one pane."""

    def show(widget):
        person = Person(bot, dirs)
        person.window = QWidget()
        column(widget, on=person.window)
        bot.addWidget(person.window)
        person.window.resize(900, 500)
        person.window.show()
        return person

    return show


def retype(person, old, new):
    box = person.finds("File text")
    box.moveCursor(QTextCursor.MoveOperation.Start)
    assert box.find(old)
    box.insertPlainText(new)


def test_servers_that_vanished_while_the_window_was_closed_come_back_with_a_click(desk, person):
    place = write(desk, "claude-desktop", TEXT)
    desk.hosts.check()
    place.path.write_text('{"preferences": {}}')
    person.opens()
    person.reads("Host notice", "“a” and “b” vanished from Claude Desktop")
    person.clicks("Show diff")
    person.reads("Diff", '+"a": {')
    person.clicks("Restore")
    assert "vanished" not in person.reads("Host notice", "Restored 2 servers")
    assert list(json.loads(place.path.read_text())) == ["preferences", "mcpServers"]
    person.waits(lambda: person.rows("Servers") == ["a", "b"])


def test_a_dismissed_loss_stays_dismissed(desk, person):
    place = write(desk, "cursor", TEXT)
    desk.hosts.check()
    place.path.unlink()
    person.opens()
    notice = person.finds("Host notice")
    find(notice, "Dismiss").click()
    person.waits(lambda: not desk.hosts.check())
    assert notice.isHidden()


def test_a_byte_order_mark_is_repaired_with_a_click(desk, person):
    place = write(desk, "claude-desktop", "\ufeff" + TEXT)
    person.opens()
    person.reads("Host notice", "byte order mark")
    person.clicks("Repair")
    assert "may empty" not in person.reads("Host notice", "Repaired")
    assert place.path.read_bytes() == TEXT.encode()


def test_a_running_claude_is_asked_about_first_and_restarted(desk, at, tmp_path):
    place = write(desk, "claude-desktop", TEXT)
    with StandIn(desk.dirs, tmp_path) as app:
        app.start()
        hosts, person = Hosts(desk.dirs, desk.library, [app.host]), at(banner := Banner())
        changes = Changes(hosts, banner)
        for choice in ("Cancel", "Restart Claude"):
            changes.make(lambda: hosts.plan.register([NOTES], hosts.files.places()))
            person.reads("Notice", "Claude Desktop is running")
            assert place.path.read_bytes() == TEXT.encode() and person.finds("Write anyway")
            person.clicks(choice)
        person.reads("Notice", "was restarted")
        assert app.launch(2) == ["a", "b", "notes"]
        person.clicks("Show diff")
        diff = person.finds("Diff")
        assert '+"notes"' in diff.text() and "fake-secret" not in diff.text()
        banner.say("ok", "Something else.")
        person.waits(lambda: banner.isVisible() and not diff.isVisible())


def test_an_error_is_marked_as_it_is_typed_and_the_mended_text_is_saved_exactly(desk, at):
    place = write(desk, "cursor", before := TEXT.replace("\n", "\r\n"))
    person = at(pane := RawFile(desk))
    pane.show_place(place)
    person.reads("File status", "No errors")
    retype(person, "1,", "2")
    person.reads("File status", "line 4, column 3")
    assert person.finds("File text").error == (4, 3)
    person.clicks("Save")
    person.reads("File notice", "Not saved")
    pane.show_place(desk.hosts.files.place("zed"))
    person.waits(lambda: find(pane, "File text").text() == "")
    pane.show_place(place)
    person.reads("File text", '"size": 2\n')
    retype(person, "2", "2,")
    person.clicks("Save")
    person.reads("File notice", "Saved")
    assert place.path.read_bytes() == before.replace("1", "2").encode()
    person.clicks("Undo")
    person.reads("File text", '"size": 1')
    assert place.path.read_bytes() == before.encode()


def test_neither_an_outside_edit_nor_what_was_typed_is_lost(desk, at):
    place = write(desk, "cursor", TEXT)
    person = at(pane := RawFile(desk))
    pane.show_place(place)
    retype(person, "1", "2")
    write(desk, "cursor", theirs := TEXT.replace("1", "333"))
    person.clicks("Save")
    person.clicks("Load the new file")
    person.reads("File text", "333")
    person.clicks("Bring back my text")
    person.reads("File text", '"size": 2')
    assert place.path.read_bytes() == theirs.encode()


def test_a_double_click_on_revert_is_one_click(desk, at):
    person = at(pane := RawFile(desk))
    pane.show_place(write(desk, "cursor", TEXT))
    retype(person, "1", "2")
    revert = person.finds("Revert")
    revert.click()
    revert.click()
    person.reads("File text", '"size": 1')
    person.clicks("Bring back my text")
    person.reads("File text", '"size": 2')


def test_a_large_file_is_shown_read_only(desk, at):
    place = write(desk, "claude-code", text := json.dumps({"history": ["x" * 50] * 40_000}, indent=1))
    person = at(pane := RawFile(desk))
    pane.show_place(place)
    person.reads("File status", "too large")
    assert person.finds("File text").text() == text and not person.finds("Save").isEnabled()


def test_an_earlier_change_is_undone_from_the_history_after_a_restart(desk, at):
    earlier = Hosts(desk.dirs, desk.library)
    for host_id in ("cursor", "claude-desktop"):
        earlier.apply(earlier.plan.register([NOTES], [earlier.files.place(host_id)]))
    person = at(HistoryView(desk))
    person.picks("Changes", "in Cursor")
    assert "fake-secret" not in person.reads("Change diff", "mcp.json")
    person.clicks("Undo this change")
    person.waits(lambda: len(person.rows("Changes")) == 3)
    assert [host.id for host in desk.hosts.registered_in("notes")] == ["claude-desktop"]
    assert not person.finds("Undo this change").isEnabled() and not person.unnamed_controls()


def test_closing_the_window_over_unsaved_text_asks_first(desk, person):
    place = write(desk, "cursor", TEXT)
    person.opens()
    person.window.show_file(place)
    person.reads("File text", "theme")
    retype(person, "theme", "colour")
    person.window.show_page("Traffic")
    assert not person.window.close()
    person.reads("File notice", "are not saved")
    person.reads("File text", "colour")
    person.clicks("Keep editing")
    assert not person.window.close()
    person.clicks("Close anyway")
    assert not person.window.isVisible() and place.path.read_bytes() == TEXT.encode()
