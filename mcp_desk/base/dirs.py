"""Where things are on a machine. It is passed down, so that any system's layout can be tested on any other."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Literal

lazy from platformdirs import user_data_path

System = Literal["macos", "windows", "linux"]
_SYSTEMS: dict[str, System] = {"darwin": "macos", "win32": "windows"}


def this_system() -> System:
    return _SYSTEMS.get(sys.platform, "linux")


@dataclass(frozen=True)
class Dirs:
    """A machine: its system, its folders and its variables."""

    system: System
    home: Path
    data: Path
    """MCP Desk's own folder."""
    env: Mapping[str, str]

    @classmethod
    def of_this_machine(cls) -> Dirs:
        data = os.environ.get("MCP_DESK_HOME") or user_data_path("mcp-desk", appauthor=False)
        return cls(this_system(), Path.home(), Path(data).absolute(), os.environ)

    def short(self, path: Path) -> str:
        """A path as people read it, with ~ for the home folder."""
        return str("~" / path.relative_to(self.home) if path.is_relative_to(self.home) else path)


def resource(*parts: str) -> Path:
    """A file of the resources folder."""
    return Path(import_module("mcp_desk.resources").__path__[0], *parts)
