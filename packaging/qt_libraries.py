"""On Linux, Qt's wheels rely on libraries and fonts of the system. This finds the missing ones and gets them."""

import ctypes
import os
import shutil
import subprocess
import sys
from pathlib import Path

from environment import run_aside, say

# Package names are for these managers, in this order.
INSTALL = {"apt-get": "install -y --no-install-recommends", "dnf": "install -y", "pacman": "-S --needed --noconfirm"}
FONTS = "fonts-dejavu-core dejavu-sans-fonts ttf-dejavu"
ALWAYS = {
    "libEGL.so.1": "libegl1 libglvnd-egl libglvnd",
    "libGL.so.1": "libgl1 libglvnd-glx libglvnd",
    "libX11.so.6": "libx11-6 libX11 libx11",
    "libdbus-1.so.3": "libdbus-1-3 dbus-libs dbus",
    "libfontconfig.so.1": "libfontconfig1 fontconfig fontconfig",
    "libfreetype.so.6": "libfreetype6 freetype freetype2",
    "libglib-2.0.so.0": "libglib2.0-0 glib2 glib2",
    "libxkbcommon.so.0": "libxkbcommon0 libxkbcommon libxkbcommon",
}
BY_PLATFORM = {
    "xcb": {
        "libX11-xcb.so.1": "libx11-xcb1 libX11-xcb libx11",
        "libxcb-cursor.so.0": "libxcb-cursor0 xcb-util-cursor xcb-util-cursor",
        "libxcb-icccm.so.4": "libxcb-icccm4 xcb-util-wm xcb-util-wm",
        "libxcb-image.so.0": "libxcb-image0 xcb-util-image xcb-util-image",
        "libxcb-keysyms.so.1": "libxcb-keysyms1 xcb-util-keysyms xcb-util-keysyms",
        "libxcb-randr.so.0": "libxcb-randr0 libxcb libxcb",
        "libxcb-render-util.so.0": "libxcb-render-util0 xcb-util-renderutil xcb-util-renderutil",
        "libxcb-shape.so.0": "libxcb-shape0 libxcb libxcb",
        "libxcb-sync.so.1": "libxcb-sync1 libxcb libxcb",
        "libxcb-util.so.1": "libxcb-util1 xcb-util xcb-util",
        "libxcb-xfixes.so.0": "libxcb-xfixes0 libxcb libxcb",
        "libxkbcommon-x11.so.0": "libxkbcommon-x11-0 libxkbcommon-x11 libxkbcommon-x11",
    },
    "wayland": {
        "libwayland-client.so.0": "libwayland-client0 libwayland-client wayland",
        "libwayland-cursor.so.0": "libwayland-cursor0 libwayland-cursor wayland",
    },
}

NO_FONTS = "Qt found no fonts."
# A process of its own, because Qt aborts when its platform plugin does not load.
PROBE = f"""
import resource, sys
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
from PySide6 import QtGui, QtSvg, QtWidgets
app = QtWidgets.QApplication([])
sys.exit(0 if QtGui.QFontDatabase.families() else {NO_FONTS!r})
"""


def provide_qt(python: Path, platform: str) -> None:
    """Return once Qt really starts. Otherwise exit, with the line to run or with Qt's own words."""
    fault = _fault(python)
    if fault and (missing := _missing(platform, fault)):
        _install(missing)
        fault = _fault(python)
    if fault:
        sys.exit(
            f"{fault}\nQt could not start on “{platform}”. Check that the display is reachable and fonts installed."
        )


def _fault(python: Path) -> str:
    done = subprocess.run([python, "-P", "-c", PROBE], capture_output=True, errors="replace", check=False)
    return (done.stderr.strip() or f"Qt ended with code {done.returncode}.") if done.returncode else ""


def _missing(platform: str, fault: str) -> dict[str, str]:
    missing = {name: row for name, row in (ALWAYS | BY_PLATFORM.get(platform, {})).items() if not _loads(name)}
    # A Qt that cannot load cannot tell of fonts, and the user should get one line to run, not two in turn.
    if NO_FONTS in fault or (missing and not any(Path("/usr/share/fonts").rglob("*.[ot]t[fc]"))):
        missing["a font"] = FONTS
    return missing


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _install(missing: dict[str, str]) -> None:
    lack = f"Qt needs what this system lacks: {', '.join(missing)}."
    manager = next(filter(shutil.which, INSTALL), None)
    if not manager:
        sys.exit(f"{lack} Install that with the system's package manager, then try again.")
    packages = sorted({row.split()[list(INSTALL).index(manager)] for row in missing.values()})
    commands = [["apt-get", "update"]] if manager == "apt-get" else []
    commands.append([manager, *INSTALL[manager].split(), *packages])
    if os.geteuid() != 0:
        line = " && ".join(" ".join(["sudo", *command]) for command in commands)
        sys.exit(f"{lack} Run this line, then try again:\n  {line}")
    say(f"{lack} Installing {', '.join(packages)}.")
    # One unreachable source fails an update, while the others may well serve: the install alone decides.
    codes = [run_aside(["env", "DEBIAN_FRONTEND=noninteractive", *command]) for command in commands]
    if codes[-1]:
        sys.exit(f"{manager} failed, and says why above. Mend that, then try again.")
