"""The page on which a server is added."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from mcp_desk.desk import Desk
from mcp_desk.servers.server import Server
from mcp_desk.ui.kit.controls import Do, action, button, label
from mcp_desk.ui.kit.layout import column, hairline, row
from mcp_desk.ui.kit.theme import L, M
from mcp_desk.ui.settings.editor import Editor


class AddPage(QWidget):
    """What was typed stays until the server is added or the user cancels."""

    def __init__(
        self, desk: Desk, *, added: Callable[[Server, bool], None], new_toolbox: Do, add_folder: Do, cancelled: Do
    ) -> None:
        super().__init__()
        self._desk, self._added, self._cancelled = desk, added, cancelled
        and_start = partial(self._add, start=True)
        self._editor = editor = Editor(desk.dirs, and_start)
        editor.add_button("Add and start", lambda: editor.submit(and_start), "accent")
        editor.add_button("Add", lambda: editor.submit(partial(self._add, start=False)))
        editor.add_button("Cancel", self._cancel)
        action(self, "Cancel", cancelled, "Escape")
        about = label("Paste its command line, which is never run through a shell, or its web address.", "muted")
        toolbox = (
            button("New toolbox", new_toolbox, "link", "tool"),
            button("Add folder", add_folder, "link", "folder"),
        )
        title = row(label("Add a server", font="title"), None, *toolbox, spacing=0)
        heading = column(title, about, spacing=2, margins=(L, M))
        column(heading, hairline(), (editor, 1), on=self, spacing=0)

    def begin(self) -> None:
        self._editor.focus_command()

    def _add(self, server: Server, *, start: bool) -> None:
        self._desk.save(server)
        self._editor.revert()
        self._added(server, start)

    def _cancel(self) -> None:
        self._editor.revert()
        self._cancelled()
