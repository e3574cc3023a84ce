"""The Discover page: the registry's servers on the left, and the chosen one, ready to add, on the right."""

import asyncio
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import cast

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QWidget

from mcp_desk.base.errors import DeskError
from mcp_desk.base.threads import in_thread
from mcp_desk.base.wording import count, listing, one_line
from mcp_desk.desk import Desk
from mcp_desk.registry.entry import Entry
from mcp_desk.registry.ranking import ranked
from mcp_desk.servers.server import Server
from mcp_desk.ui.discover.feed import Feed
from mcp_desk.ui.discover.installed import Installed
from mcp_desk.ui.kit.bridge import attempt, watch
from mcp_desk.ui.kit.controls import ElidedLabel, action, button, icon_button, search_field
from mcp_desk.ui.kit.focus import holds_focus
from mcp_desk.ui.kit.heading import heading
from mcp_desk.ui.kit.layout import column, frame, row, splitter
from mcp_desk.ui.kit.layout_memory import LayoutMemory
from mcp_desk.ui.kit.notices import Banner, Choice, EmptyState
from mcp_desk.ui.kit.pages import Pages
from mcp_desk.ui.kit.rows import Row, RowList
from mcp_desk.ui.kit.theme import S, Tone
from mcp_desk.ui.kit.worker import Worker
lazy from mcp_desk.ui.discover.entry_pane import EntryPane
lazy from mcp_desk.ui.window import Window

_INTRODUCTION = (
    "Search by name, or by what a server does.\nYou see the exact command before anything runs.\n"
    "Anyone can publish here, so look at who the publisher is."
)


