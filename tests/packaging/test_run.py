"""The set-up script on a tiny stand-in project, whose build backend needs no download."""

import importlib
import os
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT, posix_only

PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
BACKEND = """
import os, zipfile
def build_editable(folder, *_, **__):
    with zipfile.ZipFile(f"{folder}/tiny-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny.pth", os.getcwd())
        wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: tiny\\nVersion: 1\\n")
        wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr("tiny-1.dist-info/RECORD", "")
    return "tiny-1-py3-none-any.whl"
"""


def start(checkout, *args):
    command = [sys.executable, checkout / "packaging/run.py", *args]
    env = os.environ | {"PIP_NO_INDEX": "1"}
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=env)


def installs(process):
    """Whether this run installed anything. It must have ended as the stand-in app does."""
    out, said = process.communicate()
    assert (process.returncode, out) == (7, "['list', 'a b']\n"), said
    return "Installing" in said


def test_the_environment_is_made_once_and_mended_when_needed(tmp_path):
    checkout = tmp_path / "my checkout"
    shutil.copytree(ROOT / "packaging", checkout / "packaging")
    (checkout / "pyproject.toml").write_text(PYPROJECT)
    (checkout / "backend.py").write_text(BACKEND)
    (checkout / "mcp_desk.py").write_text("import sys; print(sys.argv[1:]); sys.exit(7)")
    at_once = [start(checkout, "list", "a b") for _ in range(2)]
    assert sorted(map(installs, at_once)) == [False, True]

    assert start(checkout, "--", "test", "t.jsonc").communicate() == ("['test', 't.jsonc']\n", "")

    (checkout / ".venv/kept").touch()
    (checkout / "pyproject.toml").write_text("broken")
    failed = start(checkout, "list")
    assert "were not installed" in failed.communicate()[1]
    (checkout / "pyproject.toml").write_text(PYPROJECT + "# changed")
    assert installs(start(checkout, "list", "a b"))
    assert (checkout / ".venv/kept").exists()

    moved = checkout.rename(tmp_path / "moved")
    assert installs(start(moved, "list", "a b"))
    assert not (moved / ".venv/kept").exists()


@pytest.fixture
def qt_libraries(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "packaging")
    return importlib.import_module("qt_libraries")


@posix_only
@pytest.mark.parametrize(
    ("manager", "line"),
    [
        ("apt-get", "sudo apt-get update && sudo apt-get install -y --no-install-recommends deb"),
        ("dnf", "sudo dnf install -y rpm"),
        ("pacman", "sudo pacman -S --needed --noconfirm arch"),
        ("other", "Install that with the system's package manager"),
    ],
)
def test_a_user_is_told_the_one_line_for_a_missing_library(qt_libraries, monkeypatch, home, manager, line):
    (home / manager).touch(0o755)
    monkeypatch.setenv("PATH", str(home))
    monkeypatch.setenv("QT_QPA_PLATFORM", "absent")
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    monkeypatch.setattr(qt_libraries, "ALWAYS", {"libabsent.so.1": "deb rpm arch"})
    with pytest.raises(SystemExit, match=f"(?s)libabsent.so.1.*{line}"):
        qt_libraries.provide_qt(sys.executable, "absent")
