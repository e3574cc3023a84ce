import json
import re
import signal
import subprocess
import sys

import psutil
from PySide6.QtWidgets import QApplication, QSplitter

from mcp_desk.servers.commandline import join
from mcp_desk.servers.server import Server
from tests.support import fixture_server, gone, posix_only

QUIRKY = fixture_server("quirky")


def claude_file(dirs):
    folder = {"linux": ".config", "macos": "Library/Application Support", "windows": "AppData/Roaming"}[dirs.system]
    return dirs.home / folder / "Claude" / "claude_desktop_config.json"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def entries(path):
    return json.loads(path.read_text())["mcpServers"]


def test_the_whole_story(person, dirs):
    entry = {"command": QUIRKY.command, "args": [*QUIRKY.args, "stateless"]}
    claude = write(claude_file(dirs), json.dumps({"mcpServers": {"theirs": entry}, "theme": "dark"}, indent=4))
    cursor = write(dirs.home / ".cursor/mcp.json", '{"mcpServers": {"other": {"command": "x"}}}')
    before = claude.read_bytes()

    person.opens()
    assert person.rows("Servers") == ["theirs", "other"]
    assert not any(connection.active for connection in person.desk.connections)

    person.clicks("Add server")
    person.pastes("What to add", "GREETING=hello " + join([QUIRKY.command, *QUIRKY.args], dirs.system))
    person.types("Name", "notes")
    assert person.unnamed_controls() == []
    person.clicks("Add and start")
    person.reads("State", "Running")
    pids = [int(re.search(r"pid (\d+)", person.reads("Process facts", "pid"))[1])]
    assert psutil.Process(pids[0]).environ()["GREETING"] == "hello"

    person.picks("Tools", "echo")
    person.types("text", "milk")
    person.presses("Ctrl+Return")
    person.reads("Result", "milk")
    person.sees_traffic("tools/call", "echo", "OK", " ms")
    person.sees_traffic("stderr", "echoing")
    assert person.unnamed_controls() == []

    person.clicks("Claude Desktop")
    assert "claude_desktop_config.json" in person.reads("Notice", "Registered")
    assert entries(claude)["notes"]["env"] == {"GREETING": "hello"}
    person.clicks("Undo")
    person.waits(lambda: claude.read_bytes() == before)
    person.clicks("Cursor")
    person.reads("Notice", "mcp.json")
    assert list(entries(cursor)) == ["other", "notes"]

    person.picks("Servers", "theirs")
    person.clicks("Start")
    person.reads("Process facts", "MCP 2026-07-28")
    pids.append(person.desk.connections.known("theirs").pid)
    assert not any(map(gone, pids))

    person.picks("Servers", "notes")
    person.turns_to("Setup")
    person.types("Name", "memos")
    person.clicks("Save")
    person.reads("Notice", "Cursor")
    person.finds("Notice").focus_choice()
    person.presses("Space")
    person.waits(lambda: list(entries(cursor)) == ["other", "memos"])
    person.waits(lambda: person.rows("Servers") == ["memos", "theirs", "other"])
    person.reads("State", "Running")

    person.turns_to("Tools")
    person.window.findChild(QSplitter, "traffic").setSizes([300, 400])
    person.quits()
    assert all(map(gone, pids))

    person.opens()
    assert person.rows("Servers") == ["memos", "theirs", "other"]
    workbench, traffic = person.window.findChild(QSplitter, "traffic").sizes()
    assert traffic > workbench
    person.reads("State", "Stopped")
    person.waits(lambda: any("milk" in row for row in person.rows("Traffic")))

    person.turns_to("Setup")
    person.clicks("Remove server")
    person.clicks("Remove everywhere")
    person.waits(lambda: person.rows("Servers") == ["theirs", "other"])
    assert list(entries(cursor)) == ["other"]
    person.clicks("Undo")
    person.waits(lambda: "memos" in person.rows("Servers") and "memos" in entries(cursor))


