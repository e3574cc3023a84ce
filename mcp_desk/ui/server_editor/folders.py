"""A list of folders, each typed or picked."""

from collections.abc import Sequence

from PySide6.QtWidgets import QLineEdit, QWidget

from mcp_desk.ui.kit.controls import button, icon_button, line_field
from mcp_desk.ui.kit.file_dialogs import ask_file, ask_folder
from mcp_desk.ui.kit.focus import holds_focus
from mcp_desk.ui.kit.layout import column, frame, row
from mcp_desk.ui.kit.theme import XS


def folder_in(field: QLineEdit) -> str:
    """Windows copies a path with quotes around it."""
    return field.text().strip().strip('"')


def browse_button(field: QLineEdit, name: str, home: str, *, file: bool = False) -> QWidget:
    def browse() -> None:
        ask = ask_file if file else ask_folder
        ask(field, lambda path: field.setText(str(path)), name, folder_in(field) or home)

    return icon_button("folder", name, browse)


class Folders(QWidget):
    def __init__(self, noun: str, home: str) -> None:
        super().__init__()
        self._noun, self._home = noun, home
        self._lines: dict[QLineEdit, QWidget] = {}
        self._rows = column(spacing=XS)
        self._more = button(f"Add {noun.lower()}", lambda: self._add("").setFocus(), "link", "plus")
        column(self._rows, row(self._more, None, margins=(0, 2)), on=self, spacing=0)

    def value(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, map(folder_in, self._lines))))

    def set_value(self, folders: Sequence[str]) -> None:
        if [field.text() for field in self._lines] == list(folders):  # as after saving, which must not move the focus
            return
        for field in list(self._lines):
            self._remove(field)
        for folder in folders:
            self._add(folder)

    def _add(self, folder: str) -> QLineEdit:
        field = line_field(self._noun, "~/projects/notes", "mono")
        field.setText(folder)
        browse = browse_button(field, f"Choose {self._noun.lower()}", self._home)
        drop = icon_button("close", f"Remove {self._noun.lower()}", lambda: self._remove(field))
        line = self._lines[field] = frame(row(field, browse, drop, spacing=XS))
        self._rows.addWidget(line)
        line.show()
        return field

    def _remove(self, field: QLineEdit) -> None:
        line = self._lines.pop(field)
        if holds_focus(line):
            self._more.setFocus()
        self._rows.removeWidget(line)
        line.hide()
        line.deleteLater()
