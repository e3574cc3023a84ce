import os
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from mcp_desk.base.errors import UsageError
from mcp_desk.launcher.command import unwrap, wrap
from mcp_desk.servers.own_command import moved_toolbox, own_command, own_words
from tests.support import posix_only


@pytest.fixture
def bundle_in(monkeypatch):
    def pretend(folder):
        monkeypatch.setattr(sys, "frozen", True, raising=False)
        monkeypatch.setattr(sys, "executable", str(Path(folder, "mcp-desk-window").absolute()))

    return pretend


def watched(dirs):
    return wrap("node", ("x",), name="a", host_id="cursor", dirs=dirs)


def test_a_bundle_writes_its_own_programs_and_knows_them_again(bundle_in, dirs):
    bundle_in("/opt/My Apps")
    command, args = watched(dirs)
    assert (Path(command).parent.name, Path(command).stem, args[0]) == ("My Apps", "mcp-desk-run", "--name")
    assert unwrap(command, args)[:3] == ("node", ("x",), "a")
    command, args = own_command("serve", "tools")
    assert (Path(command).stem, args) == ("mcp-desk", ("serve", "tools"))
    assert own_words(command, args, "serve") == ["tools"]


@pytest.mark.parametrize(
    ("folder", "cause"),
    [
        (f"{tempfile.gettempdir()}/Temp1_mcp-desk.zip/mcp-desk", "a temporary folder"),
        ("/home/a/.cache/.fr-Ab12Cd/mcp-desk", "a temporary folder"),
        ("/private/var/folders/x/T/AppTranslocation/1/d/MCP Desk.app/Contents/MacOS", "a copy that macOS makes"),
    ],
)
def test_a_bundle_that_will_soon_be_gone_is_refused(bundle_in, dirs, folder, cause):
    bundle_in(folder)
    with pytest.raises(UsageError, match=f"runs from {cause}.*a host would lose its launcher"):
        watched(dirs)


@posix_only
def test_a_disk_image_is_refused_and_a_drive_is_not(bundle_in, dirs, monkeypatch):
    bundle_in("/Volumes/MCP Desk/MCP Desk.app/Contents/MacOS")
    volume = SimpleNamespace(f_flag=0)
    monkeypatch.setattr(os, "statvfs", lambda _: volume)
    assert watched(dirs)[0].startswith("/Volumes/")
    volume.f_flag = os.ST_RDONLY
    with pytest.raises(UsageError, match="a disk image"):
        watched(dirs)


def test_only_a_toolbox_whose_program_is_gone_has_moved(tmp_path):
    here = own_command("serve", "tools")
    assert moved_toolbox(str(tmp_path / "mcp-desk"), ("serve", "tools")) == here
    assert moved_toolbox(str(tmp_path / "python"), here[1]) == here
    assert moved_toolbox(*here) is None
    assert moved_toolbox("mcp-desk", ("serve", "tools")) is None
    assert moved_toolbox(str(tmp_path / "other"), ("serve", "tools")) is None
