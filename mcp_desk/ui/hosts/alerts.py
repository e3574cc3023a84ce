"""The strip at the window's foot that tells of hosts' files that are unreadable, in danger, or have lost servers."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QWidget

from mcp_desk.desk import Desk
from mcp_desk.hosts.config import Config, Place
from mcp_desk.hosts.hosts import faults_of
from mcp_desk.ui.hosts.changes import Changes, diff_toggle, say_with_diff
from mcp_desk.ui.kit.bridge import attempt, watch
from mcp_desk.ui.kit.layout import column
from mcp_desk.ui.kit.notices import Banner, Choice
lazy from mcp_desk.hosts.changes.plan import Plan
lazy from mcp_desk.ui.window import Window

if TYPE_CHECKING:
    from mcp_desk.hosts.changes.snapshots import Loss

_MOST = 3
"""Notices at once. The next one shows when one of them is dealt with."""
_SETTLE_MS = 1000
"""A file that is whole again within this time was only being saved."""


@dataclass(frozen=True)
class _Notice:
    place: Place | None
    message: str
    config: Config | None = None
    loss: "Loss | None" = None

    @property
    def key(self) -> tuple[Place | None, str]:
        return self.place, self.message


class HostAlerts(QWidget):
    def __init__(self, desk: Desk, open_file: Callable[[Place], object]) -> None:
        super().__init__()
        self.setAccessibleName("Host notice")
        self._hosts, self._open_file = desk.hosts, open_file
        self._column = column(on=self, spacing=0)
        self._banners: dict[object, Banner] = {}
        self._dismissed: set[object] = set()
        self._doctor_shows = False
        self._settling = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settling.timeout.connect(self._show_notices)
        self.hide()
        watch(desk.hosts.changed, self, self._changed)
        QTimer.singleShot(0, self, self._show_notices)

    def text(self) -> str:
        return "\n".join(filter(None, (banner.text() for banner in self.findChildren(Banner))))

    def leave_to_doctor(self, showing: bool) -> None:
        """Its page tells of the same faults in files, with their fixes."""
        if showing != self._doctor_shows:
            self._doctor_shows = showing
            self._show_notices()

    def _notices(self) -> list[_Notice]:
        notices = [_Notice(loss.place, loss.message, loss=loss) for loss in self._hosts.losses]
        for config in () if self._doctor_shows else self._hosts.configs():
            if faults := [fault.message for fault in faults_of(config)]:
                more = f" {len(faults) - 2:,} more of its entries cannot be used." if len(faults) > 2 else ""
                notices.append(_Notice(config.place, " ".join(faults[:2]) + more, config))
        if fault := self._hosts.snapshot_fault:
            notices.append(_Notice(None, f"Servers that vanish from a host cannot be noticed. {fault.message}"))
        return notices

    def _changed(self) -> None:
        self._settling.start()
        self._show_notices(settled=False)

    def _show_notices(self, *, settled: bool = True) -> None:
        notices: dict[object, _Notice] = {notice.key: notice for notice in self._notices()}
        if not self._doctor_shows:
            self._dismissed &= notices.keys()
        wanted = [key for key in notices if key not in self._dismissed][:_MOST]
        for key in self._banners.keys() - wanted:
            banner = self._banners.pop(key)
            banner.hide()
            banner.deleteLater()
        for notice in map(notices.__getitem__, wanted):
            if notice.key not in self._banners and (settled or notice.loss):
                self._banners[notice.key] = banner = Banner("Host alert")
                banner.dismissed.connect(partial(self._dismiss, notice))
                self._column.insertWidget(len(self._banners) - 1, banner)
                self._say(banner, notice)
        self._fit()

    def _say(self, banner: Banner, notice: _Notice, *, with_diff: bool = False) -> None:
        def staying(do: Callable[[], object]) -> Callable[[], object]:
            """A choice hides its banner, and this one has to stay until the file is right."""

            def chosen() -> None:
                banner.show()
                do()

            return chosen

        hosts, place, message = self._hosts, notice.place, notice.message
        choices: list[Choice] = []
        if notice.loss and place:
            choices.append(("Restore", staying(lambda: self._make(lambda: hosts.mend.restore([place])))))
            choices.append((diff_toggle(with_diff), partial(self._say, banner, notice, with_diff=not with_diff)))
        elif notice.config and place:
            if notice.config.hazard and not notice.config.fault:
                if notice.config.extra and place.host.strict:
                    message += " Repairing it removes its comments and trailing commas; Undo brings them back."
                choices.append(("Repair", staying(lambda: self._make(lambda: hosts.mend.repair(place)))))
            else:
                choices.append(("Show in Doctor", staying(partial(self._show_in_doctor, place))))
            choices.append(("Open file", staying(partial(self._open_file, place))))
        if notice.loss:
            say_with_diff(banner, "warning", message, *choices, diff=notice.loss.diff if with_diff else "")
        else:
            banner.say("warning", message, *choices)

    def _show_in_doctor(self, place: Place) -> None:
        cast("Window", self.window()).show_doctor().show_file(place)

    def _make(self, work_out: Callable[[], Plan]) -> None:
        if not self._changes.busy:  # a double click is one click
            self._changes.make(work_out)

    def _dismiss(self, notice: _Notice) -> None:
        self._dismissed.add(notice.key)
        if notice.loss:
            attempt(asyncio.to_thread(self._hosts.dismiss, notice.loss), lambda error: self._result.fail(error), self)
        self._show_notices()

    @cached_property
    def _result(self) -> Banner:
        self._column.addWidget(banner := Banner("Host result"))
        banner.installEventFilter(self)
        return banner

    @cached_property
    def _changes(self) -> Changes:
        return Changes(self._hosts, self._result)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.ShowToParent, QEvent.Type.HideToParent):
            self._fit()
        return False

    def _fit(self) -> None:
        self.setVisible(bool(self._banners) or ("_result" in vars(self) and not self._result.isHidden()))
