"""Exporting a server's tests to a file for its repository, and importing such a file."""

import os
from functools import partial
from pathlib import Path

from mcp_desk.base.wording import count
from mcp_desk.desk import Desk
from mcp_desk.servers.commandline import join
from mcp_desk.servers.launch import at_home
from mcp_desk.suites.file import NAME, Unseen
from mcp_desk.toolbox.command import folders_of
from mcp_desk.ui.kit.bridge import attempt
from mcp_desk.ui.kit.file_dialogs import ask_file, ask_where_to_save
from mcp_desk.ui.kit.notices import Banner
from mcp_desk.ui.suites.bench import Bench


class Transfers:
    def __init__(self, desk: Desk, bench: Bench, banner: Banner) -> None:
        self._desk, self._bench, self._banner = desk, bench, banner

    def ask_export(self) -> None:
        ask_where_to_save(self._banner.window(), self._export, str(self._likely_file()))

    def ask_import(self) -> None:
        kinds = "Test files (*.jsonc *.json);;All files (*)"
        ask_file(self._banner.window(), self._import, "Import tests", str(self._likely_file().parent), kinds)

    def _likely_file(self) -> Path:
        """The last one, or else beside the server's code."""
        if self._bench.suite and self._bench.suite.file:
            return Path(self._bench.suite.file)
        server, dirs = self._bench.connection.server, self._desk.dirs
        start = dirs.home / at_home(server.cwd, dirs)
        scripts = (start / at_home(arg, dirs) for arg in server.args if not server.cwd)
        folders = folders_of(server, dirs) or [each.parent for each in scripts if os.path.isfile(each)] or [start]
        return folders[0] / NAME

    def _export(self, path: Path, *, force: bool = False) -> None:
        async def export() -> None:
            server = self._desk.servers().get(self._bench.name, self._bench.connection.server)
            try:
                notes = await self._bench.write(partial(self._bench.keeper().export_file, path, server, force=force))
            except Unseen as error:
                overwrite = ("Overwrite them", partial(self._export, path, force=True))
                self._banner.say("warning", error.message, ("Import them", partial(self._import, path)), overwrite)
                self._banner.focus_choice()
                return
            command = join(["mcp-desk", "test", path.name], self._desk.dirs.system)
            done = f"Exported {count(len(self._bench.calls), 'test')} to {self._desk.dirs.short(path)}."
            self._banner.say("warning" if notes else "ok", " ".join([done, *notes, f"Run them with: {command}"]))

        attempt(export(), self._banner.fail)

    def _import(self, path: Path) -> None:
        async def take() -> None:
            bench = self._bench
            found = await bench.write(partial(bench.keeper().import_file, path))
            if not found.added and not found.replaced:
                self._banner.say("ok", f"The tests of {path.name} are all here already.")
                return

            def put_back() -> None:
                self._desk.suites.merge(bench.name, found.replaced, drop=found.added, unseen=True)

            done = f"Imported {path.name}: {count(len(found.added), 'new test')}, {len(found.replaced):,} replaced."
            self._banner.say("ok", done, ("Undo", lambda: attempt(bench.write(put_back), self._banner.fail)))

        attempt(take(), self._banner.fail)
