import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLabel, QTableView

from mcp_desk.traffic.retention import Retention
from mcp_desk.traffic.store import TrafficStore
from mcp_desk.ui.kit.notices import EmptyState
from mcp_desk.ui.traffic import body
from mcp_desk.ui.traffic.cells import Column
from mcp_desk.ui.traffic.panel import TrafficPanel
from tests.support import find
from tests.traffic.recording import call, message, note, reply, start


@pytest.fixture
def panel(bot, desk):
    panel = TrafficPanel(desk.traffic)
    bot.addWidget(panel)
    panel.resize(880, 230)
    panel.show()
    return panel


@pytest.fixture
def table(panel):
    return panel.findChild(QTableView)


@pytest.fixture
def sees(bot, table):
    def wait(column, *texts):
        def check():
            model = table.model()
            assert tuple(model.index(number, column).data() for number in range(model.rowCount())) == texts

        bot.waitUntil(check)

    return wait


def says(bot, panel, words):
    bot.waitUntil(lambda: any(each.isVisible() and words in each.text() for each in panel.findChildren(EmptyState)))


def test_an_exchange_appears_and_its_reply_can_be_read_and_copied(bot, desk, panel, table, sees, qtmodeltester):
    panel.show_server("files")
    says(bot, panel, "No traffic yet")
    run = start(desk.traffic)
    run.stderr([b"\x1b[32mready\x1b[0m"])
    run.sent(call(1, text="<b>hi</b>"))
    sees(Column.DETAILS, "ready", 'echo  {"text":"<b>hi</b>"}')
    qtmodeltester.check(table.model())
    assert find(panel, "Traffic") is table
    bot.mouseClick(
        table.viewport(), Qt.MouseButton.LeftButton, pos=table.visualRect(table.model().index(1, 4)).center()
    )
    view = find(panel, "Message")
    bot.waitUntil(lambda: '"name": "echo"' in view.text())
    find(panel, "Request or reply").setCurrentIndex(1)
    says(bot, panel, "No reply yet")
    run.received([reply(1, n=2**70)])
    sees(Column.STATUS, "", "OK")
    bot.waitUntil(lambda: view.text() == json.dumps(json.loads(reply(1, n=2**70)), indent=2))
    find(panel, "Show message as").setCurrentIndex(2)
    bot.waitUntil(lambda: view.text() == reply(1, n=2**70).decode())
    find(panel, "Copy message").click()
    assert QApplication.clipboard().text() == reply(1, n=2**70).decode()
    find(panel, "Close message").click()
    assert not view.isVisible()


def test_a_filter_follows_requests_as_they_end(bot, desk, panel, sees):
    run, field = start(desk.traffic), find(panel, "Filter traffic")
    run.sent(call(1, "first"))
    run.sent(call(2, "second"))
    field.setText("status:waiting")
    sees(Column.DETAILS, "first", "second")
    run.received([reply(2, isError=True)])
    sees(Column.DETAILS, "first")
    field.setText("status:error")
    sees(Column.DETAILS, "second")
    run.received([reply(1, isError=True)])
    sees(Column.DETAILS, "first", "second")
    field.setText("absent")
    says(bot, panel, "Nothing matches")
    bot.keyClicks(field, " status:odd\r")
    assert "column 8" in find(panel, "Filter problem").text()


def test_servers_kinds_and_clearing_with_undo(bot, desk, panel, table, sees):
    start(desk.traffic, "files").stderr([b"mine"])
    start(desk.traffic, "Files").received([note("theirs")])
    sees(Column.SERVER, "files", "Files")
    assert not table.isColumnHidden(Column.SERVER)
    find(panel, "Kind of traffic").setCurrentIndex(1)
    sees(Column.DETAILS, "info: theirs")
    find(panel, "Kind of traffic").setCurrentIndex(0)
    panel.show_server("files")
    sees(Column.DETAILS, "mine")
    assert table.isColumnHidden(Column.SERVER)
    find(panel, "Clear traffic").click()
    panel.show_server(None)
    sees(Column.SERVER, "Files")
    find(panel, "Undo").click()
    sees(Column.SERVER, "files", "Files")


