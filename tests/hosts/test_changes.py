"""Plan, apply and undo."""

import errno
import os
import re
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import psutil
import pytest

from mcp_desk.base.errors import FileError, UsageError
from mcp_desk.desk import Desk
from mcp_desk.doctor.trial.surroundings import as_host_runs, given
from mcp_desk.hosts.changes import history
from mcp_desk.hosts.changes.plan import Draft
from mcp_desk.hosts.hosts import Hosts
from mcp_desk.hosts.table import CLAUDE_DESKTOP
from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.server import Server
from mcp_desk.servers.vault import conceal
from tests.support import posix_only

NOTES = Server("notes", sys.executable, ("-m", "notes"))
OTHER = {"other": {"command": "x"}}


def undo_after_a_restart(dirs):
    hosts = Desk(dirs).hosts
    return hosts.apply(hosts.plan.undo())


@posix_only
def test_symlink_and_mode_last_and_backups_are_private(desk, home, cursor):
    before = cursor.write(OTHER)
    target = cursor.path.rename(home / "dots.json")
    target.chmod(0o644)
    cursor.path.symlink_to(target)
    cursor.register(NOTES)
    assert cursor.path.is_symlink() and b"notes" in target.read_bytes()
    [backup] = (desk.dirs.data / "backups").iterdir()
    assert backup.read_bytes() == before
    assert [stat.S_IMODE(path.stat().st_mode) for path in (target, backup, backup.parent)] == [0o644, 0o600, 0o700]


def test_undo_steps_back_to_the_same_bytes_and_then_to_no_file(dirs, cursor):
    cursor.register(NOTES)
    first = cursor.path.read_bytes()
    cursor.register(replace(NOTES, name="second"))
    undo_after_a_restart(dirs)
    assert cursor.path.read_bytes() == first
    undo_after_a_restart(dirs)
    assert not cursor.path.exists()
    with pytest.raises(UsageError, match="no change to undo"):
        undo_after_a_restart(dirs)


def test_undo_keeps_unrelated_edits_and_brings_back_an_entrys_comments(desk, cursor):
    text = '{\n  "mcpServers": {\n    "a": {"command": "x" /* why */}\n  }\n}'
    cursor.write(text)
    cursor.unregister("a")
    cursor.write(cursor.path.read_bytes() + b" // later")
    assert "Other edits made since were kept" in undo_after_a_restart(desk.dirs).message
    assert cursor.path.read_text() == text + " // later"


def test_undo_asks_before_losing_a_later_edit_of_the_same_entry(desk, cursor):
    cursor.register(NOTES)
    cursor.write({"notes": {"command": "edited"}})
    assert "has been edited since" in desk.hosts.plan.undo().asks[0].message


def test_the_last_entry_of_a_server_goes_to_the_library_until_that_is_undone(desk, claude, cursor):
    claude.write(OTHER)
    cursor.write({"other": {"command": "x", "timeout": 5}})
    claude.unregister("other")
    assert desk.library.servers() == {}
    assert 'kept in your library. Only the backup has its "timeout"' in cursor.unregister("other").message
    assert desk.library.servers() == {"other": Server("other", "x")}
    desk.hosts.apply(desk.hosts.plan.undo())
    assert desk.library.servers() == {} and "other" in desk.hosts.found()


def test_an_adopted_server_does_not_hide_its_namesake(desk, claude, cursor):
    claude.write(OTHER)
    cursor.write({"other": {"command": "y"}})
    cursor.unregister("other")
    assert {name: server.command for name, server in desk.servers().items()} == {"other-cursor": "y", "other": "x"}


def test_an_edit_between_plan_and_write_is_kept(desk, cursor, monkeypatch):
    cursor.write({})
    plan, fsync, pending = cursor.plan(NOTES), os.fsync, [OTHER]

    def a_host_saves_meanwhile(descriptor):
        if pending and list(cursor.path.parent.glob("*.tmp")):
            cursor.write(pending.pop())
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", a_host_saves_meanwhile)
    desk.hosts.apply(plan)
    assert list(cursor.entries()) == ["other", "notes"]
    assert len(desk.hosts.history.changes()) == len(list((desk.dirs.data / "backups").iterdir())) == 1


def test_a_namesake_that_appears_after_the_plan_is_not_overwritten(desk, cursor):
    plan = cursor.plan(NOTES)
    before = cursor.write({"notes": {"command": "theirs"}})
    with pytest.raises(FileError, match="different server"):
        desk.hosts.apply(plan)
    assert cursor.path.read_bytes() == before


def test_writers_at_once_lose_nothing(dirs, cursor, host_file):
    names = [f"s{number}" for number in range(6)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda name: host_file(Desk(dirs).hosts, "cursor").register(replace(NOTES, name=name)), names))
    assert sorted(cursor.entries()) == names


