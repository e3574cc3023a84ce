"""Doctor's latest findings in the hosts' files, kept current off the window's thread."""

from collections.abc import Callable
from dataclasses import dataclass, field

from PySide6.QtCore import QObject, QTimer, Signal

from mcp_desk.base.errors import DeskError
from mcp_desk.desk import Desk
from mcp_desk.doctor.finding import Finding
from mcp_desk.hosts.config import Place
from mcp_desk.ui.kit.bridge import watch
from mcp_desk.ui.kit.worker import Worker

_SETTLE_MS = 250
"""An editor saves a file in several steps."""

Registered = tuple[Place, str]
"""A host's file, and the name of an entry in it."""


@dataclass(frozen=True)
class Report:
    findings: list[Finding] = field(default_factory=list)
    entries: list[Registered] = field(default_factory=list)
    files: list[Place] = field(default_factory=list)
    """Those that exist."""
    failure: DeskError | None = None


class Checkup(QObject):
    changed = Signal()
    counted = Signal(int, int)
    """Errors, and pieces of advice."""

    def __init__(self, desk: Desk, owner: QObject) -> None:
        super().__init__(owner)
        self._desk = desk
        self.report: Report | None = None
        """None until the first look has ended."""
        self._waiting: list[Callable[[Report], object]] = []
        self._worker = Worker(self)
        self._soon = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._soon.timeout.connect(self.look)
        for event in (desk.hosts.changed, desk.library.changed):
            watch(event, self, self.look_soon)

    def look_soon(self) -> None:
        self._soon.start()

    def look(self, then: Callable[[Report], object] | None = None) -> None:
        """`then` is handed a report that was begun no earlier than now."""
        self._soon.stop()
        self._waiting += [then] if then else []
        self._worker.run(lambda _: self._examine(), self._looked)

    def stop(self) -> None:
        self._soon.stop()
        self._worker.cancel()

    def _examine(self) -> Report:
        doctor = self._desk.doctor
        try:
            files = [config.place for config in self._desk.hosts.configs() if config.content is not None]
            return Report(doctor.examine(), doctor.entries(), files)
        except DeskError as error:
            return Report(failure=error)

    def _looked(self, report: Report) -> None:
        self.report, waiting, self._waiting = report, self._waiting, []
        errors = sum(finding.severity == "error" for finding in report.findings)
        self.counted.emit(errors, len(report.findings) - errors)
        self.changed.emit()
        for then in waiting:
            then(report)
