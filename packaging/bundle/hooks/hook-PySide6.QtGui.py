"""PyInstaller's own hook, less the plugins that would bring in GTK, QML, PDF and embedded displays."""

import re

from PyInstaller.utils.hooks.qt import add_qt6_dependencies

UNUSED = re.compile(
    r"egldeviceintegrations|generic|xcbglintegrations|wayland-graphics-integration|virtualkeyboard"
    r"|q(gtk3|pdf|eglfs|linuxfb|minimal|vkkhrdisplay|vnc|direct2d)"
)

hiddenimports, found, datas = add_qt6_dependencies(__file__)
binaries = [(source, folder) for source, folder in found if not UNUSED.search(source.rpartition("plugins")[2])]