@pytest.mark.parametrize("writes", range(4))
def test_a_disk_that_fills_up_changes_nothing(desk, cursor, monkeypatch, writes):
    before, calls = cursor.write(OTHER), []

    def fsync(_):
        calls.append(1)
        if len(calls) > writes:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(FileError, match="No space left"):
        cursor.unregister("other")
    assert cursor.path.read_bytes() == before and list(cursor.path.parent.iterdir()) == [cursor.path]


def test_a_change_to_two_files_is_made_in_both_or_in_neither(desk, claude, cursor):
    before = [file.write(OTHER) for file in (claude, cursor)]
    cursor.path.chmod(0o444)
    with pytest.raises(FileError, match="read-only"):
        desk.hosts.apply(desk.hosts.plan.unregister(["other"], [claude.place, cursor.place]))
    assert [file.path.read_bytes() for file in (claude, cursor)] == before
    assert desk.hosts.history.changes() == [] and desk.library.servers() == {}


def test_a_file_that_is_deleted_while_a_change_is_worked_out_is_made_anew(desk, cursor, monkeypatch):
    cursor.write(OTHER)
    finish = Draft.finish

    def deleting(draft, plan):
        cursor.path.unlink(missing_ok=True)
        finish(draft, plan)

    monkeypatch.setattr(Draft, "finish", deleting)
    cursor.register(NOTES)
    assert list(cursor.entries()) == ["notes"]


def test_a_rename_keeps_the_entrys_place_and_is_one_step(desk, claude, cursor):
    entry = {"command": NOTES.command, "args": list(NOTES.args), "extensionId": "kept"}
    before = [file.write({"notes": entry} | OTHER) for file in (claude, cursor)]
    desk.hosts.apply(desk.hosts.plan.update(NOTES, replace(NOTES, name="jots")))
    assert cursor.path.read_bytes() == before[1].replace(b'"notes":', b'"jots":')
    assert list(claude.entries()) == ["jots", "other"]
    undo_after_a_restart(desk.dirs)
    assert [file.path.read_bytes() for file in (claude, cursor)] == before


def test_a_host_that_cannot_take_an_update_does_not_hold_up_the_others(desk, claude, cursor):
    desk.library.save(NOTES)  # which is what a bridge would serve
    desk.hosts.apply(desk.hosts.plan.register([NOTES], [claude.place, cursor.place]))
    remote = Server("notes", transport="http", url="https://mcp.test/mcp")
    assert "keeps the old entry" in desk.hosts.apply(desk.hosts.plan.update(NOTES, remote)).message
    assert (claude.state(NOTES), cursor.entries()) == ("registered", {"notes": {"url": remote.url}})


def test_no_diff_or_history_shows_a_secret(desk, cursor):
    old = {"url": "https://mcp.test/?token=fake-111111", "auth": {"CLIENT_SECRET": 'fake-"222222'}}
    cursor.write({"notes": old | {"headers": {"Authorization": "Bearer fake-333333"}}})
    server = replace(NOTES, args=("--api-key", "fake-444444"), env={"API_TOKEN": "fake-555555"})
    diff = cursor.register(server).change.diff
    assert '+    "API_TOKEN": "[masked]"' in diff
    rotated = cursor.register(replace(server, env={"API_TOKEN": "fake-666666"})).change.diff
    assert '-    "API_TOKEN": "[masked]"' in rotated
    assert "fake-" not in diff + rotated + (desk.dirs.data / "host-history.json").read_text(encoding="utf-8")


def test_old_changes_and_their_backups_are_dropped(desk, cursor, monkeypatch):
    monkeypatch.setattr(history, "MAX_CHANGES", 2)
    for name in "abcd":
        cursor.register(replace(NOTES, name=name))
    assert [list(change.files[0].entries) for change in desk.hosts.history.changes()] == [["c"], ["d"]]
    assert len(list((desk.dirs.data / "backups").iterdir())) == 2


def test_a_running_host_that_saves_over_edits_is_named(desk, host_file):
    try:
        row = replace(CLAUDE_DESKTOP, overwriter=re.escape(psutil.Process().exe().replace("\\", "/")))
    except OSError:
        pytest.skip("this system does not tell which program a process runs")
    outcome = host_file(Hosts(desk.dirs, desk.library, [row]), row.id).register(NOTES)
    assert outcome.at_risk and "is running and will save over this edit. Quit it" in outcome.message


