"""How the bridge tells the launcher before it which secrets to mask: only the bridge knows its headers and tokens.

They go on stdout, so that they arrive ahead of any message that repeats one. The launcher takes them out.
"""

import json
import os
from contextlib import suppress
from io import BytesIO

from mcp_desk.launcher.command import TELL_SECRETS
from mcp_desk.traffic.redact import Redactor

_START = b"\0secrets "  # no message starts so


class Teller:
    """The bridge's end."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._wanted = bool(os.environ.pop(TELL_SECRETS, ""))
        self._told: frozenset[str] = frozenset()

    def news(self) -> bytes:
        """What to write before the next message."""
        if not self._wanted or not (new := self._redactor.secrets - self._told):
            return b""
        self._told |= new
        return _START + json.dumps(sorted(new)).encode() + b"\n"


def without_news(redactor: Redactor, block: bytes) -> bytes:
    """The launcher's end: the lines that are for the host."""
    if _START not in block:
        return block
    kept = []
    for raw in BytesIO(block):
        if not raw.startswith(_START):
            kept.append(raw)
            continue
        with suppress(ValueError):  # the bridge was killed as it wrote
            redactor.add(json.loads(raw.removeprefix(_START)))
    return b"".join(kept)
