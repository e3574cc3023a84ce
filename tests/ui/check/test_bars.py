from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from mcp_desk.ui.check.bars import Bar, BarList


def bars(bot, *items):
    view = BarList("Bars", lambda bar: bar)
    bot.addWidget(view)
    view.set_items(items)
    view.resize(600, 200)
    view.show()
    return view


def test_a_bar_is_as_long_as_its_share(bot, qtmodeltester):
    view = bars(bot, *(Bar("", "", length) for length in (1, 0.5)), Bar("", "", 1, note=" "))
    qtmodeltester.check(view.model())
    image = view.viewport().grab().toImage()
    middles = [view.visualRect(view.model().index(row, 0)).center().y() for row in range(3)]
    whole, half, hidden = (sum(image.pixel(x, y) != image.pixel(0, 0) for x in range(image.width())) for y in middles)
    assert whole > 100
    assert abs(whole - 2 * half) <= 3
    assert hidden == 0


def test_only_the_glyph_of_a_row_is_a_switch(bot):
    view, clicked = bars(bot, Bar("one", "1", 1, glyph="eye")), []
    view.glyph_clicked.connect(lambda: clicked.append(view.current().name))
    for point in (QPoint(200, 10), QPoint(20, 150), QPoint(20, 10)):
        QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=point)
    assert clicked == ["one"]