@pytest.mark.parametrize(
    ("program", "is_desktop"),
    [
        ("/Applications/Claude.app/Contents/MacOS/Claude", True),
        ("C:/Users/a/AppData/Local/AnthropicClaude/app-1.0/claude.exe", True),
        ("C:/Program Files/WindowsApps/Claude_1.0_x64__x/app/Claude.exe", True),
        ("/usr/lib/claude-desktop/claude-desktop", True),
        ("C:/Users/a/.local/bin/claude.exe", False),
        ("/usr/local/bin/claude", False),
    ],
)
def test_claude_code_is_not_taken_for_claude_desktop(program, is_desktop):
    assert bool(re.search(CLAUDE_DESKTOP.overwriter, program, re.IGNORECASE)) == is_desktop


def test_an_ambiguous_edit_names_its_file_and_spares_the_others(desk, cursor, host_file):
    goose = host_file(desk.hosts, "goose")
    before = goose.write("extensions:\n  other: &a\n    type: stdio\n    cmd: x\n    args: []\n  twin: *a\n")
    cursor.write(OTHER)
    message = desk.hosts.apply(desk.hosts.plan.unregister(["other"], [goose.place, cursor.place])).message
    assert f"Goose ({goose.place.shown}): “other” cannot be changed safely" in message
    assert goose.path.read_bytes() == before and cursor.entries() == {}


def test_namesakes_that_differ_are_all_kept_when_removed_together(desk, claude, cursor, host_file):
    claude.write(OTHER)
    kiro = host_file(desk.hosts, "kiro").holding(OTHER)
    cursor.write({"other": {"command": "y"}})
    desk.hosts.apply(desk.hosts.plan.unregister(["other"], [claude.place, cursor.place, kiro.place]))
    assert {name: server.command for name, server in desk.servers().items()} == {"other": "x", "other-cursor": "y"}
    desk.hosts.apply(desk.hosts.plan.undo())
    assert desk.library.servers() == {}


def test_a_projects_server_keeps_its_script_through_the_library(desk, home, host_file):
    (project := home / "work").mkdir()
    file = host_file(desk.hosts, "claude-code", project)
    file.write({"own": {"command": "node", "args": ["./s.js"]}})
    file.unregister("own")
    desk.hosts.apply(desk.hosts.plan.undo())
    assert desk.library.servers() == {}
    file.unregister("own")
    file.register(desk.server("own"))
    assert file.entries()["own"]["args"] == ["./s.js"] and file.state(desk.server("own")) == "registered"


@pytest.mark.parametrize(
    "empty", ["extensions: null\nb: 1\n", "extensions: ~ # none\n", "extensions:\n", "extensions: {}"]
)
def test_an_emptied_yaml_map_is_spelled_as_it_was(desk, host_file, empty):
    goose = host_file(desk.hosts, "goose")
    before = goose.write(empty)
    for name in "ab":
        goose.register(Server(name, sys.executable))
    for name in "ab":
        goose.unregister(name)
    assert goose.path.read_bytes() == before


def test_an_emptied_yaml_map_keeps_a_newer_comment(desk, host_file):
    goose = host_file(desk.hosts, "goose")
    goose.write("extensions: null\n")
    goose.register(Server("a", sys.executable))
    goose.write(goose.config.text.replace("extensions:", "extensions: # mine"))
    goose.unregister("a")
    assert goose.config.text == "extensions: # mine\n"


def test_a_throwaway_installation_is_never_written_to_a_host(desk, claude, monkeypatch):
    toolbox, web = desk.example(), Server("web", transport="http", url="http://127.0.0.1:9001/mcp")
    monkeypatch.setattr(sys, "prefix", "/home/ada/.cache/uv/archive-v0/abc")
    for server, lost in ((toolbox, "the toolbox"), (web, "its bridge")):
        with pytest.raises(UsageError, match=f"temporary environment, so a host would lose {lost}"):
            claude.plan(server)
    assert desk.hosts.cells(web)[0].diff == ""
    assert claude.plan(Server("other", sys.executable, ("-m", "other"))).edits


def test_a_rewritten_file_masks_what_the_library_keeps_secret(desk, cursor):
    hidden = conceal("plain-looking-word", Keychain(desk.dirs))
    desk.library.save(Server("notes", sys.executable, env={"PHRASE": hidden}))
    cursor.write({"notes": {"command": sys.executable, "args": ["a"], "env": {"PHRASE": "plain-looking-word"}}})
    diff = desk.hosts.mend.rewrite(cursor.config, cursor.config.text.replace('"a"', '"b"')).diff
    assert "PHRASE" in diff and "plain-looking-word" not in diff


def test_an_added_host_passes_variables_on_as_its_model_does(desk, home):
    host = desk.hosts.files.settings.add_custom("Other Codex", home / "other.toml", "codex")
    place = desk.hosts.files.place(host.id)
    around = given(place, {"COLOUR": "red"}, "a test", certain=True)
    assert as_host_runs(place, "s", {"command": "x", "env_vars": ["COLOUR"]}, around).env == {"COLOUR": "red"}
