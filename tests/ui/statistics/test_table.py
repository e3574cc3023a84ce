from PySide6.QtCore import QRect

from mcp_desk.traffic.statistics import Figures
from mcp_desk.ui.statistics.table import ToolTable

P50 = 4


def shown(bot, seconds):
    bot.addWidget(table := ToolTable())
    table.resize(900, 200)
    table.show_tools([Figures("notes", "search", 1, 0, 1, seconds, seconds, 0)])
    table.show()
    return table


def right_end(widget, area):
    """Of what is written there."""
    image = widget.grab(area).toImage()
    inked = (x for x in range(image.width()) for y in range(image.height()) if image.pixel(x, y) != image.pixel(0, 0))
    return max(inked) / image.devicePixelRatio()


def test_a_heading_ends_where_its_numbers_do(bot):
    table = shown(bot, 0.25)
    table.set_headings(["250 ms"] * table.model().columnCount())
    area = QRect(table.columnViewportPosition(P50), 2, table.columnWidth(P50), table.fontMetrics().height())
    assert abs(right_end(table.horizontalHeader(), area) - right_end(table.viewport(), area)) <= 1


def test_a_time_too_short_to_show_is_not_zero(bot):
    assert shown(bot, 0.00004).model().index(0, P50).data() == "<0.1 ms"
