"""Exporting traffic and opening an export: each in a thread, with a banner that shows progress and can cancel."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import datetime
from pathlib import Path

from mcp_desk.base.errors import DeskError
from mcp_desk.base.events import Event
from mcp_desk.base.wording import count
from mcp_desk.traffic import export
from mcp_desk.traffic.database import Database
from mcp_desk.traffic.filters import Filter
from mcp_desk.traffic.opened import OpenedFile
from mcp_desk.traffic.reader import Entry, Reader
from mcp_desk.ui.kit.bridge import attempt, watch
from mcp_desk.ui.kit.file_dialogs import ask_file, ask_where_to_save, downloads
from mcp_desk.ui.kit.notices import Banner

Progress = Callable[[int], None]

_FORMATS = {"jsonl": export.json_lines, "har": export.har}
_SAY_EVERY = 0.25


class Transfers(Banner):
    def __init__(self) -> None:
        super().__init__("Traffic file notice")
        self._over = threading.Event()
        """Of the latest transfer. Setting it cancels."""
        self._over.set()
        self._progress: Event[str] = Event()
        watch(self._progress, self, self._tick)

    def export(self, ending: str, store: Path, chosen: Filter, ceiling: int | None) -> None:
        def start(path: Path) -> None:
            self._start(
                f"Exporting to {path.name}",
                lambda progress: _export(store, chosen, ceiling, path, _FORMATS[ending], progress),
                lambda entries: self.say("ok", f"Exported {count(entries, 'entry', 'entries')} to {path}."),
            )

        if not self._busy():
            ask_where_to_save(self, start, f"traffic-{datetime.now():%Y-%m-%d-%H%M%S}.{ending}")

    def open_file(self, opened: Callable[[OpenedFile], object]) -> None:
        def start(path: Path) -> None:
            self._start(f"Opening {path.name}", lambda progress: OpenedFile(path, progress), opened)

        if not self._busy():
            ask_file(self, start, "Open traffic", downloads(), "Traffic (*.jsonl *.har *.json);;All files (*)")

    def _busy(self) -> bool:
        self._say_progress("Another file is still being read or written. Wait for it, or cancel it.")
        return not self._over.is_set()

    def _say_progress(self, words: str) -> None:
        if not self._over.is_set():
            self.say("muted", words, ("Cancel", self._over.set))

    def _tick(self, words: str) -> None:
        if not self._over.is_set():
            self.reword(words)

    def _start[Result](self, doing: str, work: Callable[[Progress], Result], done: Callable[[Result], object]) -> None:
        self._over = cancelled = threading.Event()
        said = time.monotonic()

        def progress(entries: int) -> None:
            nonlocal said
            if cancelled.is_set():
                raise DeskError("Cancelled.")
            if time.monotonic() > said + _SAY_EVERY:
                said = time.monotonic()
                self._progress.emit(f"{doing}… {count(entries, 'entry', 'entries')}")
            time.sleep(0)  # the window would otherwise wait 5 ms for each of its turns

        async def run() -> None:
            try:
                result = await asyncio.to_thread(work, progress)
                if not cancelled.is_set():
                    self.hide()
                    done(result)
            except DeskError:
                if not cancelled.is_set():
                    raise
            finally:
                cancelled.set()  # also when the app quits, which would wait for the thread

        self.destroyed.connect(lambda: cancelled.set())
        self._say_progress(f"{doing}…")
        attempt(run(), self.fail)


def _export(
    store: Path, chosen: Filter, ceiling: int | None, path: Path, form: export.Format, progress: Progress
) -> int:
    entries = 0

    def counted(pages: export.Pages) -> Iterator[list[Entry]]:
        nonlocal entries
        for page in pages:
            for start in range(0, len(page), 50):
                progress(entries + start)
                yield page[start : start + 50]
            entries += len(page)
        progress(entries)

    with closing(Database(store)) as database:
        reader = Reader(database)
        pages = export.pages(database, chosen, reader.last_id() if ceiling is None else ceiling)
        export.save(path, form(counted(pages), reader))
    return entries
