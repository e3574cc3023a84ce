"""What Ctrl+K can go to: servers, commands, hosts' files, and everything that servers offer."""

from collections.abc import Iterable, Iterator
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from mcp_desk.client.offers import SHELVES, Offer, Shelf
from mcp_desk.ui.hosts.looks import LOOKS
from mcp_desk.ui.kit.controls import keys
from mcp_desk.ui.server.page import ServerPage
from mcp_desk.ui.shell.jump import Place
from mcp_desk.ui.workbench.words import WORDS
lazy from mcp_desk.ui.sharing.menu import ShareMenu
lazy from mcp_desk.ui.window import Window


def everything(window: Window, commands: Iterable[QAction], sharing: ShareMenu) -> Iterator[Place]:
    """Jump takes them a few at a time, so servers may come and go meanwhile."""
    for name in list(window.servers):
        yield Place(name, "Server", "server", partial(_show_server, window, name))
    yield from [_command(each) for each in commands if each.isEnabled()]
    yield from _in_hosts(window)
    if page := window.server_page:
        yield from (Place(title, page.server.name, "copy", do) for title, do in sharing.commands())
    for name in list(window.servers):
        if not (server := window.servers.get(name)):
            continue
        catalog = window.desk.connections.of(server).catalog
        for shelf in SHELVES:
            for offer in catalog.listing(shelf).offers:
                yield Place(offer.name, name, WORDS[shelf].glyph, partial(_show_offer, window, name, shelf, offer))


def shortcuts(window: Window) -> Iterator[Place]:
    """Those of the page that shows, then those of the menus."""
    on_page = (
        each
        for each in window.findChildren(QAction)
        if each.shortcuts() and isinstance(owner := each.parent(), QWidget) and owner.isVisible()
    )
    for where, commands in (("On this page", on_page), ("", window.menuBar().findChildren(QAction))):
        named = {each.text(): each for each in commands if each.shortcuts() and each.isEnabled()}
        yield from (_command(each, where) for each in sorted(named.values(), key=_needs_focus))


def _command(command: QAction, where: str = "") -> Place:
    shortcut = keys(command.shortcut().toString())
    if _needs_focus(command):  # from here it could act on the wrong row or field, so it is only listed
        return Place(command.text(), "In its own list or field", "info", lambda: None, shortcut)
    return Place(command.text(), where, "chevron-right", command.trigger, shortcut)


def _needs_focus(command: QAction) -> bool:
    return command.shortcutContext() != Qt.ShortcutContext.WindowShortcut


def _in_hosts(window: Window) -> Iterator[Place]:
    if page := window.server_page:
        for host_id, cell in page.hosts.cells().items():
            look = LOOKS[cell.state]
            title = f"{look.verb} {cell.place.host.name}"
            yield Place(title, page.server.name, look.glyph, partial(page.hosts.click, host_id))
        for command in page.watching.commands():
            yield Place(command.title, page.server.name, command.glyph, command.do)
    for config in window.desk.hosts.configs():
        for name in (name for name, entry in config.entries.items() if entry.server):
            test = partial(window.test_as, config.place, name)
            yield Place(f"Test as {config.place.host.name}", name, "doctor", test)
    for place in window.desk.hosts.files.places():
        yield Place(f"Open {place.host.name}’s file", "Hosts", "file", partial(window.show_file, place))
    yield Place("History of changes", "Hosts", "clock", lambda: window.show_hosts().show_tab("History"))


def _show_offer(window: Window, server: str, shelf: Shelf, offer: Offer) -> None:
    if page := _show_server(window, server):
        page.show_offer(shelf, offer)


def _show_server(window: Window, name: str) -> ServerPage | None:
    """It may have been removed while the list was open."""
    return window.show_server(name) if name in window.servers else None
