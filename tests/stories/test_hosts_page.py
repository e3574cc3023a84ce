import json
import sys
from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel, QMenu

from mcp_desk.hosts.cell import Cell
from mcp_desk.servers.library import Library
from mcp_desk.servers.server import Options, Server
from mcp_desk.ui.viewer.text_view import TextView
from tests.stories.test_main_job import claude_file, entries, write

NOTES, FILES, TIME = (Server(name, sys.executable, ("-m", name)) for name in ("notes", "files", "time"))
LEFT, CTRL, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.NoModifier


def holding(**servers):
    return json.dumps({"mcpServers": servers}, indent=2)


def entry(module, **more):
    return {"command": sys.executable, "args": ["-m", module], **more}


class Grid:
    def __init__(self, person):
        self.person = person

    def opens(self, *servers):
        for server in servers:  # as if added before the hosts' files came to be as they are
            Library(self.person.dirs.data).save(server)
        self.person.opens()
        self.person.picks("Pages", "Hosts")

    @property
    def table(self):
        return self.person.finds("Servers by hosts")

    def servers(self):
        model = self.table.model()
        return [model.headerData(at, Qt.Orientation.Vertical) for at in range(model.rowCount())]

    def hosts(self):
        model = self.table.model()
        return [model.headerData(at, Qt.Orientation.Horizontal) for at in range(model.columnCount())]

    def index(self, server, host):
        self.person.waits(lambda: server in self.servers() and host in self.hosts())
        return self.table.model().index(self.servers().index(server), self.hosts().index(host))

    def shows(self, server, host, word):
        self.person.waits(lambda: self.index(server, host).data() == word)

    def point(self, server, host):
        self.table.scrollTo(index := self.index(server, host))
        return self.table.visualRect(index).center()

    def clicks(self, server, host):
        QTest.mouseClick(self.table.viewport(), LEFT, pos=self.point(server, host))

    def clicks_name(self, name, held=PLAIN):
        if name in self.hosts():
            header = self.table.horizontalHeader()
            point = QPoint(header.sectionViewportPosition(self.hosts().index(name)) + 20, 10)
        else:
            header = self.table.verticalHeader()
            point = QPoint(20, header.sectionViewportPosition(self.servers().index(name)) + 10)
        QTest.mouseClick(header.viewport(), LEFT, held, point)


@pytest.fixture
def grid(person):
    return Grid(person)


@pytest.fixture
def cursor(dirs):
    return write(dirs.home / ".cursor/mcp.json", holding())


@pytest.fixture
def kiro(dirs):
    return write(dirs.home / ".kiro/settings/mcp.json", holding())


def chooses(menu, start):
    chosen = next(each for each in menu.actions() if each.text().startswith(start))
    QApplication.activePopupWidget().close()
    chosen.trigger()


def menu_of(person, name):
    menu = person.finds(name).menu()
    menu.popup(QPoint())
    return menu


def comes_back(person):
    """With no window manager, nothing hands the focus back after a dialog or a menu."""
    person.window.activateWindow()
    person.waits(lambda: QApplication.focusWidget() and QApplication.activeWindow() is person.window)


def answers_dialog(person, path):
    dialog = next(each for each in person.window.findChildren(QFileDialog) if each.isVisible())
    dialog.fileSelected.emit(str(path))
    dialog.close()
    comes_back(person)


def picks_scope(person, index):
    scope = person.finds("Scope")
    scope.setCurrentIndex(index % scope.count())
    scope.activated.emit(scope.currentIndex())


def test_a_click_registers_space_unregisters_and_undo_brings_it_back(person, grid, cursor, qtmodeltester):
    grid.opens(NOTES, FILES)
    qtmodeltester.check(grid.table.model())
    assert grid.hosts()[0] == "Cursor" and "Claude Desktop" in grid.hosts() and "Kiro" not in grid.hosts()
    grid.clicks("files", "Cursor")
    grid.shows("files", "Cursor", "Registered")
    person.reads("Notice", "Registered")
    assert list(entries(cursor)) == ["files"]
    assert grid.index("files", "Cursor").data(Qt.ItemDataRole.AccessibleTextRole) == "files in Cursor: Registered."
    person.presses("Space")
    person.reads("Notice", "Removed")
    grid.shows("files", "Cursor", "Not registered")
    person.clicks("Undo")
    grid.shows("files", "Cursor", "Registered")
    assert person.unnamed_controls() == []


