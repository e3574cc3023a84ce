"""`mcp-desk register` is killed, runs out of disk and meets other writers. The file stays whole."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from mcp_desk.servers.server import Server
from tests.support import posix_only

OLD = {"old": {"command": "x", "args": ["a" * 100_000]}}
REGISTER = ("register", "notes", "--host", "cursor")

# Dies with no clean-up at the Nth step that changes a file: before it, or for a write half-way through.
DYING = """
import os, sys
from mcp_desk.__main__ import main

left = int(sys.argv.pop(1))

def watch(frame, event, called):
    global left
    if event == "c_call" and called.__name__ in ("write", "fsync", "chmod", "replace", "unlink"):
        owner = getattr(called, "__self__", None)
        if (owner is sys.modules[os.name] or hasattr(owner, "raw")) and (left := left - 1) < 0:
            if called.__name__ == "write" and (content := frame.f_locals.get("content")):
                called(content[: len(content) // 2])
                owner.flush()
            os._exit(99)

import mcp_desk.hosts.changes.writer as writer
apply = writer.Writer.apply
writer.Writer.apply = lambda *args, **options: sys.setprofile(watch) or apply(*args, **options)
main()
"""


@pytest.fixture(autouse=True)
def notes(desk):
    desk.library.save(Server("notes", sys.executable, ("-m", "notes")))


@pytest.fixture
def small_disk():
    """Mounts 1 MiB at a folder, and gives a function that fills all but some bytes of it."""
    mounted = []

    def mount(folder):
        folder.mkdir(parents=True)
        command = ["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", folder]
        if sys.platform != "linux" or subprocess.run(command, capture_output=True).returncode:
            pytest.skip("a tmpfs cannot be mounted here")
        mounted.append(folder)
        return lambda spare: (folder / "filler").write_bytes(bytes(shutil.disk_usage(folder).free - spare))

    yield mount
    for folder in mounted:
        subprocess.run(["umount", folder], check=True)


def drafts(home):
    return list(home.rglob("*.tmp"))


def test_a_writer_killed_at_any_step_leaves_the_old_file_or_the_new_one(desk, cli, cursor, home):
    before, seen = cursor.write(OLD), []
    for step in count():
        done = subprocess.run([sys.executable, "-c", DYING, str(step), *REGISTER], capture_output=True, timeout=60)
        seen.append(cursor.path.read_bytes())
        if seen[-1] != before:
            desk.hosts.apply(desk.hosts.plan.undo())
            assert cursor.path.read_bytes() == before
        if done.returncode != 99:
            break
    assert done.returncode == 0, done.stderr
    assert set(seen[:-1]) == {before, seen[-1]} and list(json.loads(seen[-1])["mcpServers"]) == ["old", "notes"]

    old, young, theirs = drafts(home), cursor.path.with_name(".a.mcp-desk.tmp"), cursor.path.with_name(".a.tmp")
    assert {path.parent.name for path in old} == {".cursor", "backups", "mcp-desk"}
    young.touch()
    theirs.touch()
    for path in (*old, theirs):
        os.utime(path, (10**9, 10**9))
    assert cli(*REGISTER).returncode == 0 and set(drafts(home)) == {young, theirs}


@pytest.mark.parametrize("spare", [0, 50_000])
@pytest.mark.parametrize("full", [".cursor", "mcp-desk/backups"])
def test_a_full_disk_changes_nothing(desk, cli, cursor, home, small_disk, full, spare):
    fill = small_disk(home / full)
    before = cursor.write(OLD)
    fill(spare)
    done = cli(*REGISTER)
    assert done.returncode == 4 and "No space left" in done.stderr and "Free some disk space" in done.stderr
    assert cursor.path.read_bytes() == before and drafts(home) == [] and desk.hosts.history.changes() == []
    (home / full / "filler").unlink()
    assert cli(*REGISTER).returncode == 0 and list(cursor.entries()) == ["old", "notes"]


@posix_only
@pytest.mark.parametrize("room", [-50_000, 10], ids=["the backup does not fit", "only the backup fits"])
def test_a_write_that_is_cut_short_changes_nothing(desk, cursor, home, room):
    before = cursor.write(OLD)
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, [{len(before) + room}] * 2)"
    command = [sys.executable, "-B", "-c", f"{limit}; from mcp_desk.__main__ import main; main()", *REGISTER]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 4 and "Nothing was changed" in done.stderr
    assert cursor.path.read_bytes() == before and drafts(home) == [] and desk.hosts.history.changes() == []


def test_programs_that_write_at_once_lose_nothing_and_a_reader_always_sees_a_whole_file(desk, cli, cursor):
    names = [f"s{number}" for number in range(4)]
    for name in names:
        desk.library.save(Server(name, sys.executable))
    cursor.write(OLD)
    with ThreadPoolExecutor(len(names)) as pool:
        runs = [pool.submit(cli, "register", name, "--host", "cursor") for name in names]
        while os.name == "posix" and not all(run.done() for run in runs):  # on Windows a reader locks writers out
            assert cursor.entries()["old"] == OLD["old"]
    assert [run.result().returncode for run in runs] == [0] * len(names)
    assert sorted(cursor.entries()) == ["old", *names] and len(desk.hosts.history.changes()) == len(names)
