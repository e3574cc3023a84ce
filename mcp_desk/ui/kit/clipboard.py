"""Copying a text of any length. Qt would convert all of it at once, on the window's thread."""

from collections.abc import Callable

from PySide6.QtCore import QByteArray, QMimeData
from PySide6.QtWidgets import QApplication

from mcp_desk.ui.kit.worker import Pause, Worker

PIECE = 2**20
"""Characters that are converted in a millisecond or so."""


def copy_text(
    worker: Worker, make: Callable[[Pause], str], done: Callable[[], object] = lambda: None, *, quick: bool
) -> None:
    def prepare(pause: Pause) -> str | QByteArray:
        if len(text := make(pause)) <= PIECE:
            return text
        encoded = QByteArray()
        encoded.reserve(len(text))
        for start in range(0, len(text), PIECE):
            pause()
            encoded.append(QByteArray(text[start : start + PIECE].encode(errors="replace")))
        return encoded

    def put(text: str | QByteArray) -> None:
        if isinstance(text, str):
            QApplication.clipboard().setText(text)
        else:
            data = QMimeData()
            data.setData("text/plain", text)
            QApplication.clipboard().setMimeData(data)
        done()

    worker.run(prepare, put, quick=quick)
