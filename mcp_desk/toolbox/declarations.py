"""The decorators. They only take note, and hand the function back as it is, so it can be called and tested."""

import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, overload

DECLARED = "__mcp_declared__"
"""The attribute under which a function, and the toolbox file that decorated it, list their declarations."""

Choices = Mapping[str, Iterable[str] | Callable[[str], Iterable[str]]]
"""For each argument, the values to suggest, or a function from what was typed to them."""


@dataclass(frozen=True)
class Declaration:
    kind: Literal["tool", "resource", "prompt"]
    function: Callable[..., Any]
    options: dict[str, Any]
    line: int


@overload
def tool[F: Callable[..., Any]](function: F, /) -> F: ...
@overload
def tool[F: Callable[..., Any]](
    name: str | None = None,
    *,
    title: str | None = None,
    description: str | None = None,
    read_only: bool | None = None,
    destructive: bool | None = None,
    idempotent: bool | None = None,
    open_world: bool | None = None,
) -> Callable[[F], F]: ...
def tool(
    name: Any = None,
    *,
    title: str | None = None,
    description: str | None = None,
    read_only: bool | None = None,
    destructive: bool | None = None,
    idempotent: bool | None = None,
    open_world: bool | None = None,
) -> Any:
    """Offer a function as a tool. Its schema comes from its type hints, and its descriptions from its docstring."""
    hints = {
        "read_only_hint": read_only,
        "destructive_hint": destructive,
        "idempotent_hint": idempotent,
        "open_world_hint": open_world,
    }
    given = {hint: value for hint, value in hints.items() if value is not None}
    return _declare("tool", name, title=title, description=description, hints=given)


def resource[F: Callable[..., Any]](
    uri: str,
    *,
    name: str | None = None,
    title: str | None = None,
    description: str | None = None,
    mime_type: str | None = None,
    complete: Choices | None = None,
) -> Callable[[F], F]:
    """Offer what a function returns as a resource. Each `{variable}` of the URI is a parameter of the function."""
    if not isinstance(uri, str):
        raise TypeError('A resource needs a URI, as in @resource("notes://today").')
    decorator: Callable[[F], F] = _declare(
        "resource", name, uri=uri, title=title, description=description, mime_type=mime_type, complete=complete
    )
    return decorator


@overload
def prompt[F: Callable[..., Any]](function: F, /) -> F: ...
@overload
def prompt[F: Callable[..., Any]](
    name: str | None = None,
    *,
    title: str | None = None,
    description: str | None = None,
    complete: Choices | None = None,
) -> Callable[[F], F]: ...
def prompt(
    name: Any = None, *, title: str | None = None, description: str | None = None, complete: Choices | None = None
) -> Any:
    """Offer a function that returns text or messages as a prompt."""
    return _declare("prompt", name, title=title, description=description, complete=complete)


def _declare(kind: Literal["tool", "resource", "prompt"], name: Any, **options: Any) -> Any:
    def decorator[F: Callable[..., Any]](function: F) -> F:
        # The file being run takes the note, so that tools made in a loop or by a helper's function count too.
        frame = sys._getframe()
        while frame.f_code.co_name != "<module>" and frame.f_back:
            frame = frame.f_back
        declaration = Declaration(kind, function, {"name": None if callable(name) else name, **options}, frame.f_lineno)
        frame.f_globals.get(DECLARED, []).append(declaration)
        getattr(function, "__dict__", {}).setdefault(DECLARED, []).append(declaration)
        return function

    return decorator(name) if callable(name) else decorator
