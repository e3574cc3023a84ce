"""The box that takes any text or file, and what counts as either in a paste or a drop."""

from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, Qt, QTimer, QUrl, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor

from mcp_desk.ui.forms.text_box import ENTER, TextBox


def files_in(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


def text_in(data: QMimeData) -> str:
    """Of a link that was dragged from a browser, the address and not its caption."""
    return data.urls()[0].toString(QUrl.ComponentFormattingOption.FullyEncoded) if data.hasUrls() else data.text()


class PasteBox(TextBox):
    entered = Signal()
    files_given = Signal(object)
    snippet_given = Signal(str)
    """Text was pasted or dropped in the place of all that it held."""

    def __init__(self) -> None:
        super().__init__("What to add", json=True, most_lines=0)
        self.setFixedHeight(self.fontMetrics().lineSpacing() * 4 + 8)
        self.set_hint("npx -y @modelcontextprotocol/server-everything")

    def set_text(self, text: str) -> None:
        """The start shows, and the cursor is at the end, where Enter adds."""
        super().set_text(text)
        self.moveCursor(QTextCursor.MoveOperation.End)
        QTimer.singleShot(0, self, lambda: self.verticalScrollBar().setValue(0))  # a paste ends by showing the cursor

    def event(self, event: QEvent) -> bool:
        # The form's own Ctrl+Enter would add what the box held before the last keys were read.
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent) and event.key() in ENTER:
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter within a snippet breaks the line, as it does for someone who is mending the snippet."""
        modifiers, kind = event.modifiers(), Qt.KeyboardModifier
        within = self.blockCount() > 1 and not self.textCursor().atEnd() and not self.isReadOnly()
        breaks = modifiers & kind.ShiftModifier or (within and not modifiers & kind.ControlModifier)
        if event.key() in ENTER and not breaks:
            self.entered.emit()
        else:
            super().keyPressEvent(event)

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return source.hasUrls() or source.hasText()

    def insertFromMimeData(self, source: QMimeData) -> None:
        if files := files_in(source):
            self.files_given.emit(files)
        elif source.text().strip() and self._all_chosen():
            self.snippet_given.emit(source.text())
        else:
            super().insertFromMimeData(source)

    def _all_chosen(self) -> bool:
        cursor = self.textCursor()
        return cursor.selectionEnd() - cursor.selectionStart() == self.document().characterCount() - 1
