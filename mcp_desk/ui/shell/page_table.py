"""The pages that the sidebar lists. Each is imported and built when it is first shown."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

lazy from mcp_desk.ui.discover.page import DiscoverPage
lazy from mcp_desk.ui.doctor.page import DoctorPage
lazy from mcp_desk.ui.hosts.page import HostsPage
lazy from mcp_desk.ui.preferences.page import PreferencesPage
lazy from mcp_desk.ui.process.overview import Overview
lazy from mcp_desk.ui.traffic.page import TrafficPage
lazy from mcp_desk.ui.window import Window


class Page(NamedTuple):
    glyph: str
    shortcut: str
    build: "Callable[[Window], QWidget]"


def _discover(window: Window) -> QWidget:
    return DiscoverPage(window.desk, window.memory, window.show_added)


def _hosts(window: Window) -> QWidget:
    return HostsPage(window.desk, window.memory, window.show_listed)


def _doctor(window: Window) -> QWidget:
    return DoctorPage(
        window.desk, window.memory, window.health.checkup, window.show_file, window.show_listed, window.show_hosts
    )


def _processes(window: Window) -> QWidget:
    def show_process(name: str) -> None:
        window.show_listed(name)
        if page := window.server_page:
            page.show_tab("Process")

    return window.memory.arrange(Overview(window.desk, window.meter, show_process, window.start_all, window.stop_all))


def _traffic(window: Window) -> QWidget:
    page = TrafficPage(window.desk.traffic, window.memory)
    page.log.set_call_actions(window.call_actions)
    return page


def _settings(window: Window) -> QWidget:
    return PreferencesPage(window.desk, window.show_file)


PAGES = {
    "Discover": Page("compass", "Ctrl+Shift+F", _discover),
    "Hosts": Page("hosts", "Ctrl+Shift+H", _hosts),
    "Doctor": Page("doctor", "Ctrl+Shift+D", _doctor),
    "Processes": Page("pulse", "Ctrl+Shift+P", _processes),
    "Traffic": Page("traffic", "Ctrl+Shift+T", _traffic),
    "Settings": Page("sliders", "Ctrl+,", _settings),
}
