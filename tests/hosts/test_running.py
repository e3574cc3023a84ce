import json
import sys

import pytest

from mcp_desk.base.errors import FileError
from mcp_desk.hosts.changes import writer
from mcp_desk.hosts.hosts import Hosts
from mcp_desk.hosts.live import running
from mcp_desk.hosts.table import CLAUDE_DESKTOP
from mcp_desk.servers.server import Server
from tests.hosts.stand_in import StandIn

NOTES = Server("notes", sys.executable, ("-m", "notes"))
MSIX = r"C:\Program Files\WindowsApps\Claude_1.2.3.0_x64__pzs8sxrjxfjjc\app\Claude.exe"


@pytest.fixture
def app(dirs, tmp_path):
    with StandIn(dirs, tmp_path) as app:
        yield app


@pytest.fixture
def claude(desk, app, host_file):
    claude = host_file(Hosts(desk.dirs, desk.library, [app.host]), app.host.id)
    claude.write({"old": {"command": "x"}})
    return claude


def test_a_restart_writes_between_its_last_save_and_its_next_launch(app, claude):
    plan = claude.plan(NOTES)
    assert claude.hosts.running(plan) == []
    first = app.start()
    assert claude.hosts.running(plan) == [app.host]
    outcome = claude.hosts.apply(plan, restart=True)
    assert first.wait(10) == 0 and app.launch(2) == ["old", "notes"]
    assert json.loads(claude.path.read_bytes())["preferences"] == {"quit": True}
    assert outcome.message.endswith("Claude Desktop was restarted.") and not outcome.at_risk


def test_it_is_opened_again_when_the_write_fails(app, claude, monkeypatch):
    def full(*_, **__):
        raise FileError("The disk is full.")

    app.start()
    monkeypatch.setattr(writer, "write_whole", full)
    with pytest.raises(FileError, match=r"The disk is full\. Claude Desktop was restarted"):
        claude.hosts.apply(claude.plan(NOTES), restart=True)
    assert app.launch(2) == ["old"]


def test_one_that_will_not_quit_is_never_killed_and_nothing_is_written(app, claude, monkeypatch):
    monkeypatch.setattr(running, "QUIT_SECONDS", 0.3)
    process, before = app.start("stubborn"), claude.path.read_bytes()
    for _ in range(2):
        with pytest.raises(FileError, match=r"did not quit within .* nothing was written"):
            claude.hosts.apply(claude.plan(NOTES), restart=True)
    assert process.poll() is None and claude.path.read_bytes() == before and len(app.launches()) == 1


def test_a_change_that_it_saves_over_can_be_restored(app, claude):
    app.start()
    assert claude.register(NOTES).at_risk
    running.RunningApp.find(app.host, claude.place.dirs.system).quit()
    assert [loss.names for loss in claude.hosts.check()] == [["notes"]]
    claude.hosts.apply(claude.hosts.mend.restore([claude.place]))
    assert list(claude.entries()) == ["old", "notes"]


@pytest.mark.parametrize(
    ("program", "args", "is_app"),
    [
        ("/Applications/Claude.app/Contents/MacOS/Claude", [], True),
        (r"C:\Users\a\AppData\Local\AnthropicClaude\app-1.0\claude.exe", [], True),
        (MSIX, [], True),
        (MSIX, ["--type=renderer"], False),
        ("/usr/lib/claude-desktop/claude-desktop", ["--no-sandbox"], True),
        ("/usr/lib/claude-desktop/claude-desktop", ["/usr/lib/claude-desktop/service.js"], False),
        ("/usr/local/bin/claude", [], False),
        (r"C:\Users\a\.local\bin\claude.exe", [], False),
        (r"C:\Users\a\AppData\Roaming\Claude\claude-code\2.1\claude.exe", [], False),
        ("/Users/a/Library/Application Support/Claude/claude-code/2.1/claude.app/Contents/MacOS/claude", [], False),
        ("/home/a/claude-desktop/node_modules/@anthropic-ai/claude-code-linux-x64/claude", [], False),
    ],
)
def test_neither_claude_code_nor_a_helper_is_taken_for_the_app(program, args, is_app):
    assert running.is_app(CLAUDE_DESKTOP, program, args) == is_app


@pytest.mark.parametrize(
    ("system", "program", "command"),
    [
        ("macos", "/Applications/Claude.app/Contents/MacOS/Claude", ["/usr/bin/open", "/Applications/Claude.app"]),
        ("windows", MSIX, [r"C:\Windows\explorer.exe", r"shell:AppsFolder\Claude_pzs8sxrjxfjjc!Claude"]),
        ("linux", "/tmp/.mount_x/claude-desktop", ["/opt/Claude.AppImage", "--flag"]),
        ("linux", "/usr/lib/claude-desktop/claude-desktop", ["/usr/lib/claude-desktop/claude-desktop", "--flag"]),
    ],
)
def test_each_kind_of_install_is_opened_its_own_way(system, program, command):
    env = {"APPIMAGE": "/opt/Claude.AppImage"}
    assert running.opening_command(system, program, ["--flag", "claude://login"], env) == command