class DiscoverPage(QWidget):
    def __init__(self, desk: Desk, memory: LayoutMemory, added: Callable[[Sequence[Server], bool], object]) -> None:
        super().__init__()
        self._desk, self._tell_added = desk, added
        self._feed = self._new_feed()
        self._installed = Installed(desk)
        self._listed: tuple[object, str] = (None, "")
        """The entries and the words that the list was made from."""
        self._total = 0
        self._chosen = self._said = ""
        self._worker = Worker(self)
        self._banner, self._trouble = Banner(), Banner("Registry notice")
        self._about = ElidedLabel(tone="muted")
        self._about.setAccessibleName("Summary")
        self._check = button("Check for updates", lambda: attempt(self._check_for_updates(), self._banner.fail, self))
        self._filter = search_field("Search the registry")
        self._list: RowList[Entry] = RowList("Registry servers", self._describe)
        self._list.steer_from(self._filter)
        self._nothing, self._welcome = EmptyState(), EmptyState("search", "Find a server", _INTRODUCTION)
        self._nothing.setAccessibleName("Nothing listed")
        self._left, self._right = Pages(), Pages()
        self._left.turn_to("list", lambda: self._list)
        self._right.turn_to("welcome", lambda: self._welcome)
        action(self, "Refresh the list", self._refresh, "F5")
        again = icon_button("restart", "Refresh the list", self._refresh)
        self._top = heading("Discover", self._about, self._check, again)
        left = frame(column(row(self._filter, margins=S), (self._left, 1), spacing=0))
        body = splitter("discover", (left, 340), (self._right, 550))
        column(self._top, self._trouble, self._banner, (body, 1), on=self, spacing=0)
        memory.arrange(self)
        self.setFocusProxy(self._filter)
        self._soon, self._pause, self._resting = (QTimer(self, singleShot=True, interval=ms) for ms in (150, 350, 40))
        self._soon.timeout.connect(self._update)
        self._pause.timeout.connect(lambda: self._feed.search(self._filter.text()))
        self._pause.timeout.connect(self._update)
        self._resting.timeout.connect(self._show_chosen)
        self._filter.textChanged.connect(self._typed)
        self._filter.returnPressed.connect(self._go_to_list)
        self._list.chosen.connect(self._choose)
        self._list.entered.connect(lambda _: self._enter())
        for event in (desk.library.changed, desk.hosts.changed):
            watch(event, self, lambda: self._look_at_library() if self.isVisible() else None)
        watch(desk.preferences.changed, self, lambda: self._arrive() if self.isVisible() else None)

    def focus_filter(self) -> None:
        self._filter.setFocus()
        self._filter.selectAll()

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._arrive()
            meant = bool(QApplication.mouseButtons() or QApplication.keyboardModifiers())  # a click, or the shortcut
            QTimer.singleShot(0, self, partial(self._offer_search, meant))

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._pause.stop()
            self._feed.stop()

    def _offer_search(self, meant: bool) -> None:
        """Qt would choose Refresh. Arrow keys that pass through the sidebar keep their place there."""
        if self.isVisible() and (meant or holds_focus(self._top)):
            self.focus_filter()

    def _new_feed(self) -> Feed:
        feed = Feed(self._desk.registry, self)
        feed.changed.connect(self._update_soon)
        return feed

    def _arrive(self) -> None:
        if self._feed.registry is not self._desk.registry:
            self._feed.stop()
            self._feed.deleteLater()
            self._feed, self._chosen, self._total = self._new_feed(), "", 0
            self._list.set_items(())
        self._feed.read()
        self._look_at_library()

    def _refresh(self) -> None:
        self._said = ""
        self._feed.read(even_if_fresh=True)

    def _look_at_library(self) -> None:
        self._installed = Installed(self._desk)
        self._check.setVisible(bool(self._installed.added))
        self._relist()
        self._say_how_it_stands()

    def _describe(self, entry: Entry) -> Row:
        plain = partial(Row, entry.title, entry.description or entry.name)
        if servers := self._installed.of(entry):
            return plain("Update", "accent") if any(map(self._feed.registry.newer, servers)) else plain("Added", "ok")
        return plain("Deprecated", "warning") if entry.status == "deprecated" else plain(entry.byline(20))

    def _typed(self) -> None:
        self._pause.start()
        self._relist()

    def _update_soon(self) -> None:
        if not self._soon.isActive():
            self._soon.start(150 if self._list.items else 0)

    def _update(self) -> None:
        if self._feed.registry.entries is not self._listed[0] and not self._worker.busy:
            self._relist()
        self._say_how_it_stands()

    def _relist(self) -> None:
        entries, typed, added = self._feed.registry.entries, self._filter.text(), set(self._installed.added)

        def work(_: object) -> tuple[list[Entry], int]:
            return ranked(entries.values(), typed, added), sum(each.status != "deleted" for each in entries.values())

        def show(outcome: tuple[list[Entry], int]) -> None:
            found, self._total = outcome
            other_words, self._listed = typed != self._listed[1], (entries, typed)
            if other_words:
                self._chosen = found[0].name if found and typed.strip() else ""
                self._list.set_items(found, lambda entry: entry.name == self._chosen)
                self._list.scrollToTop()
            else:
                self._replace_rows(found)
            self._resting.start()
            self._say_how_it_stands()
            if self._feed.registry.entries is not entries:
                self._update_soon()

        self._worker.run(work, show, quick=len(entries) < 500)

    def _replace_rows(self, found: list[Entry]) -> None:
        """A page that arrives must not move what the user is reading."""
        bar, height = self._list.verticalScrollBar(), self._list.row_height
        top, offset = divmod(bar.value(), height)
        anchor = self._list.items[top].name if bar.value() and top < len(self._list.items) else ""
        if found and not self._chosen and self._listed[1].strip():
            self._chosen = found[0].name
        self._list.set_items(found, lambda entry: entry.name == self._chosen)
        if anchor:
            top = next((at for at, entry in enumerate(found) if entry.name == anchor), top)
        bar.setValue(top * height + offset)

    def _choose(self, entry: Entry) -> None:
        self._chosen = entry.name
        self._resting.start()  # a key that is held down builds no forms

    def _show_chosen(self) -> EntryPane | None:
        self._resting.stop()
        if not (entry := self._list.current()):
            self._right.turn_to("welcome", lambda: self._welcome)
            if self._list.items and "_pane" not in vars(self):
                self._right.addWidget(self._pane)  # built now, so that the first choice need not wait for it
            return None
        pane = self._right.turn_to("entry", lambda: self._pane)
        pane.show_entry(entry, self._installed.of(entry), self._feed.registry)
        return pane

    @cached_property
    def _pane(self) -> EntryPane:
        window = cast("Window", self.window())

        def show(name: str) -> None:
            """With the focus in the sidebar: Qt would choose a host's button, where a stray Space registers it."""
            self._tell_added([self._desk.server(name)], False)

        return EntryPane(self._desk, self._tell_added, show, lambda name: window.show_server(name).review_update())

    def _enter(self) -> None:
        if pane := self._show_chosen():
            pane.take_focus()

    def _go_to_list(self) -> None:
        """Not straight to the form, where a second Enter would start a stranger's program."""
        if self._list.items:
            self._list.selectRow(max(self._list.currentIndex().row(), 0))
            self._list.setFocus()

    async def _check_for_updates(self) -> None:
        registry = self._feed.registry
        self._banner.say("accent", "Asking the registry…")
        await asyncio.wrap_future(in_thread(partial(registry.look_up, list(self._installed.added))))
        servers = [server for group in self._installed.added.values() for server in group]
        newer = [server.name for server in servers if registry.newer(server)]
        warnings = {registry.warning_about(origin): None for server in servers if (origin := server.options.origin)}
        said = f"There is a newer version of {listing(newer)}." if newer else "There are no updates."
        tone: Tone = "warning" if any(warnings) else "accent" if newer else "ok"
        self._banner.say(tone, " ".join(filter(None, (said, *warnings))))
        if newer:
            self._filter.clear()
            self._list.scrollToTop()

    def _say_how_it_stands(self) -> None:
        feed, registry, typed = self._feed, self._feed.registry, self._listed[1].strip()
        total = count(self._total, "server")
        parts = [f"{len(self._list.items):,} of {total}" if typed else total] if self._total else []
        if feed.busy:
            parts.append("fetching the list…" if feed.reading else "asking the registry…")
        elif registry.progress.current:
            parts.append(f"fetched {registry.age}")
        if registry.malformed:
            parts.append(f"{count(registry.malformed, 'unreadable entry', 'unreadable entries')} left out")
        self._about.setText("  ·  ".join((registry.shown, *parts)))
        self._say_trouble(feed.failure if self._total else None)
        if self._list.items:
            self._left.turn_to("list", lambda: self._list)
            return
        if feed.failure and not self._total:
            state = ("error", "No list yet", feed.failure.message)
        elif feed.busy or self._worker.busy or self._pause.isActive() or registry.entries is not self._listed[0]:
            state = ("clock", "Asking the registry…", "")
        elif typed:
            state = ("search", "Nothing matches", f"No name, title or description has “{one_line(typed, 40)}”.")
        else:
            state = ("server", "The registry lists no servers", "")
        nothing = self._left.turn_to("nothing", lambda: self._nothing)
        if nothing.text() != "\n".join(state[1:]).strip():
            settings = ("Open Settings", lambda: cast("Window", self.window()).show_page("Settings"))
            choices: dict[str, list[Choice]] = {
                "error": [("Try again", self._refresh), settings],
                "search": [("Clear the search", self._clear)],
            }
            nothing.set(*state, *choices.get(state[0], ()))

    def _clear(self) -> None:
        self._filter.clear()
        self._filter.setFocus()

    def _say_trouble(self, failure: DeskError | None) -> None:
        """Once for each trouble, so that one that was dismissed stays away."""
        registry, said = self._feed.registry, ""
        if failure:
            part = "the list" if registry.progress.current else "part of the list"
            said = f"This is {part} as it was {registry.age}. {failure.message}"
        elif registry.fault:
            said = f"The list is not being saved. {registry.fault.message}"
        if not said:
            self._trouble.hide()
        elif said != self._said:
            self._trouble.say("warning", said, *([("Try again", self._refresh)] if failure else []))
        self._said = said