def test_the_example_starts_with_one_click_and_is_used_by_keyboard_alone(person):
    person.opens()
    person.clicks("Start the example")
    person.finds("Tools")
    person.waits(lambda: QApplication.focusWidget() is person.finds("Filter tools"))
    person.presses("Ctrl+K")
    person.types("Go to", "count_w")
    person.presses("Return")
    person.waits(lambda: QApplication.focusWidget() is person.finds("text"))
    person.types("text", "to be or not to be")
    for _ in range(12):
        person.presses("Tab")
        if QApplication.focusWidget() is person.finds("Call"):
            break
    person.presses("Space")
    person.reads("Result", "not")


def test_bad_input_is_explained_in_place(person, dirs):
    broken = write(dirs.home / ".cursor/mcp.json", '{"mcpServers":\n {"a": {"command": "x"}')
    person.opens(QUIRKY, Server("missing", "no-such-program"))
    person.reads("Host notice", "line 2")

    person.clicks("Cursor")
    person.reads("Notice", "line 2")
    assert broken.read_text() == '{"mcpServers":\n {"a": {"command": "x"}'

    person.clicks("Start")
    person.types("times", "99")
    person.clicks("Call")
    person.reads("Form notice", "2 problems")
    person.sees("at most 5")

    person.picks("Tools", "die")
    person.clicks("Call")
    person.reads("Outcome", "Server lost")
    assert "out of cheese" in person.reads("Server problem", "exited with code 3")
    person.clicks("Start again")
    person.reads("State", "Running")

    person.picks("Servers", "missing")
    person.clicks("Start")
    person.reads("Server problem", "“no-such-program” was not found")

    person.presses("Ctrl+N")
    person.clicks("Edit by hand")
    person.types("Command", "cat notes | grep x")
    person.presses("Return")
    person.reads("Settings problem", "shell")
    person.types("Command", '{"mcpServers": {}}')
    person.presses("Return")
    person.reads("Settings problem", "config file")
    person.types("Command", "cat")
    person.types("Name", "quirky")
    person.presses("Return")
    person.reads("Settings problem", "exists already")


def test_removed_servers_come_back_in_their_places_with_their_settings(person):
    first, second = Server("first", "a", env={"KEY": "kept"}), Server("second", "b")
    person.opens(first, second, QUIRKY)
    for left in (["second", "quirky"], ["quirky"]):
        person.turns_to("Setup")
        person.clicks("Remove server")
        person.waits(lambda left=left: person.rows("Servers") == left)
    person.clicks("Undo")
    person.presses("Ctrl+K")
    person.types("Go to", "restore")
    person.presses("Return")
    assert list(person.desk.library.servers().values()) == [first, second, QUIRKY]


def test_the_offer_to_restart_stays_with_its_own_server(person):
    person.starts(QUIRKY)
    person.desk.save(Server("other", "x"))
    person.turns_to("Setup")
    person.types("Variable name", "MODE=new")
    person.presses("Return")
    person.reads("Server problem", "old settings")
    banner = person.finds("Server problem")
    person.picks("Servers", "other")
    assert banner.text() == ""
    person.picks("Servers", "quirky")
    person.clicks("Restart")
    person.waits(lambda: person.desk.connections.known("quirky").server.env == {"MODE": "new"})


def test_the_window_and_the_command_line_keep_each_others_changes(person, cli):
    person.opens(QUIRKY)
    person.turns_to("Setup")
    person.types("Folder", "~")
    cli("add", "from-terminal", "--", sys.executable)
    person.waits(lambda: person.rows("Servers") == ["quirky", "from-terminal"])
    person.clicks("Save")
    person.reads("Notice", "Saved")
    assert [server["name"] for server in json.loads(cli("list", "--json").stdout)] == ["quirky", "from-terminal"]
    assert person.desk.server("quirky").cwd == "~"


@posix_only
def test_the_real_program_opens_a_server_and_leaves_no_process(cli, dirs):
    cli("add", "notes", "--", QUIRKY.command, *QUIRKY.args)
    with subprocess.Popen([sys.executable, "-m", "mcp_desk", "open", "notes"]) as app:
        while "tools/list" not in cli("logs").stdout:
            assert app.poll() is None
        started = psutil.Process(app.pid).children(recursive=True)
        app.send_signal(signal.SIGTERM)
    assert (app.returncode, len(started) > 0) == (0, True)
    assert all(gone(process.pid) for process in started)
    assert not (dirs.data / "faults.log").exists()
