from contextlib import closing

import pytest

from mcp_desk.traffic import filters, timeline
from mcp_desk.traffic.database import Database
from tests.traffic.recording import start, stored


@pytest.mark.parametrize(("query", "counted_first"), [("kind:stderr", True), ("kind:event", False), ("line", False)])
def test_many_matches_of_a_term_are_counted_before_they_are_listed(store, monkeypatch, query, counted_first):
    monkeypatch.setattr(timeline, "_FIRST_STRETCH", 20)
    monkeypatch.setattr(timeline, "_STRETCH", 50)
    run = start(store)
    for _ in range(30):
        run.stderr([b"line"] * 9)
        run.event("Started")
    expected, listed, totals = [entry.id for entry in stored(store, query)], [], []
    with closing(Database(store.path)) as database:
        backwards = timeline.Timeline(database, filters.parse(query), newest_first=True)
        while step := backwards.step():
            listed[:0] = step.older
            totals.append(len(listed) + step.unlisted)
    assert listed == expected
    assert (set(totals[1:]) == {len(expected)}) == counted_first
