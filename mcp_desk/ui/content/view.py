"""A result in the view that suits it, with a bar to change views, copy and save."""

from collections.abc import Awaitable, Callable

from PySide6.QtCore import QEvent, QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QStackedLayout, QWidget

from mcp_desk.base.errors import DeskError
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.json_values import heavier
from mcp_desk.client.content import Block, as_text
from mcp_desk.ui.content import saving
from mcp_desk.ui.content.reading import (
    JSON,
    MARKDOWN,
    PREVIEW,
    RAW,
    TABLE,
    TEXT,
    Data,
    Reading,
    Table,
    data_of,
    quick_to_read,
    read,
)
from mcp_desk.ui.kit.bridge import attempt
from mcp_desk.ui.kit.clipboard import copy_text
from mcp_desk.ui.kit.controls import icon_button, read_action, tabs
from mcp_desk.ui.kit.file_dialogs import ask_where_to_save
from mcp_desk.ui.kit.icons import icon
from mcp_desk.ui.kit.layout import column, frame, hairline, row
from mcp_desk.ui.kit.notices import Banner, EmptyState
from mcp_desk.ui.kit.worker import Pause, Worker
from mcp_desk.ui.viewer.json_layout import QUICK, laid_out
from mcp_desk.ui.viewer.text_view import DESCRIBED, TextView
lazy from mcp_desk.ui.content.feed import Feed
lazy from mcp_desk.ui.content.images import Picture, picture
lazy from mcp_desk.ui.content.table import TableView, as_csv

_TEXT_VIEWS = {TEXT: "Result text", JSON: "Result JSON", RAW: "Raw result"}
_ENDINGS = {PREVIEW: "txt", TEXT: "txt", MARKDOWN: "md", JSON: "json", RAW: "json", TABLE: "csv"}


