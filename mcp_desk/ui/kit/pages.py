"""A stack of panes that are built when they are first shown, which keeps them off the path to the first paint."""

from collections.abc import Callable
from typing import cast

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QStackedWidget, QWidget


class Pages(QStackedWidget):
    def __init__(self) -> None:
        super().__init__()
        self._built: dict[str, QWidget] = {}
        self.showing = ""

    def turn_to[W: QWidget](self, name: str, build: Callable[[], W]) -> W:
        if name not in self._built:
            self._built[name] = build()
            self.addWidget(self._built[name])
        self.showing = name
        self.setCurrentWidget(self._built[name])
        return cast(W, self._built[name])

    def rename(self, old: str, new: str) -> None:
        if old in self._built:
            self._built[new] = self._built.pop(old)
            self.showing = new if self.showing == old else self.showing

    def focus_page(self) -> None:
        self._built[self.showing].setFocus()

    def minimumSizeHint(self) -> QSize:
        """Of the pane that shows; Qt would go by the largest."""
        current = self.currentWidget()
        return current.minimumSizeHint() if current else QSize(0, 0)
