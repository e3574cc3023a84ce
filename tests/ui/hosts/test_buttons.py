import sys
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from mcp_desk.servers.server import Server
from mcp_desk.ui.hosts.buttons import HostButtons
from mcp_desk.ui.kit.layout import column
from mcp_desk.ui.kit.notices import Banner
from tests.support import find

NOTES = Server("notes", sys.executable, ("-m", "notes"))


class Page(QWidget):
    def __init__(self, desk, bot):
        super().__init__()
        self.bot, self.banner = bot, Banner()
        self.buttons = HostButtons(desk, self.banner)
        self.file = desk.hosts.files.place("cursor").path
        self.file.parent.mkdir()
        column(self.buttons, self.banner, on=self)
        self.buttons.show_server(NOTES)

    def click(self, name, until):
        self.bot.waitUntil(lambda: find(self, name).isVisible())
        self.bot.mouseClick(find(self, name), Qt.MouseButton.LeftButton)
        self.sees(until)

    def sees(self, words):
        self.bot.waitUntil(lambda: words in self.banner.text(), timeout=20_000)

    def state(self, name):
        return find(self, name).accessibleDescription()


@pytest.fixture
def page(desk, bot):
    desk.library.save(NOTES)
    page = Page(desk, bot)
    bot.addWidget(page)
    page.show()
    return page


def test_one_click_registers_shows_the_diff_and_can_be_undone(page):
    assert page.state("Cursor").startswith("Not registered")
    page.click("Cursor", until="Registered “notes” in Cursor")
    assert "mcp.json" in page.banner.text() and page.state("Cursor").startswith("Registered")
    page.click("Show diff", until="Registered")
    assert '+"notes": {' in find(page, "Diff").text()
    page.click("Undo", until="Undid")
    assert not page.file.exists() and page.state("Cursor").startswith("Not registered")


def test_a_second_click_unregisters(page):
    page.click("Claude Desktop", until="Registered")
    page.click("Claude Desktop", until="Removed “notes” from Claude Desktop")


def test_an_outside_namesake_shows_and_is_replaced_only_when_asked(desk, page):
    page.file.write_text('{"mcpServers": {"notes": {"command": "theirs"}}}')
    desk.hosts.refresh()
    page.bot.waitUntil(lambda: page.state("Cursor").startswith("Differs"))
    page.click("Cursor", until="already has a different server")
    assert '-  "command": "theirs"' in find(page, "Diff").text() and "theirs" in page.file.read_text()
    page.click("Replace", until="Registered")
    assert "theirs" not in page.file.read_text()


def test_a_folder_is_asked_about_before_writing(desk, home, page):
    page.buttons.show_server(replace(NOTES, cwd=str(home)))
    page.click("Claude Desktop", until="cannot start a server in a chosen folder")
    assert desk.hosts.found() == {}
    page.click("Register anyway", until="Registered")


def test_a_broken_file_says_where(page):
    page.file.write_text("{\n  oops")
    page.click("Cursor", until="line 2, column 3")


def test_an_edit_is_offered_only_to_hosts_that_hold_the_server(desk, page):
    edited = replace(NOTES, name="jots", args=("-m", "jots"))
    assert not page.buttons.offer_update(NOTES, edited)
    page.click("Cursor", until="Registered")
    assert not page.buttons.offer_update(NOTES, NOTES)
    assert page.buttons.offer_update(NOTES, edited)
    page.click("Rename there", until="Renamed “notes” to “jots”")
    assert desk.hosts.found() == {"jots": edited}


def test_unregistering_everywhere_is_one_step_and_adopts_nothing(desk, page):
    hosts, done = desk.hosts, []
    hosts.apply(hosts.plan.register([replace(NOTES, name="only")], hosts.files.places()))
    page.buttons.unregister_everywhere("only", lambda undo: done.extend((list(desk.servers()), undo)))
    page.sees("Removed")
    assert done[0] == ["notes"]
    hosts.apply(hosts.plan.register([NOTES], hosts.files.places()))  # a later change, which is not the one to undo
    done[1]()
    page.sees("Undid")
    assert len(hosts.registered_in("only")) == len(hosts.files.table)


def test_a_broken_file_does_not_count_as_a_host_that_has_the_server(desk, page):
    path = desk.hosts.files.place("kiro").path
    path.parent.mkdir(parents=True)
    path.write_text("{")
    page.buttons.show_server(NOTES)
    assert find(page, "Other hosts").text() == ""