class ContentView(QWidget):
    resource_requested = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Result")
        self._result: JsonObject = {}
        self._reading = Reading()
        self._name = "result"
        self._links_readable = False
        self._views: list[str] = []
        self._view = self._chosen = ""
        self._filled: set[str] = set()
        self._texts: dict[str, TextView] = {}
        self._feed: Feed | None = None
        self._table: TableView | None = None
        self._notice: EmptyState | None = None
        self._banner: Banner | None = None
        self._reader, self._copier = Worker(self), Worker(self)
        # A large text is painted first, so that parsing it does not compete with that.
        self._parse_later = QTimer(self, singleShot=True, interval=60)
        self._parse_later.timeout.connect(self._parse)
        self._copy_button = icon_button("copy", "Copy", self._copy)
        self._save_button = icon_button("save", "Save", self._save)
        self._copied = QTimer(self, singleShot=True, interval=1200)
        self._copied.timeout.connect(lambda: self._copy_button.setIcon(icon("copy")))
        self._tabs = tabs("Result views")
        self._tabs.setElideMode(Qt.TextElideMode.ElideRight)
        self._tabs.currentChanged.connect(self._choose)
        self._stack = QStackedLayout()
        bar = row(self._tabs, None, self._copy_button, self._save_button, spacing=0, margins=(5, 0, 6, 0))
        self._column = column(bar, hairline(), (self._stack, 1), on=self, spacing=0)
        read_action(self, self._focus_view)

    def show_result(self, result: JsonObject, name: str = "result") -> None:
        """Show a tool's result, a resource, a prompt or sampling messages. `name` suggests file names."""
        self._result, self._name = result, name
        self._parse_later.stop()
        if self._banner:
            self._banner.hide()
        if not (quick := quick_to_read(result)):
            self._reading, self._view = Reading(result), ""
            self.setAccessibleDescription("")
            self._say("clock", "Reading the result…")
        self._reader.run(lambda pause: read(result, pause), self._take, quick=quick)

    def text(self) -> str:
        return self._reading.text if self._view else as_text(self._result)

    def set_links_readable(self, readable: bool) -> None:
        """Whether resource links offer to be read, which asks for `resource_requested`."""
        if readable != self._links_readable:
            self._links_readable = readable
            self._filled -= {PREVIEW}
            if self._view == PREVIEW:
                self._show(PREVIEW)

    def _focus_view(self) -> None:
        view = self._table_view() if self._view == TABLE else self._stack.currentWidget()
        (view if view and view is not self._notice else self._tabs).setFocus(Qt.FocusReason.ShortcutFocusReason)

    def _take(self, reading: Reading) -> None:
        stale, self._filled, self._reading = self._filled, set(), reading
        self.setAccessibleDescription(reading.text[:DESCRIBED])
        if reading.unparsed:
            self._parse_later.start()
        self._offer_views()
        for view in stale - self._filled:  # the last result may be large
            self._empty(view)

    def _parse(self) -> None:
        reading = self._reading

        def parsed(data: Data | None) -> None:
            reading.data = data
            self._offer_views()

        self._reader.run(lambda pause: data_of(reading, pause), parsed)

    def _offer_views(self) -> None:
        views, best = self._reading.views()
        # Text would hide an image or a flaw behind a line of words, so that choice does not carry over to them.
        hides = self._chosen == TEXT and any(block.kind == "image" or block.flaw for block in self._reading.blocks)
        view = self._chosen if self._chosen in views and not hides else best
        if views != self._views:
            self._views = views
            with QSignalBlocker(self._tabs):
                while self._tabs.count():
                    self._tabs.removeTab(0)
                for title in views:
                    self._tabs.addTab(title)
        self._show(view)

    def _choose(self, index: int) -> None:
        self._chosen = self._views[index]
        if self._view:
            self._show(self._chosen)

    def _show(self, view: str) -> None:
        self._view, reading = view, self._reading
        with QSignalBlocker(self._tabs):
            self._tabs.setCurrentIndex(self._views.index(view))
        if view == TEXT and not reading.text:
            self._say("info", "The text is empty" if reading.blocks else "The result has no content")
            return
        if view == TABLE:
            self._table_view()
            self._stack.setCurrentWidget(self._table_page)
        else:
            self._stack.setCurrentWidget(self._text_view(view) if view in _TEXT_VIEWS else self._feed_view())
        if view in self._filled:
            return
        self._filled.add(view)
        if view == TEXT or (view == JSON and reading.data_only):
            self._texts[view].set_text(reading.text, reading.syntax)
        elif view in _TEXT_VIEWS:
            self._texts[view].set_json(reading.data.value if view == JSON and reading.data else reading.result)
        elif view != TABLE:
            self._feed_view().show_blocks(
                reading.blocks, markdown=view == MARKDOWN, links_readable=self._links_readable
            )
        elif reading.data and reading.data.table:
            self._table_view().set_table(reading.data.table)

    def _empty(self, view: str) -> None:
        if view in _TEXT_VIEWS:
            self._texts[view].set_text("")
        elif view == TABLE:
            self._table_view().set_table(Table([], []))
        elif not self._filled & {PREVIEW, MARKDOWN}:
            self._feed_view().show_blocks([])

    def _say(self, glyph: str, title: str) -> None:
        if not self._notice:
            self._notice = EmptyState()
            self._stack.addWidget(self._notice)
        self._notice.set(glyph, title)
        self._stack.setCurrentWidget(self._notice)

    def _text_view(self, view: str) -> TextView:
        if view not in self._texts:
            self._texts[view] = TextView(_TEXT_VIEWS[view])
            self._stack.addWidget(self._texts[view])
        return self._texts[view]

    def _table_view(self) -> TableView:
        if not self._table:
            self._table = TableView()
            self._table_page = frame(column(self._table, margins=(6, 0)))
            self._stack.addWidget(self._table_page)
        return self._table

    def _feed_view(self) -> Feed:
        if not self._feed:
            self._feed = Feed()
            self._feed.save_requested.connect(self._save_block)
            self._feed.open_requested.connect(lambda block: self._try(saving.open_elsewhere(block, self._name)))
            self._feed.read_requested.connect(lambda block: self.resource_requested.emit(block.uri))
            self._feed.whole_requested.connect(self._show_whole)
            self._stack.addWidget(self._feed)
        return self._feed

    def _show_whole(self, block: Block) -> None:
        self._show(TEXT if block.kind == "text" else RAW)
        viewer = self._texts[self._view]
        viewer.setFocus()
        if block.kind == "text":
            start = self._reading.text.find(block.body[:DESCRIBED])
            viewer.select(start, start)

    def event(self, event: QEvent) -> bool:
        # A table or a preview has no search of its own, so Find goes to the same content as text.
        if isinstance(event, QKeyEvent) and self._view and event.matches(QKeySequence.StandardKey.Find):
            if event.type() == QEvent.Type.KeyPress:
                view = self._view if self._view in _TEXT_VIEWS else JSON if self._view == TABLE else TEXT
                self._show(view if view != TEXT or (TEXT in self._views and self._reading.text) else RAW)
                self._texts[self._view].open_search()
            event.accept()
            return True
        return super().event(event)

    def _export(self) -> Callable[[Pause], str]:
        """How to make the text of the view in sight, in any thread."""
        reading = self._reading
        if self._view == TABLE:
            table = self._table_view().rows.table
            return lambda pause: as_csv(table, pause)
        if self._view in (JSON, RAW, ""):
            value = reading.data.value if self._view == JSON and reading.data else reading.result
            return lambda pause: laid_out(value, pause)
        return lambda pause: reading.text

    def _only_file(self) -> Block | None:
        blocks = self._reading.blocks
        return blocks[0] if self._view == PREVIEW and len(blocks) == 1 and blocks[0].binary else None

    def _copy(self) -> None:
        def copied() -> None:
            self._copy_button.setIcon(icon("check", "ok"))
            self._copied.start()

        if (block := self._only_file()) and block.kind == "image":

            def decoded(made: Picture) -> None:
                if made.image.isNull():
                    self._fail(DeskError("This image cannot be copied. Save it instead."))
                else:
                    QApplication.clipboard().setImage(made.image)
                    copied()

            self._copier.run(lambda pause: picture(block), decoded)
        else:
            copy_text(self._copier, self._export(), copied, quick=not heavier(self._result, QUICK))

    def _save(self) -> None:
        if block := self._only_file():
            self._save_block(block)
            return
        export = self._export()
        name = f"{saving.safe_name(self._name)}.{_ENDINGS[self._view or RAW]}"
        encoding = "utf-8-sig" if self._view == TABLE else "utf-8"  # Excel needs the mark to read UTF-8
        self._save_as(name, lambda: export(lambda: None).encode(encoding, "backslashreplace"))

    def _save_block(self, block: Block) -> None:
        self._save_as(saving.file_name(block, self._name), block.decoded)

    def _save_as(self, name: str, make: Callable[[], bytes]) -> None:
        ask_where_to_save(self, lambda path: self._try(saving.save(path, make)), name)

    def _try(self, work: Awaitable[object]) -> None:
        attempt(work, self._fail)

    def _fail(self, error: DeskError) -> None:
        if not self._banner:
            self._banner = Banner("Result notice")
            self._column.insertWidget(2, self._banner)
        self._banner.fail(error)
