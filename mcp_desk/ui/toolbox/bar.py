"""What a server's page gains when the server is a toolbox: its folders, Rescan, and the way to its source files."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QWidget

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import DeskError, UsageError
from mcp_desk.base.tasks import spawn
from mcp_desk.base.wording import count, listing, one_line
from mcp_desk.client.connection import Connection, State
from mcp_desk.client.offers import SHELVES, Listing, Offer, Shelf
from mcp_desk.servers.server import Server
from mcp_desk.toolbox.command import folders_of, with_folders
from mcp_desk.ui.kit.bridge import attempt
from mcp_desk.ui.kit.controls import Do, action, button, keys, tip
from mcp_desk.ui.kit.layout import column, frame, row
from mcp_desk.ui.kit.notices import Banner, EmptyState
from mcp_desk.ui.toolbox.adding import choose_folder
from mcp_desk.ui.toolbox.editors import open_in_editor, show_folder
from mcp_desk.ui.toolbox.problems import EDIT_KEYS, Problems
from mcp_desk.ui.toolbox.status import Spot, Status, ask
from mcp_desk.ui.workbench.about import Source

_FRESH_LINE_WAIT = 0.5


class ToolboxBar(QWidget):
    """It sits beside the tabs, and its `notices` below them."""

    changed = Signal()

    _server: Server

    def __init__(self, dirs: Dirs, banner: Banner, *, save: Callable[[Server], None], start: Do, settings: Do) -> None:
        super().__init__()
        self._dirs, self._banner, self._save, self._start, self._settings = dirs, banner, save, start, settings
        self._connection: Connection | None = None
        self._folders: list[Path] = []
        self._status = Status()
        self._listings: list[Listing] = []
        """Those that the status was last asked for."""
        self._asking: asyncio.Task[None] | None = None
        self._unset: tuple[str, list[str]] = ("", [])
        self._problems = Problems(self._name_of, self._edit)
        self._variables = Banner("Missing variables")
        self.notices = frame(column(self._variables, self._problems, spacing=0))
        self._count = button("Load problems", lambda: self._problems.turn_to(0), "link", "warning")
        self._count.setToolTip(tip(f"Show what failed to load. {keys(EDIT_KEYS)} opens it in the editor."))
        self._menu = QMenu(self)
        self._menu.aboutToShow.connect(self._fill_menu)
        self._opener = button("Folders", self._open_menu, "link", "folder")
        row(self._count, self._opener, button("Rescan", self.rescan, "link", "restart"), on=self, spacing=0)

    def follow(self, server: Server, connection: Connection) -> None:
        """A toolbox announces a change to its lists whenever its problems change, too."""
        if connection is not self._connection:
            self._connection, self._status, self._listings = connection, Status(), []
        self._server, self._folders = server, folders_of(server, self._dirs)
        listings = [connection.catalog.listing(shelf) for shelf in SHELVES]
        if connection.state is not State.RUNNING:
            self._status, self._listings = replace(self._status, problems=()), []
        elif all(each.live for each in listings) and list(map(id, listings)) != list(map(id, self._listings)):
            self._listings = listings
            if not self._asking or self._asking.done():
                self._asking = spawn(self._keep_up(), "Asking for a toolbox's status")
        self._problems.show_problems(self._status.problems)
        self._count.setText(count(len(self._status.problems), "problem"))
        self._count.setVisible(bool(self._status.problems))
        self._show_unset()

    def describe(self) -> str:
        return "  ·  ".join(map(self._dirs.short, self._folders))

    def source_of(self, offer: Offer) -> Source | None:
        if not (spot := self._status.sources.get((offer.kind, offer.key))):
            return None
        edit = partial(self._edit_source, (offer.kind, offer.key), spot)
        return Source(self._name_of(spot), spot.file, edit, partial(self._show_folder, spot.file.parent))

    def explain(self, empty: EmptyState, shelf: Shelf, problem: str) -> None:
        """What to do about a running toolbox that has nothing on this shelf."""
        if self._status.problems:
            title, text = f"No {shelf} have loaded", "They appear here as soon as the problem is mended."
        elif problem:
            title, text = f"No {shelf} have loaded", problem
        else:
            where = listing([self._dirs.short(folder) for folder in self._folders], "or")
            title, mark = f"No {shelf} yet", shelf.removesuffix("s")
            text = f"Save a .py file in {where}, and its {shelf} appear here.\n"
            text += f"Write “from mcp_desk.toolbox import {mark}”, and mark a function with @{mark}."
        empty.set("folder", title, text, ("Show folder", partial(self._show_folder, self._folders[0])))

    def rescan(self) -> None:
        if self._connection and self._connection.active:
            attempt(self._rescan(self._connection), self._banner.fail)
        else:
            self._start()

    def add_folder(self) -> None:
        server = self._server
        choose_folder(self, self._dirs, partial(self._add, server), self._banner.fail)

    async def _keep_up(self) -> None:
        asked: list[Listing] = []
        while self._connection and self._listings and asked is not self._listings:
            asked = self._listings
            with suppress(DeskError):  # the traffic shows it, and the page reports a server that has gone
                await self._ask(self._connection)

    async def _ask(self, connection: Connection, *, rescan: bool = False) -> Status:
        status = await ask(connection, rescan=rescan)
        if connection is self._connection and status != self._status:
            self._status = status
            self.changed.emit()
        return status

    async def _rescan(self, connection: Connection) -> None:
        status = await self._ask(connection, rescan=True)
        if connection is self._connection:
            found = [count(sum(kind == "tool" for kind, _ in status.sources), "tool")]
            if status.problems:
                found.append(count(len(status.problems), "problem"))
                self._problems.show_problems(status.problems)  # the page may have turned to another server
                self._problems.turn_to(0)
            self._banner.say("muted" if status.problems else "ok", f"Rescanned: {listing(found)}.")

    def _edit(self, spot: Spot) -> None:
        attempt(open_in_editor(spot.file, spot.line, self._dirs), self._banner.fail)

    def _edit_source(self, key: tuple[str, str], known: Spot) -> None:
        async def at_its_line_now() -> None:
            """Neither a crash nor an edit that only moves a tool within its file is announced."""
            spot = known
            if self._connection and self._connection.state is State.RUNNING:
                with suppress(DeskError, TimeoutError):
                    now = await asyncio.wait_for(ask(self._connection), _FRESH_LINE_WAIT)
                    spot = (now.sources | now.crashes).get(key, known)
            self._edit(spot)

        attempt(at_its_line_now(), self._banner.fail)

    def _show_folder(self, folder: Path) -> None:
        try:
            show_folder(folder, self._dirs)
        except DeskError as error:
            self._banner.fail(error)

    def _name_of(self, spot: Spot) -> str:
        inside = next((folder for folder in self._folders if folder in spot.file.parents), None)
        return str(spot.file.relative_to(inside)) if inside else self._dirs.short(spot.file)

    def _open_menu(self) -> None:
        self._menu.popup(self._opener.mapToGlobal(self._opener.rect().bottomLeft()))

    def _fill_menu(self) -> None:
        self._menu.clear()
        names = {folder: one_line(self._dirs.short(folder)) for folder in self._folders}
        for folder, name in names.items():
            action(self._menu, f"Show {name}", partial(self._show_folder, folder))
        self._menu.addSeparator()
        action(self._menu, "Add folder…", self.add_folder)
        for folder, name in names.items():
            action(self._menu, f"Stop scanning {name}", partial(self._drop, folder)).setEnabled(len(names) > 1)

    def _add(self, server: Server, folder: Path) -> None:
        if server != self._server:
            raise UsageError(f"{server.name} changed or was left while you chose. Add the folder again.")
        if any(folder.is_relative_to(each) for each in self._folders):
            raise UsageError(f"{self._dirs.short(folder)} is scanned already.")
        others = [each for each in self._folders if not each.is_relative_to(folder)]
        self._save(with_folders(server, [*others, folder], self._dirs))

    def _drop(self, folder: Path) -> None:
        try:
            self._save(with_folders(self._server, [each for each in self._folders if each != folder], self._dirs))
        except DeskError as error:
            self._banner.fail(error)

    def _show_unset(self) -> None:
        """A starter's required variables begin as empty ones."""
        names = [name for name, value in self._server.env.items() if not value]
        if (self._server.name, names) == self._unset:
            return
        self._unset = (self._server.name, names)
        if names:
            message = f"{listing(names)} {'has' if len(names) == 1 else 'have'} no value yet."
            self._variables.say("warning", message, ("Set in Setup", self._settings))
        else:
            self._variables.hide()
