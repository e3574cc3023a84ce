"""The hosts, one row of data each."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mcp_desk.base.dirs import Dirs
from mcp_desk.hosts.dialect import Dialect
from mcp_desk.hosts.editor import Editor, Keys
from mcp_desk.hosts.json_editor import JsonEditor

_JSON = JsonEditor()


@dataclass(frozen=True, eq=False)
class Host:
    id: str
    name: str
    user_files: Callable[[Dirs], list[Path]]
    """The files that it may read, the one that wins first."""
    dialect: Dialect
    next_step: str
    """What makes it notice a change."""
    project_file: str = ""
    servers_at: Keys = ("mcpServers",)
    editor: Editor = _JSON
    strict: bool = False
    """It cannot read a file that has a byte order mark, a comment or a trailing comma."""
    splits_command: bool = False
    """On Windows it cuts a command's path at the first space."""
    overwriter: str = ""
    """If it saves over edits made while it runs: a pattern for its program's path, with forward slashes."""

    def user_file(self, dirs: Dirs) -> Path:
        """A file that exists comes first: making another that wins over it would hide the user's servers."""
        files = self.user_files(dirs)
        return next(
            iter([file for file in files if _exists(file)] or [f for f in files if _exists(f.parent)]), files[-1]
        )

    def would_overwrite(self) -> bool:
        if not self.overwriter:
            return False
        import psutil

        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):  # not every process lets itself be asked
                if re.search(self.overwriter, process.exe().replace("\\", "/"), re.IGNORECASE):
                    return True
        return False


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:  # a folder that cannot be entered; reading the file says so
        return True


def _app_folder(dirs: Dirs) -> Path:
    if dirs.system == "macos":
        return dirs.home / "Library/Application Support"
    if dirs.system == "windows":
        return Path(dirs.env.get("APPDATA") or dirs.home / "AppData/Roaming")
    return Path(dirs.env.get("XDG_CONFIG_HOME") or dirs.home / ".config")


def _claude_desktop_files(dirs: Dirs) -> list[Path]:
    folders = [_app_folder(dirs)]
    if dirs.system == "windows":  # an MSIX install sees its package's copy of AppData before the real one
        packages = Path(dirs.env.get("LOCALAPPDATA") or dirs.home / "AppData/Local", "Packages")
        folders[:0] = [package / "LocalCache/Roaming" for package in sorted(packages.glob("Claude_*"))]
    return [folder / "Claude/claude_desktop_config.json" for folder in folders]


_BASIC = {"command": "command", "args": "args", "env": "env"}

CLAUDE_DESKTOP = Host(
    "claude-desktop",
    "Claude Desktop",
    _claude_desktop_files,
    Dialect(_BASIC, {"stdio": ""}),
    next_step="Claude Desktop reads the file when it next starts.",
    strict=True,
    overwriter=r"/Claude\.app/Contents/MacOS/Claude$|/(AnthropicClaude/|WindowsApps/Claude_).*claude\.exe$"
    r"|/claude-desktop(/.*)?/(claude|electron)$|/claude-desktop$",
)
CURSOR = Host(
    "cursor",
    "Cursor",
    lambda dirs: [dirs.home / ".cursor/mcp.json"],
    Dialect(
        _BASIC | {"url": "url", "headers": "headers"},
        {"stdio": "stdio", "http": "", "sse": ""},
        variable="${env:NAME}",
        builtins={
            "${workspaceFolder}": "project",
            "${workspaceFolderBasename}": "project name",
            "${userHome}": "home",
            "${pathSeparator}": "separator",
            "${/}": "separator",
        },
    ),
    next_step="Cursor notices by itself; if not, reload its window.",
    project_file=".cursor/mcp.json",
    splits_command=True,
)

HOSTS = (CLAUDE_DESKTOP, CURSOR)
