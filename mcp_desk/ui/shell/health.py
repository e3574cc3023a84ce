"""Doctor's looks on the window's behalf, and what they say of each server."""

from functools import cached_property

from PySide6.QtCore import QObject, QTimer, Signal

from mcp_desk.client.connection import State
from mcp_desk.desk import Desk
lazy from mcp_desk.doctor.finding import Finding
lazy from mcp_desk.ui.doctor.checkup import Checkup

_FIRST_LOOK_MS = 3000
"""Doctor's first look keeps out of the way of the first paint and the first connection."""


class Health(QObject):
    changed = Signal()

    def __init__(self, desk: Desk, parent: QObject) -> None:
        super().__init__(parent)
        self._desk = desk
        self.errors = self.advice = 0
        self._errors_of: dict[str, list[Finding]] = {}
        self._begun = False
        self._first_look = QTimer(self, interval=_FIRST_LOOK_MS)
        self._first_look.timeout.connect(self._look_when_idle)
        self._first_look.start()

    @cached_property
    def checkup(self) -> Checkup:
        self._begun = True
        self._first_look.stop()
        checkup = Checkup(self._desk, self)
        checkup.counted.connect(self._take)
        return checkup

    def errors_of(self, server: str) -> list[Finding]:
        return self._errors_of.get(server, [])

    def look_again(self) -> None:
        if self._begun:
            self.checkup.look_soon()

    def stop(self) -> None:
        self._first_look.stop()
        if self._begun:
            self.checkup.stop()

    def _look_when_idle(self) -> None:
        if not any(each.state is State.STARTING for each in self._desk.connections):
            self.checkup.look_soon()

    def _take(self, errors: int, advice: int) -> None:
        assert self.checkup.report
        self.errors, self.advice, self._errors_of = errors, advice, {}
        for finding in self.checkup.report.findings:
            in_project = finding.place and finding.place.project  # there, the name may be another server's
            if finding.severity == "error" and not in_project:
                self._errors_of.setdefault(finding.server, []).append(finding)
        self.changed.emit()
