"""A box for text of any length that gives back exactly what it holds."""

from math import ceil

from PySide6.QtCore import QMimeData, QSize, Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence, QResizeEvent, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QSizePolicy

from mcp_desk.base.wording import count, printable
from mcp_desk.forms.entries import FRAGILE
from mcp_desk.ui.kit import theme

# Past these, Qt takes longer to lay the text out than the window may freeze.
_MOST_CHARACTERS = 300_000
_LONGEST_LINE = 20_000
_MOST_LINES = 10_000

ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class TextBox(QPlainTextEdit):
    """One line high, growing to `most_lines`; with 0 it fills its place.

    A text too long to lay out is held aside and previewed: it can be copied, replaced or deleted, as a whole.
    """

    edited = Signal()

    def __init__(self, name: str, *, json: bool, most_lines: int = 8, one_line: bool = False) -> None:
        super().__init__()
        self._most_lines, self._one_line = most_lines, one_line
        self._json = json
        self._held: str | None = None
        self._hint = ""
        self._loading = self._fitting = False
        self.setAccessibleName(name)
        self.setFont(theme.font("mono" if json else "body"))
        self.setTabChangesFocus(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.textChanged.connect(self._text_changed)
        if most_lines:
            self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            self.document().documentLayout().documentSizeChanged.connect(self._fit)
            self._fit()

    def text(self) -> str:
        # toPlainText would turn a no-break space into a space.
        return self.document().toRawText().replace("\u2029", "\n") if self._held is None else self._held

    def set_text(self, text: str) -> None:
        self._held = None if self._can_show(text) else text
        if self._held is not None:
            size = count(len(text), "character")
            text = f"{size}, too long to edit here. Copy it, paste over it or delete it.\n\n{printable(text[:1000])}…"
        self._loading = True
        self.setPlainText(text)
        self._loading = False
        self.setReadOnly(self._held is not None)
        if len(text) < 200:
            self.moveCursor(QTextCursor.MoveOperation.End)

    def set_hint(self, hint: str) -> None:
        self._hint = hint
        self.setPlaceholderText(self.fontMetrics().elidedText(hint, Qt.TextElideMode.ElideRight, self.width() - 24))

    def sizeHint(self) -> QSize:
        return QSize(120, self.minimumHeight())

    def minimumSizeHint(self) -> QSize:
        return QSize(40, self.minimumHeight())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.set_hint(self._hint)
        self._fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        modifiers = event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        erases = event.key() in (Qt.Key.Key_Backspace, Qt.Key.Key_Delete)
        if event.key() in ENTER and self._held is None:
            if modifiers == Qt.KeyboardModifier.ShiftModifier or not (modifiers or self._one_line):
                self.insertPlainText("\n")  # for Shift+Enter Qt would insert U+2028
                self.ensureCursorVisible()
            else:
                event.ignore()
        elif erases and (self._held is not None or self.document().isEmpty()):
            self._replace("")
        elif self._held is not None and event.matches(QKeySequence.StandardKey.Copy):
            QGuiApplication.clipboard().setText(self._held)
        elif self._held is not None and event.matches(QKeySequence.StandardKey.Paste):
            self._replace(QGuiApplication.clipboard().text() or self._held)
        else:
            super().keyPressEvent(event)

    def createMimeDataFromSelection(self) -> QMimeData:
        data = QMimeData()
        data.setText(self._held or self.textCursor().selectedText().replace("\u2029", "\n"))
        return data

    def insertFromMimeData(self, source: QMimeData) -> None:
        files = [url.toLocalFile() for url in source.urls() if url.isLocalFile()]
        text = "\n".join(files) or source.text()
        if self._can_show(text):
            self.insertPlainText(text)
            self.ensureCursorVisible()
            return
        cursor = self.textCursor()
        before, after = QTextCursor(self.document()), QTextCursor(self.document())
        before.setPosition(cursor.selectionStart(), QTextCursor.MoveMode.KeepAnchor)
        after.setPosition(cursor.selectionEnd())
        after.movePosition(QTextCursor.MoveOperation.End, QTextCursor.MoveMode.KeepAnchor)
        self._replace(text.join(part.selectedText().replace("\u2029", "\n") for part in (before, after)))

    def _can_show(self, text: str) -> bool:
        if len(text) > _MOST_CHARACTERS or (not self._json and FRAGILE.search(text)):
            return False
        lines = text.split("\n")
        return len(lines) <= _MOST_LINES and max(map(len, lines)) <= _LONGEST_LINE

    def _replace(self, text: str) -> None:
        self.set_text(text)
        self.edited.emit()

    def _text_changed(self) -> None:
        if not self._loading:
            self.edited.emit()
        self._fit()

    def _fit(self) -> None:
        """Measure the lines: the document's own size lags behind a change of width, and some scripts are taller."""
        if self._fitting or not self._most_lines:
            return
        self._fitting = True
        document, heights = self.document(), list[float]()
        block = document.firstBlock()
        while block.isValid() and len(heights) <= self._most_lines:
            self.blockBoundingRect(block)  # lays it out
            lines = block.layout()
            heights += [lines.lineAt(at).height() for at in range(min(lines.lineCount(), self._most_lines + 1))]
            block = block.next()
        policy, scrolls = Qt.ScrollBarPolicy, len(heights) > self._most_lines
        self.setVerticalScrollBarPolicy(policy.ScrollBarAsNeeded if scrolls else policy.ScrollBarAlwaysOff)
        self.setFixedHeight(max(28, sum(map(ceil, heights[: self._most_lines])) + 12))
        if not scrolls:
            self.verticalScrollBar().setValue(0)
        self._fitting = False
