import itertools
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from mcp_desk.launcher.running import instances
from tests.stories.person import PATIENCE
from tests.stories.test_hosts_page import Grid, entry, holding
from tests.stories.test_main_job import entries, write

WEATHER = """
from mcp_desk.toolbox import tool

@tool(read_only=True)
def forecast(city: str) -> str:
    if city != "Lisbon":
        raise ValueError(f"No city is called {city}.")
    return f"Sunny in {city}"
"""


class StandIn:
    """Starts an entry as it is written, with next to none of our variables, as a host does."""

    def __init__(self, person, entry):
        kept = ("HOME", "USERPROFILE", "SYSTEMROOT", "PATH", "PYTHON_KEYRING_BACKEND")
        env = {name: os.environ[name] for name in kept if name in os.environ} | entry.get("env", {})
        self._person, self._ids, self._reader = person, itertools.count(1), ThreadPoolExecutor(1)
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([entry["command"], *entry["args"]], stdin=pipe, stdout=pipe, env=env)
        self.notified = []

    def greets(self):
        client = {"name": "stand-in", "version": "1"}
        self.asks("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")

    def asks(self, method, **params):
        self._send(id=(number := next(self._ids)), method=method, params=params)
        while True:
            line = self._reader.submit(self.process.stdout.readline)
            self._person.waits(line.done)
            if (message := json.loads(line.result())).get("id") == number:
                return message
            self.notified.append(message.get("method"))

    def tools(self):
        return [tool["name"] for tool in self.asks("tools/list").get("result", {}).get("tools", ())]

    def quits(self):
        self.process.stdin.close()
        self.process.wait(20)
        self.process.stdout.close()

    def _send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()


@pytest.fixture
def host_starts(person):
    started = []

    def start(entry):
        started.append(host := StandIn(person, entry))
        host.greets()
        return host

    yield start
    for host in started:
        host.quits()


def chooses(person, text):
    person.window.server_page.watching.open_menu()
    menu = person.window.server_page.watching.findChild(QMenu)
    chosen = next(each for each in menu.actions() if each.text().startswith(text))
    menu.close()
    chosen.trigger()


def test_watching_what_a_host_says_to_a_server(person, desk, home, host_starts):
    example, file = desk.example(), home / ".cursor" / "mcp.json"
    write(file, holding(example={"command": example.command, "args": list(example.args)}))
    before = file.read_bytes()
    person.opens()
    chooses(person, "Watch in Cursor")
    person.reads("Notice", "its messages appear under Traffic")
    person.clicks("Show traffic")

    cursor = host_starts(entries(file)["example"])
    assert "result" in cursor.asks("tools/call", name="count_words", arguments={"text": "one two"})
    person.waits(lambda: any("Cursor" in row and "count_words" in row for row in person.rows("Traffic")))
    assert [each.note for each in person.window.server_page.watching.commands()] == ["Running now"]
    assert len(instances(desk.dirs, "example")) == 1

    chooses(person, "Restart in hosts")
    person.reads("Notice", "Restarting “example” in Cursor.")
    person.waits(lambda: "count_words" in cursor.tools() and "notifications/tools/list_changed" in cursor.notified)

    chooses(person, "Hide tools")
    person.sees("cannot be listed or called in Cursor")
    person.clicks("Start the server")
    person.picks("Tools for hosts", "count_words")
    person.finds("Hide tools from hosts").close()
    assert person.desk.library.servers()["example"].options.hidden_tools == ("count_words",)
    person.waits(lambda: (tools := cursor.tools()) and "count_words" not in tools)

    chooses(person, "Unwatch in Cursor")
    person.reads("Notice", "Stopped watching")
    assert file.read_bytes() == before


def test_a_server_gets_its_secret_from_the_launcher(person, desk, home, host_starts):
    example, file = desk.example(), home / ".cursor" / "mcp.json"
    check = "import os, runpy, sys; assert os.getenv('API_TOKEN')[5:] == '123456'"
    check += "; del sys.argv[1:4]; runpy.run_module('mcp_desk.__main__', run_name='__main__')"
    person.opens(replace(example, args=("-c", check, *example.args), env={"API_TOKEN": "fake-123456"}))
    person.clicks("Cursor")
    person.clicks("Move secrets to the keychain")
    person.reads("Notice", "still hold the old file")
    assert "fake-123456" not in file.read_text()
    assert "count_words" in host_starts(entries(file)["example"]).tools()
    chooses(person, "Unwatch in Cursor")
    person.clicks("Write plain values")
    person.reads("Notice", "Stopped watching")
    assert entries(file)["example"]["env"] == {"API_TOKEN": "fake-123456"}


def test_moving_secrets_and_repairing_from_the_grid(person, home):
    file, grid = home / ".cursor" / "mcp.json", Grid(person)
    write(file, holding(a=entry("a", env={"API_TOKEN": "fake-123456"}), b=entry("b")))
    grid.opens()
    grid.shows("a", "Cursor", "Registered")
    grid.clicks_name("Cursor")
    person.clicks("Move secrets")
    person.reads("Notice", "still hold the old file")
    grid.shows("a", "Cursor", "Watched")
    assert "fake-123456" not in file.read_text()

    watched = entries(file)["a"]
    write(file, holding(a=watched | {"command": str(home / Path(watched["command"]).name)}, b=entry("b")))
    grid.shows("a", "Cursor", "Invalid")
    grid.clicks("a", "Cursor")
    person.clicks("Repair")
    grid.shows("a", "Cursor", "Watched")


def test_finding_and_mending_a_hosts_failed_call_by_keyboard_alone(person, desk, home, host_starts):
    def focus_reaches(name):
        def there():
            assert (focused := QApplication.focusWidget()), f"no focus; {QApplication.activeWindow()} is active"
            assert focused.accessibleName() == name

        person.bot.waitUntil(there, timeout=PATIENCE)
        return QApplication.focusWidget()

    example, file = desk.example(), home / ".cursor" / "mcp.json"
    (desk.dirs.data / "example" / "weather.py").write_text(WEATHER)
    write(file, holding(example={"command": example.command, "args": list(example.args)}))
    person.opens()
    chooses(person, "Watch in Cursor")
    person.reads("Notice", "its messages appear under Traffic")
    person.window.activateWindow()  # the offscreen display does not do that when a menu closes
    person.waits(QApplication.focusWidget)
    person.presses("Ctrl+Shift+E")
    person.reads("No traffic", "press Watch")
    host_starts(entries(file)["example"]).asks("tools/call", name="forecast", arguments={"city": "Lisbno"})
    person.sees_traffic("Cursor", "forecast", "Error")

    focus_reaches("Traffic")
    person.presses("Down")
    person.reads("Reply", "No city is called Lisbno")
    person.presses("Right")
    focus_reaches("Reply")
    person.presses("Escape")
    focus_reaches("Traffic")
    person.presses("Up")
    person.presses("Return")

    assert focus_reaches("city").text() == "Lisbno"
    person.presses("Ctrl+A")
    QTest.keyClicks(QApplication.focusWidget(), "Lisbon")
    person.presses("Ctrl+Return")
    focus_reaches("Call it")
    person.presses("Return")
    person.reads("Result", "Sunny in Lisbon")
    person.presses("Ctrl+Shift+O")
    assert "Sunny in Lisbon" in focus_reaches("Result text").text()