def test_rows_and_columns_stay_in_place_until_the_page_is_left(person, grid, kiro):
    write(kiro, holding(first=entry("first"), second=entry("second")))
    grid.opens()
    before = grid.servers(), grid.hosts()
    grid.clicks("second", "Cursor")
    grid.shows("second", "Cursor", "Registered")
    assert (grid.servers(), grid.hosts()) == before
    person.picks("Pages", "Traffic")
    person.picks("Pages", "Hosts")
    assert grid.hosts()[:2] == ["Cursor", "Kiro"]


def test_either_side_of_a_difference_can_win(person, grid, cursor):
    write(cursor, holding(notes=entry("theirs", timeout=5)))
    before = cursor.read_bytes()
    grid.opens(NOTES)
    assert "Differs" in person.finds("Servers").model().index(0).data(Qt.ItemDataRole.ToolTipRole)
    grid.clicks("notes", "Cursor")
    person.reads("Difference", "theirs")
    person.clicks("Use Cursor’s")
    grid.shows("notes", "Cursor", "Registered")
    assert person.desk.server("notes").args == ("-m", "theirs") and cursor.read_bytes() == before
    person.clicks("Undo")
    grid.shows("notes", "Cursor", "Differs")
    assert person.desk.server("notes") == NOTES
    person.clicks("Use the library’s")
    grid.shows("notes", "Cursor", "Registered")
    assert entries(cursor)["notes"].items() >= entry("notes", timeout=5).items()


def test_an_invalid_entry_names_its_cause_and_leads_to_the_file(person, grid, cursor, kiro):
    write(kiro, holding(odd={"args": []}))
    grid.opens(NOTES)
    grid.clicks("odd", "Cursor")
    person.reads("Selection", "Mend that one first")
    grid.clicks("odd", "Kiro")
    person.reads("Selection", 'has no "command"')
    person.clicks("Open file")
    assert person.finds("Host files").current().name == "Kiro"
    assert entries(cursor) == {}


def test_a_server_is_switched_on_and_off_where_the_host_has_a_switch(person, grid, kiro):
    write(kiro, holding(notes=entry("notes", disabled=True)))
    grid.opens(NOTES)
    grid.shows("notes", "Kiro", "Off")
    grid.clicks("notes", "Kiro")
    grid.shows("notes", "Kiro", "Registered")
    person.clicks("Switch off")
    grid.shows("notes", "Kiro", "Off")
    assert entries(kiro)["notes"]["disabled"] is True


def test_several_servers_go_into_several_hosts_with_one_undo(person, grid, dirs, cursor, kiro):
    grid.opens(NOTES, FILES, TIME)
    grid.clicks_name("notes")
    for name in ("time", "Cursor", "Kiro"):
        grid.clicks_name(name, CTRL)
    person.reads("Selection", "2 servers in 2 hosts")
    person.clicks("Register all")
    person.reads("Notice", "Registered")
    assert list(entries(cursor)) == list(entries(kiro)) == ["notes", "time"] and not claude_file(dirs).exists()
    person.clicks("Undo")
    person.waits(lambda: entries(cursor) == entries(kiro) == {})


def test_the_keyboard_alone_filters_and_registers_a_row_and_a_column(person, grid, cursor, kiro):
    person.opens(NOTES, FILES, TIME)
    for keys in ("Ctrl+Shift+H", "Ctrl+L"):
        person.presses(keys)
    QTest.keyClicks(QApplication.focusWidget(), "es")
    assert grid.servers() == ["notes", "files"]
    for keys in ("Down", "Ctrl+Shift+Space", "Space"):
        person.presses(keys)
    person.reads("Notice", "Registered")
    assert list(entries(cursor)) == ["notes", "files"] and entries(kiro) == {}
    person.presses("Shift+Space")
    person.reads("Selection", "notes in")
    person.clicks("Unregister all")
    person.waits(lambda: list(entries(cursor)) == ["files"])
    person.types("Filter servers", "nothing")
    person.clicks("Clear the filter")
    assert len(grid.servers()) == 3


