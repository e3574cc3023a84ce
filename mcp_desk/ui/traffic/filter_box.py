"""The box that a filter is typed in, with the line that says what is wrong with it."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QLineEdit

from mcp_desk.base.errors import UsageError
from mcp_desk.traffic import filters
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.controls import action, label, search_field, tip
from mcp_desk.ui.kit.icons import icon
from mcp_desk.ui.kit.theme import XS, M
lazy from mcp_desk.ui.traffic.suggestions import Suggestions

_COMPLAIN_AFTER_MS = 700


class FilterBox(QObject):
    changed = Signal()
    finished = Signal()
    """Enter, on a filter that makes sense."""

    def __init__(self, store: Callable[[], Path], parent: QObject) -> None:
        super().__init__(parent)
        self.typed = filters.Filter()
        """The last text that made sense."""
        self._store = store
        self._suggestions: Suggestions | None = None
        self.field = search_field("Filter traffic", "Text, tool:echo, slower:500ms")
        self.field.setToolTip(tip("\n".join(f"{example} – {meaning}" for example, meaning in filters.HELP)))
        self.field.setMaximumWidth(360)
        self.field.textChanged.connect(self._read)
        self.field.textEdited.connect(lambda: self._suggest(asked=False))
        self.field.returnPressed.connect(self._finish)
        action(self.field, "Suggest terms", self._help, "Alt+Down", local=True)
        self.problem = label(tone="error", font="small", wrap=True)
        self.problem.setAccessibleName("Filter problem")
        self.problem.setContentsMargins(M, XS, M, XS)
        self.problem.hide()
        # Half a term is no mistake yet, so a problem is told only once the typing pauses.
        self._complaint = QTimer(self, singleShot=True, interval=_COMPLAIN_AFTER_MS)
        self._complaint.timeout.connect(self._complain)

    def add(self, term: str) -> None:
        self.field.setText(f"{self.field.text().strip()} {term}".strip())

    def add_help(self) -> None:
        asker = self.field.addAction(icon("info", "faint"), QLineEdit.ActionPosition.TrailingPosition)
        asker.setText("Filter help")
        asker.triggered.connect(self._help)

    def _help(self) -> None:
        self.field.setFocus()
        if self.field.text() and not self.field.text().endswith((" ", ":")):
            self.field.setText(self.field.text() + " ")
        self.field.end(False)
        self._suggest(asked=True)

    def _suggest(self, *, asked: bool) -> None:
        if not self._suggestions:
            self._suggestions = Suggestions(self.field)
        self._suggestions.offer(self._store(), asked=asked)

    def _read(self) -> None:
        try:
            typed = filters.parse(self.field.text())
        except UsageError as error:
            self.problem.setText(error.message)
            self._complaint.start()
            return
        self.problem.clear()
        self._complain()
        if typed != self.typed:
            self.typed = typed
            self.changed.emit()

    def _choosing(self) -> bool:
        return bool(self._suggestions and (popup := self._suggestions.popup()) and popup.isVisible())

    def _finish(self) -> None:
        self._complain()
        if not self.problem.text() and not self._choosing():
            self.finished.emit()

    def _complain(self) -> None:
        if self._choosing() and self.problem.text():
            self._complaint.start()
            return
        self.problem.setVisible(bool(self.problem.text()))
        theme.set_role(self.field, "invalid" if self.problem.text() else "")
