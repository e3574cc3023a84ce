"""A server's Markdown as a document: no HTML, no images, and links only to the web."""

from collections.abc import Iterator

from PySide6.QtCore import QUrl
from PySide6.QtGui import (
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextDocumentFragment,
    QTextFormat,
    QTextFrameFormat,
    QTextTable,
)

from mcp_desk.base.wording import one_line, printable
from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.controls import tip

_Property = QTextFormat.Property
_Feature = QTextDocument.MarkdownFeature


def on_the_web(url: QUrl) -> bool:
    return url.scheme() in ("http", "https") and bool(url.host())


def rendered(source: str) -> QTextDocumentFragment:
    # This document is never laid out, so nothing that it names is loaded before it has been taken out.
    document = QTextDocument()
    document.setDefaultFont(theme.font())
    document.setMarkdown(printable(source), _Feature.MarkdownDialectGitHub | _Feature.MarkdownNoHTML)
    cursor = QTextCursor(document)
    cursor.beginEditBlock()
    for block in _backwards(document):
        _dress_block(cursor, block)
        for position, length, look in reversed(list(_runs(block))):
            cursor.setPosition(position)
            cursor.setPosition(position + length, QTextCursor.MoveMode.KeepAnchor)
            _dress_run(cursor, look, block.blockFormat().headingLevel())
    for table in document.rootFrame().childFrames():
        if isinstance(table, QTextTable):
            grid = table.format()
            grid.setBorderCollapse(True)
            grid.setBorder(1)
            grid.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
            grid.setBorderBrush(theme.color("border"))
            grid.setCellPadding(4)
            grid.setTopMargin(6)
            grid.setBottomMargin(8)
            table.setFormat(grid)
    cursor.endEditBlock()
    return QTextDocumentFragment(document)


def _backwards(document: QTextDocument) -> Iterator[QTextBlock]:
    block = document.lastBlock()
    while block.isValid():
        yield block
        block = block.previous()


def _runs(block: QTextBlock) -> Iterator[tuple[int, int, QTextCharFormat]]:
    place = block.begin()
    while not place.atEnd():
        run = place.fragment()
        yield run.position(), run.length(), run.charFormat()
        place += 1


def _dress_block(cursor: QTextCursor, block: QTextBlock) -> None:
    shape = block.blockFormat()
    if shape.hasProperty(_Property.BlockCodeLanguage) or shape.hasProperty(_Property.BlockCodeFence):
        shape.setBackground(theme.color("panel"))
        shape.setNonBreakableLines(False)
    elif depth := shape.intProperty(_Property.BlockQuoteLevel):
        shape.setLeftMargin(12 * depth)
        shape.setRightMargin(0)
        shape.setBackground(theme.color("panel"))
    elif shape.headingLevel():
        shape.setTopMargin(10)
        shape.setBottomMargin(4)
    elif block.textList():
        shape.setTopMargin(2)
        shape.setBottomMargin(2)
    else:
        return
    cursor.setPosition(block.position())
    cursor.setBlockFormat(shape)


def _dress_run(cursor: QTextCursor, look: QTextCharFormat, heading: int) -> None:
    if look.isImageFormat():
        note = QTextCharFormat()
        note.setForeground(theme.color("muted"))
        words = look.stringProperty(_Property.ImageAltText) or look.toImageFormat().name()
        cursor.insertText(f"[image: {one_line(words)}]", note)
        return
    if look.isAnchor():
        url = QUrl(look.anchorHref())
        look.setToolTip(tip(address(url)))
        look.setForeground(theme.color("accent" if on_the_web(url) else "muted"))
        if not on_the_web(url):
            look.setAnchor(False)
            look.clearProperty(_Property.AnchorHref)
    if look.fontFixedPitch() or look.fontFamilies() == [theme.font("mono").family()]:
        look.setFont(theme.font("mono"), QTextCharFormat.FontPropertiesInheritanceBehavior.FontPropertiesSpecifiedOnly)
    if heading:
        look.setProperty(_Property.FontSizeAdjustment, max(0, 3 - heading))
    cursor.setCharFormat(look)


def address(url: QUrl) -> str:
    """In ASCII and without a user name, so that neither look-alike letters nor "site@" pass for another site."""
    shown = QUrl(url)
    shown.setAuthority(url.authority().rpartition("@")[2])
    return bytes(shown.toEncoded().data()).decode()
