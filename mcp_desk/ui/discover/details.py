"""What the registry says about one server. It is all plain text, and only a web address becomes a link."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from mcp_desk.base.wording import one_line
from mcp_desk.registry.entry import Entry
from mcp_desk.registry.registry import Registry
from mcp_desk.servers.server import Server
from mcp_desk.ui.kit.controls import Badge, ElidedLabel, button, label, tip
from mcp_desk.ui.kit.layout import column, empty, frame, row
from mcp_desk.ui.kit.notices import Glyph
from mcp_desk.ui.kit.theme import XS, L, M, S

_MOST_ADDED = 3


class Details(QWidget):
    def __init__(self, open_server: Callable[[str], object], update: Callable[[str], object]) -> None:
        super().__init__()
        self._open_server, self._update = open_server, update
        self._title = ElidedLabel(font="title")
        self._title.setAccessibleName("Title")
        self._version = label(tone="muted")
        self._version.setAccessibleName("Version")
        self._status = Badge()
        self._status.setAccessibleName("Status")
        self._name = ElidedLabel(tone="muted", font="mono")
        self._name.setAccessibleName("Registry name")
        self._description = label(wrap=True)
        self._description.setAccessibleName("Description")
        self._warning = label(tone="warning", wrap=True)
        self._facts = label(tone="muted", font="small", wrap=True)
        self._facts.setAccessibleName("Publisher and dates")
        self._links, self._added = column(spacing=0), column(spacing=XS)
        heading = column(row(self._title, self._version, self._status, None), self._name, spacing=2)
        parts = heading, self._description, self._warning, self._facts, self._links, self._added
        column(*parts, on=self, margins=(L, M, L, S), spacing=6)

    def show_entry(self, entry: Entry) -> None:
        self._title.setText(entry.title)
        self._version.setText(one_line(entry.version, 24))
        self._name.setText(entry.name)
        self._name.setToolTip(tip(f"{entry.name} {entry.version}"))
        self._description.setText(one_line(entry.description, 300))
        deprecated = entry.status == "deprecated"
        self._status.set("Deprecated" if deprecated else "", "warning")
        self._warning.setText(one_line(f"Its publisher advises against using it. {entry.status_message}", 240))
        self._warning.setVisible(deprecated)
        updated = entry.updated if entry.updated != entry.published else ""
        facts = f"By {entry.byline(60)}", entry.published and f"published {entry.published}"
        self._facts.setText("  ·  ".join(filter(None, (*facts, updated and f"updated {updated}"))))
        empty(self._links)
        for what, address in entry.links.items():
            self._links.addWidget(_link(what, address))

    def show_added(self, servers: Sequence[Server], registry: Registry) -> None:
        empty(self._added)
        for server in servers[:_MOST_ADDED]:
            origin = registry.origin_of(server)
            how = f"version {one_line(origin.version, 24)}" if origin else "not from this registry"
            text = f"Added as {one_line(server.name, 40)}, {how}"
            line = row(Glyph(16, "check-circle", "ok"), (ElidedLabel(text), 1), margins=(S, XS))
            line.addWidget(button("Open", partial(self._open_server, server.name), "link"))
            if newer := registry.newer(server):
                words = f"Update to {one_line(newer.version, 24)}…"
                line.addWidget(button(words, partial(self._update, server.name), "link"))
            self._added.addWidget(frame(line, "card"))


def _link(what: str, address: str) -> QWidget:
    url = QUrl(address, QUrl.ParsingMode.StrictMode)
    opens = url.isValid() and url.scheme() in ("http", "https") and bool(url.host()) and not url.userInfo()
    if opens:  # as the browser will read it, so that one host cannot pass for another
        address = bytes(url.toEncoded().data()).decode()
    name = label(what, "muted", "small")
    name.setFixedWidth(name.fontMetrics().horizontalAdvance("Repository") + XS)
    shown = ElidedLabel(address, font="small")
    shown.setToolTip(tip(address))
    line = row(name, shown, spacing=XS)
    if opens:
        line.addWidget(link := button("Visit", partial(QDesktopServices.openUrl, url), "link"))
        link.setAccessibleName(f"Visit the {what.lower()}")
        link.setFont(shown.font())
    line.addStretch(1)
    return frame(line)
