"""Which file each host has, files that several share, and the user's own paths, hosts and projects."""

import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import FileError, UsageError
from mcp_desk.desk import Desk
from mcp_desk.hosts.reader import Reader
from mcp_desk.hosts.table import HOSTS
from mcp_desk.servers.server import Server
from tests.support import posix_only

NOTES = Server("notes", sys.executable, ("-m", "notes"))
WEB = Server("web", transport="http", url="http://127.0.0.1:9001/mcp")


def reader(home, system="linux", **env):
    return Reader(Dirs(system, home, home / "data", {name: str(home / path) for name, path in env.items()}), HOSTS)


def touch(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    return path


@pytest.mark.parametrize(
    ("host_id", "system", "env", "path"),
    [
        ("claude-code", "macos", {}, ".claude.json"),
        ("claude-code", "linux", {"CLAUDE_CONFIG_DIR": "x"}, "x/.claude.json"),
        ("vscode", "macos", {}, "Library/Application Support/Code/User/mcp.json"),
        ("vscode", "windows", {"APPDATA": "x"}, "x/Code/User/mcp.json"),
        ("copilot", "linux", {"COPILOT_HOME": "x"}, "x/mcp-config.json"),
        ("codex", "windows", {"CODEX_HOME": "x"}, "x/config.toml"),
        ("gemini", "linux", {"GEMINI_CLI_HOME": "x"}, "x/.gemini/settings.json"),
        ("antigravity", "macos", {}, ".gemini/config/mcp_config.json"),
        ("devin", "macos", {}, ".config/devin/mcp_config.json"),
        ("devin", "windows", {}, "AppData/Roaming/devin/mcp_config.json"),
        ("zed", "macos", {"XDG_CONFIG_HOME": "x"}, ".config/zed/settings.json"),
        ("zed", "windows", {}, "AppData/Roaming/Zed/settings.json"),
        ("zed", "linux", {"XDG_CONFIG_HOME": "x", "FLATPAK_XDG_CONFIG_HOME": "y"}, "y/zed/settings.json"),
        ("cline", "linux", {}, ".cline/data/settings/cline_mcp_settings.json"),
        ("cline", "linux", {"CLINE_DIR": "x"}, "x/data/settings/cline_mcp_settings.json"),
        ("cline", "linux", {"CLINE_DIR": "x", "CLINE_MCP_SETTINGS_PATH": "y.json"}, "y.json"),
        ("opencode", "windows", {}, ".config/opencode/opencode.json"),
        ("goose", "macos", {}, ".config/goose/config.yaml"),
        ("goose", "windows", {}, "AppData/Roaming/Block/goose/config/config.yaml"),
    ],
)
def test_where_the_files_are(home, host_id, system, env, path):
    assert reader(home, system, **env).place(host_id).path == home / path


@pytest.mark.parametrize(
    ("host_id", "older"),
    [
        ("antigravity", ".gemini/antigravity/mcp_config.json"),
        ("devin", ".codeium/windsurf/mcp_config.json"),
        ("cline", ".config/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json"),
        ("opencode", ".config/opencode/opencode.jsonc"),
        ("lm-studio", ".cache/lm-studio/mcp.json"),
    ],
)
def test_another_file_is_used_while_it_is_the_only_one(home, host_id, older):
    files = reader(home)
    usual = files.place(host_id)
    assert not usual.installed
    assert touch(home / older) == files.place(host_id).path and usual.host.installed(files.dirs)
    assert touch(usual.path) == files.place(host_id).path and usual.others == [home / older]


def test_both_files_of_an_msix_install_are_shown_and_either_can_be_chosen(home):
    files, name = reader(home, "windows"), "Roaming/Claude/claude_desktop_config.json"
    roaming, package = touch(home / "AppData" / name), touch(home / "AppData/Local/Packages/Claude_x/LocalCache" / name)
    assert (files.place("claude-desktop").path, files.place("claude-desktop").others) == (package, [roaming])
    files.settings.set_path("claude-desktop", roaming)
    place = reader(home, "windows").place("claude-desktop")
    assert (place.path, place.others) == (roaming, [package])


def test_antigravitys_folder_does_not_make_gemini_installed(home):
    touch(home / ".gemini/config/mcp_config.json")
    assert [place.host.id for place in reader(home).places() if place.installed] == ["antigravity"]


def test_a_custom_host_is_seen_by_another_process_and_undone_after_its_removal(desk, dirs, home):
    other = Desk(dirs).hosts
    before = other.files.stamps()
    host = desk.hosts.files.settings.add_custom("On WSL", home / "wsl/config.toml", "codex")
    assert other.files.stamps() != before and other.files.table[-1].name == "On WSL"
    other.apply(other.plan.register([NOTES], [other.files.place(host.id)]))
    assert "[mcp_servers.notes]" in (home / "wsl/config.toml").read_text()
    desk.hosts.files.settings.remove_custom(host.id)
    assert other.files.table == HOSTS
    other.apply(other.plan.undo())
    assert not (home / "wsl/config.toml").exists()


@pytest.mark.parametrize("text", ['{"version": 2}', '{"version": 1, "paths": []}', "{"])
def test_settings_that_cannot_be_read_stop_writes_but_not_reading(desk, dirs, home, cursor, text):
    touch(dirs.data / "hosts.json").write_text(text)
    assert len(desk.hosts.files.configs()) == 15
    for change in (lambda: cursor.register(NOTES), lambda: desk.hosts.files.settings.remember_project(home)):
        with pytest.raises(FileError, match="left untouched"):
            change()
    assert (dirs.data / "hosts.json").read_text() == text


def test_a_remembered_projects_files_are_watched(desk, home):
    files = desk.hosts.files
    for name in "aba":
        (home / name).mkdir(exist_ok=True)
        files.settings.remember_project(home / name)
    assert files.settings.projects() == [home / "a", home / "b"]
    before = files.stamps()
    touch(home / "b/.zed/settings.json")
    assert files.stamps() != before


def test_a_shared_project_file_is_written_once_and_stays_portable(desk, home, host_file):
    server = Server("notes", "python", (str(touch(home / "app/srv.py")),))
    claude, copilot = (host_file(desk.hosts, host_id, home / "app") for host_id in ("claude-code", "copilot"))
    outcome = desk.hosts.apply(desk.hosts.plan.register([server], [claude.place, copilot.place]))
    assert "Copilot CLI reads the same file" in outcome.message and copilot.state(server) == "registered"
    assert claude.entries()["notes"]["args"] == ["./srv.py"]
    assert "only on this machine" in host_file(desk.hosts, "zed", home / "app").plan(server).asks[0].message
    desk.hosts.apply(desk.hosts.plan.unregister(["notes"], [claude.place, copilot.place]))
    assert claude.entries() == {}


@posix_only
def test_a_linked_twin_never_gets_what_it_cannot_read(desk, claude, cursor):
    claude.write({})
    cursor.path.parent.mkdir()
    cursor.path.symlink_to(claude.path)
    with pytest.raises(UsageError, match=r"Claude Desktop reads .* too"):
        cursor.register(WEB)
    desk.hosts.apply(desk.hosts.plan.register([NOTES], [cursor.place, claude.place]))
    desk.hosts.apply(desk.hosts.plan.update(NOTES, replace(NOTES, name="jots")))
    assert cursor.path.is_symlink() and list(claude.entries()) == ["jots"]
    cursor.unregister("jots")
    assert list(desk.library.servers()) == ["jots"]


def test_many_by_many_is_one_step_that_names_what_it_left_out(desk, claude, cursor, host_file):
    cursor.write("{")
    locked = host_file(desk.hosts, "kiro")
    locked.write({})
    locked.path.chmod(0o400)
    plan = desk.hosts.plan.register([NOTES, WEB], desk.hosts.files.places())
    message = desk.hosts.apply(plan).message
    assert len(plan.refusals) == 2 and all(error.message in message for error in plan.refusals)
    assert (len(desk.hosts.registered_in("notes")), len(desk.hosts.registered_in("web"))) == (13, 13)
    desk.hosts.apply(desk.hosts.plan.undo())
    assert desk.hosts.found() == {}


def test_threads_that_read_at_once_share_one_parse(desk, cursor):
    cursor.write({f"s{number}": {"command": "x"} for number in range(20_000)})
    with ThreadPoolExecutor(4) as pool:
        assert len({id(config) for config in list(pool.map(desk.hosts.files.read, [cursor.place] * 4))}) == 1