def test_a_right_click_offers_choices_and_changes_nothing(person, grid, cursor):
    grid.opens(NOTES)
    QTest.mouseClick(grid.table.viewport(), Qt.MouseButton.RightButton, pos=grid.point("notes", "Cursor"))
    grid.table.customContextMenuRequested.emit(grid.point("notes", "Cursor"))
    menu = QApplication.activePopupWidget()
    assert isinstance(menu, QMenu) and [each.text() for each in menu.actions()] == ["Register", "Open server"]
    chooses(menu, "Open server")
    person.reads("State", "Stopped")
    assert entries(cursor) == {}


def test_a_host_is_copied_as_it_has_its_servers(person, grid, cursor, kiro):
    write(kiro, holding(notes=entry("theirs"), asleep=entry("asleep", disabled=True), only=entry("only")))
    grid.opens(NOTES)
    [from_kiro] = menu_of(person, "Copy servers").findChildren(QMenu)
    assert from_kiro.title() == "From Kiro"
    chooses(from_kiro, "To Cursor")
    person.reads("Notice", "Left out as off or invalid in Kiro: “asleep”")
    assert {name: each["args"][1] for name, each in entries(cursor).items()} == {"notes": "theirs", "only": "only"}


def test_a_project_is_shown_followed_and_remembered(person, grid, dirs, cursor):
    project = dirs.home / "shop"
    theirs = write(project / ".cursor/mcp.json", holding(local=entry("local")))
    grid.opens(NOTES)
    picks_scope(person, -1)
    answers_dialog(person, project)
    grid.shows("local", "Cursor", "Registered")
    assert "Claude Desktop" not in grid.hosts()
    write(theirs, holding(later=entry("later")))
    grid.shows("later", "Cursor", "Registered")
    person.quits()
    grid.opens()
    assert grid.servers() == ["notes", "later"]
    picks_scope(person, 0)
    assert grid.servers() == ["notes"] and entries(cursor) == {}


def test_a_project_that_is_deleted_gives_way_to_the_users_files(person, grid, dirs):
    (project := dirs.home / "shop").mkdir()
    grid.opens(NOTES)
    picks_scope(person, -1)
    answers_dialog(person, project)
    assert "Claude Desktop" not in grid.hosts()
    project.rename(dirs.home / "moved")
    person.reads("Notice", "is gone")
    assert "Claude Desktop" in grid.hosts()


def test_a_broken_file_leads_from_the_foot_of_the_window_to_its_text(person, grid, cursor):
    write(cursor, '{"mcpServers":\n {"a": ')
    person.opens(NOTES)
    person.reads("Host notice", "line 2")
    person.clicks("Open file")
    person.reads("File path", "mcp.json")
    assert person.finds("Host files").current().note == ("File error", "error")
    person.turns_to("Grid", "Hosts tabs")
    grid.clicks("notes", "Cursor")
    person.reads("Selection", "line 2")


def test_outside_edits_show_and_only_cells_in_sight_are_worked_out(person, grid, cursor, monkeypatch):
    write(cursor, holding(**{f"server-{at}": entry("m") for at in range(200)}))
    grid.opens()
    person.clicks("Show all hosts")
    assert len(grid.hosts()) == 15
    asked, of = set(), Cell.of
    monkeypatch.setattr(Cell, "of", lambda server, config: asked.add(server.name) or of(server, config))
    write(cursor, holding(**{f"server-{at}": entry("m", args=5 if at else []) for at in range(200)}))
    grid.shows("server-1", "Cursor", "Invalid")
    person.window.grab()
    assert len(asked) < 50


