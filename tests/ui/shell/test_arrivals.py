"""Real starts of the program, whose window tells in a file what it is asked to do."""

import subprocess
import sys

import psutil
import pytest

from mcp_desk.base import one_window
from mcp_desk.base.errors import FileError
from mcp_desk.base.one_window import Request, only_window, take_requests
from mcp_desk.servers.server import Server
from tests.traffic.recording import wait_for

TELLING = """
import sys
from mcp_desk.__main__ import main

def tell(*words):
    with open("told", "a", encoding="utf-8") as file:
        print(*words, file=file)

from PySide6.QtCore import QTimer
from PySide6.QtGui import QFileOpenEvent, QGuiApplication
from mcp_desk.ui.kit import theme
from mcp_desk.ui.window import Window

def open_server(window, name):
    tell("server", window.show_server(name).server.name)
    if name == "finder":
        QGuiApplication.sendEvent(QGuiApplication.instance(), QFileOpenEvent("my notes.mcpb"))
    if name == "faulty":
        QTimer.singleShot(0, lambda: {}["planted"])
        QTimer.singleShot(100, lambda: tell(window.banner.text()))

show = Window.show
Window.show = lambda window: (tell("shown", "dark" if theme.colors() is theme.DARK else "light"), show(window))
Window.raise_ = lambda window: tell("raised", "dark" if theme.colors() is theme.DARK else "light")
Window.import_file = lambda window, path: tell("file", path)
Window.open_server = open_server
main()
"""


@pytest.fixture
def told(home):
    (home / "told").touch()
    return lambda: (home / "told").read_text(encoding="utf-8").splitlines()


@pytest.fixture
def start(home):
    started = []

    def start(*args):
        started.append(subprocess.Popen([sys.executable, "-c", TELLING, *args], cwd=home))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def test_later_starts_hand_their_requests_to_the_first(start, told, cli, desk, home):
    (bundle := home / "my notes.mcpb").touch()
    desk.preferences.change(theme="dark")
    first = start(bundle.name)
    wait_for(lambda: told() == ["shown dark", f"file {bundle}"])
    for name in ("finder", "faulty"):
        desk.library.save(Server(name, "node"))
    for args, expected in (
        ((), []),
        (("open", "--", "absent"), ["server absent"]),
        (("open", bundle.name), [f"file {bundle}"]),
        (("open", "finder"), ["server finder", "raised dark", "file my notes.mcpb"]),
    ):
        seen = len(told())
        assert cli(*args).returncode == 0
        wait_for(lambda: told()[seen:] == ["raised dark", *expected])  # noqa: B023
    assert "There is no file gone.mcpb" in cli("gone.mcpb").stderr
    assert cli("settings", "theme", "light").returncode == 0
    wait_for(lambda: cli().returncode == 0 and told()[-1] == "raised light")
    cli("open", "faulty")
    wait_for(lambda: "unexpected error (KeyError)" in told()[-1])
    assert psutil.CONN_LISTEN not in [each.status for each in psutil.Process(first.pid).net_connections()]


def test_two_starts_at_once_give_one_window_and_a_crash_blocks_nothing(start, told):
    both = [start(), start()]
    wait_for(lambda: told() == ["shown light", "raised light"] and 0 in [each.poll() for each in both])
    (window,) = (each for each in both if each.poll() is None)
    window.kill()
    start()
    wait_for(lambda: told().count("shown light") == 2)


def test_a_window_that_hangs_is_reported_and_another_folder_is_free(dirs, home, monkeypatch):
    monkeypatch.setattr(one_window, "PATIENCE", 0.05)
    with only_window(dirs.data, Request()) as first, only_window(home / "other", Request()) as other:
        assert first and other
        with pytest.raises(FileError, match="has not answered"), only_window(dirs.data, Request("notes")):
            pass
    assert take_requests(dirs.data) == []
