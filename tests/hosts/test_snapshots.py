import json
import os
import sys
import threading
import time
from dataclasses import replace

import pytest

from mcp_desk.base.errors import FileError
from mcp_desk.hosts import hosts as hosts_module
from mcp_desk.hosts.changes import snapshots
from mcp_desk.hosts.config import Config
from mcp_desk.hosts.hosts import Hosts
from mcp_desk.servers.server import Server
from tests.support import posix_only

NOTES = Server("notes", sys.executable, ("-m", "notes"))
A, B, C = ({"command": name, "env": {"API_TOKEN": f"fake-secret-{name}"}} for name in "abc")


def lost(file):
    """As a later start of MCP Desk sees it."""
    return [name for loss in Hosts(file.place.dirs, None).check() for name in loss.names]


def restore(file):
    return file.hosts.apply(file.hosts.mend.restore([file.place]))


@pytest.fixture
def known(claude):
    claude.write({"a": A, "b": B, "c": C})
    assert claude.hosts.check() == []
    return claude


@pytest.mark.parametrize("left", [None, "", "{}", '{"mcpServers": {}}', '{"preferences": {"x": 1}}'])
def test_a_wiped_file_is_noticed_restored_and_undone(known, left):
    known.path.unlink() if left is None else known.write(left)
    assert lost(known) == ["a", "b", "c"]
    outcome = restore(known)
    assert json.loads(known.path.read_bytes()) == json.loads(left or "{}") | {"mcpServers": {"a": A, "b": B, "c": C}}
    assert "Restored 3 servers" in outcome.message and "fake-secret" not in outcome.change.diff and not lost(known)
    known.hosts.apply(known.hosts.plan.undo())
    assert known.place.content() == (None if left is None else left.encode()) and not lost(known)


@pytest.mark.parametrize("host_id", ["codex", "goose", "zed", "claude-code"])
def test_each_format_is_restored(desk, host_file, host_id):
    file = host_file(desk.hosts, host_id)
    file.register(NOTES)
    entries = desk.hosts.files.read(file.place).raw
    file.write("")
    restore(file)
    assert desk.hosts.files.read(file.place).raw == entries != {}


@pytest.mark.parametrize("left", [{"a": A, "b": B}, {"a": A, "b": B, "c": A}, {"x": A, "y": B, "z": C}])
def test_removing_one_entry_editing_and_renaming_are_the_users_own_doing(known, left):
    known.write(left)
    assert lost(known) == []


def test_removing_the_only_entry_is_too_unless_the_file_is_gone_with_it(claude):
    for left, names in (('{"mcpServers": {}}', []), ("{}", ["a"])):
        claude.write({"a": A})
        claude.hosts.check()
        claude.write(left)
        assert lost(claude) == names


def test_an_older_copy_written_back_gives_up_each_kind_of_change(known):
    older = known.path.read_text()
    known.register(NOTES)
    known.register(replace(NOTES, name="a"))
    known.unregister("b")
    ours = known.entries()
    known.write(older.replace('"c": {', '"new": {"command": "n"}, "c": {'))
    (loss,) = known.hosts.check()
    assert "“notes” vanished" in loss.message and "dropped your change to “a” and “b”" in loss.message
    assert '+"notes"' in loss.diff and "fake-secret" not in loss.diff
    restore(known)
    assert known.entries() == ours | {"new": {"command": "n"}}


def test_an_entry_that_we_wrote_long_before_may_be_removed_by_hand(known):
    older = known.path.read_bytes()
    known.register(NOTES)
    known.write(older)
    os.utime(known.path, (later := time.time() + snapshots.FRESH + 5, later))
    assert lost(known) == []


def test_a_loss_outlasts_later_changes_until_it_is_dismissed(known):
    known.write("{}")
    known.register(NOTES)
    known.write(known.entries() | {"b": A})
    (loss,) = known.hosts.check()
    assert loss.names == ["a", "c"]
    known.hosts.dismiss(loss)
    assert lost(known) == [] and "fake-secret-c" not in (known.place.dirs.data / "host-snapshots.json").read_text()


