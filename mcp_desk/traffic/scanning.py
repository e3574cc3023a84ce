"""Looking through a body of any size a piece at a time: one call over all of it would hold up every thread."""

import codecs
from collections.abc import Iterator

STEP = 2**17


def places(data: bytes, needle: bytes) -> Iterator[int]:
    for start in range(0, len(data), STEP):
        at = start - 1
        while (at := data.find(needle, at + 1, start + STEP + len(needle) - 1)) >= 0:
            yield at


def is_utf8(data: bytes) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for start in range(0, len(data), STEP):
            decoder.decode(data[start : start + STEP], final=start + STEP >= len(data))
    except UnicodeDecodeError:
        return False
    return True
