"""Loads the SDK, which takes a third of a second, while the server starts and the window paints."""

import asyncio
import gc
import threading
from importlib import import_module

_loading = threading.Lock()
_loaded = threading.Event()


async def loaded() -> None:
    """After this, importing `client.session` costs nothing."""
    if not _loaded.is_set():
        await asyncio.to_thread(_load)


def _load() -> None:
    with _loading:
        if _loaded.is_set():
            return
        gc.disable()  # it would only go through the same new classes again and again
        try:
            from pydantic import BaseModel

            # The SDK has hundreds of models, and a connection uses a dozen: build each when it is first used.
            BaseModel.model_config["defer_build"] = True
            import_module("mcp_desk.client.session")
        finally:
            gc.freeze()
            gc.enable()
        _loaded.set()
