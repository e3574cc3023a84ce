"""The list of a server's tests, with their verdicts and what can be done with them all."""

from PySide6.QtWidgets import QProgressBar, QWidget

from mcp_desk.base.wording import count, duration
from mcp_desk.suites.running import Status, tally
from mcp_desk.suites.saved import SavedCall
from mcp_desk.ui.kit.controls import Do, ElidedLabel, button, icon_button, keys, search_field, tip
from mcp_desk.ui.kit.layout import column, hairline, row
from mcp_desk.ui.kit.rows import Row, RowList
from mcp_desk.ui.kit.theme import XS, L, M, S
from mcp_desk.ui.suites.bench import Bench
from mcp_desk.ui.suites.verdict import LOOKS

RUN_ALL_KEYS = "Ctrl+Shift+Return"


class Listed(QWidget):
    _bench: Bench | None = None

    def __init__(self, run_all: Do, cancel: Do, take: Do, give: Do) -> None:
        super().__init__()
        self.setMinimumWidth(200)
        self._filter = search_field("Filter tests")
        self.rows: RowList[SavedCall] = RowList("Tests", self._describe)
        self.rows.steer_from(self._filter)
        self._tally = ElidedLabel(tone="muted", font="small")
        self._tally.setAccessibleName("Tally")
        self._progress = QProgressBar(textVisible=False)
        self._progress.setAccessibleName("Progress of the tests")
        self._go = button("Run all", lambda: cancel() if self._bench and self._bench.waiting else run_all())
        export = button("Export…", give, "link")
        export.setToolTip(tip(f"Write these tests to a file for the server's repository ({keys('Ctrl+S')})"))
        take_in = icon_button("folder", "Import tests…", take)
        take_in.setToolTip(tip(f"Import tests… ({keys('Ctrl+I')})"))
        top = row((self._filter, 1), take_in, margins=(S, S, XS, XS), spacing=2)
        status = column(self._tally, self._progress, margins=(L - 2, XS, M, XS), spacing=XS)
        footer = row(self._go, None, export, margins=(M, S, 6, S))
        column(top, status, (self.rows, 1), hairline(), footer, on=self, spacing=0)
        self.setFocusProxy(self._filter)
        self._filter.textChanged.connect(lambda: self.show_calls(self._bench) if self._bench else None)
        self._filter.returnPressed.connect(self._enter)

    def clear_filter(self) -> None:
        self._filter.clear()

    def shown(self, bench: Bench) -> list[SavedCall]:
        """In their own order, since one test may prepare for the next. "failed" finds those that did."""
        terms = self._filter.text().casefold().split()

        def fits(call: SavedCall) -> bool:
            verdict = bench.verdict_on(call)
            words = f"{call.name} {call.tool} {verdict.status.value if verdict else ''}".casefold()
            return all(term in words for term in terms)

        return list(filter(fits, bench.calls) if terms else bench.calls)

    def show_calls(self, bench: Bench) -> None:
        self._bench = bench
        self.rows.set_items(self.shown(bench), lambda call: call.name == bench.chosen)
        self.show_progress()

    def show_progress(self) -> None:
        if not (bench := self._bench):
            return
        done, narrowed = bench.total - len(bench.waiting), len(self.rows.items) < len(bench.calls)
        verdicts = [verdict for call in bench.calls if (verdict := bench.verdict_on(call))]
        unrun = f", {len(bench.calls) - len(verdicts):,} not run" * (len(verdicts) < len(bench.calls))
        words = tally(verdicts) + unrun if verdicts else count(len(bench.calls), "test")
        words = words if self.rows.items else "Nothing matches."
        self._tally.setText(f"Running {done + 1:,} of {bench.total:,}…" if bench.waiting else words)
        self._progress.setVisible(len(bench.waiting) > 0 and bench.total > 1)
        self._progress.setRange(0, bench.total)
        self._progress.setValue(done)
        self._go.setText(verb := "Cancel" if bench.waiting else "Run these" if narrowed else "Run all")
        self._go.setAccessibleName(verb)
        self._go.setToolTip(tip(keys("Escape" if bench.waiting else RUN_ALL_KEYS)))
        self.rows.repaint_rows()

    def _enter(self) -> None:
        if self.rows.items:
            if self.rows.current() is None:
                self.rows.selectRow(0)
            self.rows.setFocus()

    def _describe(self, call: SavedCall) -> Row:
        bench = self._bench
        assert bench
        if call.name in bench.drafts:
            return Row(call.name, "An edit is not saved yet", glyph="warning", glyph_tone="warning")
        if call.name in bench.waiting:
            first = next(iter(bench.waiting)) == call.name
            return Row(call.name, call.tool, "", "muted", *(("half", "accent") if first else ("clock", "muted")))
        if (verdict := bench.verdict_on(call)) is None:
            return Row(call.name, call.tool, glyph="ring")
        passed = verdict.status is Status.PASSED
        about = f"{call.tool}  ·  {duration(verdict.seconds)}" if passed else verdict.summary
        return Row(call.name, about, "" if passed else verdict.status.value, "error", *LOOKS[verdict.status])
