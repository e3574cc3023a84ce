import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from types import SimpleNamespace

from mcp_desk.forms import turns


def test_work_in_a_thread_waits_while_the_window_builds_and_the_window_never_does(monkeypatch):
    naps, clock = [], count(time.perf_counter() - 60, 0.002)
    monkeypatch.setattr(turns, "time", SimpleNamespace(perf_counter=clock.__next__, sleep=naps.append))
    turns.make_way()
    assert list(turns.in_turns("ab")) == ["a", "b"] and not naps
    with ThreadPoolExecutor() as threads:
        assert threads.submit(list, turns.in_turns(range(30))).result() == list(range(30))
    assert naps[0] > 0 and naps[-1] == 0
