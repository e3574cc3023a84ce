"""Opening a source file in an editor. Never by the system's default action, which for a .py file may be to run it."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QProcess, QUrl
from PySide6.QtGui import QDesktopServices

from mcp_desk.base.dirs import Dirs, System
from mcp_desk.base.errors import DeskError
from mcp_desk.client.local import login_shell
from mcp_desk.servers.commandline import Pasted, split
from mcp_desk.servers.launch import at_home, find_program

_GOTO, _COLON = ("--goto", "{file}:{line}"), ("{file}:{line}",)
_OPTION, _PLUS, _PLAIN = ("--line", "{line}", "{file}"), ("+{line}", "{file}"), ("{file}",)
_CODE_EDITORS = {
    **dict.fromkeys(("code", "cursor", "windsurf", "codium", "code-insiders"), _GOTO),
    **dict.fromkeys(("zed", "subl"), _COLON),
    **dict.fromkeys(("pycharm", "pycharm64"), _OPTION),
    "notepad++": ("-n{line}", "{file}"),
}
_DESKTOP_EDITORS = {
    **dict.fromkeys(("gnome-text-editor", "gedit", "xed", "pluma", "geany"), _PLUS),
    **dict.fromkeys(("kate", "kwrite"), _OPTION),
    **dict.fromkeys(("mousepad", "featherpad"), _PLAIN),
}
_WITH_LINE = _CODE_EDITORS | _DESKTOP_EDITORS | dict.fromkeys(("gvim", "mvim", "emacs", "emacsclient", "bbedit"), _PLUS)
_NEED_A_TERMINAL = {"vi", "vim", "nvim", "nano", "pico", "micro", "hx", "helix", "kak", "joe", "ed", "edit", "editor"}
_DEFAULT_ACTIONS = {"start", "explorer", "xdg-open", "gio", "wslview", "open"}
_FALLBACKS: dict[System, list[list[str]]] = {
    "macos": [["/usr/bin/open", "-t"]],
    "windows": [["notepad"]],
    "linux": [[name] for name in _DESKTOP_EDITORS],
}


async def open_in_editor(file: Path, line: int, dirs: Dirs) -> None:
    await login_shell.adopted()
    if not file.is_absolute() or not os.path.isfile(file):
        raise DeskError(f"{dirs.short(file)} is no longer there. Rescan the toolbox.")
    program, *args = editor_command(file, line, dirs)
    started, _ = QProcess.startDetached(program, args)
    if not started:
        raise DeskError(f"The editor {program} could not be started. Set VISUAL to the command of another.")


def show_folder(folder: Path, dirs: Dirs) -> None:
    if not os.path.isdir(folder):
        raise DeskError(f"The folder {dirs.short(folder)} is no longer there.")
    if not QDesktopServices.openUrl(QUrl.fromLocalFile(folder)):
        raise DeskError(f"No file manager opened {folder}.")


def editor_command(file: Path, line: int, dirs: Dirs) -> list[str]:
    for command, *options in _candidates(dirs):
        with suppress(DeskError):
            program = find_program(at_home(command, dirs), dirs.env.get("PATH", os.defpath), dirs.home)
            if program.lower().endswith((".cmd", ".bat")) and re.search(r'[&|<>^%!"]', str(file)):
                continue  # cmd.exe would take part of the file's name for a command
            place = _WITH_LINE.get(Path(program).stem.lower(), _PLAIN)
            return [program, *options, *(word.format(file=file, line=max(line, 1)) for word in place)]
    raise DeskError(f"No editor was found for {dirs.short(file)}. Set VISUAL to your editor's command, such as “code”.")


def _candidates(dirs: Dirs) -> Iterator[list[str]]:
    with suppress(DeskError):
        visual = dirs.env.get("VISUAL", "")
        typed = Pasted(visual) if os.path.isfile(visual) else split(visual, dirs.system)
        words, name = [typed.command, *typed.args], Path(typed.command).stem.lower()
        names_an_app = name == "open" and not {"-a", "-b", "-e", "-t"}.isdisjoint(words)
        in_terminal = name in _NEED_A_TERMINAL or "-nw" in words
        if name and (names_an_app or not (in_terminal or name in _DEFAULT_ACTIONS)):
            yield words
    yield from ([name] for name in _CODE_EDITORS)
    yield from _FALLBACKS[dirs.system]
