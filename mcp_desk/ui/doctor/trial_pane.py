"""One entry's test: the command before it starts, the wait, and then what happened and in which surroundings."""

import os
from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QProgressBar, QWidget

from mcp_desk.base.wording import one_line, printable
from mcp_desk.doctor.finding import Finding
from mcp_desk.doctor.shown import command_of
from mcp_desk.hosts.hosts import Hosts
from mcp_desk.ui.doctor.checkup import Registered
from mcp_desk.ui.doctor.entries import entry_at
from mcp_desk.ui.doctor.fix_pane import Apply, FixPane
from mcp_desk.ui.doctor.trials import LOOKS, Standing, Trials
from mcp_desk.ui.findings.detail import FindingDetail
from mcp_desk.ui.findings.looks import describe
from mcp_desk.ui.kit.block import Block
from mcp_desk.ui.kit.controls import Badge, ElidedLabel, button, caption, label
from mcp_desk.ui.kit.layout import column, frame, hairline, row, scrolled
from mcp_desk.ui.kit.notices import Choice
from mcp_desk.ui.kit.rows import RowList
from mcp_desk.ui.kit.theme import L, M, S, set_role


class TrialPane(QWidget):
    def __init__(
        self, hosts: Hosts, trials: Trials, apply: Apply, actions: Callable[[Finding], Sequence[Choice]]
    ) -> None:
        super().__init__()
        self._hosts, self._trials, self._actions = hosts, trials, actions
        self._entry: Registered | None = None
        self._shown: object = None
        self._name = ElidedLabel(font="strong")
        self._state = Badge()
        self._state.setAccessibleName("Test state")
        self.button = button("Test", self._toggle)
        self._progress = QProgressBar(minimum=0, maximum=0, textVisible=False)
        self._progress.setAccessibleName("Testing")
        self._summary = label(wrap=True)
        self._summary.setAccessibleName("Test outcome")
        self._causes: RowList[Finding] = RowList("Causes", describe, two_lines=False)
        self._causes.chosen.connect(self._show_cause)
        self._cause = FindingDetail()
        self._fixes = FixPane(hosts, apply)
        self._cause.add_pane(self._fixes)
        self._rule = hairline()
        self._command, self._folder = Block("Command", most_rows=6), Block("Folder", most_rows=2)
        self._path, self._stderr, self._log = Block("PATH", most_rows=6), Block("Stderr"), Block("Host’s log")
        self._source = label(tone="muted", font="small", wrap=True)
        parts = (self._summary, self._causes, self._cause, self._rule, self._command, self._stderr, self._log)
        body = column(*parts, self._path, self._folder, self._source, None, margins=(L, M), spacing=M)
        self._scroll = scrolled(frame(body))
        top = row(self._name, self._state, None, self.button, margins=(L, S, M, S))
        column(top, hairline(), self._progress, (self._scroll, 1), on=self, spacing=0)

    def show_entry(self, entry: Registered) -> None:
        self._entry = entry
        (place, name), standing = entry, self._trials.of(entry)
        command = command_of(entry_at(self._hosts, place, name), place)
        if (shown := (entry, standing, command)) == self._shown:
            return
        self._shown = shown
        self._name.setText(one_line(name))
        self._state.set(standing.state, LOOKS[standing.state][1])
        words = "Cancel test" if standing.busy else f"Test as {one_line(place.host.name, 30)}"
        self.button.setText(caption(words))
        self.button.setAccessibleName(words)
        set_role(self.button, "accent" if standing.state == "Not tested" else "")
        self._progress.setVisible(standing.busy)
        self._summary.setText(printable(summary := _summary(standing, place.host.name)))
        self._summary.setVisible(bool(summary))
        self._command.set_text(standing.trial.command if standing.trial else command)
        self._show_causes(standing.findings)
        self._show_surroundings(standing)
        self._scroll.verticalScrollBar().setValue(0)

    def _show_causes(self, findings: list[Finding]) -> None:
        self._causes.set_items(findings, lambda _: True)
        self._causes.setFixedHeight(self._causes.row_height * min(len(findings), 5))
        self._causes.setVisible(len(findings) > 1)
        for part in (self._cause, self._rule):
            part.setVisible(bool(findings))
        if findings:
            self._show_cause(findings[0])

    def _show_cause(self, finding: Finding) -> None:
        self._cause.show_finding(finding, self._actions(finding))
        self._fixes.show_finding(finding)

    def _show_surroundings(self, standing: Standing) -> None:
        if not (trial := standing.trial):
            for part in (self._path, self._folder, self._stderr, self._log, self._source):
                part.hide()
            return
        around, dirs = trial.surroundings, trial.place.dirs
        self._path.set_text(os.pathsep.join(trial.path))
        self._folder.set_text(str(around.cwd))
        told = any(trial.stderr.strip() in finding.evidence for finding in trial.findings[:1])
        self._stderr.set_text("" if told else trial.stderr)
        self._stderr.view.scroll_to_end()
        if trial.log_file:
            self._log.title.setText(f"{trial.place.host.name}’s own log · {dirs.short(trial.log_file)}")
        self._log.set_text("\n".join(trial.log_lines))
        self._log.view.scroll_to_end()
        sure = f"The environment is from {around.source}{'' if around.certain else ', so the host’s may differ'}."
        self._source.setText(f"{sure} It is given {around.start_limit:g} s to start.")
        self._source.show()

    def _toggle(self) -> None:
        if self._entry:
            (self._trials.cancel if self._trials.of(self._entry).busy else self._trials.run)([self._entry])


def _summary(standing: Standing, host: str) -> str:
    if standing.state == "Not tested":
        return f"Starts this with {host}’s environment, PATH and folder, connects, and stops it. No tool is called."
    if standing.busy:
        return f"Starting it as {host} does…" if standing.state == "Testing" else "Waiting for other tests to end…"
    if standing.state == "Connects":
        return f"It connects as {host} starts it: {standing.summary}."
    return "" if standing.findings else standing.summary
