"""One variable or header, with the lock that keeps its value in the keychain."""

import asyncio
import re
from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

from mcp_desk.base.errors import DeskError, FileError
from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.placeholders import PLACEHOLDER
from mcp_desk.servers.secrets import looks_secret
from mcp_desk.servers.vault import REFERENCE, new_reference
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.bridge import attempt
from mcp_desk.ui.kit.controls import icon_button, line_field, tip
from mcp_desk.ui.kit.icons import icon
from mcp_desk.ui.kit.layout import row
from mcp_desk.ui.kit.theme import XS


class _NameField(QLineEdit):
    """Lines of NAME=value or Name: value that are pasted here become rows."""

    pasted = Signal(str)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Paste) and re.search("[=:]", text := QApplication.clipboard().text()):
            self.pasted.emit(text)
        else:
            super().keyPressEvent(event)


class Pair(QWidget):
    def __init__(self, noun: str, example: str, keychain: Keychain, failed: Callable[[DeskError], object]) -> None:
        super().__init__()
        self._keychain, self._failed = keychain, failed
        self.reference = new_reference()
        """What the settings hold while it is locked. It outlasts a new value, so that hosts need no update."""
        self._kept = False
        """Whether an empty field stands for the secret that the reference has."""
        self._fetched: str | None = None
        self._chosen: bool | None = None
        """The lock, once it no longer follows what is typed."""
        self.name = _NameField(placeholderText=example)
        self.name.setFont(theme.font("mono"))
        self.name.setAccessibleName(f"{noun} name")
        self.value = line_field(f"{noun} value", "value", "mono")
        self._eye = icon_button("eye", f"Show {noun.lower()} value", self._look)
        self._lock = icon_button("unlocked", f"Keep {noun.lower()} in the keychain", self._turn_lock)
        self._eye.setCheckable(True)
        self._lock.setCheckable(True)
        policy = self._eye.sizePolicy()
        policy.setRetainSizeWhenHidden(True)  # so that the rows stay in line
        self._eye.setSizePolicy(policy)
        self.drop = icon_button("close", f"Remove {noun.lower()}")
        row((self.name, 2), (self.value, 3), self._lock, self._eye, self.drop, on=self, spacing=XS)
        self.name.textChanged.connect(self._show)
        self.name.editingFinished.connect(self.take_apart)
        self.value.textChanged.connect(self._show_lock)
        self.value.editingFinished.connect(self._show)

    def fill(self, name: str, value: str, *, saved: bool) -> None:
        """A value that was saved as plain text stays so until the user locks it."""
        if REFERENCE.fullmatch(value):
            self.reference, self._kept, self._chosen, value = value, True, True, ""
        elif saved and value:
            self._chosen = False
        self.name.setText(name)
        self.value.setText(value)
        self._show()

    def take_apart(self) -> None:
        """A name and its value may be typed in one go."""
        if not self.setting() and (whole := re.fullmatch(r"([^=:]+)(?:=|: *)(.*)", self.name.text().strip())):
            self.fill(whole[1], whole[2], saved=False)

    def setting(self) -> str:
        return self.reference if self._locked and (self._kept or self.value.text()) else self.value.text()

    def typed_secret(self) -> str:
        """One that the keychain does not have yet."""
        return self.value.text() if self._locked and self.value.text() != self._fetched else ""

    def mark_kept(self) -> None:
        self._fetched = None
        self._eye.setChecked(False)
        self.fill(self.name.text(), self.reference, saved=True)

    @property
    def _locked(self) -> bool:
        text = self.value.text()
        if REFERENCE.search(text):
            return False
        if self._chosen is not None:
            return self._chosen
        return looks_secret(self.name.text(), text) and not PLACEHOLDER.search(text)

    def _turn_lock(self) -> None:
        if self._lock.isChecked() or self.value.text() or not self._kept:
            self._chosen = self._lock.isChecked()
        else:
            attempt(self._fetch(unlock=True), self._failed, self)
        self._show()

    def _look(self) -> None:
        if self._locked and self._kept and not self.value.text():
            self._eye.setChecked(False)
            attempt(self._fetch(unlock=False), self._failed, self)
        elif self._locked and not self._eye.isChecked() and not self.typed_secret():
            self.value.clear()
        self._show()

    async def _fetch(self, *, unlock: bool) -> None:
        secret = await asyncio.to_thread(self._keychain.get, self.reference)
        if not self.value.text():
            self._fetched, self._chosen = secret, not unlock
            self._eye.setChecked(self._eye.isChecked() or not unlock)
            self.value.setText(secret or "")
            self._show()

    def _show(self) -> None:
        secret = self._locked or looks_secret(self.name.text(), self.value.text())
        self._eye.setVisible(secret)
        hidden = secret and not self._eye.isChecked()
        self.value.setEchoMode(QLineEdit.EchoMode.Password if hidden else QLineEdit.EchoMode.Normal)
        where = self._whereabouts() if self._locked and self._kept else ""
        self.value.setPlaceholderText(re.sub(r"(?<=^Kept in ).*, ", "", where) or "value")  # a file's path has no room
        self.value.setToolTip(tip(where and f"{where}. Type to replace it."))
        self._show_lock()

    def _show_lock(self) -> None:
        locked = self._locked
        self._lock.setChecked(locked)
        self._lock.setIcon(icon("locked", "accent") if locked else icon("unlocked"))
        about = "Goes in the keychain. Click to save it as plain text." if locked else "Keep it in the keychain"
        self._lock.setToolTip(tip(about))
        self.value.setFont(theme.font("body" if locked and self._kept and not self.value.text() else "mono"))

    def _whereabouts(self) -> str:
        try:
            if self._keychain.has(self.reference):
                return f"Kept in {self._keychain.where(self.reference)}"
        except FileError:  # revealing it, or a start, says why
            return "The keychain cannot be read"
        return "Not in this computer's keychain"
