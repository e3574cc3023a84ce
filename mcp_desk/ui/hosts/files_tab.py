"""The Files tab: the file that each host reads, choosing another, and the file itself."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from mcp_desk.base.errors import DeskError
from mcp_desk.desk import Desk
from mcp_desk.hosts.config import Place
from mcp_desk.ui.hosts.custom_host import CustomHost
from mcp_desk.ui.hosts.grid_model import Column, columns_of
from mcp_desk.ui.hosts.raw_file import RawFile
from mcp_desk.ui.kit.controls import Badge, ElidedLabel, button, label, show_text
from mcp_desk.ui.kit.file_dialogs import ask_any_file
from mcp_desk.ui.kit.layout import column, frame, hairline, row, splitter
from mcp_desk.ui.kit.notices import Banner
from mcp_desk.ui.kit.pages import Pages
from mcp_desk.ui.kit.rows import Row, RowList
from mcp_desk.ui.kit.theme import XS, M, S


class FilesTab(QWidget):
    def __init__(self, desk: Desk, banner: Banner) -> None:
        super().__init__()
        self._desk, self._banner, self._settings = desk, banner, desk.hosts.files.settings
        self._project: Path | None = None
        self._place: Place | None = None
        self._host_id = ""
        """One that was just added is listed only once its file has been read."""
        self._list: RowList[Column] = RowList("Host files", _describe)
        self._list.chosen.connect(self._chosen)
        self._name, self._note = ElidedLabel(font="strong"), Badge()
        self._others = label(tone="muted", font="small", wrap=True)
        self._others.setAccessibleName("Other files")
        self._browse = button("Choose another file…", partial(ask_any_file, self, self._set_path), "link")
        self._default = button("Use the default", partial(self._set_path, None), "link")
        self._remove = button("Remove host", self._remove_host, "link")
        self._raw = RawFile(desk)
        top = row(self._name, self._note, None, self._default, self._browse, self._remove)
        about = column(top, self._others, margins=(M, S, S, S), spacing=2)
        self._file = frame(column(about, hairline(), (self._raw, 1), spacing=0))
        self._panes = Pages()
        self._panes.turn_to("file", lambda: self._file)
        add = row(button("Add a host", self._begin_adding, "link", "plus"), None, margins=(S, XS))
        left = frame(column((self._list, 1), hairline(), add, spacing=0, margins=(0, XS, 0, 0)))
        left.setMinimumWidth(200)
        column(splitter("host files", (left, 280), (self._panes, 610), fixed_first=True), on=self)
        self.setFocusProxy(self._list)

    def show_scope(self, project: Path | None) -> None:
        self._project = project
        self._list.set_items(columns_of(self._desk.hosts, project))
        self._select()

    def choose(self, host_id: str) -> None:
        self._host_id = host_id
        self._select()
        self._panes.turn_to("file", lambda: self._file)

    def _select(self) -> None:
        items = self._list.items
        chosen = next((each for each in items if each.config.place.host.id == self._host_id), items[0])
        self._host_id = self._host_id or chosen.config.place.host.id
        self._list.select(lambda each: each is chosen)
        self._show(chosen)

    def _chosen(self, chosen: Column) -> None:
        self.choose(chosen.config.place.host.id)

    def _show(self, chosen: Column) -> None:
        place = chosen.config.place
        custom, moved = place.host.custom, self._settings.path_of(place.host.id)
        self._name.setText(chosen.name)
        self._note.set(*chosen.note)
        show_text(self._others, "\n".join(f"Not read: {self._desk.dirs.short(path)}" for path in place.others))
        self._browse.setVisible(not place.project)
        self._default.setVisible(bool(moved) and not place.project)
        self._remove.setVisible(custom)
        if place != self._place:
            self._place = place
            self._raw.show_place(place)

    def _set_path(self, path: Path | None) -> None:
        assert self._place
        host, dirs = self._place.host, self._desk.dirs
        self._host_id = host.id
        if self._change(partial(self._settings.set_path, host.id, path)):
            self._banner.say("ok", f"{host.name}’s file is now taken to be {dirs.short(path or host.user_file(dirs))}.")

    def _remove_host(self) -> None:
        assert self._place
        place = self._place
        if self._change(partial(self._settings.remove_custom, place.host.id)):
            self._banner.say("ok", f"Removed {place.host.name} from MCP Desk. Its file {place.shown} is untouched.")

    def _begin_adding(self) -> None:
        cancel = partial(self._panes.turn_to, "file", lambda: self._file)
        self._panes.turn_to("add", lambda: CustomHost(self._add_host, cancel)).begin()

    def _add_host(self, name: str, path: Path, like: str) -> None:
        host_id = self._settings.add_custom(name, path, like).id
        self._desk.hosts.refresh()
        self.choose(host_id)
        self._list.setFocus()
        self._banner.say("ok", f"Added {name}. It has a column in the grid of your own files.")

    def _change(self, save: Callable[[], object]) -> bool:
        try:
            save()
        except DeskError as error:
            self._banner.fail(error)
            return False
        self._desk.hosts.refresh()
        self.show_scope(self._project)
        self._list.setFocus()
        return True


def _describe(host: Column) -> Row:
    note, tone = host.note
    if tone != "muted":
        return Row(host.name, host.config.place.shown, note, tone, "warning", tone)
    glyph = "dot" if host.installed else "ring"
    return Row(host.name, host.config.place.shown, note, tone, glyph, "ok" if host.installed else "muted")
