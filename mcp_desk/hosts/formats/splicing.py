"""What the TOML and YAML editors share: finding the smallest steps of a change, and checking their result."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from typing import Protocol, Self

from mcp_desk.base.errors import FileError
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.hosts.formats.editor import Flaw, Keys, Parsed

MAX_LENGTH = 2**20
"""These formats are parsed far more slowly than JSON, and real files are a hundredth of this."""
MAX_DEPTH = 64

Route = tuple[str | int, ...]
"""Keys, and indexes into lists."""


class Source(Protocol):
    """A text that parses, and where its values are. Each edit gives a new text."""

    @property
    def data(self) -> Json: ...

    def offset(self, route: Route) -> int:
        """Of the value, or of the nearest one around it."""

    def opens(self, route: Route) -> bool:
        """Whether the parts of a map or a list can be edited one by one."""

    def add(self, route: Route, value: Json, *, entry: bool = False) -> str:
        """A list's item goes before the one that has its index now."""

    def replace(self, route: Route, value: Json) -> str: ...

    def drop(self, route: Route) -> str: ...

    def rename(self, route: Route, name: str) -> str: ...

    def respell(self, route: Route, earlier: Self) -> str:
        """Spell a value as an earlier text does."""

    def obstacle(self, route: Route) -> Flaw | None:
        """Why an edit of this value has changed more than was meant."""


class SplicingEditor(ABC):
    """See `Editor`. An edit whose result is not exactly the old data plus the change is refused."""

    format: str
    map_word: str
    """What the format calls a map."""

    @abstractmethod
    def _source(self, text: str) -> Source: ...

    def parse(self, text: str, keys: Keys) -> Parsed:
        if not text:
            return Parsed({})
        if len(text) > MAX_LENGTH:
            raise Flaw("it is over 1 MiB, the most that MCP Desk reads in this format", text, 0)
        source = self._source(text)
        content = source.data
        for depth in range(len(keys) + 1):
            content = {} if content is None else content
            if not isinstance(content, dict):
                what = f'"{keys[depth - 1]}"' if depth else "the file"
                raise Flaw(f"{what} must be {self.map_word}", text, source.offset(keys[:depth]))
            if depth < len(keys):
                content = content.get(keys[depth])
        return Parsed(content)

    def put(self, text: str, keys: Keys, value: Json) -> str:
        entries, edited = self.parse(text, keys[:-1]).entries, text
        if keys[-1] not in entries:
            edited = self._source(text).add(keys, value, entry=True)
        else:
            try:
                edited = self._update(text, keys, entries[keys[-1]], value)
            except Flaw:  # it is about a text half-way through the change, which the user has never seen
                raise self._refusal(text, keys) from None
        return self._checked(text, edited, keys, entries | {keys[-1]: value})

    def remove(self, text: str, keys: Keys) -> str:
        entries = dict(self.parse(text, keys[:-1]).entries)
        del entries[keys[-1]]
        return self._checked(text, self._source(text).drop(keys), keys, entries)

    def rename(self, text: str, keys: Keys, name: str) -> str:
        entries = dict(self.parse(text, keys[:-1]).entries)
        entries[name] = entries.pop(keys[-1])
        return self._checked(text, self._source(text).rename(keys, name), keys, entries)

    def restore(self, text: str, keys: Keys, earlier: str) -> str:
        text = self.put(text, keys, self.parse(earlier, keys[:-1]).entries[keys[-1]])
        with suppress(Flaw):  # the old spelling may not fit what is around it now; the value is back even so
            respelled = self._source(text).respell(keys, self._source(earlier))
            return self._checked(text, respelled, keys, self.parse(text, keys[:-1]).entries)
        return text

    def strict(self, text: str) -> str:
        return text

    def _update(self, text: str, route: Route, old: Json, new: Json) -> str:
        """Change as little as possible, so that the comments and the layout inside a value last too."""
        if type(old) is type(new) and old == new:
            return text
        source = self._source(text)
        if not (type(old) is type(new) and isinstance(new, dict | list) and new and source.opens(route)):
            return source.replace(route, new)
        for key, had, wanted in _steps(old, new):
            if had is _NOTHING:
                text = self._source(text).add((*route, key), wanted)
            elif wanted is _NOTHING:
                text = self._source(text).drop((*route, key))
            else:
                text = self._update(text, (*route, key), had, wanted)
        return text

    def _checked(self, text: str, edited: str, keys: Keys, entries: JsonObject) -> str:
        if len(edited) > MAX_LENGTH:
            raise FileError("The change would take the file over 1 MiB, so it was left untouched. Make it smaller.")
        before = _without(self._source(text).data, keys[:-1])
        with suppress(Flaw):
            is_changed = self.parse(edited, keys[:-1]).entries == entries
            if is_changed and _without(self._source(edited).data, keys[:-1]) == before:
                return edited
        raise self._refusal(text, keys)

    def _refusal(self, text: str, keys: Keys) -> FileError:
        source = self._source(text)
        cause = "the result would not mean exactly what it should"
        flaw = source.obstacle(keys) or Flaw(cause, text, source.offset(keys))
        return FileError(
            f"“{keys[-1]}” cannot be changed safely in the {self.format} file, at {flaw}. It was left untouched. "
            "Make the change in a text editor."
        )


_NOTHING = object()


def _steps(old: Json, new: Json) -> Iterator[tuple[str | int, Json, Json]]:
    """Each key with its old and its new value, in an order that never leaves the map or the list empty."""
    if isinstance(new, dict):
        yield from ((key, old.get(key, _NOTHING), item) for key, item in new.items())
        yield from ((key, item, _NOTHING) for key, item in old.items() if key not in new)
        return
    kept = 0  # the items at the end that stay, and keep their comments
    while kept < min(len(old), len(new)) and old[-1 - kept] == new[-1 - kept]:
        kept += 1
    old, new = old[: len(old) - kept], new[: len(new) - kept]
    yield from ((index, old[index] if index < len(old) else _NOTHING, item) for index, item in enumerate(new))
    yield from ((len(new), item, _NOTHING) for item in old[len(new) :])


def _without(data: Json, keys: Keys) -> Json:
    """Everything but the server map."""
    if not keys:
        return None
    data = data or {}
    return data | {keys[0]: _without(data.get(keys[0]), keys[1:])}
