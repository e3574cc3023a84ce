"""The one step that masks known secrets. It comes before storage, so that no view can show them."""

import builtins
import json
import re
import threading
from collections.abc import Iterable, Iterator, Sequence
lazy from urllib.parse import quote, quote_plus

from mcp_desk.traffic.envelope import OPENS_MESSAGE
from mcp_desk.traffic.scanning import places

MASK = "[masked]"

_MASK = MASK.encode()
_SHORTEST_LINE = 12  # of a multi-line secret: a line such as "}," is no secret on its own
_NUMBER_PART = b"0123456789.eE+-"
_ESCAPE = re.compile(rb"\\(?:u[0-9a-fA-F]{4}|.)")


class Redactor:
    def __init__(self, secrets: Iterable[str]) -> None:
        self.secrets: frozenset[str] = frozenset()
        self._spellings: frozenset[builtins.bytes] = frozenset()
        self._fields: frozenset[tuple[builtins.bytes, builtins.bytes]] = frozenset()
        self._adding = threading.Lock()
        self.add(secrets)

    def add(self, secrets: Iterable[str]) -> None:
        """Secrets that come to light later, such as tokens. Other threads may be masking or adding meanwhile."""
        whole = {secret for secret in secrets if secret}
        lines = {line.strip() for secret in whole for line in secret.splitlines()}
        spellings = {
            spelling.encode(errors="surrogatepass")
            for secret in whole | {line for line in lines if len(line) >= _SHORTEST_LINE}
            for spelling in _spellings(secret)
        }
        with self._adding:
            self._spellings |= spellings
            self.secrets |= whole

    def add_field(self, name: str | int, secret: str) -> None:
        """A secret argument, masked only where we write it under this name or in a list: it may be a common word."""
        value = json.dumps(secret, ensure_ascii=False)[1:].encode(errors="backslashreplace")
        befores = [f'{json.dumps(name, ensure_ascii=False)}:"'] if isinstance(name, str) else ['["', ',"']
        with self._adding:
            self._fields |= {(before.encode(errors="backslashreplace"), value) for before in befores}

    def spellings(self) -> list[str]:
        return [each.decode(errors="surrogatepass") for each in self._spellings]

    def text(self, text: str) -> str:
        return self.bytes(text.encode(errors="surrogatepass")).decode(errors="surrogatepass")

    def bytes(self, data: builtins.bytes) -> builtins.bytes:
        """All but the secrets stays byte for byte, and a JSON message stays JSON."""
        spans = [(at, at + len(each)) for each in self._spellings for at in places(data, each)]
        for before, value in self._fields:  # the value ends in its quote, which stays
            spans += [(at + len(before), at + len(before + value) - 1) for at in places(data, before + value)]
        return b"".join(_masked(data, sorted(spans))) if spans else data

    def lines(self, lines: Sequence[builtins.bytes]) -> Sequence[builtins.bytes]:
        """As `bytes` on each, with one search for all of them in the usual case that none holds a secret."""
        if len(lines) > 1 and sum(map(len, lines)) < 2**20:
            together = b"\n".join(lines)
            fields = (before + value for before, value in self._fields)
            if not any(each in together for each in (*self._spellings, *fields)):
                return lines
        return [self.bytes(line) for line in lines]


def _spellings(secret: str) -> set[str]:
    if re.fullmatch(r"[\w.-]+", secret, re.ASCII):
        return {secret}
    raw = secret.encode(errors="surrogatepass")
    percent = {quote(raw), quote(raw, safe=""), quote(raw, safe="!*'()"), quote_plus(raw)}
    percent |= {re.sub("%..", lambda found: found[0].lower(), each) for each in percent}
    escaped = _in_json(secret) | {repr(secret)[1:-1], repr(f'{secret}"')[1:-2]}  # and in a Python traceback
    # Tools often return JSON as the text of a result, which escapes it a second time.
    twice = {again for each in escaped for again in _in_json(each)}
    return {secret, *percent, *escaped, *twice}


def _in_json(text: str) -> set[str]:
    """As the common JSON writers spell it: JavaScript and Rust, Python, PHP, Go, .NET."""
    plain, in_ascii = json.dumps(text, ensure_ascii=False)[1:-1], json.dumps(text)[1:-1]
    go = re.sub("[<>&]", lambda found: f"\\u{ord(found[0]):04x}", plain)
    dotnet = re.sub(
        r"""\\u(....)|\\?(["<>&'+`])|\\.""",
        lambda found: f"\\u{ord(found[2]):04X}" if found[2] else f"\\u{found[1].upper()}" if found[1] else found[0],
        in_ascii,
    )
    return {plain, in_ascii, in_ascii.replace("/", "\\/"), go, dotnet}


def _masked(data: bytes, spans: list[tuple[int, int]]) -> Iterator[bytes]:
    """The pieces of the result. Spans are sorted, and may overlap."""
    is_json = bool(OPENS_MESSAGE.match(data))
    done, in_string = 0, False
    for start, end in spans:
        mask = _MASK
        if is_json:
            start, end = _escape_around(data, start)[0], _escape_around(data, end)[1]
            in_string ^= _flips_string(data[done:start])
            if not in_string and start >= done:  # a secret of digits, sent as a number
                mask = b'"%s"' % _MASK
                while start > done and data[start - 1] in _NUMBER_PART:
                    start -= 1
                while end < len(data) and data[end] in _NUMBER_PART:
                    end += 1
        if start >= done:
            yield data[done:start]
            yield mask
        done = max(done, end)
    yield data[done:]


def _escape_around(data: bytes, at: int) -> tuple[int, int]:
    """The bounds of the escape that a cut at this place would split, or else the place itself."""
    start = data.rfind(b"\\", max(0, at - 5), at)
    if start < 0:
        return at, at
    first = start
    while data[first - 1] == ord("\\"):
        first -= 1
    escape = _ESCAPE.match(data, start) if (start - first) % 2 == 0 else None
    return escape.span() if escape and escape.end() > at else (at, at)


def _flips_string(piece: bytes) -> bool:
    return piece.replace(b"\\\\", b"").replace(b'\\"', b"").count(b'"') % 2 == 1
