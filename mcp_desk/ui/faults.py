"""A fault of our own goes to a log file and a banner, never to a console that nobody sees."""

import logging
import sys
from contextlib import suppress
from pathlib import Path

from mcp_desk.base.errors import FileError
from mcp_desk.base.events import Event
from mcp_desk.base.files import private_folder
from mcp_desk.ui.kit.bridge import watch
from mcp_desk.ui.kit.notices import Banner


class _Reporter(logging.Handler):
    def __init__(self, path: Path) -> None:
        super().__init__(logging.ERROR)
        self.setFormatter(logging.Formatter("%(asctime)s %(name)s: %(message)s"))
        self.happened: Event[()] = Event()
        self._path = path

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError, FileError):
            private_folder(self._path.parent)
            with self._path.open("a", encoding="utf-8", errors="backslashreplace") as file:
                print(self.format(record), file=file)
        self.happened.emit()


def report_faults(folder: Path, banner: Banner) -> None:
    path = folder / "faults.log"
    reporter = _Reporter(path)
    watch(reporter.happened, banner, lambda: banner.say("error", f"MCP Desk met a fault of its own. See {path}."))
    logging.getLogger().addHandler(reporter)
    sys.excepthook = lambda *fault: logging.getLogger(__name__).error("Uncaught", exc_info=fault)
