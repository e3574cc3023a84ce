"""The user's limits, as every writer of the store follows them."""

import sqlite3
import sys
from contextlib import closing
from subprocess import PIPE, Popen

import pytest

from mcp_desk.launcher.command import wrap
from mcp_desk.traffic.retention import Retention
from tests.traffic.recording import age, start, stored, wait_for


def old_lines(store):
    return sum(entry.head == b"old" for entry in stored(store))


@pytest.mark.parametrize("text", ["", '{"version": 1, "traffic_days": 9', '{"version": 2}'])
def test_nothing_is_deleted_while_the_limits_cannot_be_read(desk, store, text):
    desk.preferences.change(traffic_days=90)
    start(store).stderr([b"old"])
    age(store, days=30)
    desk.preferences.path.write_text(text)
    start(store).stderr([b"new"])
    assert old_lines(store) == 1
    desk.preferences.path.unlink()
    store.tidy()
    assert old_lines(store) == 0


def test_a_running_launcher_follows_a_change(desk, store):
    desk.preferences.change(traffic_days=90)
    start(store).stderr([b"old"])
    age(store, days=30)
    echo = "import sys\nfor line in sys.stdin: print(line, end='', flush=True)"
    program, args = wrap(sys.executable, ("-c", echo), name="echo", host_id="cursor", host_name="C", dirs=desk.dirs)
    with Popen([program, *args], stdin=PIPE, stdout=PIPE, bufsize=0) as launcher:
        launcher.stdin.write(b'{"jsonrpc":"2.0","method":"first"}\n')
        wait_for(lambda: stored(store, "first"))
        assert old_lines(store) == 1
        desk.preferences.change(traffic_days=7)
        launcher.stdin.write(b'{"jsonrpc":"2.0","method":"second"}\n')
        wait_for(lambda: not old_lines(store))


def test_a_lower_size_is_foretold_and_gives_the_space_back(desk, store):
    run = start(store)
    for _ in range(40):
        run.stderr([b"x" * 1_000_000])
    store.close()
    with closing(sqlite3.connect(store.path)) as connection:
        (before,) = connection.execute("SELECT count(*) FROM entries").fetchone()
    assert store.usage() > 30_000_000 and not store.loss_under(Retention()).entries
    loss = store.loss_under(Retention(octets=10_000_000))
    desk.preferences.change(traffic_size="10 MB")
    store.tidy()
    _, *kept = stored(store)
    assert abs(before - len(kept) - loss.entries) <= 1 and store.usage() < 13_000_000
