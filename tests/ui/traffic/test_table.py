import pytest
from PySide6.QtCore import QObject

from mcp_desk.traffic.timeline import Step
from mcp_desk.ui.traffic.model import TrafficModel
from mcp_desk.ui.traffic.table import TrafficTable


@pytest.fixture
def asked():
    return []


@pytest.fixture
def table(bot, asked, qtmodeltester):
    """With 50 rows listed, and 150 older ones counted."""
    owner = QObject()
    table = TrafficTable(TrafficModel(asked.extend, owner))
    bot.addWidget(table)
    table.resize(600, 200)
    table.show()
    qtmodeltester.check(table.model())
    table.apply(Step(afresh=True, floor=1, older=range(151, 201), more=True))
    table.apply(Step(floor=1, unlisted=150, more=True))
    yield table
    del owner


def test_a_row_that_is_only_counted_can_be_chosen_and_stays_in_sight_until_it_is_listed(table, asked):
    bar, rows = table.verticalScrollBar(), table.model()
    assert rows.rowCount() == 200 and bar.value() == bar.maximum()
    table.selectRow(12)
    bar.setValue(10)
    assert table.chosen_entry() is None
    table.apply(Step(floor=1, older=range(101, 151), newer=[201], unlisted=100, more=True))
    table.apply(Step(floor=1, older=range(1, 101)))
    assert list(rows.ids) == list(range(1, 202))
    assert (bar.value(), table.chosen_number()) == (10, 12)
    table.chosen_entry()
    assert 13 in asked and 0 not in asked


@pytest.mark.parametrize("older", [range(100, 151), range(1, 151)])
def test_the_lists_correct_a_count_that_has_gone_stale(table, older):
    bar, rows = table.verticalScrollBar(), table.model()
    table.apply(Step(floor=1, unlisted=120, more=True))
    table.selectRow(132)
    bar.setValue(130)
    table.apply(Step(floor=older[0], older=older))
    assert list(rows.ids) == [*older, *range(151, 201)]
    assert (rows.ids[bar.value()], rows.ids[table.chosen_number()]) == (161, 163)
