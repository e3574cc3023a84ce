"""Decoding a server's image without trusting it."""

import re
from dataclasses import dataclass

from PySide6.QtCore import QBuffer, QSize, Qt
from PySide6.QtGui import QImage, QImageReader

from mcp_desk.base.errors import DeskError
from mcp_desk.client.content import Block

MOST_PIXELS = 50_000_000
# Left to guess, Qt would hand the data to every plug-in, also to that for SVG, which can name files on this machine.
_SIGNATURES = re.compile(rb"(?s)(?P<png>\x89PNG)|(?P<jpeg>\xff\xd8)|(?P<gif>GIF8)|(?P<webp>RIFF.{4}WEBP)|(?P<bmp>BM)")
_COPIED_AT_ONCE = 1 << 22


@dataclass(frozen=True)
class Picture:
    image: QImage
    caption: str
    """Its size in pixels, or why there is no image."""


def picture(block: Block, within: QSize | None = None) -> Picture:
    """An image block, made smaller if it does not fit `within`. Any thread may call this."""
    try:
        data = block.decoded()
    except DeskError as error:
        return Picture(QImage(), error.message)
    if not (kind := _SIGNATURES.match(data)):
        return Picture(QImage(), "Not shown: the data is not a PNG, JPEG, GIF, WebP or BMP image.")
    buffer = QBuffer()
    for start in range(0, len(data), _COPIED_AT_ONCE):
        buffer.open(QBuffer.OpenModeFlag.WriteOnly | QBuffer.OpenModeFlag.Append)
        buffer.write(data[start : start + _COPIED_AT_ONCE])
        buffer.close()
    reader = QImageReader(buffer, str(kind.lastgroup).encode())
    reader.setAutoDetectImageFormat(False)
    reader.setAutoTransform(True)
    size = reader.size()
    caption = f"{size.width()} × {size.height()}"
    if size.width() * size.height() > MOST_PIXELS:
        return Picture(QImage(), f"Not shown: {caption} is more than {MOST_PIXELS // 1_000_000} megapixels.")
    if (image := reader.read()).isNull():
        return Picture(image, f"Not shown: the image is damaged ({reader.errorString()}).")
    if within and (image.width() > within.width() or image.height() > within.height()):
        image = image.scaled(within, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation)
    return Picture(image, caption)
