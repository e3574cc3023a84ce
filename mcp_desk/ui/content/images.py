"""Decoding a server's image without trusting it."""

from dataclasses import dataclass

from PySide6.QtCore import QBuffer, QSize, Qt
from PySide6.QtGui import QImage, QImageReader

from mcp_desk.base.errors import DeskError
from mcp_desk.client.content import Block

MOST_PIXELS = 50_000_000
# Not SVG, which can name files on this machine.
_FORMATS = (b"png", b"jpeg", b"gif", b"webp", b"bmp")


@dataclass(frozen=True)
class Picture:
    image: QImage
    caption: str
    """Its size in pixels, or why there is no image."""


def picture(block: Block, within: QSize | None = None) -> Picture:
    """An image block, made smaller if it does not fit `within`. Any thread may call this."""
    buffer = QBuffer()
    try:
        buffer.setData(block.decoded())
    except DeskError as error:
        return Picture(QImage(), error.message)
    reader = QImageReader(buffer)
    reader.setAutoTransform(True)
    if reader.format().data() not in _FORMATS:
        return Picture(QImage(), "Not shown: the data is not a PNG, JPEG, GIF, WebP or BMP image.")
    size = reader.size()
    caption = f"{size.width()} × {size.height()}"
    if size.width() * size.height() > MOST_PIXELS:
        return Picture(QImage(), f"Not shown: {caption} is more than {MOST_PIXELS // 1_000_000} megapixels.")
    if (image := reader.read()).isNull():
        return Picture(image, f"Not shown: the image is damaged ({reader.errorString()}).")
    if within and (image.width() > within.width() or image.height() > within.height()):
        image = image.scaled(within, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation)
    return Picture(image, caption)
