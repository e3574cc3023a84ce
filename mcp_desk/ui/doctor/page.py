"""The Doctor page: what is wrong in the hosts' files, and tests that start a server as its host does."""

import asyncio
from collections.abc import Callable, Sequence
from functools import cached_property, partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from mcp_desk.base.wording import count, listing, one_line, printable
from mcp_desk.desk import Desk
from mcp_desk.doctor.finding import Finding, tally
from mcp_desk.doctor.shown import command_of
from mcp_desk.hosts.changes.plan import Plan
from mcp_desk.hosts.config import Place
from mcp_desk.ui.doctor.checkup import Checkup, Registered, Report
from mcp_desk.ui.doctor.entries import entry_at, host_of, quoted, servers_of, spread_of
from mcp_desk.ui.doctor.fix_pane import FixPane
from mcp_desk.ui.doctor.retest import Retest
from mcp_desk.ui.doctor.trial_pane import TrialPane
from mcp_desk.ui.doctor.trials import Trials
from mcp_desk.ui.doctor.trials_tab import TrialsTab
from mcp_desk.ui.findings.view import FindingsView
from mcp_desk.ui.hosts.changes import Changes, say_with_diff
from mcp_desk.ui.kit.bridge import attempt, watch
from mcp_desk.ui.kit.controls import ElidedLabel, action, button, icon_button, tabs
from mcp_desk.ui.kit.heading import heading
from mcp_desk.ui.kit.layout import column
from mcp_desk.ui.kit.layout_memory import LayoutMemory
from mcp_desk.ui.kit.notices import Banner, Choice
from mcp_desk.ui.kit.pages import Pages

_FINDINGS, _TESTS = range(2)
_PURPOSE = "Why a server fails in a host, and how to fix it"


