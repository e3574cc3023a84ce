"""Finding out what a host sent, keeping it, and handing it to someone else."""

import threading

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractItemView, QApplication, QFileDialog, QLineEdit

from mcp_desk.traffic import export
from mcp_desk.ui.traffic.cells import Column
from tests.traffic.recording import call, reply, start


@pytest.fixture
def page(person):
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    person.opens()
    for host, tool in (("Cursor", "echo"), ("Claude Desktop", "read_file")):
        run = start(person.desk.traffic, host=host)
        run.sent(call(1, tool))
        run.received([reply(1, said=f"from {tool}")])
    person.window.show_page("Traffic")
    person.sees_traffic("Claude Desktop", "read_file", "OK")


def picks(person, number):
    """By its method: with wide letters, the first column gives way."""
    table = person.finds("Traffic", QAbstractItemView)
    cell = table.visualRect(table.model().index(number, Column.METHOD))
    QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=cell.center())


def chooses(person, text):
    person.waits(QApplication.activePopupWidget)
    menu = QApplication.activePopupWidget()
    [item] = [each for each in menu.actions() if each.text() == text]
    QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(item).center())


def names_file(person, path):
    dialog = next(each for each in person.window.findChildren(QFileDialog) if each.isVisible())
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    dialog.accept()


def sees_only(person, *tools):
    person.waits(
        lambda: (
            len(rows := person.rows("Traffic")) == len(tools) and all(map(str.__contains__, rows, tools, strict=True))
        )
    )


def test_an_exchange_is_found_read_and_pinned_against_clearing(person, page):
    picks(person, 1)
    person.reads("Message", '"name": "read_file"')
    person.reads("Reply", "from read_file")
    assert not person.unnamed_controls()
    viewport = person.finds("Traffic", QAbstractItemView).viewport()
    QApplication.sendEvent(viewport, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, QPoint(9, 30), QPoint()))
    chooses(person, "Filter by host Claude Desktop")
    person.reads("Filter traffic", 'host:"Claude Desktop"')
    sees_only(person, "read_file")
    person.clicks("Pin")
    person.finds("Filter traffic").clear()
    sees_only(person, "echo", "read_file")
    person.waits(lambda: person.finds("Traffic", QAbstractItemView).chosen_entry().pinned)
    person.clicks("Clear traffic")
    sees_only(person, "read_file")


def test_a_filter_is_completed_by_keyboard(person, page):
    person.types("Filter traffic", "to")
    for expected in ("tool:", "tool:echo"):
        person.waits(
            lambda text=expected: (it := QApplication.activePopupWidget()) and it.model().index(0, 0).data() == text
        )
        for key in (Qt.Key.Key_Down, Qt.Key.Key_Return):
            QTest.keyClick(QApplication.activePopupWidget(), key)
        assert person.finds("Filter traffic").text().strip() == expected
    sees_only(person, "echo")


@pytest.mark.parametrize("kind", ["JSON Lines", "HAR"])
def test_what_matches_is_exported_and_opened_apart_from_the_log(person, page, tmp_path, kind):
    person.finds("Filter traffic").setText("host:cursor")
    person.clicks("Export traffic")
    chooses(person, f"Export as {kind}…")
    names_file(person, tmp_path / "out.json")
    person.sees("Exported 1 entry")
    (tmp_path / "bad.json").write_text("\nnot this")
    person.clicks("Open exported traffic")
    names_file(person, tmp_path / "bad.json")
    person.sees("line 2: it is not JSON")
    person.clicks("Open exported traffic")
    names_file(person, tmp_path / "out.json")
    person.sees("out.json (read-only)")
    sees_only(person, "echo")
    picks(person, 0)
    person.reads("Reply", "from echo")
    person.clicks("Close file")
    sees_only(person, "echo", "read_file")


def test_a_cancelled_export_leaves_no_file(person, page, tmp_path, monkeypatch):
    (folder := tmp_path / "out").mkdir()
    go_on, pages = threading.Event(), export.pages

    def slow_pages(*args):
        go_on.wait(30)
        yield from pages(*args)

    monkeypatch.setattr(export, "pages", slow_pages)
    person.clicks("Export traffic")
    chooses(person, "Export as HAR…")
    names_file(person, folder / "out.har")
    person.waits(lambda: list(folder.iterdir()))
    person.clicks("Cancel")
    go_on.set()
    person.waits(lambda: not list(folder.iterdir()))
