import shutil
import subprocess
import sys
from configparser import ConfigParser

import pytest

from mcp_desk.cli.desktop import linux
from tests.support import until

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


@on_linux
def test_the_entry_comes_and_goes(cli, home):
    assert "list of apps" in cli("desktop").stderr
    entry = ConfigParser(interpolation=None)
    entry.read(home / ".local/share/applications/mcp-desk.desktop")
    assert entry["Desktop Entry"]["Exec"].endswith(" -m mcp_desk open %f")
    assert entry["Desktop Entry"]["MimeType"][:-1] in (home / ".local/share/mime/packages/mcp-desk.xml").read_text()
    assert (home / ".local/share/icons/hicolor/scalable/apps/mcp-desk.svg").exists()
    assert "Took" in cli("desktop", "--remove").stderr
    assert not list((home / ".local/share").rglob("mcp-desk.*"))
    assert "was not in" in cli("desktop", "--remove").stderr


@pytest.mark.skipif(not shutil.which("gio"), reason="needs GLib's gio")
@pytest.mark.parametrize("folder", ["My Apps", 'a $b "c" `d` \\e ü', "100%"])
async def test_a_desktop_starts_the_program_whatever_its_folder_is_called(dirs, home, monkeypatch, folder):
    (program := home / folder / "mcp-desk").parent.mkdir()
    program.write_text('#!/bin/sh\nprintf "%s|" "$@" > "$HOME/draft"; mv "$HOME/draft" "$HOME/given"\n')
    program.chmod(0o755)
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(sys, "executable", str(program))
    linux.add(dirs)
    entry = home / ".local/share/applications/mcp-desk.desktop"
    subprocess.run(["gio", "launch", entry, home / "a b.mcpb"], check=True)
    await until((home / "given").exists)
    assert (home / "given").read_text() == f"open|{home}/a b.mcpb|"


@pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")
def test_windows_gets_a_shortcut_and_keeps_the_default_app(dirs, monkeypatch):
    import winreg

    import win32api

    from mcp_desk.cli.desktop import windows

    user, classes = winreg.HKEY_CURRENT_USER, r"Software\MCP Desk tests"
    monkeypatch.setattr(windows, "CLASSES", classes)
    winreg.SetValue(user, rf"{classes}\.mcpb", winreg.REG_SZ, "Claude.mcpb")

    def offered():
        with winreg.OpenKey(user, rf"{classes}\.mcpb\OpenWithProgids") as key:
            return winreg.QueryInfoKey(key)[1]

    try:
        windows.add(dirs)
        (shortcut,) = dirs.home.rglob("Start Menu/Programs/MCP Desk.lnk")
        assert "mcp_desk.windowed".encode("utf-16-le") in shortcut.read_bytes()
        command = winreg.QueryValue(user, rf"{classes}\MCPDesk.mcpb\shell\open\command")
        assert command.endswith('pythonw.exe" -EPm mcp_desk.windowed "%1"')
        assert (dirs.data / "mcp-desk.ico").exists()
        assert offered() == 1
        assert windows.remove(dirs)
        assert not (shortcut.exists() or offered() or windows.remove(dirs))
        assert winreg.QueryValue(user, rf"{classes}\.mcpb") == "Claude.mcpb"
        with pytest.raises(FileNotFoundError):
            winreg.OpenKey(user, rf"{classes}\MCPDesk.mcpb")
    finally:
        win32api.RegDeleteTree(user, classes)
