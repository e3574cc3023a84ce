"""The banner of the Tests tab, whose Undo also has a shortcut."""

from mcp_desk.ui.kit.controls import Do
from mcp_desk.ui.kit.notices import Banner, Choice
from mcp_desk.ui.kit.theme import Tone


class Notice(Banner):
    _undo: Do | None = None

    def say(self, tone: Tone, message: str, *choices: Choice, detail: str = "") -> None:
        self._undo = dict(choices).get("Undo")
        super().say(tone, message, *choices, detail=detail)

    def undo(self) -> None:
        if self._undo and self.isVisible():
            self.hide()
            self._undo()
