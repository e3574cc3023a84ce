"""The installed hosts that new servers are registered in as well. The last choice is remembered."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QCheckBox, QGridLayout, QSizePolicy, QWidget

from mcp_desk.base.document import Document
from mcp_desk.base.errors import FileError
from mcp_desk.base.wording import one_line
from mcp_desk.desk import Desk
from mcp_desk.hosts.config import Place
from mcp_desk.servers.server import Server
from mcp_desk.ui.hosts.changes import Changes
from mcp_desk.ui.kit.controls import caption, label, tip
from mcp_desk.ui.kit.fields import tick
from mcp_desk.ui.kit.layout import column, empty, row
from mcp_desk.ui.kit.notices import Banner, window_banner
from mcp_desk.ui.kit.theme import XS, L, M

_WATCHING = "A local server with a secret is watched there: MCP Desk supplies the secret and records the traffic."


class HostTicks(QWidget):
    def __init__(self, desk: Desk, banner: Banner) -> None:
        super().__init__()
        self._desk, self._banner = desk, banner
        self._document = Document(desk.dirs.data / "adding.json", version=1)
        self._ticks: dict[str, tuple[Place, QCheckBox]] = {}
        self._grid = QGridLayout()
        self._grid.setHorizontalSpacing(L)
        self._grid.setVerticalSpacing(XS)
        self._title = label("Register in", "muted")
        self._watching = label(_WATCHING, "muted", "small", wrap=True)
        ticks = row(column(self._title, None), self._grid, None, spacing=M)
        column(ticks, self._watching, on=self, spacing=XS, margins=(L, M, L, XS))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Maximum)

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
            box.clicked.connect(self._remember)
            self._ticks[place.host.id] = place, box
        self._arrange()
        self.setVisible(bool(self._ticks))

    def tell_of_watching(self, secret: bool) -> None:
        """Whatever is ticked, or the ticks would move under the pointer."""
        self._watching.setVisible(secret)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._arrange()

    def _arrange(self) -> None:
        """In as many columns as fit."""
        boxes = [box for _, box in self._ticks.values()]
        widths = [box.sizeHint().width() + L for box in boxes]
        room = self.width() - self._title.sizeHint().width() - L - 2 * M
        fitting = (n for n in range(1, len(boxes) + 1) if sum(max(widths[at::n]) for at in range(n)) <= room)
        columns = max(fitting, default=1)
        for at, box in enumerate(boxes):
            self._grid.removeWidget(box)
            self._grid.addWidget(box, *divmod(at, columns))

    def places(self) -> list[Place]:
        return [place for place, box in self._ticks.values() if box.isChecked()]

    def register(self, servers: Sequence[Server], places: Sequence[Place]) -> None:
        if places:
            self._changes.make(partial(self._desk.hosts.plan.register, servers, places))

    @cached_property
    def _changes(self) -> Changes:
        """It speaks in the window's banner, which stays in sight when the new server's page opens."""
        return Changes(self._desk.hosts, window_banner(self) or self._banner)

    def _remember(self) -> None:
        with suppress(FileError), self._document.edit() as content:
            content["hosts"] = [place.host.id for place in self.places()]
