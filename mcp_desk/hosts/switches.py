"""The off switches that Claude Code, Copilot CLI and Gemini CLI keep apart from their entries. We only read them."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.json_values import dig, object_at
from mcp_desk.hosts import paths

Off = dict[str, list[str]]
"""Names by project folder. Those under "" are off everywhere."""


class Switches(NamedTuple):
    path: Path
    read: Callable[[JsonObject], Off]
    any_case: bool = False


def claude_code(dirs: Dirs, project: Path | None) -> list[Switches]:
    """It has none that hold for every project."""
    if not project:
        return []
    folder = project / ".claude"
    settings = (
        folder / "settings.local.json",
        folder / "settings.json",
        paths.claude_code_folder(dirs) / "settings.json",
    )
    return [Switches(paths.claude_code(dirs)[0], _by_project), *(Switches(file, _refused) for file in settings)]


def copilot(dirs: Dirs, project: Path | None) -> list[Switches]:
    return [Switches(paths.copilot_folder(dirs) / "settings.json", _disabled)]


def gemini(dirs: Dirs, project: Path | None) -> list[Switches]:
    return [Switches(paths.gemini_folder(dirs) / "mcp-server-enablement.json", _not_enabled, any_case=True)]


def _by_project(content: JsonObject) -> Off:
    return {
        folder: _names(state, "disabledMcpServers") + _names(state, "disabledMcpjsonServers")
        for folder, state in object_at(content, "projects").items()
    }


def _refused(content: JsonObject) -> Off:
    return {"": _names(content, "disabledMcpjsonServers")}


def _disabled(content: JsonObject) -> Off:
    return {"": _names(content, "disabledMcpServers")}


def _not_enabled(content: JsonObject) -> Off:
    return {"": [name for name, state in content.items() if dig(state, "enabled") is False]}


def _names(holder: Json, key: str) -> list[str]:
    names = dig(holder, key)
    return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []
