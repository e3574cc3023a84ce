"""Each server's saved calls, in a file of its own. They hold variables in place of secrets."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.document import Document
from mcp_desk.base.errors import FileError, UsageError
from mcp_desk.base.events import Event
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.files import Stamp, hashed_name, stamp
from mcp_desk.base.names import free_name
from mcp_desk.suites.saved import Mistake, SavedCall, as_json, read_calls


@dataclass
class Suite:
    calls: list[SavedCall] = field(default_factory=list)
    file: str = ""
    """The test file that it was last exported to or imported from."""
    digest: str = ""
    """Of the tests that the file held then."""


class Suites:
    """Each change is made to the latest on disk, so two windows lose nothing. Methods raise `FileError`."""

    def __init__(self, dirs: Dirs) -> None:
        self.changed: Event[str] = Event()
        """Carries the server's name. Emitted on the thread that made the change."""
        self.secrets: defaultdict[str, dict[str, str]] = defaultdict(dict)
        """By server, the values of variables that this process has seen. They are never stored."""
        self.just_added: dict[str, str] = {}
        """By server, the name of a call that has not been shown yet."""
        self._folder = dirs.data / "suites"
        self._thread = ThreadPoolExecutor(1, "suites")

    def in_turn[T](self, work: Callable[[], T]) -> Future[T]:
        """Off the caller's thread, after the work given before, and finished even if the program is quitting."""
        return self._thread.submit(work)

    def of(self, server: str) -> Suite:
        document = self._document(server)
        return _suite(document, document.read())

    def edition(self, server: str) -> Stamp:
        return stamp(self._document(server).path)

    def examples(self, server: str) -> dict[str, list[tuple[str, JsonObject]]]:
        """By tool, the name and the arguments of each call that is meant to succeed."""
        found: dict[str, list[tuple[str, JsonObject]]] = {}
        for call in self.of(server).calls:
            if not call.expect.error:
                found.setdefault(call.tool, []).append((call.name, call.arguments))
        return found

    def add(self, server: str, call: SavedCall, at: int | None = None) -> None:
        """A name that is taken gains a number."""
        with self.editing(server) as suite:
            name = free_name(call.name, {each.name for each in suite.calls}, " ")
            suite.calls.insert(len(suite.calls) if at is None else at, replace(call, name=name))
            self.just_added[server] = name

    def put(self, server: str, name: str, call: SavedCall) -> None:
        """In place of the one that has this name."""
        with self.editing(server) as suite:
            names = [each.name for each in suite.calls]
            if call.name != name and call.name in names:
                raise UsageError(f"Another test is named “{call.name}”. Choose another name.")
            at = names.index(name) if name in names else len(names)
            suite.calls[at : at + 1] = [call]

    def merge(self, server: str, calls: Sequence[SavedCall], *, drop: Sequence[str] = (), unseen: bool = False) -> None:
        """Each takes the place of its namesake, or else goes last. With `unseen`, the last import no longer counts."""
        with self.editing(server) as suite:
            suite.digest = "" if unseen else suite.digest
            before, dropped = suite.calls, set(drop)
            suite.calls = list({call.name: call for call in (*before, *calls) if call.name not in dropped}.values())

    def rename_server(self, old: str, new: str) -> None:
        """Any that a removed server left under the new name stay too."""
        self.secrets[new].update(self.secrets.pop(old, {}))
        with suppress(OSError, FileError):  # they stay under the old name, and the rest of the rename goes on
            if self.edition(new) is None:
                self._document(old).path.rename(self._document(new).path)
            elif self.edition(old):
                self._join(old, new)

    def _join(self, old: str, new: str) -> None:
        with self.editing(old) as source, self.editing(new) as target:
            taken = {call.name for call in source.calls}
            for call in target.calls:
                source.calls.append(replace(call, name=free_name(call.name, taken, " ")))
                taken.add(source.calls[-1].name)
            target.calls, target.file, target.digest = source.calls, source.file, source.digest
            source.calls, source.file, source.digest = [], "", ""

    @contextmanager
    def editing(self, server: str) -> Iterator[Suite]:
        document = self._document(server)
        with document.edit() as content:
            yield (suite := _suite(document, content))
            content.update(file=suite.file, digest=suite.digest, tests=as_json(suite.calls))
        self.changed.emit(server)

    def _document(self, server: str) -> Document:
        return Document(self._folder / f"{hashed_name(server)}.json", version=1)


def _suite(document: Document, content: JsonObject) -> Suite:
    if not isinstance(tests := content.get("tests", {}), dict):
        raise document.damaged('"tests" is not an object')
    try:
        return Suite(read_calls(tests), str(content.get("file", "")), str(content.get("digest", "")))
    except Mistake as mistake:
        raise document.damaged(str(mistake)) from None
