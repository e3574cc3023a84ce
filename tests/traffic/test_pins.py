import pytest

from mcp_desk.base.errors import UsageError
from mcp_desk.traffic import pins
from mcp_desk.traffic.retention import Retention
from mcp_desk.traffic.store import TrafficStore
from tests.traffic.recording import body, call, reply, start, stored


@pytest.mark.parametrize("limits", [Retention(days=0), Retention(octets=200_000), None], ids=["age", "size", "clear"])
def test_a_pinned_exchange_outlasts_the_rest(desk, limits):
    run = start(desk.traffic)
    run.stderr([b"before"])
    run.sent(call(1))
    run.received([reply(1)])
    run.stderr([b"after", b"x" * 300_000, b"last"])
    [exchange] = stored(desk.traffic, "tool:echo")
    pins.set_pinned(desk.traffic.path, exchange.id, True)
    store = TrafficStore(desk.dirs.data, limits)
    start(store).event("Started") if limits else store.clear(None)
    assert stored(store, "is:pinned") == [exchange._replace(pinned=True)]
    assert body(store, exchange.reply) == reply(1)
    assert not stored(store, "before") and not stored(store, "after")


def test_pins_have_a_limit(desk, monkeypatch):
    monkeypatch.setattr(pins, "MOST", 1)
    start(desk.traffic).stderr([b"one", b"two"])
    one, two = stored(desk.traffic)
    pins.set_pinned(desk.traffic.path, one.id, True)
    with pytest.raises(UsageError, match="At most 1 "):
        pins.set_pinned(desk.traffic.path, two.id, True)
    assert [entry.pinned for entry in stored(desk.traffic)] == [True, False]
