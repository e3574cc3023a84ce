"""The log of MCP Desk's own faults. It says where each one happened, and never with what values.

Any exception's message may quote a secret, also one that nothing marks as such, so masking would not be enough.
"""

import errno
import logging
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
lazy import traceback

from mcp_desk import __version__
from mcp_desk.base.errors import FileError
from mcp_desk.base.events import Event
from mcp_desk.base.files import private_folder, write_whole

LIMIT = 2**18
_HEAD = "\n## "
_MOST_FRAMES = 40
_MOST_CAUSES = 8


class FaultLog(logging.Handler):
    def __init__(self, folder: Path) -> None:
        super().__init__(logging.ERROR)
        self.path = folder / "faults.log"
        self.happened: Event[str] = Event()
        """With the fault in a few words. It may come from any thread."""
        self.unwritten = ""
        """The latest fault, if the disk refused it."""
        self._last = ""
        self._announcing = False

    def catch(self) -> None:
        """Take what nothing else catches: in any thread, slot, task or finaliser."""

        def uncaught(error: BaseException | None) -> None:
            if not isinstance(error, SystemExit | KeyboardInterrupt):
                logging.getLogger(__name__).error("Uncaught", exc_info=error)

        logging.getLogger().addHandler(self)
        sys.excepthook = lambda kind, error, frames: uncaught(error)
        threading.excepthook = lambda fault: uncaught(fault.exc_value)
        sys.unraisablehook = lambda fault: uncaught(fault.exc_value)

    def emit(self, record: logging.LogRecord) -> None:
        # Our own messages are literals, with their values apart. Libraries put values into theirs.
        what = record.msg if record.name.startswith("mcp_desk.") else f"An error at line {record.lineno}"
        self.note(f"{record.name}: {what}", record.exc_info[1] if record.exc_info else None)

    def note(self, what: str, error: BaseException | None) -> None:
        if error and os.environ.get("MCP_DESK_DEBUG"):
            traceback.print_exception(error)
        text = "\n".join([what, *_described(error)])
        if text != self._last:  # one in a timer or in painting comes many times a second
            self._last = text
            self._write(f"{_HEAD}{time.strftime('%Y-%m-%d %H:%M:%S %z')}, MCP Desk {__version__}\n{text}\n")
        if not self._announcing:  # a listener that fails is logged too
            self._announcing = True
            try:
                self.happened.emit(type(error).__name__ if error else "an error")
            finally:
                self._announcing = False

    def latest(self, most: int) -> list[str]:
        logged: list[str] = []
        with suppress(OSError):
            logged = self.path.read_text(encoding="utf-8", errors="replace").split(_HEAD)[1:]
        return [each.strip() for each in (*logged, self.unwritten.removeprefix(_HEAD)) if each][-most:]

    def _write(self, entry: str) -> None:
        self.unwritten = entry
        with suppress(OSError, FileError):
            private_folder(self.path.parent)
            with open(self.path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(entry.encode(errors="backslashreplace"))
                length = file.tell()
            self.unwritten = ""
            if length > LIMIT:
                newer = self.path.read_bytes()[-LIMIT // 2 :]
                write_whole(self.path, newer[max(0, newer.find(_HEAD.encode())) :], private=True)


def _described(first: BaseException | None) -> Iterator[str]:
    errors = [first] if first else []
    for number, error in zip(range(_MOST_CAUSES), errors, strict=False):  # the list grows meanwhile
        yield f"{'From ' if number else ''}{type(error).__qualname__}{_safe_detail(error)}"
        for frame, line in list(traceback.walk_tb(error.__traceback__))[-_MOST_FRAMES:]:
            yield f"  {frame.f_globals.get('__name__')}:{line} in {frame.f_code.co_qualname}"
        members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
        errors += [each for each in (*members, error.__cause__ or error.__context__) if each and each not in errors]


def _safe_detail(error: BaseException) -> str:
    """What comes from code or from the system, and not from data."""
    if isinstance(error, OSError) and error.errno and error.errno in errno.errorcode:
        return f": {errno.errorcode[error.errno]}"
    if isinstance(error, NameError | ImportError) and error.name:
        return f": {error.name}"
    if isinstance(error, AttributeError) and error.name:
        return f": on {type(error.obj).__qualname__}"
    return ""
