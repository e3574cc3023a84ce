"""Chooses whose files the Hosts page shows: the user's, or those of a project."""

import os
from pathlib import Path

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QComboBox

from mcp_desk.base.errors import DeskError
from mcp_desk.hosts.reader import Reader
from mcp_desk.ui.kit.file_dialogs import ask_folder
from mcp_desk.ui.kit.icons import icon
from mcp_desk.ui.kit.layout_memory import LayoutMemory
from mcp_desk.ui.kit.notices import Banner


class Scope(QComboBox):
    changed = Signal()

    def __init__(self, files: Reader, memory: LayoutMemory, banner: Banner) -> None:
        super().__init__()
        self._files, self._memory, self._banner = files, memory, banner
        self.setAccessibleName("Scope")
        self.setFixedWidth(250)
        self.setIconSize(QSize(16, 16))
        last = memory.recall("project")
        self.project = Path(last) if os.path.isdir(last) else None
        self._projects: list[Path] = []
        self._list()
        self.activated.connect(self._picked)

    def choose(self, project: Path | None) -> None:
        if project and not os.path.isdir(project):
            self._banner.say("warning", f"The project folder {project} is gone, so your own files are shown.")
            project = None
        if project:
            try:
                self._files.settings.remember_project(project)
            except DeskError as error:
                self._banner.fail(error)
        self.project = project
        self._memory.keep("project", str(project or ""))
        self._list()
        self.changed.emit()

    def _list(self) -> None:
        self._projects = self._files.settings.projects()
        if self.project and self.project not in self._projects:
            self._projects.insert(0, self.project)
        self.clear()
        self.addItem(icon("hosts"), "User: all projects")
        for project in self._projects:
            self.addItem(icon("folder"), f"{project.name}  ·  {self._files.dirs.short(project.parent)}")
        self.addItem(icon("plus"), "Choose a project…")
        self.setCurrentIndex(self._projects.index(self.project) + 1 if self.project else 0)

    def _picked(self, index: int) -> None:
        if index <= len(self._projects):
            self.choose([None, *self._projects][index])
            return
        self._list()
        ask_folder(self, self.choose)