def test_the_tail_is_followed_only_from_the_bottom_while_another_writer_drops_old_rows(bot, desk, panel, table):
    other = TrafficStore(desk.dirs.data, Retention(octets=2_000_000))
    run, bar, model = start(other), table.verticalScrollBar(), table.model()
    run.stderr([b"%d" % number for number in range(5000)])
    bot.waitUntil(lambda: model.rowCount() == 5000)
    assert bar.value() == bar.maximum() > 0
    table.selectRow(4900)
    bar.setValue(4900)
    run.stderr([b"x" * 1_650_000])
    other.close()
    bot.waitUntil(lambda: model.index(0, Column.STATUS).data() == "Missing")
    assert model.rowCount() < 5000 and bar.value() == table.chosen_number()
    bot.waitUntil(lambda: model.index(bar.value(), Column.DETAILS).data() == "4900")
    bot.keyClick(table, Qt.Key.Key_End)
    assert bar.value() == bar.maximum()
    panel.show_server("files")
    bot.waitUntil(lambda: model.index(0, Column.STATUS).data() == "Missing")


def test_a_damaged_store_is_explained_until_it_is_moved_away(bot, desk, panel, sees):
    desk.dirs.data.mkdir(exist_ok=True)
    spoilt = desk.dirs.data / "spoilt"
    spoilt.write_bytes(b"not a database" * 100)
    spoilt.rename(desk.traffic.path)
    says(bot, panel, "is damaged")
    desk.traffic.path.unlink()
    start(desk.traffic).event("Started")
    sees(Column.DETAILS, "Started")


def test_a_very_long_body_says_that_it_is_cut_and_cannot_be_copied_in_part(bot, desk, panel, table, sees, monkeypatch):
    monkeypatch.setattr(body, "SHOWN", 5000)
    start(desk.traffic).stderr([b"x" * 9000])
    sees(Column.METHOD, "stderr")
    table.selectRow(0)
    bot.waitUntil(lambda: find(panel, "Message").text() == "x" * 5000)
    assert any(each.text().startswith("First 5.0 kB of 9.0 kB") for each in panel.findChildren(QLabel))
    assert not find(panel, "Copy message").isEnabled()


def test_a_pin_stays_in_the_table_while_older_and_newer_rows_are_dropped(bot, desk, table, sees):
    other = TrafficStore(desk.dirs.data, Retention(octets=500_000))
    (run := start(other)).stderr([b"older", b"kept", b"newer"])
    sees(Column.DETAILS, "older", "kept", "newer")
    table.selectRow(1)
    table.activateWindow()
    table.setFocus()
    bot.waitUntil(table.hasFocus)
    bot.keyClick(table, Qt.Key.Key_P)
    bot.waitUntil(lambda: find(table.window(), "Unpin") is not None)
    run.stderr([b"x" * 600_000, b"last"])
    other.close()
    sees(Column.METHOD, "stderr", "gap", "stderr")
    assert table.chosen_entry().head == b"kept"


def test_the_host_column_comes_with_another_host(desk, panel, table, sees):
    panel.show_server("files")
    start(desk.traffic).event("Started")
    sees(Column.HOST, "MCP Desk")
    assert table.isColumnHidden(Column.HOST)
    start(desk.traffic, host="Cursor").event("Started")
    sees(Column.HOST, "MCP Desk", "Cursor")
    assert not table.isColumnHidden(Column.HOST)


def test_following_and_pausing(bot, desk, panel, table):
    run, bar, model, follow = (
        start(desk.traffic),
        table.verticalScrollBar(),
        table.model(),
        find(panel, "Follow new traffic"),
    )
    run.stderr([b"line"] * 50)
    bot.waitUntil(lambda: model.rowCount() == 50)
    bar.setValue(0)
    assert not follow.isChecked()
    follow.click()
    assert bar.value() == (bottom := bar.maximum())
    follow.click()
    run.stderr([b"line"] * 50)
    bot.waitUntil(lambda: model.rowCount() == 100)
    assert bar.value() == bottom
    find(panel, "Pause the view").click()
    bot.waitUntil(lambda: find(panel, "Traffic count").text() == "Paused · 100 entries")
    run.stderr([b"meanwhile"])
    desk.traffic.close()
    find(panel, "Filter traffic").setText("meanwhile")
    says(bot, panel, "Nothing matches")
    find(panel, "Pause the view").click()
    bot.waitUntil(lambda: model.rowCount() == 1)


