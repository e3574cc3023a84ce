"""Each server's tools as they were first seen or last accepted, and what has changed since.

Tools are stored and quoted, so give every method `Listing.masked()`, and only that of a list that is whole.
"""

import json
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal
lazy from difflib import unified_diff

from mcp_desk.base import exact_json
from mcp_desk.base.document import Document
from mcp_desk.base.errors import FileError
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.files import hashed_name
from mcp_desk.base.threads import in_thread
from mcp_desk.check.tools import name_of
from mcp_desk.forms.turns import in_turns
from mcp_desk.servers.server import Server
lazy from mcp_desk.check.differences import differences, reworded
lazy from mcp_desk.check.invisible import spelled_out

_MOST_LINES_SAID, _MOST_LINES_COMPARED = 12, 5_000
_AFTER_THE_PAINT = 0.5


@dataclass(frozen=True)
class Change:
    tool: str
    kind: Literal["added", "removed", "changed"]
    breaking: bool = False
    description_changed: bool = False
    """Of the tool or of a field: a model is told something else now."""
    summary: tuple[str, ...] = ()
    """Sentences, the breaking ones first."""
    before: str = field(default="", repr=False)
    after: str = field(default="", repr=False)

    @cached_property
    def diff(self) -> str:
        """Unified. It is made when first asked for, which takes a millisecond or two."""
        old, new = _lines(self.before), _lines(self.after)
        if old and new and len(old) + len(new) > _MOST_LINES_COMPARED:  # difflib takes time by the square
            return f"The definition is too long to show as a diff: over {_MOST_LINES_COMPARED // 2:,} lines."
        return spelled_out("\n".join(unified_diff(old, new, "before", "now", lineterm="")))

    def to_json(self) -> JsonObject:
        marks = {"breaking": self.breaking, "description_changed": self.description_changed}
        return {"tool": self.tool, "kind": self.kind, **marks, "summary": list(self.summary), "diff": self.diff}


class Definitions:
    """Any thread may call. A file that is damaged, newer or cannot be written raises `FileError`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "definitions"
        self._meetings: dict[str, Future[None]] = {}
        self._awaited = threading.Event()

    def knows(self, server: Server) -> bool:
        return self._document(server.name).path.exists()

    def meet(self, server: Server, tools: Sequence[Json]) -> None:
        """The first tools that are seen become the baseline."""
        self.wait()
        if not self.knows(server):
            self._keep(server, tools, first=True)

    def meet_soon(self, server: Server, tools: Callable[[], Sequence[Json]]) -> None:
        """As `meet`, in a thread, after any earlier meeting with this server and once the list is on the screen."""
        earlier, due = self._meetings.get(server.name), time.monotonic() + _AFTER_THE_PAINT

        def meet() -> None:
            if earlier:
                earlier.exception()
            if not self.knows(server):
                self._awaited.wait(due - time.monotonic())
            with suppress(FileError):  # Check says what is wrong with the file
                if not self.knows(server):
                    self._keep(server, tools(), first=True)

        self._meetings[server.name] = in_thread(meet)

    def wait(self) -> None:
        self._awaited.set()
        for meeting in list(self._meetings.values()):
            meeting.result()
        self._awaited.clear()

    def accept(self, server: Server, tools: Sequence[Json]) -> None:
        self._keep(server, tools, first=False)

    def since(self, server: Server) -> float | None:
        """When the baseline was taken, in seconds since 1970."""
        return self._read(server)[0]

    def changes(self, server: Server, tools: Sequence[Json]) -> list[Change]:
        """The breaking ones first, then those with other descriptions. None without a baseline."""
        since, old = self._read(server)
        if since is None:
            return []
        new = _texts(tools)
        try:
            found = [_change(name, old.get(name, ""), new.get(name, "")) for name in in_turns(new | old)]
        except ValueError as error:
            raise self._document(server.name).damaged(str(error)) from error
        return sorted(filter(None, found), key=lambda change: (not change.breaking, not change.description_changed))

    def rename_server(self, old: str, new: str) -> None:
        self.forget(new)
        with suppress(OSError):  # the baseline is then taken afresh, and the rest of the rename goes on
            self._document(old).path.replace(self._document(new).path)

    def forget(self, name: str) -> None:
        self.wait()  # or a meeting that is still due would bring the file back
        with suppress(OSError):
            self._document(name).path.unlink()

    def keep_only(self, names: Iterable[str]) -> None:
        kept = {self._document(name).path.stem for name in names}
        with suppress(OSError):
            for path in list(self._folder.iterdir()):
                if path.suffix in (".json", ".lock") and path.stem not in kept:
                    path.unlink()

    def _keep(self, server: Server, tools: Sequence[Json], *, first: bool) -> None:
        texts = _texts(tools)
        with self._document(server.name).edit() as content:
            if not (first and "tools" in content):  # another process may have been first
                content.update(since=time.time(), tools=texts)

    def _read(self, server: Server) -> tuple[float | None, dict[str, str]]:
        document = self._document(server.name)
        match document.read():
            case {"since": float(since), "tools": dict(tools)} if all(type(each) is str for each in tools.values()):
                return since, tools
            case content if len(content) > 1:
                raise document.damaged("it is not as MCP Desk saves it")
        return None, {}

    def _document(self, name: str) -> Document:
        return Document(self._folder / f"{hashed_name(name, 24)}.json", version=1)


def _texts(tools: Sequence[Json]) -> dict[str, str]:
    """By name. As text, thousands of them are read and compared at once."""
    texts: dict[str, str] = {}
    times: dict[str, int] = {}
    for tool in in_turns(tools):
        name = name_of(tool)
        times[name] = times.get(name, 0) + 1
        texts[name if times[name] == 1 else f"{name} ({times[name]})"] = exact_json.dumps(tool)
    return texts


def _change(name: str, before: str, after: str) -> Change | None:
    if before == after:
        return None
    if not (before and after):
        summary = (f"The tool was {'added' if after else 'removed'}.",)
        return Change(name, "added" if after else "removed", not after, False, summary, before, after)
    old, new = _in_order(before), _in_order(after)
    if exact_json.dumps(old) == exact_json.dumps(new):
        return None
    old, new = (each if isinstance(each, dict) else {} for each in (old, new))
    found, descriptions = list(dict.fromkeys(differences(old, new))), reworded(old, new)
    breaking = [each.words for each in found if each.breaking]
    lines = [*breaking, *descriptions, *(each.words for each in found if not each.breaking)] or ["Details changed."]
    if len(lines) > _MOST_LINES_SAID:
        lines[_MOST_LINES_SAID - 1 :] = [f"And {len(lines) - _MOST_LINES_SAID + 1:,} more."]
    return Change(name, "changed", bool(breaking), bool(descriptions), tuple(map(spelled_out, lines)), before, after)


def _in_order(text: str) -> Json:
    """Many servers list keys, and the members of these three sets, in another order at each start."""

    def ordered(members: JsonObject) -> JsonObject:
        for key in ("required", "enum", "type"):
            if isinstance(members.get(key), list):
                members[key].sort(key=str)
        return dict(sorted(members.items()))

    return json.loads(text, object_hook=ordered, parse_float=exact_json.fraction)


def _lines(text: str) -> list[str]:
    try:
        return exact_json.dumps(_in_order(text), indent=2).split("\n") if text else []
    except RecursionError:
        return [text]
