"""Starts the server as the host would have, with its secrets put in."""

import os
import time
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import ServerError
from mcp_desk.launcher.command import TELL_SECRETS, Wrapped, dirs_at, expanded
from mcp_desk.launcher.family import Family, start_family
from mcp_desk.servers.launch import Launch, find_program
from mcp_desk.servers.own_command import own_words
from mcp_desk.servers.vault import REFERENCE
lazy from mcp_desk.launcher.revealing import values_of


class Starter:
    def __init__(self, wrapped: Wrapped) -> None:
        self.wrapped = wrapped
        self.revealed: set[str] = set()
        self.bridging = own_words(wrapped.command, wrapped.args, "bridge") is not None
        env = {**os.environ, TELL_SECRETS: "1"} if self.bridging else dict(os.environ)
        self.launch = Launch(wrapped.command, wrapped.args, env, Path())
        """As last started; until then, as given."""
        self._given = self.launch
        self.began = 0.0
        """When it was last started."""

    @cached_property
    def dirs(self) -> Dirs:
        return dirs_at(self.wrapped.home)

    def start(self) -> Family:
        """Raises `DeskError`. Program and secrets are looked up each time, so that a restart finds new ones."""
        launch = self._with_secrets(self._given)
        if not os.path.isdir(cwd := expanded(self.wrapped.cwd)):
            raise ServerError(f"The folder of {self.wrapped.name}, {cwd}, does not exist. Choose another after --cwd.")
        program = find_program(launch.program, launch.env.get("PATH", os.defpath), cwd)
        self.launch = replace(launch, program=program, cwd=cwd)
        self.began = time.time()
        return start_family(self.launch)

    def _with_secrets(self, launch: Launch) -> Launch:
        if not (references := sorted(set(REFERENCE.findall("\n".join((*launch.args, *launch.env.values())))))):
            return launch
        values = values_of(references, self.wrapped.home)
        self.revealed.update(values.values())
        fill = partial(REFERENCE.sub, lambda found: values[found[0]])
        return replace(
            launch, args=tuple(map(fill, launch.args)), env={key: fill(value) for key, value in launch.env.items()}
        )
