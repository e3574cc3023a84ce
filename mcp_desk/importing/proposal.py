"""A server as it was understood, to be shown before it is added, and what the user still has to fill in."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from mcp_desk.servers.server import Server

Answers = Mapping[str, tuple[str, ...]]
"""By an input's key, what was given: nothing, one text, or for an input that takes several, more."""


@dataclass(frozen=True)
class Input:
    key: str
    """Its name in `mcp-desk import --set KEY=VALUE`."""
    label: str
    description: str = ""
    kind: Literal["text", "number", "boolean", "file", "folder"] = "text"
    required: bool = True
    secret: bool = False
    """Its answer goes to the keychain."""
    default: tuple[str, ...] = ()
    example: str = ""
    choices: tuple[str, ...] = ()
    multiple: bool = False
    minimum: float | None = None
    maximum: float | None = None


@dataclass(frozen=True)
class Proposal:
    name: str
    source: str
    """What the text or file was taken for, such as “VS Code snippet” or “npm package”."""
    build: Callable[[Answers], Server] = field(compare=False, repr=False)
    """Quick and without effects. It leaves out what an optional input with no answer would have set."""
    inputs: tuple[Input, ...] = ()
    description: str = ""
    notes: tuple[str, ...] = ()
    """What was left out or changed in reading it."""
    ways: "tuple[Proposal, ...]" = ()
    """Other ways to run the same server, such as another package or its remote address. One is added."""
    prepare: Callable[[], None] | None = field(default=None, compare=False, repr=False)
    """What must be done once the user has agreed, such as unpacking. It may take long, and raise `DeskError`."""
