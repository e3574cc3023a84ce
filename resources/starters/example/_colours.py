"""A helper: its name starts with an underscore, so it holds no tools, and they can import it."""

import colorsys
import struct
import zlib

from mcp_desk.toolbox import Image

HUES = {"red": 0, "orange": 28, "yellow": 48, "green": 140, "teal": 175, "blue": 215, "purple": 270, "pink": 330}


def shade(hue: float, lightness: float) -> bytes:
    return bytes(round(part * 255) for part in colorsys.hls_to_rgb(hue / 360 % 1, lightness, 0.72))


def png(rows: list[bytes]) -> Image:
    """An image from rows of red, green and blue bytes."""
    header = struct.pack(">IIBBBBB", len(rows[0]) // 3, len(rows), 8, 2, 0, 0, 0)
    pixels = zlib.compress(b"".join(b"\0" + row for row in rows))
    chunks = (b"IHDR" + header, b"IDAT" + pixels, b"IEND")
    body = b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )
    return Image(data=b"\x89PNG\r\n\x1a\n" + body, format="png")
