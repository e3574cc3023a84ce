"""Asking for a file or a folder. Each returns at once, and calls `chosen` unless the user cancels."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QStandardPaths, Qt
from PySide6.QtWidgets import QFileDialog, QWidget

Chosen = Callable[[Path], object]


def ask_folder(parent: QWidget, chosen: Chosen, title: str = "", start: str = "") -> None:
    _open(QFileDialog(parent, title, start), QFileDialog.FileMode.Directory, chosen)


def ask_file(parent: QWidget, chosen: Chosen, title: str = "", start: str = "", kinds: str = "") -> None:
    """One that exists."""
    _open(QFileDialog(parent, title, start, kinds), QFileDialog.FileMode.ExistingFile, chosen)


def ask_any_file(parent: QWidget, chosen: Chosen) -> None:
    """One that need not exist yet."""
    _open(QFileDialog(parent), QFileDialog.FileMode.AnyFile, chosen)


def ask_where_to_save(parent: QWidget, chosen: Chosen, name: str) -> None:
    dialog = QFileDialog(parent, "Save", downloads())
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.selectFile(name)
    _open(dialog, QFileDialog.FileMode.AnyFile, chosen)


def downloads() -> str:
    return QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DownloadLocation)


def _open(dialog: QFileDialog, mode: QFileDialog.FileMode, chosen: Chosen) -> None:
    dialog.setFileMode(mode)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.fileSelected.connect(lambda path: chosen(Path(path)))
    dialog.open()
