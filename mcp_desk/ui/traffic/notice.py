"""The panel's banner: a clearing that can still be undone, or why traffic is not being recorded."""

from PySide6.QtCore import QTimer

from mcp_desk.traffic.retention import UNDO_SECONDS
from mcp_desk.traffic.store import TrafficStore
from mcp_desk.ui.kit.notices import Banner


class LogNotice(Banner):
    def __init__(self, store: TrafficStore) -> None:
        super().__init__("Traffic notice")
        self._store = store
        self._clearing = 0
        self._undo_time = QTimer(self, singleShot=True, interval=UNDO_SECONDS * 1000)
        self._undo_time.timeout.connect(self._confirm_clear)

    def clear_traffic(self, server: str | None) -> None:
        self._confirm_clear()
        self._clearing = self._store.clear(server)
        whose = "every server" if server is None else server
        self.say("muted", f"Cleared all traffic of {whose}, except pins.", ("Undo", self._undo_clear))
        self._undo_time.start()

    def show_recording_failure(self) -> None:
        if failure := self._store.recorder.failure:
            self.say("warning", f"Traffic is not being recorded. {failure.message}")
        else:
            self.hide()

    def withdraw(self) -> None:
        """An Undo stays."""
        if not self._clearing:
            self.hide()

    def _undo_clear(self) -> None:
        self._store.undo_clear(self._clearing)
        self._clearing = 0

    def _confirm_clear(self) -> None:
        if self._clearing:
            self._store.confirm_clear(self._clearing)
            self._clearing = 0
            self.show_recording_failure()
