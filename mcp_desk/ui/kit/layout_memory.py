"""What the window remembers between runs: its place and size, its splitters, and what was open."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QByteArray
from PySide6.QtWidgets import QMainWindow, QSplitter, QWidget

from mcp_desk.base.document import Document
from mcp_desk.base.errors import FileError
from mcp_desk.base.exact_json import JsonObject


class LayoutMemory:
    """A file that is damaged or newer is left as it is, and the window opens in its first layout."""

    def __init__(self, folder: Path) -> None:
        self._document = Document(folder / "window.json", version=1)
        self._facts: JsonObject = {}
        with suppress(FileError):
            self._facts = self._document.read()

    def recall(self, key: str) -> str:
        return str(self._facts.get(key, ""))

    def keep(self, key: str, value: str) -> None:
        self._facts[key] = value

    def arrange[W: QWidget](self, root: W) -> W:
        """Give a window or a pane that was just built its remembered sizes."""
        if isinstance(root, QMainWindow):
            root.restoreGeometry(self._bytes("geometry"))
        for split in _named_splitters(root):
            split.restoreState(self._bytes(f"splitter/{split.objectName()}"))
        return root

    def save(self, window: QWidget) -> None:
        self.keep("geometry", _text(window.saveGeometry()))
        for split in _named_splitters(window):
            self.keep(f"splitter/{split.objectName()}", _text(split.saveState()))
        with suppress(FileError), self._document.edit() as content:
            content.update(self._facts)

    def _bytes(self, key: str) -> QByteArray:
        return QByteArray.fromBase64(self.recall(key).encode())


def _named_splitters(root: QWidget) -> list[QSplitter]:
    return [split for split in root.findChildren(QSplitter) if split.objectName()]


def _text(state: QByteArray) -> str:
    return bytes(state.toBase64().data()).decode()
