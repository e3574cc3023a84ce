"""The functions that a program wants called as its toolbox is used."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
lazy import traceback

from mcp_desk.toolbox.context import run

Hook = Callable[..., Any]


@dataclass(frozen=True)
class Hooks:
    initialize: list[Hook] = field(default_factory=list)
    initialized: list[Hook] = field(default_factory=list)
    tool_list: list[Hook] = field(default_factory=list)
    tool_call: list[Hook] = field(default_factory=list)
    shutdown: list[Hook] = field(default_factory=list)

    @staticmethod
    async def tell(hooks: list[Hook], *args: object) -> None:
        """For hooks that only listen: one that fails stops nothing."""
        for hook in hooks:
            try:
                await run(hook, *args)
            except Exception:
                traceback.print_exc()
