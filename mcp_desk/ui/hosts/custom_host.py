"""The form that adds a host that MCP Desk does not know."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from mcp_desk.base.errors import DeskError, UsageError
from mcp_desk.hosts.table import HOSTS
from mcp_desk.ui.kit.controls import Do, action, button, icon_button, label, line_field
from mcp_desk.ui.kit.fields import Dropdown
from mcp_desk.ui.kit.file_dialogs import ask_any_file
from mcp_desk.ui.kit.layout import column, row
from mcp_desk.ui.kit.theme import XS, L, M, S
from mcp_desk.ui.server_editor.folders import folder_in


class CustomHost(QWidget):
    def __init__(self, add: Callable[[str, Path, str], object], cancel: Do) -> None:
        super().__init__()
        self._add = add
        self._name = line_field("Host name", "Claude Desktop in WSL")
        self._path = line_field("Host file", "~/.my-app/mcp.json", "mono")
        self._like = Dropdown("Written like", {host.id: host.name for host in HOSTS})
        self._problem = label(tone="error", wrap=True)
        self._problem.setAccessibleName("Host problem")
        browse = partial(ask_any_file, self, lambda path: self._path.setText(str(path)))
        path = row((self._path, 1), icon_button("folder", "Choose the file", browse), spacing=XS)
        column(
            label("Add a host", font="title"),
            label("Any app that keeps its servers in a file like that of a known host.", "muted", wrap=True),
            column(label("Name", font="strong"), self._name, spacing=XS, margins=(0, S, 0, 0)),
            column(label("File", font="strong"), path, spacing=XS),
            column(label("Written like", font="strong"), self._like, spacing=XS),
            row(button("Add host", self._submit, "accent"), button("Cancel", cancel), None, margins=(0, S, 0, 0)),
            self._problem,
            None,
            on=self,
            margins=(L, M),
        )
        self.setFocusProxy(self._name)
        action(self, "Cancel", cancel, "Esc", local=True)
        for field in (self._name, self._path):
            field.returnPressed.connect(self._submit)

    def begin(self) -> None:
        for part in (self._name, self._path, self._problem):
            part.clear()
        self.setFocus()

    def _submit(self) -> None:
        try:
            self._add(self._name.text().strip(), _path_of(folder_in(self._path)), self._like.value())
        except DeskError as error:
            self._problem.setText(error.message)


def _path_of(typed: str) -> Path:
    path = Path(typed)
    if not path.is_absolute() and path.parts[:1] != ("~",):
        raise UsageError("Give the full path of the host’s file, such as ~/.my-app/mcp.json.")
    return path
