"""How one test went: each expectation against what came, then the result itself."""

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from mcp_desk.base.wording import count, printable
from mcp_desk.suites.judging import Check
from mcp_desk.suites.running import Status, Verdict
from mcp_desk.ui.kit.controls import Badge, ElidedLabel, keys, label
from mcp_desk.ui.kit.layout import column, frame, hairline, row, scrolled
from mcp_desk.ui.kit.notices import EmptyState, Glyph
from mcp_desk.ui.kit.pages import Pages
from mcp_desk.ui.kit.theme import XS, M, S, Tone
from mcp_desk.ui.viewer.text_view import TextView
from mcp_desk.ui.workbench.result_pane import ResultPane

LOOKS: dict[Status, tuple[str, Tone]] = {
    Status.PASSED: ("check-circle", "ok"),
    Status.FAILED: ("error", "error"),
    Status.LOST: ("server", "error"),
}
_MOST_CHECKS = 40


class VerdictPane(Pages):
    def __init__(self) -> None:
        super().__init__()
        self.setMinimumWidth(240)
        self._shown: tuple[Verdict | None, bool] | None = None

    def show_verdict(self, verdict: Verdict | None, *, waiting: bool) -> None:
        if self._shown and self._shown[0] is verdict and self._shown[1] == waiting:
            return
        self._shown = verdict, waiting
        if verdict:
            self.turn_to("verdict", _Judged).show_verdict(verdict)
        elif waiting:
            self.turn_to("words", EmptyState).set("clock", "Waiting for the server")
        else:
            self.turn_to("words", EmptyState).set("", "Not run yet", f"Press Run or {keys('Ctrl+Return')}.")


class _Judged(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._badge, self._tally = Badge(), ElidedLabel(tone="muted", font="small")
        self._badge.setAccessibleName("Verdict")
        self._problem = label(tone="error", wrap=True)
        self._problem.setAccessibleName("Why it has no result")
        self._problem.setContentsMargins(M, 0, M, M)
        self._checks = scrolled(QWidget())
        self._evidence = Pages()
        self._below = frame(column(hairline(), (self._evidence, 1), spacing=0))
        heading = row(label("Test", font="strong"), self._badge, (self._tally, 1), margins=(M, M, S, S))
        column(heading, self._problem, self._checks, (self._below, 1000), None, on=self, spacing=0)

    def show_verdict(self, verdict: Verdict) -> None:
        checks = sorted(verdict.checks, key=lambda check: check.passed)
        met = sum(check.passed for check in checks)
        self._badge.set(verdict.status.value, LOOKS[verdict.status][1])
        self._tally.setText(f"{met} of {count(len(checks), 'expectation')} met" if checks else "")
        self._problem.setText(printable(verdict.problem.message[:600]) if verdict.problem else "")
        self._problem.setVisible(verdict.problem is not None)
        lines = frame(column(*map(_line, checks[:_MOST_CHECKS]), None, margins=(M, 0, M, S), spacing=XS))
        self._checks.setWidget(lines)
        self._checks.setVisible(bool(checks))
        self._fit()
        if detail := verdict.problem.detail if verdict.problem else "":
            self._evidence.turn_to("detail", lambda: TextView("Failure details")).set_text(detail)
        elif checks:
            self._evidence.turn_to("result", lambda: ResultPane("Run")).show_call(verdict.call)
        self._below.setVisible(bool(checks or detail))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        if (lines := self._checks.widget()) and lines.layout():
            wanted = lines.heightForWidth(self.width()) if lines.hasHeightForWidth() else lines.sizeHint().height()
            self._checks.setMaximumHeight(wanted)
            self._checks.setMinimumHeight(min(wanted, self.height() * 2 // 5))


def _line(check: Check) -> QWidget:
    glyph = column(Glyph(16, *LOOKS[Status.PASSED if check.passed else Status.FAILED]), None)
    if check.passed:
        return frame(row(glyph, (ElidedLabel(printable(check.expected), "muted"), 1)))
    expected = label(printable(f"Expected {check.expected}"), wrap=True)
    came = "an error" if check.expected == "no error" else check.actual  # its words are in the result below
    actual = label(printable(f"Actual: {came}"), "error", wrap=True)
    return frame(row(glyph, (column(expected, actual, spacing=0), 1)))
