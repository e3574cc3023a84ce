"""Seeing how a server runs, talking to it raw, and clearing up after hosts."""

import json
import sys
from contextlib import closing

import pytest
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView

from mcp_desk.client.connection import State
from mcp_desk.servers.server import Options, Server
from tests.hosts.strangers import Strangers
from tests.support import fixture_server, gone


def noisy(code, **fields):
    """The quirky server, after some code of its own."""
    script = fixture_server("quirky").args[0]
    start = f"import os, runpy, sys, time\n{code}\nrunpy.run_path({script!r})"
    return Server("noisy", sys.executable, ("-c", start), **fields)


def sends(person, message):
    person.finds("Raw message").set_text(message if isinstance(message, str) else json.dumps(message, indent=2))
    person.finds("Raw message").setFocus()
    person.presses("Ctrl+Return")


def call(tool, **arguments):
    return {"jsonrpc": "2.0", "id": tool, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}


def table(person, name):
    model = person.finds(name, QAbstractItemView).model()
    return [[model.index(row, at).data() for at in range(model.columnCount())] for row in range(model.rowCount())]


def in_cursor(home, *servers):
    entries = {server.name: {"command": server.command, "args": server.args} for server in servers}
    (home / ".cursor").mkdir()
    (home / ".cursor/mcp.json").write_text(json.dumps({"mcpServers": entries}))


def test_the_process_tab_says_what_runs_and_keeps_secrets(person):
    person.starts(fixture_server("quirky", env={"ZONE": "north", "API_TOKEN": "hunter2-hunter2"}))
    person.turns_to("Console")
    sends(person, call("stubborn-child"))
    child = json.loads(person.reads("Raw reply", "text"))["result"]["content"][0]["text"]
    sends(person, call("env"))
    assert "hunter2" not in person.reads("Raw reply", "API_TOKEN")
    person.turns_to("Process")
    details = person.reads("Process details", "Server\nquirky 1")
    assert "Its own variables\nZONE=north\nAPI_TOKEN=[masked]\n\nOther variables" in details
    assert "quirky.py" in details and "tools (listChanged)" in details and "MCP 2025-11-25" in details
    person.reads("Memory", "MB")
    person.reads("CPU", "%")
    person.reads("Process facts", "MB")
    person.waits(lambda: int(child) in [member.pid for member in person.finds("Process tree").items])
    assert not person.unnamed_controls()
    person.clicks("Stop")
    person.reads("Status", "Stopped")
    assert person.finds("Memory").text() == person.finds("Uptime").text() == "–"


def test_stderr_outlasts_a_crash_and_the_restart_is_counted(person):
    person.starts(noisy("os.write(2, b'\\x1b[32mready\\x1b[0m\\x07 now\\n')", options=Options(restart_on_crash=True)))
    person.turns_to("Console")
    sends(person, call("die"))
    person.sees("No reply")
    person.turns_to("Process")
    person.reads("Restarts", "1")
    person.reads("Supervision", "Restarted after a crash")
    person.waits(lambda: person.finds("Stderr").text().count("ready now") == 2)
    person.types("Search stderr", "CHEESE of")
    assert person.reads("Stderr", "cheese").strip() == "fatal: out of cheese"


def test_a_flood_is_followed_searched_and_stands_still_for_a_reader(person):
    person.starts(noisy("sys.stderr.write(''.join(f'line {n}.\\n' for n in range(30000))); sys.stderr.flush()"))
    person.turns_to("Process")
    person.reads("Stderr", "line 25100.")
    view = person.finds("Stderr")
    assert "line 29999." in view.text() and "line 7." not in view.text() and view.at_end
    person.reads("Stderr lines", "The last 5,000 lines")
    view.verticalScrollBar().setValue(0)
    person.clicks("Stop")
    person.finds("Show newest")
    assert "Stopped" not in view.text() and not view.at_end
    person.clicks("Show newest")
    person.reads("Stderr", "Stopped")
    person.types("Search stderr", " 7777.")
    person.waits(lambda: view.text() == "line 7777.\nline 17777.\nline 27777.")


