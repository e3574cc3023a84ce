"""How long and how much traffic is kept. A lower limit says what it would delete before it holds."""

import asyncio
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from mcp_desk.base.errors import DeskError
from mcp_desk.base.preferences import amount
from mcp_desk.base.wording import count, size
from mcp_desk.desk import Desk
from mcp_desk.traffic.retention import Retention
from mcp_desk.ui.kit.bridge import attempt
from mcp_desk.ui.kit.controls import label
from mcp_desk.ui.kit.fields import Dropdown
from mcp_desk.ui.kit.layout import column, row
from mcp_desk.ui.kit.notices import Banner

_DAYS = (1, 3, 7, 14, 30, 90, 365)
_SIZES = (2**27, 2**28, 2**29, 2**30, 2**31, 5 * 2**30, 20 * 2**30)


class RetentionChoice(QWidget):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self._days, self._size = Dropdown[int]("Keep traffic for", {}), Dropdown[int]("Keep traffic up to", {})
        self._usage = label(tone="muted", font="small", wrap=True)
        self._usage.setAccessibleName("Traffic on disk")
        self._banner = Banner("Retention notice")
        self._banner.dismissed.connect(self.show_saved)
        limits = row(label("Keep for"), self._days, label("and up to"), self._size, None)
        column(limits, self._usage, self._banner, on=self, spacing=6)
        for box in (self._days, self._size):
            box.setMinimumWidth(120)
            box.activated.connect(lambda: attempt(self._propose(), self._fail, self))
        measuring = QTimer(self, interval=1000)
        measuring.timeout.connect(lambda: self._show_usage() if self.isVisible() else None)
        measuring.start()

    def show_saved(self) -> None:
        values = self._desk.preferences.now()
        self._banner.hide()
        _offer(self._days, _DAYS, values.traffic_days, partial(count, noun="day"))
        _offer(self._size, _SIZES, values.traffic_size, amount)
        self._show_usage()

    def _show_usage(self) -> None:
        used = size(self._desk.traffic.usage())
        self._usage.setText(f"The log takes {used} now. The oldest entries go first, and pinned ones stay.")

    def _shown(self) -> Retention:
        return Retention(self._days.value(), self._size.value())

    async def _propose(self) -> None:
        wanted, saved = self._shown(), Retention.chosen(self._desk.preferences)
        self._banner.hide()
        if wanted.days < saved.days or wanted.octets < saved.octets:
            loss = await asyncio.to_thread(self._desk.traffic.loss_under, wanted)
            if wanted != self._shown():
                return
            if loss.entries:
                choices = ("Delete them", partial(self._delete, wanted)), ("Cancel", self._cancel)
                self._banner.say("warning", loss.describe(), *choices)
                return
        self._save(wanted)

    def _cancel(self) -> None:
        self.show_saved()
        self._days.setFocus()

    def _delete(self, wanted: Retention) -> None:
        self._save(wanted)
        self._days.setFocus()

    def _save(self, wanted: Retention) -> None:
        try:
            self._desk.preferences.change(traffic_days=wanted.days, traffic_size=wanted.octets)
        except DeskError as error:
            self._fail(error)
        else:
            self._desk.traffic.tidy()

    def _fail(self, error: DeskError) -> None:
        self.show_saved()
        self._banner.fail(error)


def _offer(box: Dropdown[int], usual: tuple[int, ...], chosen: int, words: Callable[[int], str]) -> None:
    """The command line can set any value."""
    box.set_titles({number: words(number) for number in sorted({*usual, chosen})})
    box.set_value(chosen)
