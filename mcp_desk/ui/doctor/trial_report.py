"""What a test found, with the fixes, and the surroundings in which the server was started."""

import os
from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QWidget

from mcp_desk.doctor.finding import Finding
from mcp_desk.ui.doctor.fix_pane import FixPane
from mcp_desk.ui.findings.detail import FindingDetail
from mcp_desk.ui.findings.looks import describe
from mcp_desk.ui.kit.controls import label
from mcp_desk.ui.kit.layout import column, hairline
from mcp_desk.ui.kit.notices import Choice
from mcp_desk.ui.kit.rows import RowList
from mcp_desk.ui.kit.theme import M
from mcp_desk.ui.viewer.block import Block
lazy from mcp_desk.doctor.trial.trial import Trial


class Causes(QWidget):
    def __init__(self, fixes: FixPane, actions: Callable[[Finding], Sequence[Choice]]) -> None:
        super().__init__()
        self._fixes, self._actions = fixes, actions
        self._list: RowList[Finding] = RowList("Causes", describe, two_lines=False)
        self._list.chosen.connect(self._show_cause)
        self._cause = FindingDetail()
        self._cause.add_pane(fixes)
        column(self._list, self._cause, hairline(), on=self, spacing=M)

    def show_causes(self, findings: Sequence[Finding]) -> None:
        self._list.set_items(findings, lambda _: True)
        self._list.setFixedHeight(self._list.row_height * min(len(findings), 5))
        self._list.setVisible(len(findings) > 1)
        self._show_cause(findings[0])
        self.show()

    def _show_cause(self, finding: Finding) -> None:
        self._cause.show_finding(finding, self._actions(finding))
        self._fixes.show_finding(finding)


class Surroundings(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._stderr, self._log = Block("Stderr"), Block("Host’s log")
        self._path, self._folder = Block("PATH", most_rows=6), Block("Folder", most_rows=2)
        self._source = label(tone="muted", font="small", wrap=True)
        column(self._stderr, self._log, self._path, self._folder, self._source, on=self, spacing=M)

    def show_trial(self, trial: Trial) -> None:
        self.show()
        around, dirs = trial.surroundings, trial.place.dirs
        self._path.set_text(os.pathsep.join(trial.path))
        self._folder.set_text(str(around.cwd))
        told = any(trial.stderr.strip() in finding.evidence for finding in trial.findings[:1])
        if trial.log_file:
            self._log.title.setText(f"{trial.place.host.name}’s own log · {dirs.short(trial.log_file)}")
        for block, text in ((self._stderr, "" if told else trial.stderr), (self._log, "\n".join(trial.log_lines))):
            block.set_text(text)
            if block.text:
                block.view.scroll_to_end()
        sure = f"The environment is from {around.source}{'' if around.certain else ', so the host’s may differ'}."
        self._source.setText(f"{sure} It is given {around.start_limit:g} s to start.")
