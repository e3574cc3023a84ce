"""From a symptom to its cause in few steps, and by keyboard alone."""

import json
import sys

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractItemView, QApplication, QMenu

from mcp_desk.servers.server import Server
from mcp_desk.ui.server.page import TABS
from mcp_desk.ui.shell.page_table import PAGES
from tests.support import ROOT
from tests.traffic.recording import call, reply, start

NOTES = Server("notes", sys.executable, (str(ROOT / "tests" / "fixture_servers" / "quirky.py"),))


def a_host_calls(person):
    run = start(person.desk.traffic, "notes", "Cursor")
    run.sent(call(1, text="fine"))
    run.sent(call(2, text="wrong"))
    run.received([reply(1), reply(2, isError=True, content=[{"type": "text", "text": "Not a note"}])])


def test_a_server_that_doctor_faults_says_so_and_leads_to_the_finding(desk, person):
    path = desk.hosts.files.place("cursor").path
    path.parent.mkdir(parents=True, exist_ok=True)
    entries = {name: {"command": f"no-such-{name}"} for name in ("first", "second")}
    path.write_text(json.dumps({"mcpServers": entries}), encoding="utf-8")
    person.opens(NOTES)
    person.picks("Servers", "second")
    person.reads("Show in Doctor", "1 error")
    assert "1 error" in person.finds("Servers").currentIndex().data(Qt.ItemDataRole.AccessibleDescriptionRole)
    link = person.finds("Show in Doctor")
    person.clicks("Show in Doctor")
    assert person.finds("Findings", QAbstractItemView).current().server == "second"
    person.picks("Servers", "notes")
    assert link.isHidden()


def test_three_keys_lead_to_a_hosts_failed_call_in_its_form(person):
    person.opens(NOTES)
    a_host_calls(person)
    person.presses("Ctrl+Shift+E")
    person.waits(lambda: ["Not a note" in row for row in person.rows("Traffic")] == [True])
    person.presses("End")
    person.reads("Reply", "Not a note")
    person.presses("Return")
    person.reads("Recorded call", "Cursor")
    person.reads("text", "wrong")


def test_the_panel_grows_for_a_message_and_gives_the_room_back(person):
    person.opens(NOTES)
    a_host_calls(person)
    person.sees_traffic("Not a note")
    panel = person.window.server_page.traffic
    height = panel.height()
    person.presses("Ctrl+J")
    person.presses("End")
    person.waits(lambda: panel.height() > height)
    person.presses("Escape")
    person.waits(lambda: panel.height() == height)


def test_the_shortcuts_of_the_page_and_the_menus_are_listed(person):
    person.opens(NOTES)
    person.presses("Ctrl+/")
    assert {"Filter traffic", "Start", "Hosts", "Go to…"} <= set(person.rows("Matches"))
    assert "Remove" not in person.rows("Matches")
    QApplication.activePopupWidget().close()


def test_no_two_shortcuts_collide_on_any_page(person):
    def collisions():
        live = [
            (keys.toString(), each.shortcutContext() == Qt.ShortcutContext.WindowShortcut)
            for each in person.window.findChildren(QAction)
            for keys in each.shortcuts()
            if each.isEnabled() and (isinstance(each.parent(), QMenu) or each.parent().isVisible())
        ]
        return {keys for keys, everywhere in live if everywhere and [other for other, _ in live].count(keys) > 1}

    person.starts(NOTES)
    for tab in TABS:
        person.turns_to(tab)
        assert not collisions(), tab
    for page in PAGES.keys() - {"Discover"}:  # which would ask a registry
        person.window.show_page(page)
        assert not collisions(), page
