"""The blocks of a result one under another, a page at a time as the user scrolls."""

import time
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QSize, Qt, QTimer, QUrl, Signal
from PySide6.QtGui import (
    QDesktopServices,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextImageFormat,
    QTextLength,
)
from PySide6.QtWidgets import QTextBrowser

from mcp_desk.base.json_values import heavier
from mcp_desk.base.wording import count, one_line, printable
from mcp_desk.client.content import Block
from mcp_desk.ui.content.images import Picture, picture
from mcp_desk.ui.content.markdown import address, on_the_web, rendered
from mcp_desk.ui.content.reading import markdown_signs
from mcp_desk.ui.content.saving import can_open
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.controls import FontKind, label
from mcp_desk.ui.kit.layout import frame, row
from mcp_desk.ui.kit.worker import Pause, Worker
from mcp_desk.ui.viewer.json_layout import QUICK, laid_out

_EXCERPT = 4000
_PAGE_BLOCKS, _PAGE_CHARACTERS, _PAGE_SECONDS = 40, 20_000, 0.02
_TITLES = {"text": "Text", "image": "Image", "audio": "Audio", "blob": "File", "link": "Resource link", "json": "JSON"}
_Page = list[tuple[Block, Picture | None]]


class Feed(QTextBrowser):
    save_requested = Signal(object)
    open_requested = Signal(object)
    read_requested = Signal(object)
    whole_requested = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._scheme = theme.colors()
        self.setAccessibleName("Result preview")
        self.setProperty("role", "bare")
        self.setOpenLinks(False)
        self.setUndoRedoEnabled(False)
        self.document().setDocumentMargin(8)
        self.document().setIndentWidth(20)
        self._blocks: list[Block] = []
        self._shown = 0
        self._signs_needed = 1
        self._links_readable = False
        self._actions: list[Callable[[], object]] = []
        self._worker = Worker(self)
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._fill)
        self._address = label(tone="muted", font="small", wrap=True)
        self._address.setAccessibleName("Link address")
        self._address_bar = frame(row(self._address, margins=(8, 2)), "panel")
        self._address_bar.setParent(self)
        self._address_bar.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._address_bar.hide()
        self.anchorClicked.connect(self._follow)
        self.highlighted.connect(self._show_address)
        self.verticalScrollBar().valueChanged.connect(lambda: self._soon.start())
        self.verticalScrollBar().rangeChanged.connect(lambda: self._soon.start())

    def show_blocks(self, blocks: list[Block], *, markdown: bool = False, links_readable: bool = False) -> None:
        """Text that is plainly Markdown is rendered; with `markdown`, so is text that only might be."""
        self._blocks, self._signs_needed, self._links_readable = blocks, 1 if markdown else 2, links_readable
        self._restart()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if self._scheme is not theme.colors():
            self._scheme = theme.colors()
            self._restart()

    def loadResource(self, kind: int, name: QUrl | str) -> None:
        return None

    def _restart(self) -> None:
        self._worker.cancel()
        self._shown, self._actions = 0, []
        self._address_bar.hide()
        self.clear()
        self._fill()

    def _fill(self) -> None:
        bar = self.verticalScrollBar()
        if self._worker.busy or self._shown == len(self._blocks) or bar.maximum() - bar.value() > self.height():
            return
        page, room = [], _PAGE_CHARACTERS
        for block in self._blocks[self._shown : self._shown + _PAGE_BLOCKS]:
            page.append(block)
            if (room := room - (len(block.body) if block.kind == "text" else _EXCERPT)) < 0:
                break
        within = QSize(max(self.viewport().width() - 24, 280), 1200) * self.devicePixelRatioF()

        def decode(pause: Pause) -> _Page:
            decoded = []
            for block in page:
                pause()
                decoded.append((block, picture(block, within) if block.kind == "image" else None))
            return decoded

        self._worker.run(decode, self._append, quick=all(block.kind != "image" for block in page))

    def _append(self, page: _Page) -> None:
        cursor = QTextCursor(self.document())
        cursor.movePosition(QTextCursor.MoveOperation.End)
        cursor.beginEditBlock()
        first, deadline = not self._shown, time.perf_counter() + _PAGE_SECONDS
        for block, image in page:
            self._write_heading(cursor, block, image)
            self._write_body(cursor, block, image)
            self._shown += 1
            if time.perf_counter() > deadline:
                break
        cursor.endEditBlock()
        if first:
            self.moveCursor(QTextCursor.MoveOperation.Start)
        self._soon.start()

    def _write_heading(self, cursor: QTextCursor, block: Block, image: Picture | None) -> None:
        facts = block.facts() + ([image.caption] if image and not image.image.isNull() else [])
        if block.kind == "link":
            facts = [fact for fact in facts if fact != one_line(block.uri)]
        if block.role:
            _paragraph(cursor, 14)
            cursor.insertText(one_line(block.role, 40).capitalize(), _look("text", "strong"))
        if facts or block.kind != "text" or (len(self._blocks) > 1 and not block.role):
            _paragraph(cursor, 2 if block.role else 14)
            title = "As sent" if block.kind == "json" and block.flaw else _TITLES[block.kind]
            named = block.kind in ("image", "audio") and block.mime.startswith(block.kind)
            cursor.insertText(" · ".join(facts if named else [title, *facts]), _look("muted", "small"))
        if block.binary:
            self._write_action(cursor, "Save…", partial(self.save_requested.emit, block))
            if can_open(block) and not (image and image.image.isNull()):
                self._write_action(cursor, "Open", partial(self.open_requested.emit, block))
        for warning in (block.flaw, image.caption if image and image.image.isNull() else ""):
            if warning:
                _paragraph(cursor, 2)
                cursor.insertText(warning, _look("warning", "small"))

    def _write_body(self, cursor: QTextCursor, block: Block, image: Picture | None) -> None:
        if image and not image.image.isNull():
            name = f"block:{self._shown}"
            self.document().addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), image.image)
            look = QTextImageFormat()
            look.setName(name)
            look.setWidth(min(image.image.width(), max(self.viewport().width() - 24, 280)))
            look.setMaximumWidth(QTextLength(QTextLength.Type.PercentageLength, 100))
            _paragraph(cursor, 4)
            cursor.insertImage(look)
        elif block.kind == "link":
            _paragraph(cursor, 2)
            cursor.insertText(one_line(block.uri, 500), _look("text", "mono"))
            if self._links_readable:
                self._write_action(cursor, "Read", partial(self.read_requested.emit, block))
            if block.body:
                _paragraph(cursor, 2)
                cursor.insertText(one_line(block.body, 500), _look("muted"))
        elif block.kind == "text" and markdown_signs(block) >= self._signs_needed:
            _paragraph(cursor, 2)
            cursor.insertFragment(rendered(block.body))
        elif block.kind == "json" and heavier(block.body, QUICK):
            _paragraph(cursor, 2)
            self._write_action(cursor, "Show it in the raw result", partial(self.whole_requested.emit, block))
        elif not block.binary:
            text = block.body if block.kind == "text" else laid_out(block.body, lambda: None)
            _paragraph(cursor, 2)
            # A line separator keeps the lines in one paragraph, which has one margin.
            excerpt = printable(text[:_EXCERPT]).rstrip("\n").replace("\n", "\u2028")
            cursor.insertText(excerpt, _look("text", "mono"))
            if len(text) > _EXCERPT:
                _paragraph(cursor, 2)
                words = f"Show all {count(len(text), 'character')}"
                self._write_action(cursor, words, partial(self.whole_requested.emit, block))

    def _write_action(self, cursor: QTextCursor, words: str, do: Callable[[], object]) -> None:
        look = _look("accent", "small")
        if not cursor.atBlockStart():
            cursor.insertText("   ", look)
        look.setAnchor(True)
        look.setAnchorHref(f"action:{len(self._actions)}")  # Markdown keeps only web links, so it cannot forge one
        self._actions.append(do)
        cursor.insertText(words, look)

    def _follow(self, url: QUrl) -> None:
        if url.scheme() == "action":
            self._actions[int(url.path())]()
        elif on_the_web(url):
            QDesktopServices.openUrl(url)

    def _show_address(self, url: QUrl) -> None:
        self._address.setText(one_line(address(url)))
        height = self._address_bar.heightForWidth(self.width())
        self._address_bar.setGeometry(0, self.height() - height, self.width(), height)
        self._address_bar.setVisible(on_the_web(url))


def _paragraph(cursor: QTextCursor, above: int) -> None:
    if not cursor.atStart():
        shape = QTextBlockFormat()
        shape.setTopMargin(above)
        cursor.insertBlock(shape, QTextCharFormat())


def _look(tone: str, font: FontKind = "body") -> QTextCharFormat:
    look = QTextCharFormat()
    look.setFont(theme.font(font))
    look.setForeground(theme.color(tone))
    return look