def test_a_slow_start_shows_its_stderr_and_can_be_cancelled(person):
    person.opens(noisy("print('downloading 3 of 9', file=sys.stderr, flush=True); time.sleep(60)"))
    person.clicks("Start")
    person.reads("Latest stderr", "downloading 3 of 9")
    person.reads("Time so far", "s so far")
    pid = person.desk.connections.known("noisy").pid
    person.clicks("Cancel start")
    person.sees("Stopping noisy…")
    person.sees("noisy is not running")
    assert gone(pid)


def test_a_remote_server_is_connected_to_and_shows_no_header_values(person):
    headers = {"X-Team": "blue-team"}
    person.opens(Server("far", transport="http", url="http://127.0.0.1/mcp?token=hunter2-hunter2", headers=headers))
    person.sees("far is not connected")
    person.finds("Connect", QAbstractButton)
    person.turns_to("Process")
    details = person.reads("Process details", "Streamable HTTP")
    assert "X-Team" in details and "blue-team" not in details and "hunter2" not in details


@pytest.mark.parametrize("quirks", [(), ("stateless",)])
def test_the_console_has_templates_for_the_era_and_recalls_messages(person, quirks):
    person.starts(fixture_server("quirky", *quirks))
    person.turns_to("Console")
    first = person.reads("Raw message", "tools/list")
    assert ("io.modelcontextprotocol/protocolVersion" in first) == bool(quirks)
    person.clicks("Send")
    person.reads("Raw reply", "inputSchema")
    menu = person.finds("Template").menu()
    menu.aboutToShow.emit()
    templates = {each.text(): each for each in menu.actions()}
    assert ("ping" in templates) != ("server/discover" in templates)
    templates["An unknown method"].trigger()
    person.presses("Ctrl+Return")
    person.reads("Raw reply", "-32601")
    person.reads("Reply status", "Error")
    person.presses("Alt+Up")
    person.reads("Raw reply", "inputSchema")
    assert person.finds("Raw message").text() == first and not person.unnamed_controls()


def test_the_console_cancels_a_wait_and_sends_what_is_not_json(person):
    person.starts(fixture_server("quirky"))
    person.turns_to("Console")
    sends(person, call("slow", seconds=60))
    person.sees_traffic("tools/call")
    person.clicks("Cancel")
    person.sees("Cancelled")
    person.sees_traffic("notifications/cancelled")
    sends(person, "not json")
    person.sees_traffic("not json")


def test_start_all_starts_only_the_library(person, home, qtmodeltester):
    in_cursor(home, fixture_server("quirky", name="found"))
    person.opens(*(fixture_server("quirky", name=name) for name in ("one", "two")))
    person.picks("Pages", "Processes")
    person.clicks("Start all")
    person.waits(lambda: [(row[1], "MB" in row[5]) for row in table(person, "Running servers")] == [("Running", 1)] * 2)
    qtmodeltester.check(person.finds("Running servers").model())
    assert {each.server.name for each in person.desk.connections if each.active} == {"one", "two"}
    assert not person.unnamed_controls()
    person.picks("Running servers", "two")
    person.presses("Return")
    person.reads("Status", "Running")
    person.presses("Ctrl+Shift+P")
    person.clicks("Stop all")
    person.sees("No server is running here")
    assert all(each.state is State.STOPPED for each in person.desk.connections)


def test_an_orphan_is_ended_only_after_a_confirmation(person, home):
    with closing(Strangers(home)) as strangers:
        kept, left = strangers.server("kept"), strangers.server("left")
        in_cursor(home, kept, left)
        _, kept_pid, _ = strangers.run("cursor", kept)
        pid, child = strangers.orphan(left)
        person.opens()
        person.picks("Pages", "Processes")
        rows = [row[:3] for row in table(person, "Other processes")]
        assert ["left", "Orphan", str(pid)] in rows and ["kept", "Cursor", str(kept_pid)] in rows
        person.picks("Other processes", "left")
        person.clicks("End process")
        person.reads("In hosts, and orphans: notice", f"End left (pid {pid})")
        person.clicks("Keep it")
        assert not gone(pid)
        person.presses("Delete")
        person.clicks("End it")
        person.sees("Ended left")
        assert gone(pid) and gone(child) and not gone(kept_pid)
