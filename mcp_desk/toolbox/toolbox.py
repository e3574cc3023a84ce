"""The library interface: folders and registered tools, served on stdio and kept up to date."""

import asyncio
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import anyio

from mcp_desk.toolbox import wire
from mcp_desk.toolbox.context import run
from mcp_desk.toolbox.declarations import DECLARED
from mcp_desk.toolbox.folder import Folder
from mcp_desk.toolbox.hooks import Hooks
from mcp_desk.toolbox.offers import Offer, Problem, offer_of
from mcp_desk.toolbox.server import Server

PAUSE = 0.3

Place = str | os.PathLike[str]

_started: list[Toolbox] = []  # there is one stdin


class Toolbox:
    """An MCP server made of the Python files in some folders. Its methods may be called from any thread.

    With `auto_scan`, the folders are read at `start` and whenever a file changes; without, only by `rescan`.
    `prepare` is called with a folder before its files are imported, and again when its requirements.txt changes.
    """

    def __init__(
        self,
        name: str = "toolbox",
        version: str = "1.0.0",
        scan_paths: Place | Iterable[Place] = (),
        auto_scan: bool = True,
        *,
        instructions: str | None = None,
        prepare: Callable[[Path], None] | None = None,
    ) -> None:
        self.name, self.version, self.auto_scan = name, version, auto_scan
        self._instructions, self._prepare = instructions, prepare
        self._hooks = Hooks()
        self._folders: dict[Path, Folder] = {}
        self._found: dict[Path, list[Offer | Problem]] = {}
        self._registered: dict[tuple[str, str], Offer] = {}
        self._withdrawn: set[str] = set()
        self._offers: list[Offer] = []
        self._problems: list[Problem] = []
        self._scanning = threading.RLock()
        self._changing = threading.RLock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._changed, self._stopped = asyncio.Event(), asyncio.Event()
        for path in [scan_paths] if isinstance(scan_paths, str | os.PathLike) else scan_paths:
            self.add_scan_path(path)

    def register_tool[T](self, tool: T) -> T:
        """Add a function, a dict, or a class or object with `get_mcp_tool`. Also works as a decorator."""
        offers = [offer_of(each) for each in getattr(tool, DECLARED, [tool])]
        with self._changing:
            taken = {(each.kind, each.key) for each in self._offers}
            if clash := next((each for each in offers if (each.kind, each.key) in taken), None):
                raise ValueError(f"There is already a {clash.kind} named {clash.key!r}.")
            self._registered |= {(each.kind, each.key): each for each in offers}
            self._gather()
        return tool

    def unregister_tool(self, name: str) -> bool:
        """Says whether there was such a tool. One that comes from a file stays away until `rescan`."""
        with self._changing:
            if not any((each.kind, each.key) == ("tool", name) for each in self._offers):
                return False
            if not self._registered.pop(("tool", name), None):
                self._withdrawn.add(name)
            self._gather()
        return True

    def add_scan_path(self, path: Place) -> None:
        folder = Path(path).expanduser().resolve()
        with self._changing:
            if folder not in self._folders:
                self._folders[folder] = Folder(folder, self._prepare)

    def remove_scan_path(self, path: Place) -> None:
        with self._changing:
            if folder := self._folders.pop(Path(path).expanduser().resolve(), None):
                self._found.pop(folder.path, None)
                folder.close()
                self._gather()

    def rescan(self) -> None:
        """Import every file again, changed or not."""
        self._withdrawn.clear()
        with nullcontext() if self._loop else wire.kept_clean():
            self._scan(everything=True)

    def status(self) -> dict[str, Any]:
        """The folders, where each tool, resource and prompt is written, and what could not be loaded."""
        with self._changing:
            return {
                "folders": list(map(str, self._folders)),
                "sources": [
                    {"kind": each.kind, "key": each.key, "file": each.file, "line": each.line}
                    for each in self._offers
                    if each.file
                ],
                "problems": list(map(asdict, self._problems)),
            }

    def on_initialize[F: Callable[..., Any]](self, hook: F) -> F:
        """`hook(client)` gets the name and version of a client that has come."""
        return _added(hook, self._hooks.initialize)

    def on_initialized[F: Callable[..., Any]](self, hook: F) -> F:
        """`hook()` runs when the client is ready."""
        return _added(hook, self._hooks.initialized)

    def on_tool_list[F: Callable[..., Any]](self, hook: F) -> F:
        """`hook(tools)` may return another list to show."""
        return _added(hook, self._hooks.tool_list)

    def on_tool_call[F: Callable[..., Any]](self, hook: F) -> F:
        """`hook(name, arguments)` runs before the tool, and may raise `ToolError` to refuse the call."""
        return _added(hook, self._hooks.tool_call)

    def on_shutdown[F: Callable[..., Any]](self, hook: F) -> F:
        """`hook()` runs when serving ends."""
        return _added(hook, self._hooks.shutdown)

    def start(self) -> None:
        """Serve until the client leaves or `stop` is called. From here on, the process's stdout goes to stderr."""
        if _started:
            raise RuntimeError('A process serves one toolbox, once. Call start() under `if __name__ == "__main__":`.')
        _started.append(self)
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, lambda *_: self.stop() if self._loop else sys.exit(143))
        with suppress(BrokenPipeError):  # the client has left
            anyio.run(self._serve, *wire.take())

    def stop(self) -> None:
        self._signal(self._stopped)

    async def _serve(self, stdin: int, stdout: int) -> None:
        server = Server(self.name, self.version, self._instructions, self._hooks)

        async def status() -> dict[str, Any]:
            return self.status() | {"crashes": server.crashes()}

        async def rescan() -> dict[str, Any]:
            await run(self.rescan)
            return await status()

        async def publish() -> None:
            while await self._changed.wait():
                self._changed.clear()
                await server.offer(self._offers, self._problems)

        async def watch() -> None:
            if self.auto_scan:
                await run(self._scan)
            self._changed.clear()
            await server.offer(self._offers, self._problems)
            server.scanned.set()
            group.start_soon(publish)
            pause = PAUSE
            while self.auto_scan:
                await asyncio.sleep(pause)
                pause = await run(self._scan)

        async def serve() -> None:
            await server.serve(stdin, stdout)
            self.stop()

        server.answer("mcp-desk/status", status)
        server.answer("mcp-desk/rescan", rescan)
        self._changed, self._stopped, self._loop = asyncio.Event(), asyncio.Event(), asyncio.get_running_loop()
        try:
            async with anyio.create_task_group() as group:
                group.start_soon(serve)
                group.start_soon(watch)
                await self._stopped.wait()
                group.cancel_scope.cancel()
        finally:
            await self._hooks.tell(self._hooks.shutdown)
            self._loop = None

    def _scan(self, *, everything: bool = False) -> float:
        """Returns how long to rest, which is longer for a folder that is costly to look through."""
        with self._scanning:
            began = time.thread_time()
            folders = [each for each in list(self._folders.values()) if each.refresh(everything=everything)]
            if not folders:
                return min(max(PAUSE, (time.thread_time() - began) * 100), 0.7)
            with self._changing:
                self._found |= {each.path: each.found() for each in folders if each.path in self._folders}
                self._gather()
            return PAUSE

    def _gather(self) -> None:
        offers, problems = dict(self._registered), list[Problem]()
        homes: dict[str, Path] = {}
        for home, each in ((path, each) for path in self._folders for each in self._found.get(path, ())):
            if homes.setdefault(each.file, home) != home:
                continue  # one scanned folder is inside another
            if isinstance(each, Problem):
                problems.append(each)
            elif each.kind != "tool" or each.key not in self._withdrawn:
                first = offers.setdefault((each.kind, each.key), each)
                if first is not each:
                    where = f"in {Path(first.file).name}, line {first.line}" if first.file else "by the program"
                    message = f"The {each.kind} “{each.key}” is already defined {where}. Rename one of them."
                    problems.append(Problem(each.file, each.line, message))
        known = set(self._problems)
        # A broken helper fails each file that imports it.
        self._problems = list({(each.file, each.line, each.message): each for each in problems}.values())
        self._offers = list(offers.values())
        for problem in self._problems:
            if problem not in known:
                print(problem, file=sys.stderr)
        self._signal(self._changed)

    def _signal(self, event: asyncio.Event) -> None:
        if loop := self._loop:
            with suppress(RuntimeError):  # it has just closed
                loop.call_soon_threadsafe(event.set)


def _added[F: Callable[..., Any]](hook: F, hooks: list[Callable[..., Any]]) -> F:
    hooks.append(hook)
    return hook
