import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from mcp_desk.base.errors import FileError
from mcp_desk.traffic import database, recorder
from mcp_desk.traffic.database import Database
from mcp_desk.traffic.retention import Retention
from mcp_desk.traffic.store import TrafficStore
from tests.support import posix_only
from tests.traffic.recording import body, call, note, reply, start, stored, wait_for

WRITER = """
import pathlib, sys
from mcp_desk.traffic.redact import Redactor
from mcp_desk.traffic.store import TrafficStore
store = TrafficStore(pathlib.Path(sys.argv[1]))
run = store.open_run("files", "Cursor", Redactor(["fake-123"]))
run.sent(b'{"jsonrpc":"2.0","id":"open","method":"ping"}')
for number in range(int(sys.argv[2])):
    run.sent(b'{"jsonrpc":"2.0","id":%d,"method":"ping"}' % number)
    run.received([b'{"jsonrpc":"2.0","id":%d,"result":{}}' % number])
store.close()
print(*sys.modules)
"""


def writer(store, calls):
    command = [sys.executable, "-c", WRITER, str(store.path.parent), str(calls)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def outside(store):
    return closing(sqlite3.connect(store.path, isolation_level=None))


def look_after(store):
    with closing(Database(store.path)) as connection:
        store.look_after(connection)


def test_twenty_light_processes_record_at_once_and_nothing_is_lost(store):
    modules = [process.communicate()[0].split() for process in [writer(store, 200) for _ in range(20)]]
    assert len(stored(store, "status:ok")) == 4000
    assert not {"asyncio", "psutil", "filelock", "mcp"} & set(modules[0])


def test_a_killed_writer_leaves_a_whole_store_and_its_requests_unanswered(store):
    with writer(store, 10**9) as process:
        try:
            wait_for(lambda: stored(store, "open"))
            look_after(store)
            assert stored(store, "open")[0].status == "waiting"
        finally:
            process.kill()
    wait_for(lambda: look_after(store) or stored(store, "open")[0].status == "no reply")
    assert b"ended abruptly" in stored(store, "kind:gap")[0].head
    with outside(store) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_flood_is_slowed_and_all_kept_in_order(store, monkeypatch):
    monkeypatch.setattr(recorder, "_SLOW_DOWN_WEIGHT", 100_000)
    run, lines = start(store), [note(number) for number in range(20_000)]
    for at in range(0, len(lines), 1000):
        run.received(lines[at : at + 1000])
        assert len(store.recorder._queue) <= 3
    assert [entry.head for entry in stored(store)] == lines


@posix_only
def test_only_the_owner_can_read_it(store):
    start(store).event("Started")
    wait_for(lambda: len(list(store.path.parent.glob("traffic.db*"))) == 3)
    assert {file.stat().st_mode & 0o777 for file in store.path.parent.glob("traffic.db*")} == {0o600}


def test_images_in_a_loop_do_not_fill_the_disk(dirs):
    store = TrafficStore(dirs.data, Retention(octets=20_000_000))
    run = start(store)
    for number in range(12):
        run.sent(call(number, "image", number=number))
        run.received([reply(number, data="A" * 5_000_000)])
    gap, *kept = stored(store, "server:files")
    assert gap.head.startswith(b"Dropped 9 older entries: the log is kept under")
    assert [entry.head for entry in kept] == [call(number, "image", number=number) for number in (9, 10, 11)]
    assert len(body(store, kept[-1].reply)) > 5_000_000
    assert sum(file.stat().st_size for file in dirs.data.iterdir()) < 30_000_000


def test_old_traffic_goes_although_nothing_is_written_and_a_reply_outlives_its_request(store):
    run = start(store)
    run.sent(call(1))
    run.stderr([b"old", b"young"])
    store.close()
    with outside(store) as connection:
        connection.execute("UPDATE entries SET time = ? WHERE id <= 2", (time.time() - 14.1 * 86_400,))
    look_after(store)
    assert [entry.head for entry in stored(store)] == [
        b"Dropped 2 older entries: traffic is kept for 14 days.",
        b"young",
    ]
    run.received([reply(1)])
    assert [(entry.kind, entry.status) for entry in stored(store, "tool:echo")] == [("reply", "ok")]


def test_renaming_takes_old_and_running_traffic_along(store):
    run = start(store, "old")
    run.stderr([b"before"])
    store.rename_server("old", "new")
    run.stderr([b"after"])
    start(store, "old").stderr([b"another server"])
    assert [entry.server for entry in stored(store)] == ["new", "new", "old"]


def test_clearing_deletes_one_server_and_gives_the_space_back(store):
    run = start(store)
    run.stderr([b"private " * 1000] * 300)
    start(store, "other").stderr([b"kept"])
    store.clear("files")
    run.stderr([b"later"])
    assert [entry.head for entry in stored(store)] == [b"kept", b"later"]
    assert store.path.stat().st_size < 100_000 and b"private" not in store.path.read_bytes()


def test_a_locked_store_holds_up_nobody_and_loses_nothing(store, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT", 0.05)
    monkeypatch.setattr(recorder, "_SLOW_DOWN_WEIGHT", 100)
    run = start(store)
    store.close()
    with outside(store) as connection:
        connection.execute("BEGIN IMMEDIATE")
        for _ in range(50):
            run.received([note("while locked")])
        wait_for(lambda: store.recorder.failure)
        assert "locked" in store.recorder.failure.message
    assert len(stored(store, "locked")) == 50
    assert store.recorder.failure is None


def test_what_a_long_lock_swallows_is_marked(store, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT", 0.05)
    monkeypatch.setattr(recorder, "_GIVE_UP_WEIGHT", 1)
    run = start(store)
    run.sent(call(1))
    store.close()
    with outside(store) as connection:
        connection.execute("BEGIN IMMEDIATE")
        run.received([note("lost"), reply(1)])
        wait_for(lambda: store.recorder.failure)
    run.stderr([b"again"])
    request, gap, line = stored(store)
    assert (request.status, request.reply, line.head) == ("ok", 0, b"again")
    assert gap.head.startswith(b"2 lines could not be recorded. Another program has locked")


def spoil(store, how):
    store.path.parent.mkdir(exist_ok=True)
    if how == "not a database":
        store.path.write_bytes(b"not a database" * 100)
    else:
        with outside(store) as connection:
            connection.execute(how)


@pytest.mark.parametrize(
    ("how", "words"),
    [("not a database", "is damaged"), ("CREATE TABLE theirs (a)", "is damaged"), ("PRAGMA user_version = 2", "newer")],
)
def test_a_bad_store_is_left_untouched_and_the_next_process_marks_the_gap(store, how, words):
    spoil(store, how)
    before = store.path.read_bytes()
    start(store).stderr([b"one", b"two"])
    with pytest.raises(FileError, match=words):
        stored(store)
    assert words in store.recorder.failure.message and store.path.read_bytes() == before
    store.path.unlink()
    later = TrafficStore(store.path.parent)
    start(later, "other").stderr([b"three"])
    gap, line = stored(later)
    assert (gap.server, line.head) == ("files", b"three") and gap.head.startswith(b"2 lines could not be recorded")


def test_a_folder_that_cannot_be_made_raises_nothing(tmp_path):
    (tmp_path / "file").touch()
    store = TrafficStore(tmp_path / "file" / "data")
    start(store).stderr([b"line"])
    store.close()
    assert "Could not write" in store.recorder.failure.message


def test_a_name_with_half_a_surrogate_pair_can_be_cleared_and_renamed(store):
    run = start(store, "caf\udce9")
    run.stderr([b"cleared"])
    store.clear("caf\udce9")
    run.stderr([b"kept"])
    store.rename_server("caf\udce9", "cafe")
    assert [(entry.server, entry.head) for entry in stored(store)] == [("cafe", b"kept")]
