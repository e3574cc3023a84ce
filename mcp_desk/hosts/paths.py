"""Where each host keeps its file for the user. Of several files, the one that wins comes first."""

import os
from pathlib import Path

from mcp_desk.base.dirs import Dirs


def app_folder(dirs: Dirs) -> Path:
    if dirs.system == "macos":
        return dirs.home / "Library/Application Support"
    return moved(dirs, "APPDATA", "AppData/Roaming") if dirs.system == "windows" else _xdg(dirs)


def moved(dirs: Dirs, variable: str, usual: str | Path) -> Path:
    """The path that a variable gives or else the usual one, which is in the home folder."""
    return dirs.home / (dirs.env.get(variable) or usual)


def claude_desktop(dirs: Dirs) -> list[Path]:
    folders = [app_folder(dirs)]
    if dirs.system == "windows":  # an MSIX install sees its package's copy of AppData before the real one
        packages = moved(dirs, "LOCALAPPDATA", "AppData/Local") / "Packages"
        copies = [package / "LocalCache/Roaming" for package in sorted(packages.glob("Claude_*"))]
        folders[:0] = [copy for copy in copies if os.path.isdir(copy / "Claude")]
    return [folder / "Claude/claude_desktop_config.json" for folder in folders]


def claude_code(dirs: Dirs) -> list[Path]:
    return [moved(dirs, "CLAUDE_CONFIG_DIR", "") / ".claude.json"]


def claude_code_folder(dirs: Dirs) -> Path:
    return moved(dirs, "CLAUDE_CONFIG_DIR", ".claude")


def copilot_folder(dirs: Dirs) -> Path:
    return moved(dirs, "COPILOT_HOME", ".copilot")


def gemini_folder(dirs: Dirs) -> Path:
    return moved(dirs, "GEMINI_CLI_HOME", "") / ".gemini"


def antigravity(dirs: Dirs) -> list[Path]:
    return [dirs.home / ".gemini" / folder / "mcp_config.json" for folder in ("config", "antigravity")]


def devin(dirs: Dirs) -> list[Path]:
    folder = app_folder(dirs) if dirs.system == "windows" else _xdg(dirs)
    return [folder / "devin/mcp_config.json", dirs.home / ".codeium/windsurf/mcp_config.json"]


def zed(dirs: Dirs) -> list[Path]:
    if dirs.system == "windows":
        return [app_folder(dirs) / "Zed/settings.json"]
    folder = moved(dirs, "FLATPAK_XDG_CONFIG_HOME", _xdg(dirs)) if dirs.system == "linux" else dirs.home / ".config"
    return [folder / "zed/settings.json"]


def cline(dirs: Dirs) -> list[Path]:
    name = "settings/cline_mcp_settings.json"
    data = moved(dirs, "CLINE_DATA_DIR", moved(dirs, "CLINE_DIR", ".cline") / "data")
    file = moved(dirs, "CLINE_MCP_SETTINGS_PATH", data / name)
    older = app_folder(dirs) / "Code/User/globalStorage/saoudrizwan.claude-dev" / name
    return [file, older] if file == dirs.home / ".cline/data" / name else [file]


def opencode(dirs: Dirs) -> list[Path]:
    """It merges them all, so none hides another."""
    added = [moved(dirs, "OPENCODE_CONFIG", "")] if dirs.env.get("OPENCODE_CONFIG") else []
    return [*(_xdg(dirs) / "opencode" / name for name in ("opencode.json", "opencode.jsonc", "config.json")), *added]


def goose(dirs: Dirs) -> list[Path]:
    if root := dirs.env.get("GOOSE_PATH_ROOT"):
        return [dirs.home / root / "config/config.yaml"]
    return [
        (app_folder(dirs) / "Block/goose/config" if dirs.system == "windows" else _xdg(dirs) / "goose") / "config.yaml"
    ]


def _xdg(dirs: Dirs) -> Path:
    return moved(dirs, "XDG_CONFIG_HOME", ".config")
