import random
from contextlib import closing

import pytest

from mcp_desk.base.errors import FileError
from mcp_desk.traffic import statistics
from mcp_desk.traffic.database import Database
from mcp_desk.traffic.statistics import Statistics, Summary
from tests.traffic.recording import call, message, reply, start, stored, wait_for


@pytest.fixture(autouse=True)
def short_stretches(monkeypatch):
    monkeypatch.setattr(statistics, "STRETCH", 64)


def summary(counter, since=0, host=None, chosen=None):
    return counter.summary(since, host, chosen, lambda: None)


def counts(counter, **asked):
    return {(each.server, each.tool): (each.calls, each.errors) for each in summary(counter, **asked).tools}


def percentile(values, percent):
    """By its definition: the least value that so many in a hundred do not exceed."""
    return min(each for each in values if 100 * sum(other <= each for other in values) >= percent * len(values))


def record_many(store, number):
    """Gives the entries, with times and latencies that are spread out."""
    chance = random.Random(7)
    runs = [start(store, server, host) for server in ("files", "git") for host in ("Cursor", "Zed")]
    for id_ in range(number):
        run = chance.choice(runs)
        run.sent(call(id_, chance.choice(["read", "read", "read", "Read", "write"])))
        if chance.random() < 0.95:
            run.received([reply(id_, isError=chance.random() < 0.1)])
    for run in runs:
        run.close()
    entries = stored(store, "kind:request")
    with closing(Database(store.path)) as database, database.transaction(write=True) as connection:
        for entry in entries:
            latency = -1 if entry.latency is None else chance.lognormvariate(-4, 2)
            connection.execute("UPDATE entries SET time = time + id, latency = ? WHERE id = ?", (latency, entry.id))
    return stored(store, "kind:request")


def test_figures_agree_with_a_plain_calculation_for_any_period_and_host(store):
    entries, counter = record_many(store, 600), Statistics(store.path)
    for skipped, host in [(0, None), (200, None), (590, None), (100, None), (100, "Zed"), (0, "Cursor")]:
        since = entries[skipped].time
        wanted = [entry for entry in entries if entry.time >= since and host in (None, entry.host)]
        tools = summary(counter, since, host).tools
        assert {(each.server, each.tool) for each in tools} == {(entry.server, entry.tool) for entry in wanted}
        for each in tools:
            calls = [entry for entry in wanted if (entry.server, entry.tool) == (each.server, each.tool)]
            latencies = [entry.latency for entry in calls if entry.latency is not None]
            assert (each.calls, each.answered) == (len(calls), len(latencies))
            assert each.errors == sum(entry.status == "error" for entry in calls)
            expected = [percentile(latencies, percent) if latencies else None for percent in (50, 95)]
            assert [each.p50, each.p95] == pytest.approx(expected, abs=1e-6)


def test_a_sample_of_points_keeps_the_slowest_call_and_the_errors(store, monkeypatch):
    calls = [each for each in record_many(store, 600) if (each.server, each.tool) == ("git", "read") and each.latency]
    points = summary(Statistics(store.path), chosen=("git", "read")).points
    assert [point.latency for point in points] == pytest.approx([each.latency for each in calls])
    monkeypatch.setattr(statistics, "MOST_POINTS", 30)
    sample = summary(Statistics(store.path), chosen=("git", "read")).points
    assert set(sample) < set(points)
    assert max(points, key=lambda point: point.latency) in sample
    assert [point for point in sample if point.failed] == [point for point in points if point.failed]


def test_figures_follow_replies_renames_and_clearing(store):
    counter, run = Statistics(store.path), start(store)
    run.sent(call(1))
    wait_for(lambda: counts(counter) == {("files", "echo"): (1, 0)})
    assert summary(counter).chosen.p50 is None
    run.stderr([b"noise"] * 200)
    run.received([reply(1, isError=True)])
    wait_for(lambda: counts(counter) == {("files", "echo"): (1, 1)})
    store.rename_server("files", "docs")
    wait_for(lambda: counts(counter) == {("docs", "echo"): (1, 1)})
    clearing = store.clear("docs")
    wait_for(lambda: counts(counter) == {})
    store.undo_clear(clearing)
    wait_for(lambda: counts(counter) == {("docs", "echo"): (1, 1)})


def test_a_late_reply_is_not_a_second_call(store):
    run = start(store)
    run.sent(call(1))
    run.sent(message(method="notifications/cancelled", params={"requestId": 1}))
    run.received([reply(1)])
    store.close()
    (tool,) = summary(Statistics(store.path)).tools
    assert (tool.calls, tool.answered) == (1, 0)


def test_counting_can_be_cancelled_and_begun_again(store):
    entries, counter, steps = record_many(store, 300), Statistics(store.path), iter(range(3))
    with pytest.raises(StopIteration):
        counter.summary(0, None, None, lambda: next(steps))
    assert sum(each.calls for each in summary(counter).tools) == len(entries)


def test_a_missing_store_is_empty_and_a_damaged_one_is_reported(tmp_path):
    path = tmp_path / "traffic.db"
    assert summary(Statistics(path)) == Summary()
    assert not path.exists()
    path.write_bytes(b"nonsense" * 200)
    with pytest.raises(FileError, match="damaged"):
        summary(Statistics(path))


def test_a_pinned_call_still_counts_once_the_rest_has_gone(store):
    entries, counter = record_many(store, 200), Statistics(store.path)
    assert sum(each.calls for each in summary(counter).tools) == 200
    with closing(Database(store.path)) as database, database.transaction(write=True) as connection:
        connection.execute("INSERT INTO pins VALUES (?)", (entries[0].id,))
    assert sum(each.calls for each in summary(counter).tools) == 200
    with closing(Database(store.path)) as database, database.transaction(write=True) as connection:
        connection.execute("DELETE FROM entries WHERE id NOT IN pins AND id < ?", (entries[150].id,))
    assert sum(each.calls for each in summary(counter).tools) == 51
