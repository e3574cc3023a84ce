"""Over the result: where a recorded call came from, and a switch between it, the new call and their differences."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from mcp_desk.base.wording import one_line
from mcp_desk.client.calls import Outcome
from mcp_desk.ui.kit.controls import Do, ElidedLabel, button, icon_button, tabs, tip
from mcp_desk.ui.kit.layout import column, frame, hairline, row
from mcp_desk.ui.kit.theme import XS, M
from mcp_desk.ui.workbench.runs import Runs

RECORDED, NEW, CHANGES = range(3)


class ReplayBar(QWidget):
    turned = Signal(int)

    def __init__(self, replay: Do, close: Do) -> None:
        super().__init__()
        self._origin = ElidedLabel(tone="muted", font="small")
        self._origin.setAccessibleName("Recorded call")
        self._tabs = tabs("Recorded or new", "Recorded", "New", "Changes")
        self._tabs.currentChanged.connect(self.turned)
        self._tabs.tabBarClicked.connect(lambda at: self.turned.emit(at) if at == self._tabs.currentIndex() else None)
        again = button("Replay", replay, "link")
        again.setAccessibleName("Replay the recorded call")
        again.setToolTip(tip("Send the recorded arguments from MCP Desk, and compare the results"))
        done = icon_button("close", "Close the recorded call", close)
        heading = row((self._origin, 1), again, done, margins=(M, 2, XS, 2), spacing=0)
        self._switch = frame(row(self._tabs, None, margins=(5, 0, 0, 0)))
        panel = frame(column(heading, self._switch, spacing=0), "panel")
        column(hairline(), panel, hairline(), on=self, spacing=0, margins=(0, XS, 0, 0))

    def show_runs(self, runs: Runs, *, comparing: bool = False) -> None:
        self.setVisible(runs.recorded is not None)
        if runs.recorded:
            self._origin.setText(f"Recorded from {one_line(runs.recorded.host, 40) or 'a host'}")
            self._switch.setVisible(runs.again is not None)
            self._tabs.blockSignals(True)
            self._tabs.setTabEnabled(CHANGES, runs.again is not None and runs.again.outcome is not Outcome.RUNNING)
            self._tabs.setCurrentIndex(CHANGES if comparing else RECORDED if runs.shown is runs.recorded else NEW)
            self._tabs.blockSignals(False)
