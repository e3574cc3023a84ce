"""Every command of the window, with its shortcut: in the menu bar, and behind Ctrl+K."""

import sys
from collections.abc import Callable
from functools import cached_property, partial

from PySide6.QtCore import qVersion
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from mcp_desk import __version__
from mcp_desk.servers.server import Server
from mcp_desk.ui.kit.controls import Do, action
from mcp_desk.ui.server.page import TABS, ServerPage
from mcp_desk.ui.server.states import REMOTE_VERBS
from mcp_desk.ui.shell.page_table import PAGES
lazy from mcp_desk.ui.sharing.menu import ShareMenu
lazy from mcp_desk.ui.shell import places
lazy from mcp_desk.ui.shell.faults import copy_diagnostics
lazy from mcp_desk.ui.shell.jump import Jump
lazy from mcp_desk.ui.toolbox.bar import ToolboxBar
lazy from mcp_desk.ui.window import Window


class Menus:
    def __init__(self, window: Window) -> None:
        self._window = window
        self._commands: list[QAction] = []
        self._conditions: dict[QAction, Callable[[ServerPage], bool]] = {}
        bar = window.menuBar()
        file, self.server, view = bar.addMenu("&File"), bar.addMenu("&Server"), bar.addMenu("&View")
        self._add(file, "Add server", window.add_server, "Ctrl+N")
        self._add(file, "Add from a file…", lambda: window.add_server().choose_file())
        self._add(file, "Add from the clipboard", window.import_clipboard)
        self._add(file, "New toolbox", window.new_toolbox, "Ctrl+Shift+N")
        self._add(file, "Add folder as a toolbox…", window.add_folder, "Ctrl+O")
        self._add(file, "Start the example", window.start_example)
        self._add(file, "Restore a removed server", window.listed.restore_removed)
        file.addSeparator()
        self._add(file, "Start all", window.start_all)
        self._add(file, "Stop all", window.stop_all)
        self._add(file, "Test all as their hosts…", lambda: window.show_doctor().review_tests())
        file.addSeparator()
        settings = self._add(file, "Settings", partial(window.show_page, "Settings"), PAGES["Settings"].shortcut)
        settings.setMenuRole(QAction.MenuRole.PreferencesRole)
        self._add(file, "Quit", window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

        on_page = self._add_for_server
        on_page(self.server, "Start", ServerPage.start, "Ctrl+R", lambda page: not page.connection.active)
        on_page(self.server, "Restart", ServerPage.restart, "Ctrl+R", lambda page: page.connection.active)
        on_page(self.server, "Stop", ServerPage.stop, "Ctrl+.", lambda page: page.stoppable)
        self._verbs = {command: command.text() for command in self.server.actions()}
        self.server.addSeparator()
        self._for_toolboxes = (
            self._add(self.server, "Rescan the toolbox", partial(self._on_toolbox, lambda box: box.rescan())),
            self._add(self.server, "Scan another folder…", partial(self._on_toolbox, lambda box: box.add_folder())),
            self.server.addSeparator(),
        )
        self._tests = self.server.addMenu("Test as a host")
        self._tests.aboutToShow.connect(self._list_tests)
        self._conditions[self._tests.menuAction()] = lambda _: True
        on_page(self.server, "Watch in a host…", lambda page: page.watching.open_menu())
        on_page(self.server, "Restart in hosts", lambda page: page.watching.restart(), "Ctrl+Shift+R")
        on_page(self.server, "Hide tools from hosts…", lambda page: page.watching.hide_tools())
        on_page(self.server, "Move secrets to the keychain", lambda page: page.watching.move_secrets())
        self.server.addSeparator()
        on_page(self.server, "Run all tests", ServerPage.run_tests)
        on_page(self.server, "Copy documentation", ServerPage.copy_documentation)
        self.server.addSeparator()
        on_page(self.server, "Edit or rename", lambda page: page.show_tab("Setup"), "Ctrl+E")
        on_page(self.server, "Copy command line", ServerPage.copy_command)
        self._remove = on_page(self.server, "Remove", ServerPage.remove)
        self.server.aboutToShow.connect(lambda: self._sharing)

        self._commands.remove(self._add(view, "Go to…", self.jump, "Ctrl+K"))
        self._add(view, "Filter the list", window.focus_filter, "Ctrl+L")
        view.addSeparator()
        for number, tab in enumerate(TABS, 1):
            on_page(view, tab, partial(ServerPage.show_tab, title=tab), f"Ctrl+{number}")
        on_page(view, "This server’s traffic", ServerPage.focus_traffic, "Ctrl+J")
        view.addSeparator()
        with_focus: dict[str, Do] = {"Discover": window.discover, "Traffic": window.show_traffic}
        for title, page in PAGES.items():
            if title != "Settings":
                self._add(view, title, with_focus.get(title, partial(window.show_page, title)), page.shortcut)
        self._add(
            view, "Failures in the traffic", lambda: window.show_traffic().show_log("", "Failures"), "Ctrl+Shift+E"
        )

        help_menu = bar.addMenu("&Help")
        self._add(help_menu, "Keyboard shortcuts", self._list_shortcuts, "Ctrl+/")
        self._add(help_menu, "Copy diagnostics", self._copy_diagnostics)
        self._add(help_menu, "About MCP Desk", self._about).setMenuRole(QAction.MenuRole.AboutRole)

    def update(self) -> None:
        page = self._window.server_page
        for command, applies in self._conditions.items():
            command.setEnabled(page is not None and applies(page))
        for command in self._for_toolboxes:
            command.setVisible(self._toolbox() is not None)  # which also disables it
        if page:
            for command, verb in self._verbs.items():
                command.setText(REMOTE_VERBS[verb] if page.server.remote else verb)
            page.header.more.setMenu(self.server)

    def jump(self) -> None:
        Jump(self._window, places.everything(self._window, self._commands, self._sharing))

    def _list_shortcuts(self) -> None:
        Jump(self._window, list(places.shortcuts(self._window)), "Keyboard shortcuts")

    @cached_property
    def _sharing(self) -> ShareMenu:
        """It joins the Server menu when first wanted, which keeps it off the path to the first paint."""
        window = self._window
        menu = ShareMenu(self.server, window.desk, self._current_server, window.banner)
        self.server.insertMenu(self._remove, menu)
        self._conditions[menu.menuAction()] = lambda _: True
        menu.menuAction().setEnabled(window.server_page is not None)
        return menu

    def _current_server(self) -> Server | None:
        return page.server if (page := self._window.server_page) else None

    def _copy_diagnostics(self) -> None:
        copy_diagnostics(self._window.desk, self._window.banner)

    def _about(self) -> None:
        about = f"MCP Desk {__version__}, on Python {sys.version.split()[0]} and Qt {qVersion()}."
        self._window.banner.say("accent", about, ("Copy diagnostics", self._copy_diagnostics))

    def _list_tests(self) -> None:
        self._tests.clear()
        page = self._window.server_page
        for words, do in page.hosts.tests() if page else ():
            action(self._tests, words, do)
        if self._tests.isEmpty():
            self._tests.addAction("It is in no host yet").setEnabled(False)

    def _toolbox(self) -> ToolboxBar | None:
        page = self._window.server_page
        return page.toolbox if page else None

    def _on_toolbox(self, do: Callable[[ToolboxBar], None]) -> None:
        if toolbox := self._toolbox():
            do(toolbox)

    def _add(self, menu: QMenu, text: str, do: Do, shortcut: str = "") -> QAction:
        command = action(menu, text, do, shortcut)
        command.setMenuRole(QAction.MenuRole.NoRole)  # or macOS would move commands by their words
        self._commands.append(command)
        return command

    def _add_for_server(
        self,
        menu: QMenu,
        text: str,
        do: Callable[[ServerPage], object],
        shortcut: str = "",
        applies: Callable[[ServerPage], bool] = lambda _: True,
    ) -> QAction:
        command = self._add(menu, text, lambda: (page := self._window.server_page) and do(page), shortcut)
        self._conditions[command] = applies
        return command