def test_an_entry_that_may_have_caused_the_wipe_is_not_put_back(claude):
    claude.write({"a": A, "r": {"url": "http://127.0.0.1:9001/mcp"}})
    claude.hosts.check()
    claude.write("{}")
    assert "“r” was left out" in restore(claude).message and claude.entries() == {"a": A}


def test_a_half_written_file_is_no_loss_and_a_lasting_one_is(known, monkeypatch):
    for content in ("", '{"mcpServers": {"a"', {"a": A, "b": B}):
        known.write(content)
        assert known.hosts.check(patience=60) == []
    assert lost(known) == []
    monkeypatch.setattr(hosts_module, "PATIENCE", 0.01)
    known.write("")
    for _ in range(500):
        known.hosts.refresh().join()
    assert [loss.names for loss in known.hosts.losses] == [["a", "b"]]


@posix_only
def test_snapshots_are_private_and_hold_only_the_servers(desk, host_file):
    host_file(desk.hosts, "claude-code").write(json.dumps({"history": "x" * 99_999, "mcpServers": {"a": A}}))
    desk.hosts.check()
    status = (desk.dirs.data / "host-snapshots.json").stat()
    assert status.st_mode & 0o777 == 0o600 and status.st_size < 1000


@pytest.mark.parametrize("content", ['{"version": 2}', '{"version": 1, "files": [3]}'])
def test_newer_or_damaged_snapshots_are_left_alone_and_stop_nothing(known, content):
    (store := known.place.dirs.data / "host-snapshots.json").write_text(content)
    known.hosts.refresh().join()
    assert known.register(NOTES).change and store.read_text() == content
    assert "left untouched" in known.hosts.snapshot_fault.message


def test_refresh_reads_in_a_thread_and_is_silent_unless_servers_change(desk, host_file, monkeypatch):
    file, hosts, told, readers = host_file(desk.hosts, "claude-code"), desk.hosts, [], set()
    file.write({"a": A})
    hosts.refresh().join()
    hosts.changed.listen(lambda: told.append(list(hosts.found())))
    parse = Config.of
    monkeypatch.setattr(Config, "of", lambda *given: readers.add(threading.current_thread()) or parse(*given))
    for servers in ({"a": A}, {"a": A, "b": B}):
        file.write(json.dumps({"starts": 2, "mcpServers": servers}))
        assert list(hosts.found()) == ["a"] and hosts.cells(NOTES) and not hosts.faults()
        hosts.refresh().join()
    assert told == [["a", "b"]] and readers and threading.current_thread() not in readers


def test_restore_on_the_command_line(known, cli):
    assert "nothing to restore" in cli("restore").stderr
    known.write("{}")
    done = cli("restore", "--dry-run")
    assert '+"a": {' in done.stdout and "fake-secret" not in done.stdout and known.path.read_text() == "{}"
    assert "nothing to restore" in cli("restore", "--host", "cursor").stderr
    known.write("{ oops")
    assert cli("restore").returncode == 4
    known.write("{}")
    assert cli("restore", "--host", "claude-desktop").returncode == 0 and list(known.entries()) == ["a", "b", "c"]


def test_a_writer_between_plan_and_write_loses_nothing(known):
    known.write("{}")
    plan = known.hosts.mend.restore([known.place])
    known.write({"b": A})
    known.hosts.apply(plan)
    assert known.entries() == {"b": A, "a": A, "c": C}


def test_a_hosts_own_lock_is_waited_for_and_one_left_behind_is_taken(desk, host_file, monkeypatch):
    cline = host_file(desk.hosts, "cline")
    before = cline.write({"a": A})
    (lock := cline.path.with_name(f"{cline.path.name}.lock")).mkdir()
    monkeypatch.setattr("mcp_desk.hosts.changes.writer._LOCK_LASTS", 0)
    os.utime(lock, (time.time() + 60,) * 2)
    with pytest.raises(FileError, match="is locked by Cline"):
        cline.register(NOTES)
    assert cline.path.read_bytes() == before
    os.utime(lock, (1, 1))
    assert cline.register(NOTES).change and not lock.exists()