def test_actions_tree_and_hex(bot, desk, panel, table, sees):
    done = []
    panel.set_call_actions(lambda entry: [(text, lambda text=text: done.append((text, entry.tool))) for text in "AB"])
    (run := start(desk.traffic)).sent(call(1, many=list(range(450))))
    run.received([b'{"jsonrpc":"2.0","id":1,"result":{"t":"\xff"}}'])
    sees(Column.STATUS, "OK")
    table.selectRow(0)
    bot.keyClick(table, Qt.Key.Key_Return)
    find(panel, "B").click()
    assert done == [("A", "echo"), ("B", "echo")]
    find(panel, "Show message as").setCurrentIndex(2)
    bot.waitUntil(lambda: "22 ff" in find(panel, "Reply").text().replace("\n", " "))
    find(panel, "Show message as").setCurrentIndex(1)
    bot.waitUntil(lambda: find(panel, "Message tree") is not None)
    many = find(panel, "Message tree").topLevelItem(3).child(1).child(0)
    many.setExpanded(True)
    assert (many.text(1), many.child(200).text(1)) == ("[450 items]", "250 more")
    many.child(200).setExpanded(True)
    assert many.child(201).text(0) == "200"


def test_the_details_get_the_room_that_names_do_not_need(bot, desk, panel, table, sees):
    panel.show_server("files")
    run = start(desk.traffic)
    run.sent(call(1))
    sees(Column.METHOD, "tools/call")
    method, details = table.columnWidth(Column.METHOD), table.columnWidth(Column.DETAILS)
    run.sent(b'{"jsonrpc":"2.0","method":"resources/subscribe"}')
    sees(Column.METHOD, "tools/call", "resources/subscribe")
    assert table.columnWidth(Column.METHOD) > table.fontMetrics().horizontalAdvance("resources/subscribe") > method
    assert table.columnWidth(Column.DETAILS) < details


def test_a_row_says_how_much_was_listed_or_why_it_failed_and_failures_stand_alone(desk, panel, sees):
    run = start(desk.traffic)
    for number, method in enumerate(("server/discover", "tools/list", "prompts/list")):
        run.sent(message(id=number, method=method))
    for number, tool in enumerate(("fine", "refused", "lost"), 3):
        run.sent(call(number, tool))
    run.received(
        [message(id=0, error={"code": -32601, "message": "Unknown"}), reply(1, tools=[{}, {}], nextCursor="2")]
    )
    run.received([reply(2, prompts="odd"), reply(3, content=[{"type": "text", "text": "Done"}])])
    run.received([reply(4, isError=True, content=[{"type": "text", "text": "No such\ncity"}])])
    sees(Column.DETAILS, "Unknown", "2 tools, and more", "", "fine", "refused  No such city", "lost")
    run.close()
    find(panel, "Kind of traffic").setCurrentIndex(2)
    sees(Column.STATUS, "Error", "No reply")


def test_the_keys_lead_from_the_filter_to_the_newest_row_and_replay_it(bot, desk, panel, table):
    done = []
    panel.set_call_actions(lambda entry: [(text, lambda text=text: done.append((text, entry.tool))) for text in "AB"])
    run, field = start(desk.traffic), find(panel, "Filter traffic")
    for number in range(50):
        run.sent(call(number, f"t{number}"))
    bot.waitUntil(lambda: table.model().rowCount() == 50)
    panel.activateWindow()
    field.setFocus()
    bot.waitUntil(field.hasFocus)
    bot.keyClick(field, Qt.Key.Key_Return)
    assert table.hasFocus()
    bot.keyClick(table, Qt.Key.Key_Up)
    bot.waitUntil(lambda: table.chosen_entry() is not None)
    bot.keyClick(table, Qt.Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
    assert done == [("B", "t49")]


def test_stderr_keeps_its_spaces_so_that_a_caret_points_at_the_right_place(desk, panel, sees):
    panel.show_server("files")
    start(desk.traffic).stderr([b"    x  = 1 / 0", b"         ~~^~~ \r", b"\tat \x1b[31mmain\x07"])
    sees(Column.DETAILS, "    x  = 1 / 0", "         ~~^~~", "        at main\\x07")
