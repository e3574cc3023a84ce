"""How much of a bundle has come. It shows only during a download."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QProgressBar, QWidget

from mcp_desk.base.wording import one_line, so_far
from mcp_desk.importing.bundles.transfer import followed
from mcp_desk.ui.kit.controls import ElidedLabel
from mcp_desk.ui.kit.layout import column
from mcp_desk.ui.kit.theme import XS, L, S

_STEPS = 1000
"""The bar counts in 32 bits, which is too few for bytes."""


class DownloadBar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._words = ElidedLabel(tone="muted")
        self._words.setAccessibleName("Downloaded so far")
        self._bar = QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Downloading")
        column(self._words, self._bar, on=self, spacing=XS, margins=(L, S))
        self.hide()

    async def follow[T](self, name: str, work: Callable[[], T]) -> T:
        """Do blocking work that may download the server `name`. Cancelling the task cancels the download."""
        try:
            return await followed(work, partial(self._show, name))
        finally:
            self.hide()

    def _show(self, name: str, received: int, total: int) -> None:
        self._words.setText(f"{so_far(received, total)}  ·  {one_line(name)}")
        self._bar.setMaximum(_STEPS if total else 0)
        self._bar.setValue(received * _STEPS // total if total else 0)
        self.show()
