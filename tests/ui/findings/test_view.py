from dataclasses import replace

import pytest
from PySide6.QtCore import Qt

from mcp_desk.doctor.finding import Finding
from mcp_desk.ui.findings.view import FindingsView
from tests.support import find

NAME = Finding("name", "error", "A name is <b>too</b> long.", "<i>seen</i>", "Shorten it.", tools=("one", "two"))
STYLE = Finding("style", "advice", "Two naming styles.")
UNION = Finding("union", "error", "A union at the root.")


@pytest.fixture
def view(bot):
    view = FindingsView("Findings")
    bot.addWidget(view)
    view.resize(900, 500)
    view.show()
    return view


def test_errors_come_first_and_the_first_is_shown_as_plain_text(view, qtmodeltester):
    view.show_findings([STYLE, NAME, UNION])
    qtmodeltester.check(view.list.model())
    assert list(view.list.items) == [NAME, UNION, STYLE]
    assert find(view, "Problem").text() == NAME.problem
    assert find(view, "Problem").textFormat() == Qt.TextFormat.PlainText
    assert find(view, "Evidence").text() == "<i>seen</i>"


def test_the_choice_follows_its_finding_and_then_passes_to_its_neighbour(view):
    view.show_findings([NAME, UNION, STYLE])
    view.list.selectRow(1)
    view.show_findings([reworded := replace(UNION, problem="Two unions."), STYLE, NAME])
    assert view.current() == reworded and find(view, "Problem").text() == "Two unions."
    view.show_findings([NAME, STYLE])
    assert view.current() == NAME
    view.show_findings([])
    assert view.empty.isVisible() and view.current() is None


def test_a_tool_and_the_owners_actions_can_be_chosen(view, bot):
    chosen = []
    view.tool_chosen.connect(chosen.append)
    view.set_actions(lambda finding: [("Hide", lambda: chosen.append(finding.rule))])
    view.show_findings([NAME])
    bot.keyClick(find(view, "Tools concerned"), Qt.Key.Key_End)
    bot.keyClick(find(view, "Tools concerned"), Qt.Key.Key_Return)
    bot.waitUntil(lambda: bool(find(view, "Hide")))
    find(view, "Hide").click()
    assert chosen == ["two", "name"]


def test_a_long_title_has_a_second_line_while_it_needs_one(view, bot):
    view.show_findings([replace(NAME, problem="This 🙂 title goes on " + "and on " * 9), UNION])
    rows = view.list
    bot.waitUntil(lambda: rows.rowHeight(0) > rows.rowHeight(1) == rows.row_height)
    rows.grab()
    view.resize(3000, 500)
    bot.waitUntil(lambda: rows.rowHeight(0) == rows.row_height)
