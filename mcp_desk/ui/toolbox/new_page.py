"""The page on which a toolbox is made, blank or from a starter."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QWidget

from mcp_desk.base.errors import DeskError, FileError, UsageError
from mcp_desk.base.names import numbered
from mcp_desk.desk import Desk
from mcp_desk.servers.launch import at_home
from mcp_desk.servers.server import Server
from mcp_desk.toolbox.command import toolbox_server
from mcp_desk.toolbox.starters import Starter, create, starters
from mcp_desk.ui.kit.controls import Do, ElidedLabel, action, button, label, line_field, submit_action
from mcp_desk.ui.kit.fields import line
from mcp_desk.ui.kit.heading import heading
from mcp_desk.ui.kit.layout import column, frame, hairline, row, scrolled
from mcp_desk.ui.kit.notices import Banner
from mcp_desk.ui.kit.rows import Row, RowList
from mcp_desk.ui.kit.theme import XS, L, M, S
from mcp_desk.ui.server_editor.folders import browse_button, folder_in
from mcp_desk.ui.toolbox.adding import check_folder, slug


class NewToolboxPage(QWidget):
    """The name follows the starter, and the folder the name, until the user gives their own."""

    def __init__(self, desk: Desk, *, added: Callable[[Server], None], add_folder: Do, cancelled: Do) -> None:
        super().__init__()
        self._desk, self._added = desk, added
        self._starters: RowList[Starter] = RowList("Starters", _describe)
        self._starters.set_items(starters())
        self._starters.setFixedHeight(self._starters.row_height * len(self._starters.items))
        self._starter = self._starters.items[0]
        self._name, self._folder = line_field("Name"), line_field("Folder", font="mono")
        self._suggested = {self._name: "", self._folder: ""}
        self._variables = label(tone="muted", wrap=True)
        self._variables.setAccessibleName("Required variables")
        self._variables.setContentsMargins(0, 6, 0, 0)
        self._needs = frame(column(line("Needs", self._variables)))
        self._problem = Banner("Toolbox problem")
        browse = browse_button(self._folder, "Choose folder", str(desk.dirs.home))
        lines = (
            line("Start from", frame(column(self._starters, margins=(0, XS)), "card")),
            line("Name", self._name),
            line("Folder", row(self._folder, browse, spacing=XS)),
        )
        form = frame(column(*lines, self._needs, None, spacing=M, margins=(S, L, L, L)))
        form.setMaximumWidth(820)
        about = "A folder of Python files, served as an MCP server. Save a file and its tools are live."
        top = heading("New toolbox", ElidedLabel(about, "muted"), button("Add folder", add_folder, "link", "folder"))
        buttons = row(button("Create", self._create, "accent"), button("Cancel", cancelled), None, margins=(L, S))
        column(top, (scrolled(form), 1), self._problem, hairline(), buttons, on=self, spacing=0)
        action(self, "Cancel", cancelled, "Escape")
        submit_action(self, "Create", self._create)
        self._starters.chosen.connect(self._choose)
        self._starters.entered.connect(lambda _: self._create())
        self._name.textChanged.connect(self._suggest_folder)
        for field in (self._name, self._folder):
            field.returnPressed.connect(self._create)
            field.textChanged.connect(self._problem.hide)

    def begin(self) -> None:
        self._starters.select(lambda each: each is self._starter)
        self._choose(self._starter)
        self._starters.setFocus()

    def _choose(self, starter: Starter) -> None:
        self._starter = starter
        needed = [f"{each.name}: {each.meaning.replace('`', '')}" for each in starter.variables if each.required]
        self._variables.setText("\n".join([*needed, "You can fill these in afterwards, in the toolbox's Setup."]))
        self._needs.setVisible(bool(needed))
        if self._name.text() in ("", self._suggested[self._name]):
            self._suggested[self._name] = self._free_name()
            self._name.setText(self._suggested[self._name])

    def _free_name(self) -> str:
        taken: dict[str, Server] = {}
        with suppress(FileError):  # the window shows what is wrong with the library
            taken = self._desk.servers()
        names = numbered("my-tools" if self._starter.id == "blank" else self._starter.id)
        return next(name for name in names if name not in taken and not os.path.lexists(self._usual_folder(name)))

    def _usual_folder(self, name: str) -> Path:
        return self._desk.dirs.home / "Toolboxes" / slug(name)

    def _suggest_folder(self, name: str) -> None:
        if self._folder.text() in ("", self._suggested[self._folder]):
            self._suggested[self._folder] = self._desk.dirs.short(self._usual_folder(name))
            self._folder.setText(self._suggested[self._folder])

    def _create(self) -> None:
        try:
            server = self._make()
        except DeskError as error:
            self._problem.fail(error)
        else:
            self._name.clear()
            self._folder.clear()
            self._added(server)

    def _make(self) -> Server:
        """Whatever can be refused is, before a file is written."""
        dirs, name = self._desk.dirs, self._name.text().strip()
        if not folder_in(self._folder):
            raise UsageError("Give the folder to make, such as ~/Toolboxes/my-tools.")
        folder = Path(os.path.normpath(dirs.home / at_home(folder_in(self._folder), dirs)))
        server = toolbox_server(name, [folder], dirs)
        blanks = {each.name: "" for each in self._starter.variables if each.required}  # rows to fill in Setup
        server = replace(server, env={**server.env, **blanks})
        server.check()
        check_folder(folder, dirs)
        if name in self._desk.servers():
            raise UsageError(f"A server named “{name}” exists already. Choose another name.")
        create(folder, self._starter.id)
        self._desk.save(server)
        return server


def _describe(starter: Starter) -> Row:
    return Row(starter.title, starter.summary, glyph="file" if starter.id == "blank" else "tool")
