"""Loads the SDK, which takes a third of a second, while the server starts and the window paints."""

import asyncio
import gc
import threading
from importlib import import_module

_loading = threading.Lock()
_loaded: set[str] = set()


async def loaded(*, remote: bool = False) -> None:
    """After this, importing `protocol.session` costs nothing, nor with `remote` does `remote.http_link`."""
    for module in ("protocol.session", "remote.http_link") if remote else ("protocol.session",):
        if module not in _loaded:
            await asyncio.to_thread(_load, module)


def _load(module: str) -> None:
    with _loading:
        if module in _loaded:
            return
        gc.disable()  # it would only go through the same new classes again and again
        try:
            from pydantic import BaseModel

            # The SDK has hundreds of models, and a connection uses a dozen: build each when it is first used.
            BaseModel.model_config["defer_build"] = True
            import_module(f"mcp_desk.client.{module}")
        finally:
            gc.freeze()
            gc.enable()
        _loaded.add(module)
