"""One finding in full: what is wrong, what was seen, and what to do."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from mcp_desk.base.wording import count, one_line, printable
from mcp_desk.doctor.finding import Finding
from mcp_desk.ui.findings.looks import LOOKS, subject
from mcp_desk.ui.kit.controls import Badge, ElidedLabel, button, label, show_text
from mcp_desk.ui.kit.layout import column, empty, row
from mcp_desk.ui.kit.notices import Choice
from mcp_desk.ui.kit.rows import Row, RowList
from mcp_desk.ui.kit.theme import XS, M
from mcp_desk.ui.viewer.block import Block

_TOOLS_IN_SIGHT = 6


class FindingDetail(QWidget):
    tool_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._severity = Badge()
        self._subject = ElidedLabel(tone="muted")
        self._problem = label(font="title", wrap=True)
        self._problem.setAccessibleName("Problem")
        self._remedy = label(wrap=True)
        self._remedy.setAccessibleName("Remedy")
        self._evidence = Block("Evidence", most_rows=8)
        self._actions = row(spacing=XS)
        self._tools_title = label(tone="muted", font="small")
        self._tools: RowList[str] = RowList("Tools concerned", lambda name: Row(name, note="Show"), two_lines=False)
        self._tools.entered.connect(lambda name: self.tool_chosen.emit(name))
        self._tools.clicked.connect(lambda index: self.tool_chosen.emit(self._tools.items[index.row()]))
        self._more = column(spacing=M)
        column(
            column(row(self._severity, (self._subject, 1)), self._problem, self._remedy, spacing=6),
            self._evidence,
            column(self._tools_title, self._tools, spacing=XS),
            self._more,
            row(self._actions, None),
            on=self,
            spacing=M,
        )

    def add_pane(self, pane: QWidget) -> None:
        self._more.addWidget(pane)

    def show_finding(self, finding: Finding, actions: Sequence[Choice] = ()) -> None:
        look = LOOKS[finding.severity]
        self._severity.set(look.word, look.tone)
        where = [subject(finding), finding.place.shown if finding.place else ""]
        self._subject.setText(one_line(" · ".join(filter(None, where)), 400))
        self._problem.setText(printable(finding.problem[:2000]))
        show_text(self._remedy, printable(finding.remedy[:2000]))
        self._evidence.set_text(finding.evidence)
        self._tools_title.setText(count(len(finding.tools), "tool"))
        self._tools.set_items(finding.tools)
        self._tools.setFixedHeight(self._tools.row_height * min(len(finding.tools), _TOOLS_IN_SIGHT))
        for part in (self._tools_title, self._tools):
            part.setVisible(bool(finding.tools))
        empty(self._actions)
        for words, do in actions:
            self._actions.addWidget(button(words, do, "link"))
