"""Loads the SDK while the server starts and the window paints, and no more of it than a client uses."""

import asyncio
import gc
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType

lazy from pydantic import BaseModel, TypeAdapter

_SERVER_HALF = {
    "mcp.server": ("Server",),
    "mcp.server._extensions": ("DeclaredBinding",),
    "mcp.server.context": ("ServerRequestContext",),
    "mcp.server.extension": ("MethodBinding",),
    "mcp.server.mcpserver": ("MCPServer",),
    "mcp.server.runner": ("modern_on_notify", "modern_on_request"),
    "mcp.server.session": ("ServerSession",),
    "mcp.server.stdio": ("stdio_server",),
}
"""All that the SDK's client imports from its server, for servers within its own process. Ours never are."""

_loading = threading.Lock()
_loaded: set[str] = set()


async def loaded(*, remote: bool = False) -> None:
    """After this, importing `protocol.session` costs nothing, nor with `remote` does `remote.http_link`."""
    for module in ("protocol.session", "remote.http_link") if remote else ("protocol.session",):
        if module not in _loaded:
            await asyncio.to_thread(load, module)


def load(module: str = "protocol.session") -> None:
    """For a thread that may wait. Nothing else may be the first to import the SDK while this can run."""
    with _loading:
        if module in _loaded:
            return
        gc.disable()  # it would only go through the same new classes again and again
        try:
            if "mcp" not in sys.modules:
                _import_lightly()
            import_module(f"mcp_desk.client.{module}")
        finally:
            gc.freeze()
            gc.enable()
        _loaded.add(module)


def _import_lightly() -> None:
    # The SDK has hundreds of models, and a connection uses a dozen: build each when it is first used. An adapter for a
    # union has no public switch for that, and would build all of its members.
    BaseModel.model_config["defer_build"] = True
    if isinstance(vars(TypeAdapter).get("_defer_build"), property):  # another release may have it in another shape
        TypeAdapter._defer_build = True  # type: ignore[assignment, method-assign]
    try:
        with _without_server_half():
            import_module("mcp")
    except Exception:  # another release of the SDK wants more than the stand-ins give, and so is loaded whole
        for name in [name for name in sys.modules if name.startswith("mcp.")]:
            del sys.modules[name]


@contextmanager
def _without_server_half() -> Iterator[None]:
    """It brings a web framework and a web server with it. Whoever imports it later gets the real one."""
    for module, names in _SERVER_HALF.items():
        sys.modules[module] = stand_in = ModuleType(module)
        vars(stand_in).update({name: type(name, (), {}) for name in names})
    try:
        yield
    finally:
        for module in _SERVER_HALF:
            del sys.modules[module]
