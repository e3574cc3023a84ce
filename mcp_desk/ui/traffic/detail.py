"""The chosen exchange: its request and its reply, side by side where there is room, and what can be done with it."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QPushButton, QWidget

from mcp_desk.base.wording import duration, one_line
from mcp_desk.traffic.reader import Entry
from mcp_desk.ui.kit.controls import Badge, Do, ElidedLabel, button, icon_button, tabs
from mcp_desk.ui.kit.icons import icon
from mcp_desk.ui.kit.layout import column, frame, hairline, row, splitter
from mcp_desk.ui.kit.notices import Choice
from mcp_desk.ui.kit.theme import XS, M, S
from mcp_desk.ui.traffic.body import MODES, Body
from mcp_desk.ui.traffic.cells import status_words


class Detail(QWidget):
    def __init__(self, *, wide: bool, pin: Do, close: Do) -> None:
        super().__init__()
        self.setAccessibleName("Chosen traffic")
        self._shown: tuple[Path, Entry] | None = None
        self._side = 1
        """The tab that the user last chose in an exchange."""
        self._sides = tabs("Request or reply", "Request", "Reply")
        self._sides.currentChanged.connect(self._side_chosen)
        self._modes = tabs("Show message as", *MODES)
        self._modes.currentChanged.connect(self._load)
        self._status = Badge()
        self._facts = ElidedLabel(tone="muted", font="small")
        self._pin = icon_button("pin", "Pin", pin)
        self._choices: Sequence[Choice] = ()
        self._buttons: list[QPushButton] = []
        self._actions = row(spacing=0)
        self._first = Body("Message")
        self._second = Body("Reply") if wide else None
        closer = icon_button("close", "Close message", close)
        if self._second:
            self._sides.setParent(self)
            self._sides.hide()
            buttons = row(self._pin, closer, spacing=0)
            bar = row(self._status, (self._facts, 1), self._actions, self._modes, buttons, margins=(M, 0, S, 0))
            bodies = splitter("", (self._first, 500), (self._second, 500))
            column(frame(bar, "panel"), hairline(), (bodies, 1), on=self, spacing=0)
        else:
            self._first.drop_heading()
            bar = row(self._sides, None, self._modes, closer, spacing=0, margins=(XS, 0))
            buttons = row(self._actions, self._first.copy, self._pin, spacing=0)
            foot = row(self._status, (self._facts, 1), buttons, spacing=XS, margins=(S, 1, XS, 1))
            column(bar, hairline(), (self._first, 1), hairline(), foot, on=self, spacing=0)

    def shows(self, store: Path, entry: Entry) -> bool:
        return self._shown == (store, entry)

    def show_entry(self, store: Path, entry: Entry, actions: Sequence[Choice], *, can_pin: bool) -> None:
        same, self._shown = self._shown and self._shown[1].id == entry.id, (store, entry)
        self._sides.blockSignals(True)
        self._sides.setTabText(0, entry.kind.capitalize())
        self._sides.setTabVisible(1, entry.kind == "request")
        if not same:
            self._sides.setCurrentIndex(self._side if entry.reply and not self._second else 0)
        self._sides.blockSignals(False)
        self._status.set(*status_words(entry))
        self._pin.setVisible(can_pin)
        self._pin.setIcon(icon("pin", "accent" if entry.pinned else "muted"))
        self._pin.setAccessibleName(name := "Unpin" if entry.pinned else "Pin")
        self._pin.setToolTip(name)
        facts = (
            "" if entry.latency is None else duration(entry.latency),
            datetime.fromtimestamp(entry.time).isoformat(" ", "milliseconds"),
            one_line(entry.host),
        )
        self._facts.setText(" · ".join(filter(None, facts)))
        self._offer(actions)
        self._load()

    def focus_message(self) -> None:
        """The reply, if one shows."""
        (self._second if self._second and self._shown and self._shown[1].reply else self._first).focus_text()

    def _offer(self, actions: Sequence[Choice]) -> None:
        before, self._choices = self._choices, actions
        if [text for text, _ in before] == [text for text, _ in actions]:
            return  # the buttons stay, and with them the focus
        for old in self._buttons:
            old.hide()
            old.deleteLater()
        self._buttons = [button(text, partial(self._act, at), "link") for at, (text, _) in enumerate(actions)]
        for new in self._buttons:
            self._actions.addWidget(new)

    def _act(self, number: int) -> None:
        self._choices[number][1]()

    def _side_chosen(self, side: int) -> None:
        self._side = side
        self._load()

    def _load(self) -> None:
        if self._shown:
            (store, entry), mode = self._shown, MODES[self._modes.currentIndex()]
            self._first.show_side(store, entry, mode, reply=self._sides.currentIndex() == 1)
            if self._second:
                self._second.setVisible(entry.kind == "request")
                self._second.show_side(store, entry, mode, reply=True)
