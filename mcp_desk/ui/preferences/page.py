"""The Settings page. Each change holds at once."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QShowEvent
from PySide6.QtWidgets import QLayout, QWidget

from mcp_desk.base.errors import DeskError
from mcp_desk.base.preferences import THEMES
from mcp_desk.base.wording import one_line
from mcp_desk.desk import Desk
from mcp_desk.hosts.config import Place
from mcp_desk.registry.registry import address_of
from mcp_desk.ui.hosts.changes import Changes
from mcp_desk.ui.kit.bridge import watch
from mcp_desk.ui.kit.controls import ElidedLabel, button, label, line_field
from mcp_desk.ui.kit.fields import Dropdown
from mcp_desk.ui.kit.heading import heading
from mcp_desk.ui.kit.layout import Item, column, frame, hairline, row, scrolled
from mcp_desk.ui.kit.notices import Banner
from mcp_desk.ui.kit.theme import L, M, S
from mcp_desk.ui.preferences.retention import RetentionChoice
from mcp_desk.ui.shell.faults import copy_diagnostics

_TITLES_WIDTH = 120
_MOST_WIDTH = 860


class PreferencesPage(QWidget):
    def __init__(self, desk: Desk, show_file: Callable[[Place], object]) -> None:
        super().__init__()
        self._desk, self._show_file = desk, show_file
        self._fault, self._banner = Banner("Settings file"), Banner("Settings notice")
        self._changes = Changes(desk.hosts, self._banner)
        self._theme = Dropdown("Theme", {name: name.capitalize() for name in THEMES})
        self._theme.setMinimumWidth(120)
        self._theme.activated.connect(lambda: self._change(theme=self._theme.value()))
        self._retention = RetentionChoice(desk)
        self._host = Dropdown("Host", self._host_names())
        self._host_path = ElidedLabel(tone="muted", font="mono")
        self._host_path.setAccessibleName("Host’s file")
        self._host.activated.connect(self._show_host_path)
        self._registry = line_field("Registry address", address_of(""))
        self._registry.editingFinished.connect(self._save_registry)
        self._registry_problem = label(tone="error", font="small", wrap=True)
        self._registry_problem.setAccessibleName("Registry problem")
        self._registry_problem.hide()
        body = frame(column(*self._sections(), None, spacing=0, margins=(L, 0, L, L)))
        body.setMaximumWidth(_MOST_WIDTH)
        top = heading("Settings", ElidedLabel("For MCP Desk itself. Each change holds at once", "muted"))
        column(top, self._fault, (scrolled(body), 1), self._banner, on=self, spacing=0)
        self.setFocusProxy(self._theme)
        watch(desk.preferences.changed, self, self._show_saved)
        watch(desk.hosts.changed, self, self._show_hosts)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._show_saved()
            self._show_hosts()

    def _sections(self) -> Sequence[Item]:
        dirs = self._desk.dirs
        change_file = button("Change…", lambda: self._show_file(self._place()))
        open_data = button("Open folder", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(dirs.data)))
        copy = button("Copy diagnostics", partial(copy_diagnostics, self._desk, self._banner))
        detach = button("Detach from hosts…", lambda: self._changes.make(self._desk.hosts.plan.detaching.asked))
        sections = [
            _section("Theme", row(self._theme, None)),
            _section("Traffic", self._retention),
            _section(
                "Host files",
                row(self._host, (self._host_path, 1), change_file),
                _hint("Point a host at another file, or add a host that MCP Desk does not know."),
            ),
            _section(
                "Registry",
                self._registry,
                self._registry_problem,
                _hint("Where Discover searches. Leave it empty for the default."),
            ),
            _section(
                "Data",
                row((ElidedLabel(dirs.short(dirs.data), font="mono"), 1), open_data),
                _hint("Your library, traffic, history and backups of hosts’ files."),
            ),
            _section(
                "Diagnostics",
                row((_hint("Versions, counts and the latest errors, for a bug report. No secrets."), 1), copy),
            ),
            _section(
                "Uninstalling",
                row((_hint("Before you uninstall, take MCP Desk’s launcher out of every host."), 1), detach),
            ),
        ]
        return [item for section in sections for item in (section, hairline())][:-1]

    def _show_saved(self) -> None:
        values, fault = self._desk.preferences.reading()
        self._theme.set_value(values.theme)
        self._retention.show_saved()
        if not self._registry.isModified():
            self._registry.setText(values.registry)
        for control in (self._theme, self._retention, self._registry):
            control.setEnabled(not fault)
        if fault:
            self._fault.say("warning", fault.message)
        else:
            self._fault.hide()

    def _change(self, **given: object) -> None:
        try:
            self._desk.preferences.change(**given)
        except DeskError as error:
            self._banner.fail(error)
            self._show_saved()

    def _save_registry(self) -> None:
        if not self._registry.isModified():
            return
        try:
            self._desk.preferences.change(registry=self._registry.text())
        except DeskError as error:
            self._registry_problem.setText(error.message)
            self._registry_problem.show()
            return
        self._registry_problem.hide()
        self._registry.setText(address := self._desk.preferences.now().registry)
        self._banner.say("ok", f"Discover now searches {address_of(address)}.")

    def _host_names(self) -> dict[str, str]:
        return {host.id: one_line(host.name, 22) for host in self._desk.hosts.files.table}

    def _show_hosts(self) -> None:
        chosen = self._host.value()
        self._host.set_titles(self._host_names())
        self._host.set_value(chosen)
        self._show_host_path()

    def _show_host_path(self) -> None:
        self._host_path.setText(self._place().shown)

    def _place(self) -> Place:
        places = self._desk.hosts.files.places()
        return next((place for place in places if place.host.id == self._host.value()), places[0])


def _section(title: str, *items: Item) -> QLayout:
    name = label(title, font="strong")
    name.setFixedWidth(_TITLES_WIDTH)
    name.setContentsMargins(0, 5, 0, 0)
    name.setAlignment(Qt.AlignmentFlag.AlignTop)
    return row(name, (column(*items, spacing=6), 1), margins=(0, M), spacing=S)


def _hint(text: str) -> QWidget:
    return label(text, "muted", "small", wrap=True)