class DoctorPage(QWidget):
    def __init__(
        self,
        desk: Desk,
        memory: LayoutMemory,
        checkup: Checkup,
        open_file: Callable[[Place], object],
        open_server: Callable[[str], object],
        open_hosts: Callable[[], object],
    ) -> None:
        super().__init__()
        self._desk, self._memory, self._checkup = desk, memory, checkup
        self._open_file, self._open_server, self._open_hosts = open_file, open_server, open_hosts
        self._report = Report()
        self._offered = ""
        self._banner = Banner()
        self._changes = Changes(desk.hosts, self._banner)
        self._trials = Trials(desk, self)
        self._retest = Retest(self._trials, self.show_test)
        self._findings = FindingsView("Findings")
        self._findings.set_actions(self._actions)
        self._fixes = FixPane(desk.hosts, self._apply)
        self._findings.detail.add_pane(self._fixes)
        self._findings.chosen.connect(self._fixes.show_finding)
        self._findings.list.entered.connect(self._fixes.take_focus)
        self._about = ElidedLabel(tone="muted")
        self._about.setAccessibleName("Summary")
        self._fix_all = button("Fix all…", self.review_fixes)
        self._test_all = button("Test all…", self.review_tests, glyph="play")
        self._cancel_all = button("Cancel all", lambda: self._trials.cancel(self._trials.standings), glyph="stop")
        again = icon_button("restart", "Look again", checkup.look)
        action(self, "Look again", checkup.look, "F5")
        self._tabs = tabs("Doctor tabs", "Findings", "Test as a host")
        self._panes = Pages()
        top = heading("Doctor", self._about, self._fix_all, self._test_all, self._cancel_all, again, tabs=self._tabs)
        column(top, (self._panes, 1), self._banner, self._retest, on=self, spacing=0)
        self._tabs.currentChanged.connect(self._turn)
        self._trials.changed.connect(self._count_tests)
        self._trials.changed.connect(self._word_no_findings)
        watch(desk.hosts.changed, self, self._withdraw_offer)
        checkup.changed.connect(self._update)
        self._turn(_FINDINGS)
        self._update()

    @cached_property
    def _tests(self) -> TrialsTab:
        pane = TrialPane(self._desk.hosts, self._trials, self._apply, self._ways_to)
        return TrialsTab(self._trials, pane, self._open_hosts)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            QTimer.singleShot(0, self, self._offer_findings)

    def _offer_findings(self) -> None:
        """Qt would choose the first button of the heading, which suits only while nothing needs fixing."""
        errors = any(finding.severity == "error" for finding in self._report.findings)
        if errors and (self._fix_all.hasFocus() or self._test_all.hasFocus()):
            self._panes.focus_page()

    def show_test(self, entry: Registered | None = None, *, start: bool = False) -> None:
        self._tabs.setCurrentIndex(_TESTS)
        if entry:
            self._tests.choose(entry)
            if start and not self._trials.of(entry).busy:
                self._trials.run([entry])
        self._tests.setFocus()

    def show_first_of(self, wanted: Sequence[Finding]) -> None:
        self._tabs.setCurrentIndex(_FINDINGS)
        findings = self._findings.list
        findings.selectRow(next((at for at, each in enumerate(findings.items) if each in wanted), 0))
        findings.setFocus()

    def show_file(self, place: Place) -> None:
        """Chooses the first finding about it."""
        self._tabs.setCurrentIndex(_FINDINGS)
        self._checkup.look(lambda report: self.show_first_of([each for each in report.findings if each.place == place]))

    def focus_filter(self) -> None:
        self._tabs.setCurrentIndex(_TESTS)
        self._tests.filter.setFocus()

    def review_tests(self) -> None:
        """The commands come from files that others may have written, so they are shown before they start."""
        self.show_test()
        self._checkup.look(self._offer_tests)

    def review_fixes(self) -> None:
        attempt(self._offer_fixes(), self._banner.fail, self)

    def _offer_tests(self, report: Report) -> None:
        entries = {(place, name): entry_at(self._desk.hosts, place, name) for place, name in report.entries}
        lines = {
            (place, name): f"• {one_line(name, 60)} ({host_of(place)}): {command_of(entry, place)}"
            for (place, name), entry in entries.items()
            if entry and not entry.off
        }
        if not lines:
            self._banner.say("muted", "No host has a server that is switched on.")
            return
        start = (f"Test {spread_of(lines)}", partial(self._test, list(lines)))
        message = "Each of these is started as its host starts it, and stopped once it has connected."
        self._offer(message, start, printable("\n".join(lines.values())))

    def _offer(self, message: str, agree: Choice, shown: str) -> None:
        say_with_diff(self._banner, "accent", message, agree, ("Cancel", lambda: None), diff=shown)
        self._offered = self._banner.text()
        self._banner.focus_choice()

    def _withdraw_offer(self) -> None:
        """Agreeing to it would start commands other than those that it shows."""
        if self._offered and self._banner.text() == self._offered:
            self._banner.say("muted", "A host’s file has changed since, so nothing was done. Ask again.")

    def _test(self, entries: Sequence[Registered]) -> None:
        self._trials.run(entries)
        self._tests.setFocus()

    async def _offer_fixes(self) -> None:
        self._retest.end()
        self._banner.say("accent", "Working out the fixes…")
        plan = await asyncio.to_thread(self._desk.doctor.fix_all)
        diff = await asyncio.to_thread(lambda: plan.diff)
        touched = [(edit.place, name) for edit in plan.edits for name in edit.shown_names]
        files = listing([edit.place.shown for edit in plan.edits])
        then = f" Afterwards {servers_of(touched)} below will be started, as a test." if touched else ""
        apply = ("Apply the fixes", partial(self._make, lambda: plan, touched))
        message = f"These fixes need no choice of yours. They change {files}.{then}"
        self._offer(message, apply, diff)

    def _apply(self, finding: Finding, work_out: Callable[[], Plan]) -> None:
        self._make(work_out, [(finding.place, finding.server)] if finding.place else [])

    def _make(self, work_out: Callable[[], Plan], touched: Sequence[Registered]) -> None:
        self._panes.focus_page()  # the button that has it is about to go
        if not self._changes.busy:
            self._retest.end()
            self._changes.make(work_out, then=lambda _: self._checkup.look(partial(self._test_again, touched)))

    def _test_again(self, touched: Sequence[Registered], report: Report) -> None:
        listed = set(report.entries)
        entries = [key for key in touched if key in listed and (at := entry_at(self._desk.hosts, *key)) and not at.off]
        if self._tabs.currentIndex() == _TESTS and entries == [self._tests.list.current()]:
            self._trials.run(entries)  # its pane says the outcome
        else:
            self._retest.begin(entries)

    def _ways_to(self, finding: Finding) -> list[Choice]:
        choices: list[Choice] = [("Open file", partial(self._open_file, finding.place))] if finding.place else []
        if finding.server and not (finding.place and finding.place.project):
            choices.append(("Open server", partial(self._open_server, finding.server)))
        return choices

    def _actions(self, finding: Finding) -> list[Choice]:
        if not finding.place or (entry := (finding.place, finding.server)) not in self._report.entries:
            return self._ways_to(finding)
        test = f"Test as {one_line(finding.place.host.name, 30)}…"
        return [*self._ways_to(finding), (test, partial(self.show_test, entry))]

    def _turn(self, index: int) -> None:
        self._panes.turn_to(
            str(index), lambda: self._memory.arrange(self._tests if index == _TESTS else self._findings)
        )
        if index == _TESTS:
            self._retest.end()  # the list says it
            self._list_entries()

    def _list_entries(self) -> None:
        if self._checkup.report and self._tabs.currentIndex() == _TESTS:
            self._tests.show_entries(self._report.entries)

    def _update(self) -> None:
        self._report = now = self._checkup.report or Report()
        self._about.setText(f"{tally(now.findings)} · looked at {_seen(now)}" if now.findings else _PURPOSE)
        self._tabs.setTabText(_FINDINGS, f"Findings  {len(now.findings):,}" if now.findings else "Findings")
        self._fix_all.setVisible(any(finding.is_sure for finding in now.findings))
        self._word_no_findings()
        before = self._findings.current()
        self._findings.show_findings(now.findings)
        if before and before == self._findings.current():
            self._fixes.refresh()
        self._list_entries()
        self._count_tests()

    def _word_no_findings(self) -> None:
        report, empty = self._checkup.report, self._findings.empty
        if not report:
            empty.set("doctor", "Reading your hosts’ files…")
        elif report.failure:
            empty.set("error", "Doctor could not look", report.failure.message, ("Try again", self._checkup.look))
        elif not report.entries:
            text = "No host has a server yet. Once one has, Doctor says here what would keep it from starting."
            empty.set("doctor", "Nothing to look at yet", text, ("Open Hosts", self._open_hosts))
        elif failed := [entry for entry in report.entries if self._trials.of(entry).bad]:
            place, name = first = failed[0]
            cause = f"{quoted(name)} fails as {host_of(place)}. {one_line(self._trials.of(first).summary, 200)}"
            text, show = f"{cause}\nYour hosts’ files alone show no problem.", partial(self.show_test, first)
            empty.set("error", f"{count(len(failed), 'test')} failed", text, ("Show test", show))
        else:
            hosts = listing(list(dict.fromkeys(place.host.name for place in report.files)))
            text = f"Doctor looked at {_seen(report)}, by the rules of {hosts}."
            text += "" if self._trials.standings else "\nIt started nothing: a test does that."
            empty.set("check-circle", "No problems in your hosts’ files", text, ("Test them all…", self.review_tests))

    def _count_tests(self) -> None:
        standings = self._trials.standings.values()
        busy, bad = sum(each.busy for each in standings), sum(each.bad for each in standings)
        good = sum(each.state == "Connects" for each in standings)
        counts = ((busy, "to go"), (bad, "failed"), (good, "passed"))
        note = next((f"  {number:,} {words}" for number, words in counts if number), "")
        self._tabs.setTabText(_TESTS, f"Test as a host{note}")
        self._cancel_all.setVisible(busy > 1)
        self._test_all.setVisible(busy <= 1 and bool(self._report.entries))


def _seen(report: Report) -> str:
    return f"{servers_of(report.entries)} in {count(len(report.files), 'file')}"
