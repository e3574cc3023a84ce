"""The installed hosts that new servers are registered in as well. The last choice is remembered."""

from contextlib import suppress

from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from mcp_desk.base.document import Document
from mcp_desk.base.errors import FileError
from mcp_desk.base.wording import one_line
from mcp_desk.desk import Desk
from mcp_desk.hosts.config import Place
from mcp_desk.ui.kit.controls import caption, tip
from mcp_desk.ui.kit.layout import empty, row
from mcp_desk.ui.kit.theme import XS, L
from mcp_desk.ui.settings.lines import line, tick

_COLUMNS = 3


class HostTicks(QWidget):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self._document = Document(desk.dirs.data / "adding.json", version=1)
        self._ticks: dict[str, tuple[Place, QCheckBox]] = {}
        self._grid = QGridLayout(horizontalSpacing=L, verticalSpacing=XS)
        self._grid.setContentsMargins(0, 6, 0, 0)
        self.setLayout(line("Register in", row(self._grid, None)))

    def refresh(self) -> None:
        """A host may have been installed, or another form may have been used."""
        remembered: object = None
        with suppress(FileError):
            remembered = self._document.read().get("hosts")
        ticked = remembered if isinstance(remembered, list) else []
        self._ticks.clear()
        empty(self._grid)
        for place in (config.place for config in self._desk.hosts.configs() if config.place.installed):
            box = tick(one_line(place.host.name, 30))
            box.setText(caption(box.text()))
            box.setToolTip(tip(place.shown))
            box.setChecked(place.host.id in ticked)
            self._grid.addWidget(box, *divmod(len(self._ticks), _COLUMNS))
            self._ticks[place.host.id] = place, box
        self.setVisible(bool(self._ticks))

    def places(self) -> list[Place]:
        return [place for place, box in self._ticks.values() if box.isChecked()]

    def remember(self) -> None:
        with suppress(FileError), self._document.edit() as content:
            content["hosts"] = [place.host.id for place in self.places()]
