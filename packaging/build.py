"""Builds the bundle for this system, and its archive, in dist/. It needs only Python 3.15 or newer."""

import os
import platform
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORK, DIST = ROOT / "build" / "bundle", ROOT / "dist"
SYSTEM = {"darwin": "macos", "win32": "windows"}.get(sys.platform, "linux")


def run(*command: str | Path) -> None:
    if code := subprocess.run(command, cwd=WORK).returncode:
        sys.exit(f"The build stopped: {' '.join(map(str, command))} exited with code {code}.")


def install() -> Path:
    """Into an environment of its own, since PyInstaller takes along whatever optional package it can find."""
    python = WORK / "venv" / ("Scripts/python.exe" if SYSTEM == "windows" else "bin/python")
    if not python.exists():
        venv.create(WORK / "venv", with_pip=True, symlinks=SYSTEM != "windows")
    shutil.rmtree(ROOT / "build" / "lib", ignore_errors=True)  # setuptools would ship what was deleted since
    run(python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile", f"{ROOT}[bundle]")
    return python


def archive() -> Path:
    """No name has a version in it, so that a new release takes the old one's place and hosts still find it."""
    name = DIST / f"mcp-desk-{SYSTEM}-{platform.machine().lower()}"
    if SYSTEM == "macos":  # Python's zip would lose the app's links
        run("ditto", "-c", "-k", "--keepParent", DIST / "MCP Desk.app", f"{name}.zip")
        return Path(f"{name}.zip")
    return Path(shutil.make_archive(str(name), "zip" if SYSTEM == "windows" else "gztar", DIST, "mcp-desk"))


if __name__ == "__main__":
    WORK.mkdir(parents=True, exist_ok=True)
    os.environ["PYINSTALLER_ZLIB_COMPRESSION_LEVEL"] = "0"  # or every start would inflate its modules
    spec = ROOT / "packaging" / "bundle" / "mcp-desk.spec"
    run(install(), "-m", "PyInstaller", "--noconfirm", "--clean", "--workpath", WORK, "--distpath", DIST, spec)
    print(archive())
