"""One entry's test: the command before it starts, the wait, and then what happened and in which surroundings."""

from collections.abc import Callable, Sequence
from functools import cached_property

from PySide6.QtWidgets import QProgressBar, QWidget

from mcp_desk.base.wording import one_line, printable
from mcp_desk.doctor.finding import Finding
from mcp_desk.doctor.shown import command_of
from mcp_desk.hosts.hosts import Hosts
from mcp_desk.ui.doctor.checkup import Registered
from mcp_desk.ui.doctor.entries import entry_at
from mcp_desk.ui.doctor.fix_pane import Apply, FixPane
from mcp_desk.ui.doctor.trial_report import Causes, Surroundings
from mcp_desk.ui.doctor.trials import LOOKS, Standing, Trials
from mcp_desk.ui.kit.controls import Badge, ElidedLabel, button, label, reword, show_text
from mcp_desk.ui.kit.layout import column, frame, hairline, row, scrolled
from mcp_desk.ui.kit.notices import Choice
from mcp_desk.ui.kit.theme import L, M, S, set_role
from mcp_desk.ui.viewer.block import Block


class TrialPane(QWidget):
    def __init__(
        self, hosts: Hosts, trials: Trials, apply: Apply, actions: Callable[[Finding], Sequence[Choice]]
    ) -> None:
        super().__init__()
        self._hosts, self._trials, self._apply, self._actions = hosts, trials, apply, actions
        self._reports: list[QWidget] = []
        self._entry: Registered | None = None
        self._shown: object = None
        self._name = ElidedLabel(font="strong")
        self._state = Badge()
        self._state.setAccessibleName("Test state")
        self._button = button("Test", self._toggle)
        self._progress = QProgressBar(minimum=0, maximum=0, textVisible=False)
        self._progress.setAccessibleName("Testing")
        self._summary = label(wrap=True)
        self._summary.setAccessibleName("Test outcome")
        self._command = Block("Command", most_rows=6)
        self._body = column(self._summary, self._command, None, margins=(L, M), spacing=M)
        self._scroll = scrolled(frame(self._body))
        top = row(self._name, self._state, None, self._button, margins=(L, S, M, S))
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
        reword(self._button, words)
        set_role(self._button, "accent" if standing.state == "Not tested" else "")
        self._progress.setVisible(standing.busy)
        show_text(self._summary, printable(_summary(standing, place.host.name)))
        self._command.set_text(standing.trial.command if standing.trial else command)
        for part in self._reports:
            part.hide()
        if standing.findings:
            self._causes.show_causes(standing.findings)
        if standing.trial:
            self._surroundings.show_trial(standing.trial)
        self._scroll.verticalScrollBar().setValue(0)

    @cached_property
    def _causes(self) -> Causes:
        return self._put(Causes(FixPane(self._hosts, self._apply), self._actions), self._body.indexOf(self._command))

    @cached_property
    def _surroundings(self) -> Surroundings:
        return self._put(Surroundings(), self._body.indexOf(self._command) + 1)

    def _put[W: QWidget](self, report: W, position: int) -> W:
        """They are most of the pane's widgets, so each is built when a test first has something for it."""
        self._body.insertWidget(position, report)
        self._reports.append(report)
        return report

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
