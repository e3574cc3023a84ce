"""Amounts and others' text, worded the same way in the window and on the command line."""

import time
from collections.abc import Sequence

from mcp_desk.base.patterns import lazy_regex

_CONTROL = lazy_regex("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    if seconds < 0.0001:
        return "<0.1 ms"
    if seconds < 0.01:
        return f"{seconds * 1000:.1f} ms"
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def moment(seconds: float) -> str:
    """A time since 1970, as this machine's clock showed it."""
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))


def size(octets: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if octets < 999.5 or unit == "GB":
            break
        octets /= 1000
    return f"{octets:.{1 if octets < 10 and unit != 'B' else 0}f} {unit}"


def so_far(received: int, total: int) -> str:
    """Of a download, whose total is 0 if it is unknown."""
    return f"{size(received)} of {size(total)}" if total else size(received) if received else "Connecting…"


def listing(words: Sequence[str], last: str = "and") -> str:
    """Words as in "a, b and c"."""
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def some_of(words: Sequence[str], most: int) -> str:
    """Words as in "a, b and 3 more"."""
    return listing([*words[:most], f"{len(words) - most:,} more"] if len(words) > most else words)


def printable(text: str) -> str:
    """Text with its control codes spelled out, so that it cannot steer a terminal. Tabs and line ends stay."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def printable_json(text: str) -> str:
    """As `printable`, with the escapes that JSON, TOML and YAML read."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def encodable(text: str) -> str:
    """With any half of a surrogate pair spelled out. JSON and command lines can hold one; UTF-8 and SQLite cannot."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def one_line(text: str, most: int = 200) -> str:
    """The start of a text, for a list row or a message."""
    text = text.strip()
    line = " ".join(text[: most * 4].split())
    return printable(line if len(line) <= most and len(text) <= most * 4 else line[: most - 1] + "…")
