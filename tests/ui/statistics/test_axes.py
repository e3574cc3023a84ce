from datetime import datetime

from hypothesis import given
from hypothesis import strategies as st

from mcp_desk.ui.statistics.axes import LEAST_LATENCY, latency_ticks, time_ticks


@given(st.lists(st.floats(0, 1e5), min_size=1), st.integers(0, 12))
def test_latency_ticks_enclose_the_values(values, most):
    ticks = [value for value, _ in latency_ticks(min(values), max(values), most)]
    assert 0 < ticks[0] < max(min(values), LEAST_LATENCY)
    assert max(values) < ticks[-1]


def test_ticks_are_round():
    assert [words for _, words in latency_ticks(0.15, 1.4, 6)] == ["100 ms", "200 ms", "500 ms", "1 s", "2 s"]
    start = datetime(2026, 1, 5, 22, 41).timestamp()
    assert [words for _, words in time_ticks(start, start + 3 * 3600, 4)] == ["23:00", "6 Jan", "01:00"]