def test_files_are_moved_and_hosts_added_and_removed(person, grid, dirs, cursor):
    elsewhere = write(dirs.home / "dots/mcp.json", holding(moved=entry("moved")))
    grid.opens(NOTES)
    person.turns_to("Files", "Hosts tabs")
    person.picks("Host files", "Cursor")
    person.clicks("Choose another file…")
    answers_dialog(person, elsewhere)
    person.waits(lambda: person.rows("Servers") == ["notes", "moved"])
    person.clicks("Use the default")
    person.waits(lambda: person.rows("Servers") == ["notes"])

    person.clicks("Add a host")
    person.types("Host name", "Mine")
    person.types("Host file", "mcp.json")
    person.clicks("Add host")
    person.reads("Host problem", "full path")
    assert person.unnamed_controls() == []
    person.types("Host file", '"~/dots/mcp.json"')
    person.presses("Return")
    person.reads("Notice", "Added Mine")
    person.turns_to("Grid", "Hosts tabs")
    grid.shows("moved", "Mine", "Registered")
    person.turns_to("Files", "Hosts tabs")
    person.clicks("Remove host")
    person.waits(lambda: "Mine" not in person.rows("Host files"))
    assert list(entries(elsewhere)) == ["moved"]
    person.turns_to("History", "Hosts tabs")
    assert person.unnamed_controls() == []


def test_a_file_that_is_not_read_is_named(person, grid, dirs):
    write(dirs.home / ".lmstudio/mcp.json", holding())
    write(dirs.home / ".cache/lm-studio/mcp.json", holding())
    grid.opens()
    person.sees("No servers yet")
    person.turns_to("Files", "Hosts tabs")
    person.picks("Host files", "LM Studio")
    person.reads("Other files", "lm-studio")


def test_other_hosts_are_in_a_menu_and_every_host_is_behind_ctrl_k(person, cursor, kiro):
    person.opens(replace(NOTES, name="a server with a rather long name that takes all the room there is"))
    assert person.window.minimumSizeHint().width() <= 1100
    chooses(menu_of(person, "Other hosts"), "Kiro\tNot registered")
    person.reads("Notice", "Registered")
    assert person.finds("Other hosts").accessibleDescription() == "Kiro: Registered" and len(entries(kiro)) == 1
    for said, left in (("Registered", 1), ("Removed", 0)):
        comes_back(person)
        person.presses("Ctrl+K")
        person.types("Go to", "cursor")
        person.presses("Return")
        person.waits(lambda said=said: said in (text := person.finds("Notice").text()) and "Cursor" in text)
        assert len(entries(cursor)) == left


def test_the_hosts_side_brings_its_env_file_and_keeps_the_other_options(person, grid, cursor):
    write(cursor, holding(notes=entry("notes", envFile=".env")))
    grid.opens(Server("notes", "old", options=Options(call_limit=5)))
    grid.clicks("notes", "Cursor")
    person.clicks("Use Cursor’s")
    grid.shows("notes", "Cursor", "Registered")
    assert person.desk.server("notes").options == Options(call_limit=5, env_file=".env")


def test_several_servers_are_unregistered_with_one_undo(person, grid, cursor):
    write(cursor, holding(a=entry("a"), b=entry("b")))
    before = cursor.read_bytes()
    grid.opens()
    for keys in ("Ctrl+L", "Down", "Ctrl+A"):
        person.presses(keys)
    person.clicks("Unregister all")
    person.reads("Notice", "Removed “a” and “b”")
    person.clicks("Undo")
    person.waits(lambda: cursor.read_bytes() == before)


def test_many_warnings_can_all_be_read_before_agreeing(person, grid, cursor):
    grid.opens(*(Server(f"s{number}", sys.executable, cwd=f"/folder{number}") for number in range(30)))
    for keys in ("Ctrl+L", "Down", "Ctrl+A", "Space"):
        person.presses(keys)
    person.reads("Notice", "other warnings below")
    assert all(f"/folder{number}." in person.finds("Notice").findChild(TextView).text() for number in range(30))


@pytest.mark.skipif(sys.platform == "win32", reason="its offscreen display has no real fonts")
def test_the_grids_instruction_fits_a_small_window(person):
    person.opens(NOTES)
    person.window.resize(1100, 700)
    person.window.show_hosts()
    [hint] = [each for each in person.finds("Selection").findChildren(QLabel) if each.text().startswith("Click")]
    person.window.grab()  # which lays it out
    person.waits(lambda: hint.width() >= hint.sizeHint().width())
