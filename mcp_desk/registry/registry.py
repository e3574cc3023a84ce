"""A registry as far as it is known. Its methods block, and may be called from several threads at once."""

import os
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from mcp_desk.base.errors import FileError, ServerError
from mcp_desk.base.events import Event
from mcp_desk.base.wording import count, encodable
from mcp_desk.registry.cache import MOST_BYTES, Cache, Progress
from mcp_desk.registry.entry import Entry, is_newer
from mcp_desk.servers.server import Origin, Server
lazy from mcp_desk.registry.api import Api, Page, Stopped

OFFICIAL = "https://registry.modelcontextprotocol.io"
MOST_ENTRIES = 100_000

_HOUR, _DAY = 3600, 86400
_SEARCH_PAGES = 10


def address_of(setting: str) -> str:
    """People paste the address of the list as well as that of the registry."""
    given = setting.strip() or os.environ.get("MCP_DESK_REGISTRY", "").strip() or OFFICIAL
    return given.rstrip("/").removesuffix("/servers").removesuffix("/v0.1")


class Registry:
    def __init__(self, folder: Path, address: str) -> None:
        self.changed: Event[()] = Event()
        """From any thread."""
        self.address = address
        self.shown = address.partition("://")[2]
        self.in_doubt: FileError | None = None
        """Why the settings cannot be read. They may name another registry, so this one is not asked."""
        self.entries: dict[str, Entry] = {}
        """By name, deleted ones too. It is replaced and never changed, so any thread may read it."""
        self.progress = Progress()
        self.malformed = 0
        """How many entries the last reading of the list had to leave out."""
        self.fault: FileError | None = None
        """Why answers are not being saved."""
        self._cache = Cache(folder, address)
        self._loaded = False
        self._lock, self._reading = threading.Lock(), threading.Lock()
        self._searched: dict[str, float] = {}

    @property
    def stale(self) -> bool:
        return not 0 <= time.time() - self.progress.current < _HOUR

    @property
    def age(self) -> str:
        """Of what is known, such as “3 days ago”."""
        seconds = time.time() - (self.progress.current or self.progress.answered)
        for unit, length in (("day", _DAY), ("hour", _HOUR), ("minute", 60)):
            if seconds >= length:
                return f"{count(int(seconds // length), unit)} ago"
        return "a moment ago"

    def load(self) -> None:
        """From the disk alone."""
        with self._lock:
            if self._loaded:
                return
            with self._saved():
                self.entries, self.progress = self._cache.read()
            self._loaded = True
        self.changed.emit()

    def read_list(self, stop: threading.Event | None = None, *, enough: int | None = None) -> None:
        """Fetch what has changed, or every server at first and once a month. It goes on from where it was stopped."""
        with self._reading, self._asking(stop) as api:
            before, now = self.progress, time.time()
            resumed = bool(before.cursor) and 0 <= now - before.began < _DAY
            began = before.began if resumed else now
            whole = not (before.current and 0 <= began - before.whole < 30 * _DAY)
            since = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(max(before.current - _DAY, 0)))  # clocks differ
            self.malformed = 0
            self.progress = before._replace(cursor="")  # the registry may refuse a cursor that has grown old
            for page in api.pages({} if whole else {"updated_since": since}, before.cursor if resumed else ""):
                self.malformed += page.malformed
                self._keep(page, began=began, cursor=page.cursor)
                if page.cursor and enough is not None and len(self.entries) >= enough:
                    return
            with self._lock, self._saved():
                gone = set(self._cache.drop_unseen(began) if whole and not self.fault else ())
                self.entries = {name: entry for name, entry in self.entries.items() if name not in gone}
            self._keep(None, current=began, whole=began if whole else before.whole)

    def search(self, typed: str, stop: threading.Event | None = None) -> None:
        """The registry looks for one piece of text in names, so it is asked for the word that says most."""
        word = encodable(max(typed.lower().split(), key=lambda each: (each not in ("mcp", "server"), len(each))))[:200]
        if time.monotonic() < self._searched.get(word, 0):
            return
        with self._asking(stop) as api:
            for page in islice(api.pages({"search": word}), _SEARCH_PAGES):
                self._keep(page)
            self._searched[word] = time.monotonic() + 600

    def look_up(self, names: Iterable[str]) -> None:
        """Ask for the latest version of each. One that the registry no longer has counts as deleted."""
        with self._asking(None) as api:
            for name in dict.fromkeys(names):
                known = self.entries.get(name)
                entry = api.latest(name) or (known and known._replace(status="deleted"))
                self._keep(Page([entry] if entry else []))

    def origin_of(self, server: Server) -> Origin | None:
        """If it came from this registry. The same name in another may be somebody else's server."""
        origin = server.options.origin
        return origin if origin and origin.registry == self.address else None

    def known(self, name: str) -> Entry | None:
        """Without asking the registry, or loading the whole list."""
        if self._loaded:
            return self.entries.get(name)
        with self._saved():
            return self._cache.entry(name)
        return None

    def newer(self, server: Server) -> Entry | None:
        """As far as is known."""
        if (origin := self.origin_of(server)) and (entry := self.known(origin.name)):
            return entry if entry.status != "deleted" and is_newer(entry.version, origin.version) else None
        return None

    def warning_about(self, origin: Origin) -> str:
        """Once it has been looked up."""
        entry = self.known(origin.name)
        if not entry or entry.status == "deleted":
            return f"The registry no longer lists {origin.name}. {entry.status_message if entry else ''}".strip()
        return f"{origin.name} is deprecated. {entry.status_message}".strip() if entry.status == "deprecated" else ""

    @contextmanager
    def _asking(self, stop: threading.Event | None) -> Iterator[Api]:
        self.load()
        if self.in_doubt:
            raise FileError(f"The registry is not asked while the settings cannot be read. {self.in_doubt.message}")
        try:
            with Api(self.address, stop or threading.Event()) as api:
                yield api
        except Stopped:
            pass

    @contextmanager
    def _saved(self) -> Iterator[None]:
        """Without the file, all still works until the program ends."""
        try:
            yield
        except FileError as error:
            self.fault = error

    def _keep(self, page: Page | None, **progress: float | str) -> None:
        with self._lock:
            entries = []
            if page:
                held = self.entries
                withdrawn = [each for each in page.older if each.status == "deleted" and each.name in held]
                entries = [each for each in withdrawn if held[each.name].version == each.version] + page.latest
            merged = self.entries | {entry.name: entry for entry in entries}
            if len(merged) > MOST_ENTRIES or sum(len(entry.text) for entry in merged.values()) > MOST_BYTES // 2:
                raise ServerError(f"The registry’s list is too long to keep. Only {len(self.entries):,} are shown.")
            self.entries = merged
            self.progress = self.progress._replace(answered=time.time(), **progress)  # type: ignore[arg-type]
            if not self.fault:
                with self._saved():
                    self._cache.keep(entries, self.progress)
        self.changed.emit()
