"""The app's icon in the formats that systems want. `python -m mcp_desk.ui.kit.icon_files FILE...` writes them."""

import struct
import sys
from pathlib import Path

from PySide6.QtCore import QBuffer, Qt
from PySide6.QtGui import QImage, QImageWriter, QPainter
from PySide6.QtSvg import QSvgRenderer

from mcp_desk.base.dirs import resource
from mcp_desk.base.files import write_whole

_ICO_SIZES = (16, 24, 32, 48, 64, 256)
_ICNS_SIZES = {b"ic11": 32, b"ic12": 64, b"ic07": 128, b"ic08": 256, b"ic13": 256, b"ic09": 512, b"ic10": 1024}


def png(size: int = 512) -> bytes:
    image = QImage(size, size, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(str(resource("icons", "app.svg"))).render(painter)
    buffer = QBuffer()
    QImageWriter(buffer, b"png").write(image)
    return bytes(buffer.data().data())


def ico() -> bytes:
    """Qt's own writers of this format and the next hold only one size."""
    head, body = struct.pack("<HHH", 0, 1, len(_ICO_SIZES)), b""
    for size in _ICO_SIZES:
        image = png(size)
        start = 6 + 16 * len(_ICO_SIZES) + len(body)
        head += struct.pack("<BBxxHHII", size % 256, size % 256, 1, 32, len(image), start)
        body += image
    return head + body


def icns() -> bytes:
    def chunk(kind: bytes, content: bytes) -> bytes:
        return kind + struct.pack(">I", 8 + len(content)) + content

    return chunk(b"icns", b"".join(chunk(kind, png(size)) for kind, size in _ICNS_SIZES.items()))


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]):
        write_whole(path, png() if path.suffix == ".png" else ico() if path.suffix == ".ico" else icns())
