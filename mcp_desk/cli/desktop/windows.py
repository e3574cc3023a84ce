"""A Start menu entry, and a place under “Open with” for .mcpb files. The file's default app is left as it is."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import FileError
from mcp_desk.servers.installation import is_bundle, module_command, windowless_command

assert sys.platform == "win32"

import winreg  # noqa: E402

import pythoncom  # noqa: E402
from win32com.shell import shell, shellcon  # noqa: E402

CLASSES = r"Software\Classes"
_TYPE = "MCPDesk.mcpb"
_OPEN_WITH = r".mcpb\OpenWithProgids"


def add(dirs: Dirs) -> None:
    program, *args = windowless_command("mcp-desk-window", "mcp_desk.windowed")
    icon = program if is_bundle() else str(_icon(dirs))
    if not is_bundle():  # Python's own icon would be shown
        subprocess.run(module_command("mcp_desk.ui.kit.icon_files", icon), capture_output=True)
    link: Any = pythoncom.CoCreateInstance(
        shell.CLSID_ShellLink, None, pythoncom.CLSCTX_INPROC_SERVER, shell.IID_IShellLink
    )
    link.SetPath(program)
    link.SetArguments(subprocess.list2cmdline(args))
    link.SetWorkingDirectory(str(dirs.home))  # a program that is in its own folder keeps that from being replaced
    link.SetIconLocation(icon, 0)
    shortcut = _shortcut(dirs)
    shortcut.parent.mkdir(parents=True, exist_ok=True)
    try:
        link.QueryInterface(pythoncom.IID_IPersistFile).Save(str(shortcut), 0)
    except pythoncom.com_error as error:
        raise FileError(f"Could not write {shortcut}: {error.args[1]}. Check its permissions.") from error
    for path, name, value in (
        (_TYPE, "", "MCP bundle"),
        (rf"{_TYPE}\Application", "ApplicationName", "MCP Desk"),
        (rf"{_TYPE}\Application", "ApplicationIcon", f"{icon},0"),
        (rf"{_TYPE}\DefaultIcon", "", f"{icon},0"),
        (rf"{_TYPE}\shell\open\command", "", " ".join((f'"{program}"', *args, '"%1"'))),
        (_OPEN_WITH, _TYPE, ""),
    ):
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, rf"{CLASSES}\{path}") as key:
            winreg.SetValueEx(key, name, 0, winreg.REG_SZ, value)
    _refresh()


def remove(dirs: Dirs) -> bool:
    present = _shortcut(dirs).exists()
    for path in (_shortcut(dirs), _icon(dirs)):
        path.unlink(missing_ok=True)
    with (
        suppress(FileNotFoundError),
        winreg.OpenKey(winreg.HKEY_CURRENT_USER, rf"{CLASSES}\{_OPEN_WITH}", access=winreg.KEY_SET_VALUE) as key,
    ):
        winreg.DeleteValue(key, _TYPE)
        present = True
    for below in (r"\shell\open\command", r"\shell\open", r"\shell", r"\DefaultIcon", r"\Application", ""):
        with suppress(FileNotFoundError):
            winreg.DeleteKey(winreg.HKEY_CURRENT_USER, rf"{CLASSES}\{_TYPE}{below}")
    _refresh()
    return present


def _shortcut(dirs: Dirs) -> Path:
    roaming = Path(dirs.env.get("APPDATA") or dirs.home / "AppData/Roaming")
    return roaming / "Microsoft/Windows/Start Menu/Programs/MCP Desk.lnk"


def _icon(dirs: Dirs) -> Path:
    return dirs.data / "mcp-desk.ico"


def _refresh() -> None:
    shell.SHChangeNotify(shellcon.SHCNE_ASSOCCHANGED, shellcon.SHCNF_IDLIST, None, None)
