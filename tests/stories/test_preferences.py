"""The Settings page, and what follows an unexpected error."""

import logging
import sys
import threading

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from mcp_desk.base.preferences import Values
from mcp_desk.base.tasks import spawn
from mcp_desk.servers.server import Server
from mcp_desk.ui.shell.faults import report_faults
from tests.traffic.recording import age, start, stored


def opens_settings(person, *servers):
    person.opens(*servers)
    person.window.show_page("Settings")
    person.finds("Theme").setFocus()


def tabs_to(person, name):
    for _ in range(20):
        if QApplication.focusWidget().accessibleName() == name:
            return
        person.presses("Tab")
    raise AssertionError(f"Tab does not reach {name}")


def test_every_setting_by_keyboard(person):
    opens_settings(person)
    preferences = person.desk.preferences
    person.presses("End")
    tabs_to(person, "Keep traffic for")
    person.presses("Down")
    person.waits(lambda: preferences.now().traffic_days == 30)
    tabs_to(person, "Registry address")
    QTest.keyClicks(QApplication.focusWidget(), "registry.example")
    person.presses("Return")
    person.reads("Registry problem", "not a web address")
    person.types("Registry address", "https://registry.example/")
    person.presses("Return")
    assert preferences.now() == Values("dark", 30, 2**30, "https://registry.example")
    assert not person.unnamed_controls()
    tabs_to(person, "Change…")
    person.presses("Return")
    person.finds("Choose another file…")


def test_a_lower_limit_asks_before_it_deletes(person):
    opens_settings(person)
    store = person.desk.traffic
    start(store).stderr([b"old"])
    age(store, days=5)
    for choice, days in (("Cancel", 14), ("Delete them", 1)):
        tabs_to(person, "Keep traffic for")
        person.presses("Home")
        person.reads("Retention notice", "1 traffic entry")
        assert stored(store)[0].head == b"old"
        tabs_to(person, choice)
        person.presses("Return")
        assert person.desk.preferences.now().traffic_days == days
        assert person.finds("Keep traffic for").value() == days
    assert stored(store)[0].head.startswith(b"Dropped 1 older entry")


def test_a_damaged_file_is_shown_until_it_is_mended(person):
    opens_settings(person)
    person.dirs.data.mkdir(exist_ok=True)
    person.desk.preferences.path.write_text("{")
    person.reads("Settings file", "no old traffic is deleted")
    assert not person.finds("Theme").isEnabled()
    person.desk.preferences.path.write_text('{"version": 1, "traffic_days": 45}')
    person.waits(lambda: person.finds("Keep traffic for").currentText() == "45 days")


def test_detaching_asks_first_and_can_be_undone(person):
    opens_settings(person, server := Server("notes", sys.executable))
    hosts = person.desk.hosts
    place = hosts.files.place("cursor")
    hosts.apply(hosts.plan.register([server], [place]))
    hosts.apply(hosts.plan.watching.watch([], [place]))
    person.clicks("Detach from hosts…")
    person.reads("Settings notice", "1 entry in Cursor")
    assert hosts.files.read(place).entry("notes").watched
    person.clicks("Detach")
    person.reads("Settings notice", "Uninstalling leaves")
    assert not hosts.files.read(place).entry("notes").watched
    person.clicks("Undo")
    person.waits(lambda: hosts.files.read(place).entry("notes").watched)


def test_a_fault_in_a_thread_or_a_task_offers_diagnostics(person, monkeypatch, caplog):
    for owner, hook in ((sys, "excepthook"), (sys, "unraisablehook"), (threading, "excepthook")):
        monkeypatch.setattr(owner, hook, getattr(owner, hook))
    monkeypatch.setattr(logging.getLogger(), "handlers", list(logging.getLogger().handlers))
    person.opens()
    report_faults(person.desk, person.window.banner)

    async def fail():
        int("planted")

    threading.Thread(target=lambda: {}["planted"]).start()
    person.reads("Window notice", "(KeyError)")
    spawn(fail(), "Failing")
    person.reads("Window notice", "(ValueError)")
    person.clicks("Copy diagnostics")
    person.reads("Window notice", "Copied")
    copied = QApplication.clipboard().text()
    assert "KeyError" in copied and "ValueError" in copied and "planted" not in copied
    caplog.clear()
