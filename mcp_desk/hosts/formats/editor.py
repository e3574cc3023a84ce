"""What the editor of a config format does. It takes text and gives text, and changes only the part it is asked to."""

from typing import NamedTuple, Protocol

from mcp_desk.base.exact_json import Json, JsonObject

Keys = tuple[str, ...]
"""The way from the top of a file to a value."""
Span = tuple[int, int]


class Flaw(Exception):
    """Something wrong at a place in a text."""

    def __init__(self, cause: str, text: str, offset: int) -> None:
        super().__init__()
        self.cause = cause
        self.line, self.column = text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)

    def __str__(self) -> str:
        return f"{self.where}: {self.cause}"

    @property
    def position(self) -> tuple[int, int]:
        return self.line, self.column

    @property
    def where(self) -> str:
        return f"line {self.line}, column {self.column}"

    def moved(self, lines: int) -> Flaw:
        """For a flaw in a piece of a longer text."""
        self.line = max(1, self.line + lines)
        return self


class RepeatedKey(Flaw):
    def __init__(self, key: str, text: str, offset: int) -> None:
        super().__init__(f'the key "{key}" is there twice', text, offset)
        self.key = key


def pasted(part: str) -> str | None:
    """The cause of a flaw in this part of a text, if it came with copying from a web page."""
    if part.startswith("`"):
        return "a Markdown code fence (```) was pasted along with the settings"
    if found := next((letter for letter in part if not letter.isascii() and not letter.isprintable()), None):
        return f"there is an invisible character (U+{ord(found):04X}), perhaps pasted from a web page"
    return None


class Parsed(NamedTuple):
    entries: JsonObject
    ambiguity: Flaw | None = None
    """The entries can be listed, but the file cannot be edited safely."""
    extra: Flaw | None = None
    """The first piece of syntax that a strict host refuses."""


class Editor(Protocol):
    def parse(self, text: str, keys: Keys) -> Parsed:
        """The map at `keys`; empty if there is none. Raises `Flaw`.

        The other methods take only text that parses, and raise `FileError` where the change would be ambiguous.
        """

    def put(self, text: str, keys: Keys, value: Json) -> str:
        """Add a value, or change those parts of it that differ."""

    def remove(self, text: str, keys: Keys) -> str:
        """The exact reverse of a `put` that added a value."""

    def rename(self, text: str, keys: Keys, name: str) -> str:
        """Give the last key another name, in its place."""

    def restore(self, text: str, keys: Keys, earlier: str) -> str:
        """Put a value back as it was spelled in an earlier text, comments included."""

    def strict(self, text: str) -> str:
        """The text without the syntax that `Parsed.extra` is about."""
