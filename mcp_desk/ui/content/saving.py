"""Saving part of a result as a file, and handing one to another app."""

import asyncio
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
lazy from tempfile import TemporaryDirectory

from PySide6.QtCore import QMimeDatabase, QUrl
from PySide6.QtGui import QDesktopServices

from mcp_desk.base.errors import DeskError
from mcp_desk.base.files import unwritable, write_whole
from mcp_desk.client.content import Block

# The system picks an app by a file's ending. Only these are opened, and the ending never comes from the server.
_OPENED = {
    "image/png": "png", "image/jpeg": "jpg", "image/gif": "gif", "image/webp": "webp", "image/bmp": "bmp",
    "audio/wav": "wav", "audio/x-wav": "wav", "audio/wave": "wav", "audio/mpeg": "mp3", "audio/mp3": "mp3",
    "audio/ogg": "ogg", "audio/flac": "flac", "audio/mp4": "m4a", "audio/aac": "aac", "audio/webm": "webm",
    "video/mp4": "mp4", "video/webm": "webm", "application/pdf": "pdf", "text/plain": "txt",
}  # fmt: skip


def _mime(block: Block) -> str:
    return block.mime[:200].partition(";")[0].strip().lower()


def can_open(block: Block) -> bool:
    return _mime(block) in _OPENED


def safe_name(name: str) -> str:
    """A file name without folders, whatever a server called the thing."""
    return re.sub(r"[^\w.-]+", "-", re.split(r"[/\\]", name[-300:].rstrip("/"))[-1]).strip(".-")[-80:] or "result"


def file_name(block: Block, otherwise: str) -> str:
    name = safe_name(QUrl(block.uri[:2000]).fileName() or otherwise)
    ending = _OPENED.get(_mime(block)) or QMimeDatabase().mimeTypeForName(_mime(block)).preferredSuffix()
    return name if block.uri and "." in name else f"{name}.{ending or 'bin'}"


async def save(path: Path, make: Callable[[], bytes]) -> None:
    await asyncio.to_thread(lambda: write_whole(path, make()))


@cache
def _scratch() -> TemporaryDirectory[str]:
    """A private folder that is removed when the app ends."""
    return TemporaryDirectory(prefix="mcp-desk-", ignore_cleanup_errors=True)


async def open_elsewhere(block: Block, name: str) -> None:
    try:
        folder = Path(_scratch().name)
        stem = safe_name(name).replace(".", "-")
        path = folder / f"{stem}-{hash(block.body) % 16**8:08x}.{_OPENED[_mime(block)]}"
        if not path.exists():
            await save(path, block.decoded)
    except OSError as error:
        raise unwritable(Path("a temporary file"), error) from error
    if not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
        raise DeskError(f"No app on this computer opens {path.suffix} files. Save the file instead.")
