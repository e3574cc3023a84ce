"""Starts the server as the host would have, with its secrets put in."""

import os
import sys
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from mcp_desk.base.dirs import Dirs, System
from mcp_desk.base.errors import ServerError
from mcp_desk.launcher.command import Wrapped
from mcp_desk.launcher.family import Family, start_family
from mcp_desk.servers.launch import Launch, find_program
from mcp_desk.servers.vault import REFERENCE, reveal


class Starter:
    def __init__(self, wrapped: Wrapped) -> None:
        self.wrapped = wrapped
        self.revealed: set[str] = set()
        self.launch = Launch(wrapped.command, wrapped.args, dict(os.environ), Path())
        """As last started; until then, as given."""
        self._given = self.launch

    @cached_property
    def dirs(self) -> Dirs:
        if not self.wrapped.home:
            try:
                return Dirs.of_this_machine()
            except RuntimeError:  # no home folder
                pass
        # Nothing can be stored under the null device, and every part copes with a folder that it cannot write.
        data = self.wrapped.home or os.environ.get("MCP_DESK_HOME") or os.devnull
        system: System = "windows" if os.name == "nt" else "macos" if sys.platform == "darwin" else "linux"
        return Dirs(system, _expanded("~"), _expanded(data), os.environ)

    def start(self) -> Family:
        """Raises `DeskError`. Program and secrets are looked up each time, so that a restart finds new ones."""
        launch = self._with_secrets(self._given)
        if not os.path.isdir(cwd := _expanded(self.wrapped.cwd)):
            raise ServerError(f"The folder of {self.wrapped.name}, {cwd}, does not exist. Choose another after --cwd.")
        program = find_program(launch.program, launch.env.get("PATH", os.defpath), cwd)
        self.launch = replace(launch, program=program, cwd=cwd)
        return start_family(self.launch)

    def _with_secrets(self, launch: Launch) -> Launch:
        if not any(map(REFERENCE.search, (*launch.args, *launch.env.values()))):
            return launch
        from mcp_desk.servers.keychain import Keychain

        keychain = Keychain(self.dirs)
        return replace(
            launch,
            args=tuple(reveal(arg, keychain, self.revealed) for arg in launch.args),
            env={key: reveal(value, keychain, self.revealed) for key, value in launch.env.items()},
        )


def _expanded(path: str) -> Path:
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 (Path's raises where there is no home folder)
