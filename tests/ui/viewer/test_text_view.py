import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction, QKeySequence, QWheelEvent
from PySide6.QtWidgets import QAbstractSlider, QApplication

from mcp_desk.base import exact_json
from mcp_desk.ui.viewer.text_view import TextView
from tests.support import find

Keys = QKeySequence.StandardKey


@pytest.fixture
def view(bot):
    view = TextView("Sample")
    bot.addWidget(view)
    view.resize(400, 300)
    with bot.waitActive(view):
        view.show()
        view.activateWindow()
    return view


@pytest.fixture
def press(bot, view):
    def press(*keys):
        for key in keys:
            bot.keySequence(QApplication.focusWidget() or view, QKeySequence(key))

    return press


def top_row(bot, view):
    """The first row in sight, as a user gets it: a click at its left, then a shift-click at its right."""
    bot.mouseClick(view.viewport(), Qt.LeftButton, pos=QPoint(21, 12))
    bot.mouseClick(view.viewport(), Qt.LeftButton, Qt.ShiftModifier, QPoint(385, 12))
    return view.selected_text()


def test_copy_is_exact_and_odd_characters_are_drawn(view, press):
    text = "a\u00a0b\tc\x1b[0m\r\n日本語 😀\u202e\u2028end\n"
    blank = view.grab().toImage()
    view.set_text(text)
    press(Keys.SelectAll, Keys.Copy)
    assert view.selected_text() == view.accessibleDescription() == text
    assert QApplication.clipboard().text() == text
    view.set_text("\x00\ud800")
    assert view.grab().toImage() != blank


def test_the_keyboard_selects_whole_characters(view, press):
    view.set_text("😀e\u0301x\r\nsecond line")
    press(Keys.MoveToNextChar, Keys.SelectNextChar)
    assert view.selected_text() == "e\u0301"
    press(Keys.SelectNextChar, Keys.SelectNextChar)
    assert view.selected_text() == "e\u0301x\r\n"
    press(Keys.SelectPreviousChar)
    assert view.selected_text() == "e\u0301x"
    press(Keys.MoveToStartOfDocument, Keys.MoveToNextLine, Keys.SelectEndOfLine)
    assert view.selected_text() == "second line"


def test_the_mouse_selects_by_dragging_and_by_word(bot, view):
    view.set_text("first 😀 line\nsecond\nthird")
    bot.mousePress(view.viewport(), Qt.LeftButton, pos=QPoint(2, 12))
    bot.mouseMove(view.viewport(), QPoint(300, 250))
    bot.mouseRelease(view.viewport(), Qt.LeftButton, pos=QPoint(300, 250))
    assert view.selected_text() == view.text()
    bot.mouseDClick(view.viewport(), Qt.LeftButton, pos=QPoint(25, 12))
    assert view.selected_text() == "first"


@pytest.mark.parametrize("separator", ["\n", " "])
def test_a_large_text_scrolls_anywhere(bot, view, separator):
    view.set_text(separator.join(f"{number:06}" for number in range(200_000)))
    bar = view.verticalScrollBar()
    assert top_row(bot, view).startswith("00000")
    bar.triggerAction(QAbstractSlider.SliderAction.SliderPageStepAdd)
    assert 5 < int(top_row(bot, view).split()[0]) < 300
    bar.setValue(bar.maximum() // 2)
    assert top_row(bot, view).split()[0][-5:-3] in ("99", "00")
    view.scroll_to_end()
    bot.mouseDClick(view.viewport(), Qt.LeftButton, pos=QPoint(380, 298))
    assert view.selected_text() == "199999"


def test_json_folds_by_key_and_by_mouse_and_copies_whole(bot, view, press):
    view.set_json({"a": {"hidden": 1}, "z": 2**70})
    press(Keys.MoveToNextLine, Qt.Key_Return, Keys.MoveToNextLine, Keys.SelectEndOfLine)
    assert view.selected_text() == f'  "z": {2**70}'
    press(Keys.MoveToStartOfDocument)
    bot.mouseClick(view.viewport(), Qt.LeftButton, pos=QPoint(10, 12))
    press(Keys.SelectNextLine)
    assert view.selected_text() == ""
    press(Keys.SelectAll)
    assert exact_json.loads(view.selected_text()) == {"a": {"hidden": 1}, "z": 2**70}


def test_search_counts_steps_unfolds_and_wins_over_the_window(bot, view, press):
    rival = QAction(view, shortcut=QKeySequence(Keys.Find))
    view.addAction(rival)
    view.set_json({"list": ["Needle", "needle"], "z": "NEEDLE"})
    press(Qt.Key_Return, Keys.Find)
    bot.keyClicks(find(view, "Find"), "needle")
    assert (find(view, "Matches").text(), view.selected_text()) == ("1 of 3", "Needle")
    press("Shift+Return")
    assert (find(view, "Matches").text(), view.selected_text()) == ("3 of 3", "NEEDLE")
    find(view, "Next match").click()
    press(Qt.Key_Escape, Keys.MoveToNextLine, Keys.MoveToStartOfLine, Keys.SelectEndOfLine)
    assert view.selected_text().strip() == '"needle"'


def test_search_in_a_large_text_follows_new_text(bot, view, press):
    view.set_text("x" * 2_000_000 + "needle")
    press(Keys.Find)
    bot.keyClicks(find(view, "Find"), "needle")
    bot.waitUntil(lambda: find(view, "Matches").text() == "1 of 1")
    assert view.verticalScrollBar().value() > 1_990_000
    view.set_text("nothing")
    assert find(view, "Matches").text() == "No matches"


def test_only_the_latest_large_value_is_shown(bot, view):
    view.set_json(["old"] * 30_000)
    view.set_json(["new"] * 10_000)
    assert view.text() == ""
    bot.waitUntil(lambda: bool(view.text()))
    assert exact_json.loads(view.text()) == ["new"] * 10_000


def test_the_wheel_scrolls_by_rows(bot, view):
    view.set_text("\n".join(f"line {number}" for number in range(100)))
    at = QPoint(50, 50)
    turn = QWheelEvent(at, at, QPoint(), QPoint(0, -240), Qt.NoButton, Qt.NoModifier, Qt.NoScrollPhase, False)
    QApplication.sendEvent(view.viewport(), turn)
    assert top_row(bot, view).endswith(f"ne {2 * QApplication.wheelScrollLines()}")


def test_a_diff_opens_on_its_first_change_whatever_size_it_then_gets(bot):
    bot.addWidget(view := TextView("Sample"))
    view.resize(400, 2000)
    view.set_text("--- a\n+++ b\n" + " same\n" * 40 + "-old\n+new\n" + " same\n" * 40, "diff")
    view.resize(400, 2 * view.minimumSizeHint().height())
    with bot.waitExposed(view):
        view.show()
    view.grab()
    for _ in range(4):
        if top_row(bot, view).endswith("ld"):
            return
        view.verticalScrollBar().triggerAction(QAbstractSlider.SliderSingleStepAdd)
    pytest.fail("the change is out of sight")
