"""Server-sent events as bytes. The HTTP library's reader decodes them, and copies a long one five times in one go."""

import re
from collections.abc import AsyncIterator
from dataclasses import dataclass

_LINE_END = re.compile(rb"\r\n|\n|\r")
_BOM = b"\xef\xbb\xbf"


class TooLong(Exception):
    pass


@dataclass
class StreamEvent:
    name: bytes = b"message"
    data: bytes = b""
    resumption: bytes = b""
    """Its `id` and `retry` lines."""


async def events_in(chunks: AsyncIterator[bytes], longest: int) -> AsyncIterator[list[StreamEvent]]:
    """The events that each chunk completes."""
    line, data, size = bytearray(), list[bytes](), 0
    event, after_cr = StreamEvent(), False
    async for chunk in chunks:
        *whole, rest = _LINE_END.split(chunk.removeprefix(b"\n") if after_cr else chunk)
        after_cr = chunk.endswith(b"\r")
        complete = []
        for end in whole:
            line += end
            if line.startswith(_BOM):
                del line[: len(_BOM)]
            if not line:
                event.data = b"\n".join(data)
                complete.append(event)
                event, data, size = StreamEvent(), [], 0
            elif line.startswith(b"data:"):
                del line[: 6 if line.startswith(b"data: ") else 5]
                data.append(bytes(line))
                if (size := size + len(line) + 1) > longest + 1:
                    raise TooLong
            elif line.startswith(b"event:"):
                event.name = bytes(line[6:].strip()) or b"message"
            elif line.startswith((b"id:", b"retry:")):
                event.resumption += line + b"\n"
            line.clear()
        line += rest
        if size + len(line) > longest + len(b"data: "):
            raise TooLong
        if complete:
            yield complete
