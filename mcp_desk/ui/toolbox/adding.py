"""Choosing a folder of tools, and making a server of it."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import DeskError, UsageError
from mcp_desk.base.names import free_name
from mcp_desk.desk import Desk
from mcp_desk.servers.server import Server
from mcp_desk.toolbox.command import folders_of, toolbox_server
from mcp_desk.ui.kit.file_dialogs import ask_folder


def choose_folder(
    parent: QWidget, dirs: Dirs, use: Callable[[Path], object], failed: Callable[[DeskError], object]
) -> None:
    def chosen(folder: Path) -> None:
        try:
            check_folder(folder, dirs)
            use(folder)
        except DeskError as error:
            failed(error)

    ask_folder(parent, chosen, "Choose a folder of tools. Its Python files will be run.", str(dirs.home))


def check_folder(folder: Path, dirs: Dirs) -> None:
    """A dialog opens on the home folder, so one stray Enter would run every script that the user has."""
    real, home = Path(os.path.realpath(folder)), Path(os.path.realpath(dirs.home))
    if home.is_relative_to(real) or (real.parent == home and real.name in ("Desktop", "Documents", "Downloads")):
        raise UsageError(f"A toolbox runs every Python file under {folder}. Choose a folder that holds only tools.")


def toolbox_for(folder: Path, desk: Desk) -> Server:
    """The library's toolbox of this folder, which is added unless it is there already."""
    for server in desk.library.servers().values():
        if folders_of(server, desk.dirs) == [folder]:
            return server
    name = free_name(slug(folder.name), desk.servers())
    desk.save(server := toolbox_server(name, [folder], desk.dirs))
    return server


def slug(text: str) -> str:
    """A name that suits a folder on any system, and a server in any host."""
    return re.sub(r"[^\w-]+", "-", text).strip("-") or "tools"
