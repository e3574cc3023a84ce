"""A server's suggestions under a text box."""

import asyncio
from collections.abc import Awaitable, Callable

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QListWidget, QWidget

from mcp_desk.base.errors import DeskError
from mcp_desk.base.wording import one_line
from mcp_desk.ui.forms.text_box import ENTER, TextBox
from mcp_desk.ui.kit.bridge import spawn_for
from mcp_desk.ui.kit.layout import column

Complete = Callable[[str, str], Awaitable[list[str]]]

_PAUSE_MS = 150


class Suggestions(QFrame):
    """It floats inside the form: a popup window would take the keyboard, and the window's shortcuts with it."""

    def __init__(self, form: QWidget, complete: Complete) -> None:
        super().__init__(form)
        self._form, self._complete = form, complete
        self._box: TextBox | None = None
        self._words: list[str] = []
        self._asking: asyncio.Task[None] | None = None
        self._list = QListWidget()
        self._list.setAccessibleName("Suggestions")
        self._list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._list.clicked.connect(self._accept)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._ask)
        self.setProperty("role", "popup")
        column(self._list, on=self, margins=4)
        self.hide()

    def serve(self, box: TextBox) -> None:
        box.installEventFilter(self)
        box.edited.connect(self._pause.start)

    def dismiss(self) -> None:
        self._pause.stop()
        self._stop_asking()
        self.hide()

    def eventFilter(self, box: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn and isinstance(box, TextBox):
            self._box = box
            self._pause.start()
        elif event.type() in (QEvent.Type.FocusOut, QEvent.Type.Hide) and box is self._box:
            self._box = None
            self.dismiss()
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and isinstance(box, TextBox):
            self._box = box
            return self.isVisible() and self._steer(event)
        return False

    def _steer(self, event: QKeyEvent) -> bool:
        at = self._list.currentRow()
        if event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier:
            return False
        if event.key() == Qt.Key.Key_Down:
            self._list.setCurrentRow((at + 1) % len(self._words))
        elif event.key() == Qt.Key.Key_Up:
            self._list.setCurrentRow((max(at, 0) - 1) % len(self._words))
        elif event.key() in ENTER and at >= 0:
            self._accept()
        elif event.key() in (Qt.Key.Key_Escape, *ENTER):
            self.dismiss()
        else:
            return False
        return True

    def _ask(self) -> None:
        self._stop_asking()
        if self._box:
            self._asking = spawn_for(self, self._offer(self._box), "Asking for suggestions")

    def _stop_asking(self) -> None:
        if self._asking:
            self._asking.cancel()

    async def _offer(self, box: TextBox) -> None:
        typed = box.text()
        try:
            words = await self._complete(box.accessibleName(), typed)
        except DeskError:
            words = []  # the field works without them
        if box is not self._box:  # it has lost the focus meanwhile, and may have been deleted
            return
        self._words = [word for word in words[:100] if word != typed]
        self._list.clear()
        self._list.addItems([one_line(word) for word in self._words])
        corner = box.mapTo(self._form, QPoint(0, box.height() + 2))
        height = min(len(self._words), 6) * self._list.sizeHintForRow(0) + 12
        if corner.y() + height > self._form.height():
            corner.setY(max(0, corner.y() - box.height() - height - 4))
        self.setGeometry(corner.x(), corner.y(), box.width(), height)
        self.setVisible(bool(self._words))
        self.raise_()

    def _accept(self) -> None:
        if self._box:
            self._box.set_text(self._words[self._list.currentRow()])
            self._box.edited.emit()
        self.dismiss()
